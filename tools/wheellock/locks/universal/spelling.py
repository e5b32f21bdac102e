"""Gives a graph's releases their lines, and keeps each old line whose meaning has not changed."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from msgspec.structs import replace
from packaging.version import Version

from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.candidates.needs import BASE
from wheellock.locks.universal.environments import Region
from wheellock.locks.universal.merging import still_needed
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.graph import UniversalGraph, UniversalNode

# A name, and its address or else its version.
ReleaseKey = tuple[str, str | Version | None]
# Where BASE and each extra are installed.
_Regions = dict[str, Region]


def release_key(pin: Pin) -> ReleaseKey:
    return pin.name, pin.url or pin.version


def by_release(pins: Iterable[Pin]) -> dict[ReleaseKey, list[Pin]]:
    lines: dict[ReleaseKey, list[Pin]] = {}
    for pin in pins:
        lines.setdefault(release_key(pin), []).append(pin)
    return lines


class Speller:
    """The source of a lock's markers. A line that stays as it is comes back as the old lock's own Pin."""

    def __init__(self, graph: UniversalGraph, old: Sequence[Pin], rules: UniversalRules) -> None:
        self._graph, self._old, self._rules = graph, old, rules
        self._where, self._counted = graph.environments.where, graph.scope & graph.environments.real
        self._in_scope = [pin for pin in old if self._where(pin.marker) & graph.scope]
        self._old_of: dict[str, list[list[Pin]]] = {}
        for (name, _), lines in by_release(self._in_scope).items():
            self._old_of.setdefault(name, []).append(lines)

    def from_graph(self, nodes: Iterable[UniversalNode]) -> list[Pin] | None:
        """None if a marker is needed that the old lock does not have: only uv spells one as uv does."""
        markers = {self._where(pin.marker): pin.marker for pin in self._in_scope}
        markers[self._graph.environments.everywhere] = None
        lines: list[Pin] = []
        for node in nodes:
            pin = node.candidate.pin
            regions = self._as_written(pin, node.asked)
            # uv used to write the extras that a package asks of itself.
            if kept := self._old_lines(pin, regions) or self._old_lines(pin, self._as_written(pin, node.followed)):
                lines += kept
            elif node.region & self._counted:
                if not markers.keys() >= set(regions.values()):
                    return None
                for region in dict.fromkeys(regions.values()):
                    extras = frozenset(extra for extra in regions if regions[extra] == region) - {BASE}
                    lines.append(self._respelled(replace(pin, marker=markers[region], extras=extras)))
        return lines

    def from_resolver(self, solved: Sequence[Pin]) -> list[Pin]:
        lines: list[Pin] = []
        for group in by_release(solved).values():
            pin, regions = group[0], self._regions(group)
            if pin.spelling:
                # One line serves all its extras.
                markers = [each.marker for each in group if self._where(each.marker) == regions[BASE]]
                group = [replace(pin, extras=frozenset(), marker=next(iter(markers), None))]
            lines += self._old_lines(pin, regions) or map(self._respelled, group)
        return lines

    def untargeted(self, lines: Sequence[Pin]) -> list[Pin]:
        """The old lines for Pythons and systems outside the scope, unless their release has just been given another."""
        rewritten = {release_key(line) for line in lines if line not in self._old}
        outside = [pin for pin in self._old if not self._where(pin.marker) & self._graph.scope]
        kept = [pin for pin in outside if release_key(pin) not in rewritten]
        return still_needed(kept, self._old, {line.name for line in lines})

    def is_unchanged(self, lines: Sequence[Pin]) -> bool:
        now = [*lines, *self.untargeted(lines)]
        return len(now) == len(self._old) and set(now) == set(self._old)

    def _old_lines(self, pin: Pin, regions: _Regions) -> list[Pin]:
        """The old lines that put a release of this name just where this one is needed, moved to this one."""
        groups = self._old_of.get(pin.name, [])
        for lines in sorted(groups, key=lambda lines: release_key(lines[0]) != release_key(pin)):
            if self._mean_the_same(self._regions(lines), regions) and not self._overlap(lines):
                is_same = release_key(lines[0]) == release_key(pin)
                return lines if is_same else [replace(pin, marker=each.marker, extras=each.extras) for each in lines]
        return []

    def _respelled(self, pin: Pin) -> Pin:
        region = self._where(pin.marker) & self._counted
        for lines in self._old_of.get(pin.name, ()):
            for old in lines:
                if region and self._where(old.marker) & self._counted == region:
                    return replace(pin, marker=old.marker)
        return pin

    def _overlap(self, lines: Sequence[Pin]) -> bool:
        twins = ((one, other) for one, other in combinations(lines, 2) if one.extras == other.extras)
        return any(self._where(one.marker) & self._where(other.marker) & self._counted for one, other in twins)

    def _regions(self, lines: Sequence[Pin]) -> _Regions:
        regions: _Regions = {}
        for line in lines:
            for extra in BASE, *line.extras:
                regions[extra] = regions.get(extra, 0) | self._where(line.marker)
        return self._as_written(lines[0], regions)

    def _as_written(self, pin: Pin, regions: _Regions) -> _Regions:
        """A path has no extras in a lock, and pip allows no marker on an editable one."""
        if pin.editable:
            return {BASE: self._graph.environments.everywhere}
        return regions if self._rules.keep_extras and not pin.spelling else {BASE: regions[BASE]}

    def _mean_the_same(self, one: _Regions, other: _Regions) -> bool:
        """On real machines. uv also writes lines for machines that cannot exist, and those are compared in full."""
        counted = self._counted if (one[BASE] | other[BASE]) & self._counted else self._graph.scope
        return not any((one.get(extra, 0) ^ other.get(extra, 0)) & counted for extra in one.keys() | other.keys())
