"""What is asked of the resolver for one target, and what it answers."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.config.locks import ResolutionMode, ResolverName
from wheellock.core.findings import Finding
from wheellock.core.target import Target
from wheellock.index.files import File
from wheellock.index.metadata import Metadata
from wheellock.index.policy import IndexPolicy
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry, Inputs


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """How versions are chosen."""

    resolver: ResolverName = "uv"
    resolution: ResolutionMode = "highest"
    # A date, a time, or a cooldown such as "7d", from which existing pins are exempt.
    exclude_newer: str | None = None
    # The `dependencies` setting: what an sdist needs, so that it is not built.
    declared: Mapping[str, tuple[str, ...]] = {}
    # False where nobody's code may run.
    may_build: bool = True


class Upgrade(msgspec.Struct, frozen=True, kw_only=True):
    """The pins that are asked to move."""

    everything: bool = False
    names: frozenset[str] = frozenset()
    # Constraints for this run alone, such as the versions in `-P 'numpy<2'`.
    limits: tuple[Entry, ...] = ()
    # A pin that has to move takes the nearest version above it, and not the newest.
    smallest: bool = False


class HashRules(msgspec.Struct, frozen=True, kw_only=True):
    """How the hashes of a lock follow the index."""

    refresh: bool = False
    accept: frozenset[str] = frozenset()
    verify_downloads: bool = False
    # For another tool's lock, which may have been made on a fuller index: a locked hash that no listed file has is only
    # a warning, as long as the target's file is among the locked ones.
    tolerates_unlisted: bool = False


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """One target to choose versions for."""

    target: Target
    inputs: Inputs
    policy: IndexPolicy
    # The lock that findings point to.
    path: Path
    # The lock's pins for the target. None for a new lock.
    locked: Mapping[str, Pin] | None = None
    # The pins that a new lock starts from, such as its neighbour's.
    seed: Mapping[str, Pin] = {}
    # Names that are resolved but not written, so that ``locked`` need not have them.
    omitted: frozenset[str] = frozenset()
    # Versions to keep in place of those pins.
    prefer: Mapping[str, Version] = {}
    rules: Rules = Rules()
    upgrade: Upgrade = Upgrade()
    # None for a lock without hashes.
    hashes: HashRules | None = HashRules()

    @property
    def before(self) -> Mapping[str, Pin]:
        return self.seed if self.locked is None else self.locked


class Dependency(msgspec.Struct, frozen=True):
    """What one release requires of another package."""

    # Canonical, as is ``dependant``.
    name: str
    # Without its marker.
    requirement: Requirement
    dependant: str
    # The dependant's extra that brings it in, or "".
    extra: str = ""
    # As the metadata spells it, or "".
    marker: str = ""


class Package(msgspec.Struct, frozen=True, kw_only=True):
    """A chosen version, and why it is there."""

    name: str
    version: Version
    # The address that the input gives, as a lock may hold it.
    url: str | None = None
    # Those that are asked for, canonical.
    extras: frozenset[str] = frozenset()
    # The input's requirements, constraints and overrides for it, and the upgrade's limits.
    entries: tuple[Entry, ...] = ()
    # What other packages require of it.
    required_by: tuple[Dependency, ...] = ()
    # None where it could not be read.
    metadata: Metadata | None = None
    # The files that go in the lock, by sha256.
    files: Mapping[str, File] = {}

    @property
    def demands(self) -> tuple[Entry, ...]:
        """The entries, then its dependants' requirements as entries with no path."""
        return (*self.entries, *(Entry(each.requirement, each.dependant) for each in self.required_by))


class Resolution(msgspec.Struct, frozen=True):
    """The answer to a request. ``packages`` is None if there is none: see ``findings``, or else ``obstacle``."""

    request: Request
    packages: Mapping[str, Package] | None = None
    findings: tuple[Finding, ...] = ()
    # Why the work could not be done, such as an index that is down.
    obstacle: Finding | None = None
