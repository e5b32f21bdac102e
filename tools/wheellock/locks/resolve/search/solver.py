"""Drives the searches so that pins move only when asked or forced, in a bounded number of resolver runs."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice, takewhile

from packaging.version import Version

from wheellock.locks.resolve.candidates.needs import BASE
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.candidates.wanted import is_exact, satisfies
from wheellock.locks.resolve.search.graph import Conflict, Graph, GraphNode, Lookup, walk
from wheellock.locks.resolve.search.prefetch import Prefetcher
from wheellock.locks.resolve.search.shortcut import NoGraph, Shortcut

# Two runs find an answer. These may be spent on bettering it.
_SPARE_RUNS = 4
_MOST_PINS_RESTORED = 64
_BETTER_VERSIONS_TRIED = 5

_Fixed = Mapping[str, Release]


class Solver:
    """The search for one target's versions."""

    def __init__(self, preference: Preference, prefetcher: Prefetcher) -> None:
        self._preference, self._prefetcher = preference, prefetcher
        self._request, self._wanted = preference.releases.request, preference.releases.wanted
        self._spare_runs = _SPARE_RUNS

    def solve(self) -> Graph | Conflict:
        if graph := self._upgrade_from_lock():
            return graph
        outcome = self._move_fewest_pins({}, is_needed=True)
        return outcome if isinstance(outcome, Conflict) else self._improve(outcome)

    def _upgrade_from_lock(self) -> Graph | None:
        """
        Start from the lock as it is, and go straight to the best release of each package that is upgraded by name.
        The usual way would first read every release down to one that fits the other pins.
        """
        request, releases = self._request, self._preference.releases
        old = {
            name: release
            for name, pin in (request.locked or {}).items()
            if name in request.upgrade.names and pin.version and (release := releases.get(name, pin.version))
        }
        if not old or isinstance(outcome := self._search(self._preference.pins.keys(), old), Conflict):
            return None
        graph = self._improve(outcome)
        falls_short = any(self._better_releases(graph.nodes[name]) for name in old.keys() & graph.nodes.keys())
        return None if falls_short else graph

    def _move_fewest_pins(self, fixed: _Fixed, *, is_needed: bool = False) -> Graph | Conflict:
        """Hold every pin. Failing that, only prefer them, and then bring back each one that can be."""
        if pins := self._preference.pins.keys():
            outcome = self._search(pins, fixed, is_needed=is_needed)
            if isinstance(outcome, Graph):
                return outcome
        outcome = self._search((), fixed, is_needed=is_needed, is_last_word=is_needed)
        return outcome if isinstance(outcome, Conflict) else self._restore_pins(outcome, fixed)

    def _restore_pins(self, graph: Graph, fixed: _Fixed) -> Graph:
        kept, tried = self._kept(graph), set[str]()
        doubtful = self._doubtful_moves(graph, kept, fixed)
        while doubtful and len(tried) < _MOST_PINS_RESTORED:
            tried.add(name := doubtful.pop(0))
            if isinstance(outcome := self._search({*kept, name}, fixed), Graph):
                graph, kept = outcome, {*kept, name, *self._kept(outcome)}
                doubtful = [each for each in self._doubtful_moves(graph, kept, fixed) if each not in tried]
        return graph

    def _kept(self, graph: Graph) -> set[str]:
        pins = self._preference.pins
        return {name for name, node in graph.nodes.items() if pins.get(name) == node.release.version}

    def _doubtful_moves(self, graph: Graph, kept: Collection[str], fixed: _Fixed) -> list[str]:
        """The moved pins that may not have had to move, the likeliest first."""
        # Packages that every answer has, in this very release.
        certain: set[str] = set()
        doubtful = []
        for name, node in graph.nodes.items():
            inevitable = [each for each in node.required_by if each.dependant in certain and each.extra == BASE]
            requirements = [*self._wanted.limits(name), *(each.requirement for each in inevitable)]
            has_one_version = name in kept or name in fixed or any(map(is_exact, requirements))
            if has_one_version and (inevitable or name in self._wanted.direct_names):
                certain.add(name)
            pinned = self._preference.pinned(name)
            if pinned and name not in kept and name not in fixed and satisfies(pinned.version, requirements):
                doubtful.append(name)
        return sorted(doubtful, key=lambda name: any(map(is_exact, graph.nodes[name].requirements)))

    def _improve(self, graph: Graph) -> Graph:
        """Where a search settled for less than the rule of preference asks, try the better releases."""
        fixed: dict[str, Release] = {}
        tried: set[tuple[str, Version]] = set()
        while better := next((each for each in self._wishes(graph) if (each.name, each.version) not in tried), None):
            tried.add((better.name, better.version))
            hoped = {**fixed, better.name: better}
            # A pre-release that nobody asked for is worse than a moved pin.
            present = graph.nodes[better.name]
            replaces_prerelease = self._preference.drawbacks(present.release, present.requirements).prerelease
            may_move_pins = better.name in self._request.upgrade.names or replaces_prerelease
            outcome = self._move_fewest_pins(hoped) if may_move_pins else self._search(self._kept(graph), hoped)
            if isinstance(outcome, Graph):
                graph, fixed = outcome, hoped
        return graph

    def _wishes(self, graph: Graph) -> Iterator[Release]:
        """Those of the packages that are upgraded by name come first."""
        upgraded = self._request.upgrade.names
        for name in sorted(graph.nodes, key=lambda name: name not in upgraded):
            yield from self._better_releases(graph.nodes[name])

    def _better_releases(self, node: GraphNode) -> list[Release]:
        """A search decides a package before it knows all that is asked of it, and a resolver has rules of its own."""
        preference, release, upgrade = self._preference, node.release, self._request.upgrade
        if preference.pins.get(release.name) == release.version:
            return []
        drawbacks = preference.drawbacks(release, node.requirements)
        may_miss_prerelease = preference.admits_prereleases(node.requirements) and not self._request.inputs.pre
        has_own_order = release.name in upgrade.names or (upgrade.smallest and release.name in self._request.before)
        if not (has_own_order or may_miss_prerelease or any(drawbacks)):
            return []
        ordered = preference.ordered(release.name, node.requirements)
        before_it = takewhile(lambda each: each.version != release.version, ordered)
        return [
            each
            for each in islice(before_it, _BETTER_VERSIONS_TRIED)
            if has_own_order
            or (may_miss_prerelease and each.version.is_prerelease)
            or preference.drawbacks(each, node.requirements) < drawbacks
        ]

    def _search(
        self, held_pins: Collection[str], fixed: _Fixed, *, is_needed: bool = False, is_last_word: bool = False
    ) -> Graph | Conflict:
        """
        By the shortcut where it can, else by the resolver, which runs only if the search ``is_needed`` or a spare run
        is left. The ``is_last_word`` on a conflict is the resolver's, which can explain it.
        """

        def held(name: str) -> Release | None:
            return fixed.get(name) or (self._preference.pinned(name) if name in held_pins else None)

        holds_every_pin = len(held_pins) == len(self._preference.pins) > 0
        if holds_every_pin and (evident := self._evident(held)):
            return evident
        found = Shortcut(self._preference, held, self._prefetcher).search()
        if isinstance(found, Graph) and (self._request.rules.resolver == "uv" or self._is_undisputed(found, held)):
            return found
        if found is NoGraph.IMPOSSIBLE and not is_last_word:
            return Conflict()
        if not is_needed:
            if not self._spare_runs:
                return found if isinstance(found, Graph) else Conflict()
            self._spare_runs -= 1
        from wheellock.locks.resolve.search.full_search import full_search

        outcome = full_search(self._preference, held)
        # No resolver takes a yanked version or a pre-release in every case where the rule of preference does.
        return found if isinstance(found, Graph) and isinstance(outcome, Conflict) else outcome

    def _evident(self, held: Lookup) -> Graph | None:
        """After a small change, the pins and what has been prefetched are usually the one answer, with no search."""
        graph = walk(self._preference.releases, lambda name: held(name) or self._prefetcher.likeliest(name))
        return graph if graph.is_sound and self._is_undisputed(graph, held) else None

    def _is_undisputed(self, graph: Graph, held: Lookup) -> bool:
        """Whether each demand alone leads to the chosen release, so that no order of search could choose another."""
        for name, node in graph.nodes.items():
            if held(name):
                continue
            limits = self._wanted.limits(name)
            alone = [[*limits, each.requirement] for each in node.required_by]
            if name in self._wanted.direct_names:
                alone.append(limits)
            if any(self._preference.best(name, each) is not node.release for each in alone):
                return False
        return True
