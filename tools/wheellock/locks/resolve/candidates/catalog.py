"""The versions and files that one target may use, as far as the indexes' pages tell."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import msgspec
from packaging.version import Version

from wheellock.core.python import Python
from wheellock.core.target import NEWEST_PATCH, Target
from wheellock.index.client import IndexClient
from wheellock.index.files import File, Listing, allows, best_file, objections, ranking
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.candidates.listings import serving_listing
from wheellock.locks.resolve.candidates.reading import MetadataReader
from wheellock.locks.resolve.candidates.wanted import Wanted, is_exact, satisfies
from wheellock.locks.resolve.request import Request


class Exclusion(msgspec.Struct, frozen=True):
    """Why a version is no candidate. ``text`` follows its name and number, as in "needs Python >=3.11"."""

    kind: Literal["requires-python", "no-wheel", "yanked", "cutoff", "format", "metadata"]
    text: str


NO_FILE = Exclusion("no-wheel", "has no sdist, and no wheel that fits")


class Candidates:
    """
    The files of each version that a request may lock. Answers follow from the request and the indexes alone.

    The version in the lock is a candidate wherever the tool that locked it could have thought so: see ``_tolerated``.
    """

    def __init__(self, request: Request, index: IndexClient, reader: MetadataReader) -> None:
        self.request, self.index, self.reader = request, index, reader
        self.wanted = Wanted(request)
        self._cutoff = parse_cutoff(request.rules.exclude_newer)
        self._rank = ranking(request.target)
        self._limits_formats = bool(request.inputs.only_binary or request.inputs.no_binary)
        self._usable: dict[tuple[str, Version], Sequence[File]] = {}
        self._known_fitting: dict[tuple[str, Version], list[File]] = {}

    def listing(self, name: str) -> Listing:
        entry = self.wanted.addresses.get(name)
        return self.reader.direct(entry) if entry else self.index.project(name)

    def serving(self, name: str, version: Version) -> Listing:
        hashes = self.request.hashes
        pin = None if hashes and name in hashes.accept else self.request.before.get(name)
        return serving_listing(self.index, self.listing(name), version, pin)

    def files(self, name: str, version: Version) -> Sequence[File]:
        """All of the version, for any target."""
        return self.serving(name, version).releases.get(version, ())

    def usable(self, name: str, version: Version) -> Sequence[File]:
        """Those that the target can use, in an installer's order of choice. Yanked ones come last."""
        if (known := self._usable.get((name, version))) is None:
            fitting = self._fitting(name, version) or self._tolerated(name, version)
            known = self._usable[name, version] = sorted(fitting, key=self._merit, reverse=True)
        return known

    def exclusion(self, name: str, version: Version) -> Exclusion | None:
        """Why the version would not be newly locked, unless it is asked for exactly."""
        if fitting := self._fitting(name, version):
            return Exclusion("yanked", "is yanked") if all(file.yanked for file in fitting) else None
        file = best_file(self.files(name, version), self.request.target)
        return self._objection(name, version, file) if file else NO_FILE

    def is_locked(self, name: str, version: Version) -> bool:
        pin = self.request.locked and self.request.locked.get(name)
        return bool(pin and pin.version == version and not pin.url)

    def _merit(self, file: File) -> tuple[bool, int, tuple[int, str]]:
        return not file.yanked, -self._rank(file.tag_text), file.build_tag

    def _fitting(self, name: str, version: Version) -> list[File]:
        if (known := self._known_fitting.get((name, version))) is None:
            installable = (file for file in self.files(name, version) if self._rank(file.tag_text))
            known = [file for file in installable if not self._objection(name, version, file)]
            self._known_fitting[name, version] = known
        return known

    def _objection(self, name: str, version: Version, file: File) -> Exclusion | None:
        if not allows(file.requires_python, self.request.target.python):
            return Exclusion("requires-python", f"needs Python {file.requires_python}")
        return self._ruled_out(name, version, file)

    def _ruled_out(self, name: str, version: Version, file: File) -> Exclusion | None:
        """By the user's own options."""
        by_format = self._limits_formats and name not in self.wanted.addresses
        if by_format and self.request.inputs.forbids(name, wheel=file.is_wheel):
            text = "is ruled out by --no-binary" if file.is_wheel else "has no wheel, and --only-binary is set"
            return Exclusion("format", text)
        if self._cutoff and self._cutoff.excludes(file) and not self._is_spared(name, version):
            return Exclusion("cutoff", "is newer than --exclude-newer")
        return None

    def _is_spared(self, name: str, version: Version) -> bool:
        """A cooldown spares the old pin, and one of another lock that this one is held to."""
        if not (self._cutoff and self._cutoff.is_cooldown):
            return False
        pin = self.request.before.get(name)
        constraints = [each.requirement for each in self.wanted.entries_of(name) if each.constraint and each.path]
        is_held_to = any(map(is_exact, constraints)) and satisfies(version, constraints)
        return is_held_to or bool(pin and pin.version == version)

    def _tolerated(self, name: str, version: Version) -> list[File]:
        """uv ignores caps in Requires-Python, and few locks say which platform they were made on."""
        if not self.is_locked(name, version):
            return []
        target = self.request.target
        files = [
            file
            for file in self.files(name, version)
            if meets_floor(file.requires_python, target.python) and not self._ruled_out(name, version, file)
        ]
        fitting = [file for file in files if self._rank(file.tag_text)]
        return fitting or [file for file in files if _is_for_python(file, target)]


@cache
def meets_floor(requires_python: str | None, python: Python) -> bool:
    """Whether the Python is new enough, whatever else the specifier says."""
    for clause in objections(requires_python, python, NEWEST_PATCH):
        names_a_floor = clause.operator in (">", ">=", "~=", "==")
        if names_a_floor and Version(clause.version.rstrip(".*")).release[:2] > python.version:
            return False
    return True


@cache
def needs_later_patch(requires_python: str | None, python: Python) -> bool:
    """By its floor. A release that ``!=`` singles out is a broken one, and no reason to hold a package back."""
    on_first = objections(requires_python, python, 0)
    return allows(requires_python, python) and any(each.operator != "!=" for each in on_first)


def _is_for_python(file: File, target: Target) -> bool:
    """On any platform."""
    pairs = {(tag.interpreter, tag.abi) for tag in file.tags}
    return any((tag.interpreter, tag.abi) in pairs for tag in target.tags())
