"""Matches the pins of every lock against a database of advisories."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from packaging.version import Version

from wheellock.core.addresses import filename_in, without_password
from wheellock.core.errors import WheellockError
from wheellock.core.progress import Progress
from wheellock.core.requirements import marker_holds, parse_version
from wheellock.core.wording import shown
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.upgrade.labels import LockTarget, places_of
from wheellock.locks.upgrade.osv.advisories import Advisory
from wheellock.locks.upgrade.osv.database import Database

if TYPE_CHECKING:
    from wheellock.index.policy import IndexPolicy
    from wheellock.index.session import IndexSession

_BY_ADDRESS = "a path or an address"


class VulnerablePin(msgspec.Struct):
    """A version that advisories stand against, and each line that pins it."""

    name: str
    version: Version
    advisories: list[Advisory]
    lines: list[tuple[LockFile, Pin]] = []
    # The first later version that none of the package's advisories affects.
    cleared_by: Version | None = None

    @property
    def places(self) -> list[LockTarget]:
        """A pin whose marker holds on none of its lock's targets counts for the whole lock."""
        places = []
        for file, pin in self.lines:
            places += [each for each in places_of(file) if marker_holds(pin.marker, each.target)] or places_of(file)
        return places


class Audit(msgspec.Struct):
    """What an audit found. A pin that several locks share counts once."""

    checked: set[tuple[str, Version]] = set()
    vulnerable: dict[tuple[str, Version], VulnerablePin] = {}
    # Each advisory that would stand but for an ignore, by the package's name and the ID that was ignored.
    ignored: dict[tuple[str, str], Advisory] = {}
    # Advisories that may or may not affect a pinned package, by its name and their ID.
    undecided: set[tuple[str, str]] = set()
    # For each reason, the pins that were not matched.
    skipped: dict[str, set[str]] = {}
    # Skipped pins such as 2.1+cpu, with the advisories against the public version that each says it is built from.
    local_builds: dict[tuple[str, Version], list[Advisory]] = {}
    # Why the origin of some pin could not be learnt. Such a pin counts as public.
    doubts: set[str] = set()


class Auditor(contextlib.ExitStack):
    """Audits locks against one database. It asks an index only about names that an advisory has made public."""

    def __init__(
        self,
        database: Database,
        ignored: Mapping[str, str],
        root: Path,
        policy_of: Callable[[LockFile], IndexPolicy],
        progress: Progress,
        *,
        offline: bool = False,
    ) -> None:
        super().__init__()
        self.database = database
        self._ignored = {each.upper(): each for each in ignored}
        self._root, self._policy_of, self._progress, self._offline = root, cache(policy_of), progress, offline
        self._advisories = cache(database.advisories)
        self._matching = cache(self._match)

    @cached_property
    def session(self) -> IndexSession:
        from wheellock.index.session import IndexSession

        return self.enter_context(IndexSession(self._progress))

    def standing(self, name: str, version: Version) -> list[Advisory]:
        """Those that affect the version and are not ignored."""
        return [advisory for advisory in self._matching(name, version) if not self._ignored_as(advisory)]

    def audit(self, locks: Sequence[tuple[LockFile, Lock]]) -> Audit:
        audit = Audit()
        for file, lock in locks:
            for number in lock.loose:
                audit.skipped.setdefault("the line pins no version", set()).add(f"{shown(file.path)}:{number}")
            for pin in lock.pins:
                self._audit_pin(audit, file, pin)
        return audit

    def _audit_pin(self, audit: Audit, file: LockFile, pin: Pin) -> None:
        if pin.version and not pin.url and pin.name not in self.database.packages:
            audit.checked.add((pin.name, pin.version))
            return
        version = pin.version or _version_in(pin.url or "")
        matching = self._matching(pin.name, version) if version else []
        origin = self._private_origin(audit, file, pin, version) if version and matching else pin.url and _BY_ADDRESS
        if origin or version is None:
            reason = f"from {origin or _BY_ADDRESS}"
            reason += ", with no identical file on the main index" if matching else ""
            audit.skipped.setdefault(reason, set()).add(_label(pin, version))
            if version and version.local:
                self._note_local_build(audit, pin.name, version)
            return
        audit.checked.add((pin.name, version))
        for advisory in self._advisories(pin.name):
            if not advisory.decidable and advisory not in matching and not self._ignored_as(advisory):
                audit.undecided.add((pin.name, advisory.id))
        self._note_ignored(audit, pin.name, version)
        if standing := self.standing(pin.name, version):
            if (pin.name, version) not in audit.vulnerable:
                cleared_by = self._first_clear_fix(pin.name, version)
                audit.vulnerable[pin.name, version] = VulnerablePin(pin.name, version, standing, cleared_by=cleared_by)
            audit.vulnerable[pin.name, version].lines.append((file, pin))

    def _note_local_build(self, audit: Audit, name: str, version: Version) -> None:
        self._note_ignored(audit, name, version)
        if standing := self.standing(name, version):
            audit.local_builds[name, version] = standing

    def _note_ignored(self, audit: Audit, name: str, version: Version) -> None:
        for advisory in self._matching(name, version):
            audit.ignored.update({(name, each): advisory for each in self._ignored_as(advisory)})

    def _match(self, name: str, version: Version) -> list[Advisory]:
        return [advisory for advisory in self._advisories(name) if advisory.affects(version)]

    def _ignored_as(self, advisory: Advisory) -> list[str]:
        return [self._ignored[each] for each in map(str.upper, advisory.ids) if each in self._ignored]

    def _first_clear_fix(self, name: str, version: Version) -> Version | None:
        """The fix for one advisory may have another against it."""
        while standing := self.standing(name, version):
            fixes = [fix for advisory in standing if (fix := advisory.fixed_after(version))]
            if len(fixes) < len(standing):
                return None
            version = max(fixes)
        return version

    def _private_origin(self, audit: Audit, file: LockFile, pin: Pin, version: Version) -> str | None:
        try:
            policy = self._policy_of(file)
            has_one_source = len(policy.indexes) == 1 and not policy.links and pin.name not in policy.overrides
            if has_one_source and not pin.url:
                return None
            if self._offline:
                audit.doubts.add("--offline was given")
                return None
            from wheellock.locks.audit.origins import private_origin

            return private_origin(pin, version, self._root, self.session.client(policy))
        except (WheellockError, OSError) as problem:
            audit.doubts.add(str(problem))
            return None


def _label(pin: Pin, version: Version | None) -> str:
    name = pin.name or without_password(pin.url or "")
    return f"{name} {version}" if version else name


def _version_in(url: str) -> Version | None:
    from wheellock.index.files import split_filename

    return parse_version(split_filename(filename_in(url))[1])
