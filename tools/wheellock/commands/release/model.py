"""The files of one project's release, as the gate's rules see them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec
from packaging.version import Version

from wheellock.core.config import Settings
from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.pythons import admitted_pythons
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.verify.waivers import Waived, waive

ANY = "any"
# A platform that wheellock does not know, such as Android's, stands as its tag.
Place = Platform | str
Item = TypeVar("Item")


class NotApplicable(Exception):
    """Raised by a rule that has nothing to go on, with the reason. The rule counts as skipped, and -v shows that."""


class ReleaseFile:
    """A wheel or, where ``wheel`` is None, an sdist, with the Pythons and platforms that it serves."""

    def __init__(self, contents: Distribution, sha256: str) -> None:
        self.contents, self.sha256 = contents, sha256
        self.path, self.metadata, self.version = contents.path, contents.metadata, Version(contents.version)
        self.wheel = contents if isinstance(contents, AuditedWheel) else None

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


class ProjectRelease(msgspec.Struct, frozen=True):
    """One project's files in the folder, and what the project says they should be."""

    name: str
    files: Sequence[ReleaseFile]
    settings: Settings
    # Those that need wheels, and those with the ones that are only tested. Empty if the project names none.
    pythons: Sequence[Python]
    tested_pythons: Sequence[Python]
    locks: Sequence[tuple[LockFile, Lock]]
    # All the projects in the folder.
    siblings: frozenset[str]
    waivers: Sequence[Waiver]
    # Tracked and unignored, relative to the project's root.
    project_files: Sequence[str]

    @property
    def version(self) -> Version:
        return max(file.version for file in self.files)

    @property
    def wheels(self) -> list[ReleaseFile]:
        return [file for file in self.files if file.wheel]

    def required_pythons(self) -> Sequence[Python]:
        if not self.pythons:
            raise NotApplicable("the project names no Pythons")
        return self.pythons

    def one_finding(
        self, items: Sequence[Item], describe: Callable[[Sequence[Item]], Finding]
    ) -> Iterator[Finding | Waived]:
        """One finding for several things. Each is waived by itself, so that a waiver for one hides no other."""
        standing = []
        for item in items:
            waived = waive(describe([item]), self.waivers)
            yield from waived
            if not waived:
                standing.append(item)
        if standing:
            yield describe(standing)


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
