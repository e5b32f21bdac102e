"""Constraints that keep an upgrade within bounds, for one run."""

from collections.abc import Mapping
from typing import Literal

from packaging.version import Version

from wheellock.core.requirements import parse_requirement
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry

Within = Literal["patch", "minor"]
_PARTS_KEPT = {"minor": 1, "patch": 2}


def within_limits(pins: Mapping[str, Pin], within: Within | None) -> tuple[Entry, ...]:
    """For ``--within``: each pin may move forwards, as long as it keeps its first one or two numbers."""
    if within is None:
        return ()
    return tuple(
        limit(name, f">={pin.version.public},=={_series(pin.version, _PARTS_KEPT[within])}.*")
        for name, pin in pins.items()
        if pin.version and not pin.url
    )


def limit(name: str, specifier: str) -> Entry:
    return Entry(parse_requirement(f"{name}{specifier}"), constraint=True)


def _series(version: Version, parts: int) -> str:
    numbers = ".".join(map(str, (version.major, version.minor)[:parts]))
    return f"{version.epoch}!{numbers}" if version.epoch else numbers
