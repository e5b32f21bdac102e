"""The files of one project's release, as the gate's rules see them."""

import contextlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from packaging.metadata import RawMetadata, parse_email
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.config import Config
from wheellock.core.errors import InputError
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.requirements import parse_version
from wheellock.index.files import split_filename
from wheellock.index.metadata import reading, top_members
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.system.digests import file_sha256
from wheellock.wheels.model.pythons import admitted_pythons
from wheellock.wheels.platforms.audited import AuditedWheel

ANY = "any"
# A platform that wheellock does not know, such as Android's, stands as its tag.
Place = Platform | str


class NotApplicable(Exception):
    """Raised by a rule that has nothing to go on, with the reason. The rule shows as skipped."""


class Dist:
    """A wheel or, where ``wheel`` is None, an sdist."""

    def __init__(self, path: Path, sha256: str, metadata: RawMetadata, wheel: AuditedWheel | None = None) -> None:
        self.path, self.sha256, self.metadata, self.wheel = path, sha256, metadata, wheel
        project, version = split_filename(path.name)
        self.project, self.version = canonicalize_name(project), parse_version(version) or Version("0")
        self.size = path.stat().st_size

    @cached_property
    def pythons(self) -> frozenset[Python]:
        return frozenset(admitted_pythons(self.wheel) if self.wheel else ())

    @cached_property
    def places(self) -> set[Place]:
        return places_of(self.wheel.name.platforms if self.wheel else ())

    def serves(self, python: Python, place: Place) -> bool:
        if python not in self.pythons or not self.wheel:
            return False
        if isinstance(place, Platform) and place.level:
            return not {ANY, *place.tags()}.isdisjoint(self.wheel.name.platforms)
        return not {ANY, place}.isdisjoint(self.places)


class Release(msgspec.Struct, frozen=True):
    """``pythons`` is empty if the project names none. ``siblings`` are all the projects in the folder."""

    name: str
    files: Sequence[Dist]
    config: Config
    pythons: Sequence[Python]
    locks: Sequence[tuple[LockFile, Lock]]
    siblings: frozenset[str]

    @property
    def version(self) -> Version:
        return max(file.version for file in self.files)

    @property
    def wheels(self) -> list[Dist]:
        return [file for file in self.files if file.wheel]

    def required_pythons(self) -> Sequence[Python]:
        if not self.pythons:
            raise NotApplicable("the project names no Pythons")
        return self.pythons


def places_of(tags: Iterable[str]) -> set[Place]:
    places: set[Place] = set()
    for tag in tags:
        if tag.endswith("_universal2"):
            places |= {Platform("macos", "x86_64"), Platform("macos", "aarch64")}
            continue
        try:
            places.add(Platform.parse(tag).family)
        except ValueError:
            places.add(tag)
    return places


def read_sdist(path: Path) -> Dist:
    content = None
    with contextlib.suppress(InputError), reading(path.name), path.open("rb") as stream:
        content = dict(top_members(stream, ("PKG-INFO",))).get("PKG-INFO")
    if content is None:
        raise InputError("bad-sdist", "the sdist is damaged, or has no PKG-INFO", path, fix="Build it again.")
    return Dist(path, file_sha256(path), parse_email(content)[0])
