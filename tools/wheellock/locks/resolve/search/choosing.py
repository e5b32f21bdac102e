"""Searches, learns what the chosen sdists depend on, and searches again if that changes anything."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

import msgspec
from packaging.version import Version

from wheellock.core.errors import InputError, WheellockError
from wheellock.locks.resolve.candidates.catalog import Exclusion
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release, Releases
from wheellock.locks.resolve.candidates.sdists import FAULTS_OF_A_VERSION, agrees_with_lock, confirmed
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.search.graph import Conflict, Graph, GraphNode, walk
from wheellock.locks.resolve.search.prefetch import Prefetcher, PrefetchQueue
from wheellock.locks.resolve.search.solver import Solver
from wheellock.system.parallel import map_parallel

# After so many failed builds, the rest of a package's sdists are taken to fail too.
_MOST_FAILED_BUILDS = 3
_OMITTED_VERSIONS_TRIED = 40
_BUILDS_AT_ONCE = 4


class FailedBuild(msgspec.Struct, frozen=True):
    """A version that the search backtracked to, and whose dependencies could not be found out."""

    release: Release
    problem: WheellockError


class Chooser:
    """The choice of one target's versions, from start to end."""

    def __init__(self, releases: Releases, queue: PrefetchQueue) -> None:
        self.preference = Preference(releases, _pins_to_keep(releases))
        self.failed_builds: list[FailedBuild] = []
        self._prefetcher = Prefetcher(self.preference, queue)

    @property
    def releases(self) -> Releases:
        return self.preference.releases

    def choose(self) -> Graph | Conflict:
        self._prefetcher.start()
        while True:
            outcome = Solver(self.preference, self._prefetcher).solve()
            if isinstance(outcome, Conflict):
                if self._waive_early_patches(outcome):
                    continue
                if self.failed_builds:
                    raise self.failed_builds[0].problem
                return outcome
            if not self._pin_omitted(outcome) and (graph := self._confirmed(outcome)):
                _refuse_unknown_urls(graph)
                return graph

    def _waive_early_patches(self, conflict: Conflict) -> bool:
        """Whether what only early patch releases need may be the cause. If so, the next search does without."""
        releases = self.releases
        narrower = releases.for_newest_patch()
        if all(releases.all_dependencies(each) == narrower.all_dependencies(each) for each in conflict.seen):
            return False
        self.preference = Preference(narrower, self.preference.pins)
        return True

    def _pin_omitted(self, graph: Graph) -> bool:
        """The lock does not say which version an omitted package had. Whether an older one explains it better."""
        request, pins = self.releases.request, dict(self.preference.pins)
        if not request.locked or request.upgrade.everything:
            return False
        for name in sorted((request.omitted & graph.nodes.keys()) - pins.keys() - request.upgrade.names):
            node = graph.nodes[name]
            tried = islice(self.preference.ordered(name, node.requirements), _OMITTED_VERSIONS_TRIED)
            fitting = next((each for each in tried if agrees_with_lock(self.releases, each, node.extras)), None)
            if fitting and fitting.version != node.release.version:
                pins[name] = fitting.version
        if pins == self.preference.pins:
            return False
        self.preference = Preference(self.releases, pins)
        return True

    def _confirmed(self, graph: Graph) -> Graph | None:
        """The graph with no provisional release in it, or None if it takes another search."""
        while guesses := [node for node in graph.nodes.values() if node.release.provisional]:
            self._learn(graph, guesses)
            versions = {name: node.release.version for name, node in graph.nodes.items()}
            if not (graph := self._walk(versions)).is_sound:
                return None
        return graph

    def _walk(self, versions: Mapping[str, Version]) -> Graph:
        return walk(self.releases, lambda name: self.releases.get(name, versions[name]) if name in versions else None)

    def _learn(self, graph: Graph, guesses: list[GraphNode]) -> None:
        """A first choice that does not build is fatal, but only once nothing else can change the choice."""
        releases, first_choices = self.releases, self._first_choices(graph)
        # A pin that nothing accounts for, and that has no `# via` comment, may be what a hint leaves out.
        locked = releases.request.locked or {}
        trusts_hint = all(name in graph.nodes or pin.via for name, pin in locked.items())

        def confirm(node: GraphNode) -> Release | WheellockError:
            guess, is_first = node.release, node.release.name in first_choices
            try:
                return confirmed(releases, guess, node.extras, is_first_choice=is_first, trusts_hint=trusts_hint)
            except WheellockError as problem:
                return problem

        learned: dict[tuple[str, Version], Release | Exclusion] = {}
        fatal = []
        for node, outcome in zip(guesses, map_parallel(confirm, guesses, _BUILDS_AT_ONCE), strict=True):
            release = node.release
            if isinstance(outcome, Release):
                learned[release.name, release.version] = releases.judged(outcome)
            elif release.name in first_choices or outcome.finding.code not in FAULTS_OF_A_VERSION:
                fatal.append(outcome)
            else:
                learned[release.name, release.version] = Exclusion("metadata", "does not build here")
                self.failed_builds.append(FailedBuild(release, outcome))
        if not learned:
            raise fatal[0]
        failures = Counter(each.release.name for each in self.failed_builds)
        unbuildable = frozenset(name for name, count in failures.items() if count >= _MOST_FAILED_BUILDS)
        self.preference = Preference(releases.knowing(learned, unbuildable), self.preference.pins)

    def _first_choices(self, graph: Graph) -> set[str]:
        """The packages that are there without any backtracking: the preferred release, asked for by another such."""
        found: set[str] = set()
        given_up = {each.release.name for each in self.failed_builds}
        for name, node in graph.nodes.items():
            is_reached = name in self.releases.wanted.direct_names or any(
                each.dependant in found for each in node.required_by
            )
            if is_reached and name not in given_up and self.preference.best(name, node.requirements) == node.release:
                found.add(name)
        return found


def _pins_to_keep(releases: Releases) -> dict[str, Version]:
    request, wanted = releases.request, releases.wanted
    upgrade = request.upgrade
    kept = {
        name: pin.version
        for name, pin in request.before.items()
        if pin.version and not (pin.url or upgrade.everything or name in upgrade.names)
    }
    return {
        name: version
        for name, version in {**kept, **request.prefer}.items()
        if name not in wanted.addresses and satisfies(version, wanted.limits(name))
    }


def _refuse_unknown_urls(graph: Graph) -> None:
    for dependency in graph.by_url:
        fix = f"If you trust it, add `{dependency.name} @ {dependency.requirement.url}` to the input."
        raise InputError("url-dependency", f"{dependency.dependant} depends on {dependency.name} by URL", fix=fix)
