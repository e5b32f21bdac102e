"""How locks differ from what they were, as one table for all of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.report import Link, Table
from wheellock.core.requirements import marker_holds, parse_version
from wheellock.core.wording import count, few
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.upgrade.labels import LockNames, LockTarget, places_of

if TYPE_CHECKING:
    from wheellock.index.metadata import Metadata
    from wheellock.locks.resolve.request import Resolution
    from wheellock.locks.upgrade.osv.database import Database

# The labels that PEP 753 gives for release notes, then others in common use, without their punctuation.
_RELEASE_NOTES = ("changelog", "changes", "whatsnew", "history", "releasenotes", "releases", "news")
_WEB_ADDRESS = re.compile(r"https?://\S+")


class PinChange(msgspec.Struct, frozen=True):
    """What happened to one pin. ``old`` is None for one that was added, and ``new`` for one that was removed."""

    name: str
    old: str | None
    new: str | None
    hashes_added: int = 0
    hashes_removed: int = 0

    def __str__(self) -> str:
        if self.old is None or self.new is None:
            return f"added {self.new}" if self.new else f"removed {self.old}"
        if self.old != self.new:
            return f"{self.old} -> {self.new}"
        counts = (("added", self.hashes_added), ("removed", self.hashes_removed))
        hashes = (f"{count(number, 'hash', 'hashes')} {verb}" for verb, number in counts if number)
        return ", ".join([self.new, *hashes])


class LockUpdate(msgspec.Struct, frozen=True):
    """One lock before and after a run. One that did not change has ``new`` equal to ``old``."""

    file: LockFile
    old: Lock
    new: Lock
    resolutions: Sequence[Resolution] = ()
    # For a universal lock, which has no resolutions: that of its pins.
    metadata: Sequence[Metadata] = ()


class _ChangeRow(msgspec.Struct, frozen=True):
    """A change, and what a reviewer should know about it."""

    change: PinChange
    remarks: str


def pin_changes(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> list[PinChange]:
    """By versions and hashes alone."""
    changes = []
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name), new.get(name)
        if not before or not after or (before.version != after.version and not (before.url and after.url)):
            changes.append(PinChange(name, _label(before), _label(after)))
        elif before.hashes != after.hashes:
            added, removed = len(after.hashes - before.hashes), len(before.hashes - after.hashes)
            changes.append(PinChange(name, _label(after), _label(after), added, removed))
    return changes


def changes_table(
    title: str, updates: Sequence[LockUpdate], get_database: Callable[[], Database | None] = lambda: None
) -> Table:
    """A row for each distinct change, with the locks that have it. A column with nothing to say is left out."""
    places: dict[_ChangeRow, list[LockTarget]] = {}
    for update in updates:
        for where, old, new in _comparisons(update):
            for change in pin_changes(old, new):
                remarks = ", ".join(_remarks(old.get(change.name), new.get(change.name), get_database))
                places.setdefault(_ChangeRow(change, remarks), []).extend(where)
    names, links = LockNames([update.file for update in updates]), _release_notes(updates)
    cells: list[tuple[str | Link, ...]] = []
    for row in sorted(places, key=lambda row: (row.change.name, min(place.target for place in places[row]))):
        change = row.change
        link = links.get((change.name, change.new)) if change.old not in (None, change.new) else None
        cells.append((change.name, str(change), names(places[row]), row.remarks, link or ""))
    header = ("package", "change", "locks", "notes", "release notes")
    used = [at for at in range(len(header)) if any(row[at] for row in cells)]
    return Table(title, [header[at] for at in used], [[row[at] for at in used] for row in cells])


def _comparisons(update: LockUpdate) -> Iterator[tuple[list[LockTarget], dict[str, Pin], dict[str, Pin]]]:
    """The pins before and after: on each target, then of the lines for other environments, such as PyPy."""
    if update.old is update.new:
        return
    places = places_of(update.file)
    for place in places:
        yield [place], update.old.pins_for(place.target), update.new.pins_for(place.target)

    def elsewhere(lock: Lock) -> dict[str, Pin]:
        marked = (pin for pin in lock.pins if pin.marker)
        return {pin.name: pin for pin in marked if not any(marker_holds(pin.marker, at.target) for at in places)}

    yield places, elsewhere(update.old), elsewhere(update.new)


def _remarks(old: Pin | None, new: Pin | None, get_database: Callable[[], Database | None]) -> Iterator[str]:
    if old is None or old.version is None or (new and new.version in (None, old.version)):
        return
    version = new.version if new else None
    if version and version < old.version:
        yield "downgrade"
    elif version and (version.epoch, version.major) != (old.version.epoch, old.version.major):
        yield "major"
    if not old.url and (database := get_database()):
        standing = [advisory for advisory in database.advisories(old.name) if advisory.affects(old.version)]
        if cleared := [advisory.id for advisory in standing if version is None or not advisory.affects(version)]:
            yield f"clears {few(cleared, 3)}"


def _release_notes(updates: Sequence[LockUpdate]) -> dict[tuple[str, str | None], Link]:
    """By name and version."""
    packages = (each for update in updates for found in update.resolutions for each in (found.packages or {}).values())
    known = [*filter(None, (each.metadata for each in packages)), *(each for one in updates for each in one.metadata)]
    return {
        (canonicalize_name(metadata.name), str(parse_version(metadata.version))): link
        for metadata in known
        if (link := release_notes_link(metadata.urls))
    }


def release_notes_link(urls: Sequence[tuple[str, str]]) -> Link | None:
    labelled = {re.sub(r"[\W_]", "", label).lower(): url for label, url in urls if _WEB_ADDRESS.fullmatch(url)}
    return next((Link("changelog", labelled[label]) for label in _RELEASE_NOTES if label in labelled), None)


def _label(pin: Pin | None) -> str | None:
    return str(pin.version or "by URL") if pin else None
