"""
A short search in this process, which spares most locks a resolver.

It decides packages in uv's order, so that it settles a dispute as uv would. At a dead end it jumps back to the latest
decision that had a part in it. It learns nothing from its failures, so it gives up on hard problems.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import msgspec
from packaging.requirements import Requirement

from wheellock.locks.resolve.candidates.needs import extras_asked
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.candidates.wanted import is_exact, satisfies
from wheellock.locks.resolve.request import Dependency
from wheellock.locks.resolve.search.graph import Graph, Lookup, is_by_unknown_url, walk
from wheellock.locks.resolve.search.prefetch import Prefetcher

MOST_REJECTIONS = 2_000
_MOST_STEPS = 50_000
# As in uv: after so many conflicts, the package that loses them goes before the one that causes them.
_CONFLICTS_TO_REORDER = 5

# The names of the decisions that something follows from.
_Causes = frozenset[str]


class NoGraph(Enum):
    """Why the shortcut has no graph."""

    IMPOSSIBLE = auto()
    GAVE_UP = auto()


class _Priority(IntEnum):
    """Which packages are decided first. Within one priority, they go in the order in which they were met."""

    ONE_VERSION = auto()
    LOSES_CONFLICTS = auto()
    USUAL = auto()
    CAUSES_CONFLICTS = auto()


class _Demand(NamedTuple):
    """A requirement that is in force."""

    requirement: Requirement
    causes: _Causes


class _Decision(msgspec.Struct):
    """A package being decided, with what its present release has added, so that this can be taken back."""

    name: str
    untried: Iterator[Release]
    # The earlier decisions that its rejected releases conflict with.
    blame: set[str] = set()
    demanded: list[str] = []
    extras: list[tuple[str, str]] = []


class Shortcut:
    """One search. A package for which ``held`` gives a release may have only that one."""

    def __init__(self, preference: Preference, held: Lookup, prefetcher: Prefetcher) -> None:
        self._preference, self._releases, self._held = preference, preference.releases, held
        self._prefetcher = prefetcher
        self._decisions: list[_Decision] = []
        self._chosen: dict[str, Release] = {}
        self._extras: set[tuple[str, str]] = set()
        self._demands: defaultdict[str, list[_Demand]] = defaultdict(list)
        self._agenda = _Agenda()
        self._steps = self._rejections = 0

    def search(self) -> Graph | NoGraph:
        for root in self._releases.wanted.roots:
            self._add_demand(root, frozenset())
        while name := self._next_name():
            self._decisions.append(_Decision(name, self._options(name)))
            if verdict := self._decide():
                return verdict
        return walk(self._releases, self._chosen.get)

    def _next_name(self) -> str | None:
        while name := self._agenda.pop():
            if self._demands[name] and name not in self._chosen:
                return name
        return None

    def _options(self, name: str) -> Iterator[Release]:
        requirements = [*self._releases.wanted.limits(name), *(each.requirement for each in self._demands[name])]
        if held := self._held(name):
            return iter([held] if satisfies(held.version, requirements) else [])
        return self._preference.ordered(name, requirements)

    def _decide(self) -> NoGraph | None:
        """Give the latest decision a release, or else the latest one that is in its way another."""
        while self._steps < _MOST_STEPS and self._rejections < MOST_REJECTIONS:
            self._steps += 1
            decision = self._decisions[-1]
            if release := next(decision.untried, None):
                if (blame := self._choose(decision, release)) is None:
                    return None
            else:
                if not (blame := self._blame_for_dead_end(decision)):
                    return NoGraph.IMPOSSIBLE
                while self._decisions[-1].name not in blame:
                    self._drop_decision()
            if self._reject(self._decisions[-1], blame):
                while self._decisions:
                    self._drop_decision()
                return None
        return NoGraph.GAVE_UP

    def _choose(self, decision: _Decision, release: Release) -> _Causes | None:
        """Put the release and its dependencies in force. If one cannot be met, give the decisions to blame."""
        self._chosen[decision.name] = release
        asked = [(release, demand) for demand in self._demands[decision.name]]
        for asked_of, demand in asked:  # It grows: a dependency may ask a chosen package for another extra.
            for extra in extras_asked(demand.requirement):
                if (asked_of.name, extra) in self._extras:
                    continue
                self._extras.add((asked_of.name, extra))
                decision.extras.append((asked_of.name, extra))
                causes = demand.causes | {asked_of.name} if extra else frozenset([asked_of.name])
                dependencies = self._releases.dependencies(asked_of, extra)
                for dependency in dependencies:
                    if is_by_unknown_url(dependency, self._releases):
                        continue
                    if (blame := self._conflict(dependency, causes)) is not None:
                        return blame
                    decision.demanded.append(dependency.name)
                    added = self._add_demand(dependency, causes)
                    if chosen := self._chosen.get(dependency.name):
                        asked.append((chosen, added))
                self._prefetcher.follow(each for each in dependencies if each.name not in self._chosen)
        return None

    def _conflict(self, dependency: Dependency, causes: _Causes) -> _Causes | None:
        specifier = dependency.requirement.specifier
        if held := self._held(dependency.name):
            return None if specifier.contains(held.version, prereleases=True) else causes
        if chosen := self._chosen.get(dependency.name):
            return None if specifier.contains(chosen.version, prereleases=True) else causes | {dependency.name}
        return None

    def _add_demand(self, dependency: Dependency, causes: _Causes) -> _Demand:
        name, demand = dependency.name, _Demand(dependency.requirement, causes)
        self._demands[name].append(demand)
        if name not in self._chosen:
            self._schedule(name)
        return demand

    def _schedule(self, name: str) -> None:
        requirements = [*self._releases.wanted.limits(name), *(each.requirement for each in self._demands[name][-1:])]
        has_one_version = any(each.url or is_exact(each) for each in requirements) or bool(self._held(name))
        self._agenda.push(name, has_one_version=has_one_version)

    def _blame_for_dead_end(self, decision: _Decision) -> _Causes:
        """What its releases conflict with, what needs it, and for each other version the first demand against it."""
        name, demands = decision.name, self._demands[decision.name]
        blame = decision.blame | demands[0].causes
        held, limits = self._held(name), self._releases.wanted.limits(name)
        candidates = self._releases.candidates
        for version in [held.version] if held else self._preference.versions(name):
            against = next((each for each in demands if not satisfies(version, [each.requirement])), None)
            is_news = against is not None and not against.causes <= blame
            if against and is_news and satisfies(version, limits) and candidates.usable(name, version):
                blame |= against.causes
        return frozenset(blame - {name})

    def _reject(self, decision: _Decision, blame: _Causes) -> bool:
        """Take back the decision's release. True if the order of packages has changed, so the search starts again."""
        self._rejections += 1
        self._undo(decision)
        culprits = blame - {decision.name}
        decision.blame |= culprits
        return self._agenda.count_conflict(decision.name, culprits)

    def _drop_decision(self) -> None:
        decision = self._decisions.pop()
        self._undo(decision)
        self._schedule(decision.name)

    def _undo(self, decision: _Decision) -> None:
        self._chosen.pop(decision.name, None)
        self._extras.difference_update(decision.extras)
        for name in decision.demanded:
            self._demands[name].pop()
        decision.extras, decision.demanded = [], []


class _Agenda:
    """The packages that wait to be decided, in uv's order. One may be listed more than once."""

    def __init__(self) -> None:
        self._heap: list[tuple[_Priority, int, str]] = []
        self._met: dict[str, int] = {}
        self._priority: dict[str, _Priority] = {}
        self._lost: Counter[str] = Counter()
        self._caused: Counter[str] = Counter()

    def push(self, name: str, *, has_one_version: bool = False) -> None:
        if has_one_version:
            self._priority[name] = _Priority.ONE_VERSION
        priority = self._priority.setdefault(name, _Priority.USUAL)
        heapq.heappush(self._heap, (priority, self._met.setdefault(name, len(self._met)), name))

    def pop(self) -> str | None:
        while self._heap:
            priority, _, name = heapq.heappop(self._heap)
            if priority == self._priority[name]:
                return name
        return None

    def count_conflict(self, loser: str, culprits: _Causes) -> bool:
        """Whether that changes the order. Each package changes its place at most twice."""
        is_reordered = False
        for culprit in sorted(culprits):
            self._lost[loser] += 1
            self._caused[culprit] += 1
            if self._lost[loser] == _CONFLICTS_TO_REORDER and self._priority[loser] == _Priority.USUAL:
                self._priority[loser] = _Priority.LOSES_CONFLICTS
                is_reordered = True
            if self._caused[culprit] == _CONFLICTS_TO_REORDER and self._priority[culprit] != _Priority.ONE_VERSION:
                self._priority[culprit] = _Priority.CAUSES_CONFLICTS
                is_reordered = True
        return is_reordered
