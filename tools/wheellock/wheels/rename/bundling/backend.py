"""What the bundler and its back ends share. A *file* is a member, by its name, or a library here, by its path."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import msgspec

from wheellock.system.digests import file_sha256
from wheellock.wheels.model.places import SCRIPTS, SITE_PACKAGES, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audits import Code


class LibraryLink(msgspec.Struct, frozen=True):
    """One to mend: ``file`` asks for ``name``, and must get the file ``target``. With no target, the link goes."""

    file: str
    name: str
    target: str | None


class Dependencies(msgspec.Struct):
    """What a search for a wheel's libraries found."""

    links: list[LibraryLink] = []
    # The libraries to copy in, by their paths.
    libraries: dict[str, Code] = {}
    # The names of those that --exclude matches only by where they lie, which a later audit could not tell.
    excluded: set[str] = set()
    # What the wheel's own audit cannot see, such as the needs of the libraries.
    problems: list[WheelProblem] = []
    # By the name that is linked: why the file that has that name would not do.
    unsuitable: dict[str, str] = {}

    def links_of(self, file: str) -> list[LibraryLink]:
        return [link for link in self.links if link.file == file]


class BundlingBackend(Protocol):
    """One system's part in bundling. Its methods raise CannotBundleError for what cannot be done safely."""

    @property
    def dependencies(self) -> Dependencies: ...

    @property
    def destinations(self) -> Mapping[str, Sequence[str]]:
        """Each file to copy or edit, with the members that it becomes."""

    def edit(self, file: str, original: Path, result: Path) -> Iterable[WheelProblem]:
        """Read the file at ``original``, and write it to ``result``, which has its final name. Returns the warnings."""

    @property
    def text_members(self) -> Mapping[str, bytes]:
        """The members, other than binaries, that must be added or changed for the copies to be found."""


class CannotBundleError(Exception):
    """A reason to refuse the wheel, with the way out."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(message)
        self.problem = WheelProblem(code, None, message, fix)


def copy_names(backend: BundlingBackend) -> dict[str, str]:
    """The file name that each bundled library gets, with the path that it comes from."""
    names = {posixpath.basename(backend.destinations[path][0]): path for path in backend.dependencies.libraries}
    return dict(sorted(names.items()))


@cache
def library_sha256(path: str) -> str:
    return file_sha256(Path(path))


def is_in_site_packages(member: str) -> bool:
    return location(member).startswith(f"{SITE_PACKAGES}/")


def within_reach(link: LibraryLink, project: str) -> str:
    """
    Where a member must lie for a relative path to lead from it to the copies, on Linux and macOS. From the other
    folders of an environment, no such path leads to site-packages in every installation.
    """
    if is_in_site_packages(link.file):
        return link.file
    if posixpath.dirname(location(link.file)) == SCRIPTS:
        return f"{project}.scripts/{posixpath.basename(link.file)}"
    message = f"{link.file} needs {link.name}, and is installed where it could not find a bundled copy"
    raise CannotBundleError("cannot-bundle", message, "Move it into the package, or use --exclude.")
