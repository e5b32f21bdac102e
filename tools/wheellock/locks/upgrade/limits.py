"""Constraints that keep an upgrade within bounds, for one run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Literal

from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.python import Python
from wheellock.core.requirements import parse_requirement
from wheellock.core.target import Target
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


def within_limits_of_lines(pins: Sequence[Pin], within: Within | None) -> tuple[Entry, ...]:
    """For a universal lock, where a name that is pinned more than once has a limit under each of its markers."""
    lines = Counter(pin.name for pin in pins)
    return tuple(
        _only_where(entry, pin.marker if lines[pin.name] > 1 else None)
        for pin in pins
        for entry in within_limits({pin.name: pin}, within)
    )


def for_all_targets(limits: Mapping[Target, Mapping[str, Entry]]) -> Iterator[Entry]:
    """Each target's limits, for the one run of a universal lock. They get markers only where the targets differ."""
    for name in sorted({name for entries in limits.values() for name in entries}):
        own = {target: entries[name] for target, entries in sorted(limits.items()) if name in entries}
        if len({entry.requirement for entry in own.values()}) == 1:
            yield next(iter(own.values()))
        elif len({(target.python, entry.requirement) for target, entry in own.items()}) == len(_by_python(own)):
            yield from _by_python_ranges(_by_python(own), "")
        else:
            for system in sorted({target.markers()["sys_platform"] for target in own}):
                on_system = {target: own[target] for target in own if target.markers()["sys_platform"] == system}
                yield from _by_python_ranges(_by_python(on_system), f'sys_platform == "{system}"')


def limit(name: str, specifier: str) -> Entry:
    return Entry(parse_requirement(f"{name}{specifier}"), constraint=True)


def _by_python(entries: Mapping[Target, Entry]) -> dict[Python, Entry]:
    return {target.python: entry for target, entry in entries.items()}


def _by_python_ranges(entries: Mapping[Python, Entry], condition: str) -> Iterator[Entry]:
    """One entry for each run of Pythons that agree. The first run and the last are open at their outer end."""
    starts = [next(run) for _, run in groupby(entries, lambda python: entries[python].requirement)]
    for start, end in zip_longest(starts, starts[1:]):
        lower = "" if start == starts[0] else f'python_version >= "{start.dotted}"'
        upper = f'python_version < "{end.dotted}"' if end else ""
        yield _only_where(entries[start], " and ".join(filter(None, (lower, upper, condition))))


def _only_where(entry: Entry, marker: str | None) -> Entry:
    return Entry(Requirement(f"{entry.requirement}; {marker}"), constraint=True) if marker else entry


def _series(version: Version, parts: int) -> str:
    numbers = ".".join(map(str, (version.major, version.minor)[:parts]))
    return f"{version.epoch}!{numbers}" if version.epoch else numbers
