"""What the live checks take from outside the file under test."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import msgspec
from packaging.version import Version

from wheellock.core.python import Python
from wheellock.index.client import IndexClient
from wheellock.wheels.model.distribution import Distribution


class LockedPackage(msgspec.Struct, frozen=True):
    """What a lock installs under one name: a version from an index, or the archive or folder at an address."""

    version: Version | None
    url: str | None
    hashes: frozenset[str]


class LockPins(msgspec.Struct, frozen=True):
    """The packages of one lock for one Python on this machine, by name."""

    path: Path
    packages: Mapping[str, LockedPackage]


class DependencySource(msgspec.Struct, frozen=True):
    """The indexes that a file's dependencies come from, and the lock to try it with, if there is one."""

    index: IndexClient
    lock: LockPins | None


class ProjectDependencies(Protocol):
    """The project's answers on where dependencies come from."""

    @property
    def pythons(self) -> Sequence[Python]:
        """All that the project supports."""

    @property
    def locked_pythons(self) -> Sequence[Python]:
        """Those that have a lock to try on this machine."""

    def source_for(self, file: Distribution, python: Python) -> DependencySource: ...


class LiveContext(msgspec.Struct, frozen=True):
    """The surroundings of one run. ``release`` has all its files, which may depend on each other unpublished."""

    project: ProjectDependencies
    release: Sequence[Distribution]
    strict: bool

    def sibling_folders(self, file: Distribution) -> list[Path]:
        return sorted({each.path.absolute().parent for each in self.release if each.project != file.project})
