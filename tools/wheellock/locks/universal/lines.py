"""Turns a graph into the lines of a lock, and keeps each old line whose meaning has not changed."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from msgspec.structs import replace
from packaging.version import Version

from wheellock.locks.formats.model import Pin
from wheellock.locks.universal.environments import Region
from wheellock.locks.universal.graph import BASE, Graph, Node
from wheellock.locks.universal.rules import UniversalRules

# A name, and its address or else its version.
ReleaseKey = tuple[str, str | Version | None]


def release_key(pin: Pin) -> ReleaseKey:
    return pin.name, pin.url or pin.version


def by_release(pins: Iterable[Pin]) -> dict[ReleaseKey, list[Pin]]:
    lines: dict[ReleaseKey, list[Pin]] = {}
    for pin in pins:
        lines.setdefault(release_key(pin), []).append(pin)
    return lines


class Speller:
    """Finds the markers for a graph's releases. A line that it takes from the old lock keeps its old ``via``."""

    def __init__(self, graph: Graph, old: Sequence[Pin], rules: UniversalRules) -> None:
        self._graph, self._rules, self._where = graph, rules, graph.environments.where
        self._counted = graph.scope & graph.environments.real
        self._old = [pin for pin in old if self._where(pin.marker) & graph.scope]
        self._old_of: dict[str, list[list[Pin]]] = {}
        for (name, _), lines in by_release(self._old).items():
            self._old_of.setdefault(name, []).append(lines)

    def without_resolver(self, nodes: Iterable[Node]) -> list[Pin] | None:
        """None if a marker is needed that the old lock does not have: only uv spells one as uv does."""
        spellings = {self._where(pin.marker): pin.marker for pin in self._old}
        spellings[self._graph.environments.everywhere] = None
        lines: list[Pin] = []
        for node in nodes:
            pin, regions = node.candidate.pin, self._written(node.regions)
            # uv used to write the extras that a package asks of itself.
            if kept := self._old_lines(pin, regions) or self._old_lines(pin, self._written(node.followed)):
                lines += kept
            elif regions[BASE] & self._counted:
                for region in dict.fromkeys(regions.values()):
                    if region not in spellings:
                        return None
                    extras = frozenset(extra for extra in regions if regions[extra] == region) - {BASE}
                    lines.append(self._respelled(replace(pin, marker=spellings[region], extras=extras)))
        return lines

    def from_resolver(self, solved: Sequence[Pin]) -> list[Pin]:
        lines: list[Pin] = []
        for group in by_release(solved).values():
            kept = self._old_lines(group[0], self._regions(group))
            lines += kept or map(self._respelled, group)
        return lines

    def _old_lines(self, pin: Pin, regions: dict[str, Region]) -> list[Pin]:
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

    def _regions(self, lines: Sequence[Pin]) -> dict[str, Region]:
        regions: dict[str, Region] = {}
        for line in lines:
            for extra in BASE, *line.extras:
                regions[extra] = regions.get(extra, 0) | self._where(line.marker)
        return self._written(regions)

    def _written(self, regions: dict[str, Region]) -> dict[str, Region]:
        return regions if self._rules.keep_extras else {BASE: regions[BASE]}

    def _mean_the_same(self, one: dict[str, Region], other: dict[str, Region]) -> bool:
        """On real machines. uv also writes lines for machines that cannot exist, and those are compared in full."""
        counted = self._counted if (one[BASE] | other[BASE]) & self._counted else self._graph.scope
        return not any((one.get(extra, 0) ^ other.get(extra, 0)) & counted for extra in one.keys() | other.keys())
