"""Compares each pin with what an upgrade would make of it, and with the newest version of all."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.index.files import Listing
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Lock
from wheellock.locks.resolve.inspection import inspect
from wheellock.locks.resolve.request import Resolution
from wheellock.locks.upgrade.changes import LockUpdate
from wheellock.locks.upgrade.holds import (
    Hold,
    holds_after_upgrade,
    holds_on,
    is_yanked,
    later_versions,
    moved_alone,
)
from wheellock.locks.upgrade.labels import LockTarget


class OutdatedPin(msgspec.Struct, frozen=True, kw_only=True):
    """A pin that is not the newest version, or that is yanked, or whose project is no longer active."""

    name: str
    locked: Version
    # What an upgrade would give; None if it would drop the package.
    allowed: Version | None
    latest: Version
    # When the latest was first uploaded, if the index says.
    released: datetime | None
    held_by: tuple[Hold, ...]
    yanked: bool
    # By PEP 792.
    status: str


def outdated_pins(upgrades: Sequence[LockUpdate], session: IndexSession) -> dict[OutdatedPin, list[LockTarget]]:
    """``upgrades`` are the results of moving every pin, each with a resolution for every place of its lock."""
    by_place: dict[LockTarget, dict[str, OutdatedPin]] = {}
    for update in upgrades:
        for each in update.resolutions:
            place = LockTarget(each.request.path, each.request.target)
            by_place[place] = {pin.name: pin for pin in _outdated_in(each, update.old, session)}
    places: dict[OutdatedPin, list[LockTarget]] = {}
    for place, pins in by_place.items():
        for pin in pins.values():
            holds = sorted(set(_through_layers(pin, place, by_place, frozenset())), key=str)
            places.setdefault(replace(pin, held_by=tuple(holds)), []).append(place)
    return dict(sorted(places.items(), key=lambda item: (item[0].name, item[0].locked, item[1][0].target)))


def _outdated_in(upgrade: Resolution, lock: Lock, session: IndexSession) -> Iterator[OutdatedPin]:
    inspection = inspect(upgrade.request, session)
    packages = upgrade.packages
    if packages is None:
        packages = {name: moved_alone(each, inspection) for name, each in inspection.locked_graph().items()}
    for name, pin in lock.pins_for(upgrade.request.target).items():
        if pin.version is None or pin.url:
            continue
        listing, package = inspection.listing(name), packages.get(name)
        yanked = is_yanked(listing, pin.version)
        allowed = package.version if package else None
        start = allowed if allowed and (yanked or allowed > pin.version) else pin.version
        latest = next(later_versions(listing, start), start)
        if latest == pin.version and allowed in (None, latest) and not yanked and listing.status == "active":
            continue
        if package is None:
            holds = []
        elif upgrade.packages is None:
            holds = holds_on(package, inspection)
        else:
            holds = holds_after_upgrade(package, upgrade, inspection)
        yield OutdatedPin(
            name=name,
            locked=pin.version,
            allowed=allowed,
            latest=latest,
            released=_first_upload(listing, latest),
            held_by=tuple(holds),
            yanked=yanked,
            status=listing.status,
        )


def _through_layers(
    pin: OutdatedPin,
    place: LockTarget,
    by_place: Mapping[LockTarget, Mapping[str, OutdatedPin]],
    passed: frozenset[Path],
) -> Iterator[Hold]:
    """A pin that follows another lock is held by whatever holds it there."""
    for hold in pin.held_by:
        candidates = [each for each in by_place if each.path == hold.path and each.path not in passed]
        below = min(candidates, key=lambda each: each.target != place.target, default=None)
        if below and (there := by_place[below].get(pin.name)) and there.held_by:
            yield from _through_layers(there, below, by_place, passed | {place.path})
        else:
            yield hold


def _first_upload(listing: Listing, version: Version) -> datetime | None:
    times = [file.upload_time for file in listing.releases.get(version, ()) if file.upload_time]
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(min(times)).replace(tzinfo=UTC)
    return None
