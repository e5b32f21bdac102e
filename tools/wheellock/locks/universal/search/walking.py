"""Follows the requirements through a set of pins, in every environment at once."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from wheellock.core.errors import InputError
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.needs import extras_asked, needs_of
from wheellock.locks.resolve.candidates.wanted import INPUT, satisfies
from wheellock.locks.resolve.request import Dependency, Request
from wheellock.locks.universal.environments import Environments, Region
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Candidate, Catalog, python_floor
from wheellock.locks.universal.search.graph import UniversalDemand, UniversalGraph, UniversalNode


def walk(catalog: Catalog, rules: UniversalRules, pins: Sequence[Pin], markers: Iterable[str | None]) -> UniversalGraph:
    """
    Where no pin answers a requirement, take the version that uv would try first.
    The graph's environments are exact for ``markers`` too.
    """
    for pin in pins:
        if pin.version and not pin.url:
            catalog.prefetch(pin.name, pin.version)
    request = catalog.request
    known = [*markers, *rules.environments, *(pin.marker for pin in pins), *map(marker_of, request.inputs.entries)]
    environments = Environments((*request.target.python.version, rules.oldest_patch), known)
    # Each walk may meet markers that tell more environments apart, and those may lead to more packages.
    while True:
        graph = _Walk(catalog, rules, pins, environments).run()
        if (finer := environments.refined()) is environments:
            return graph
        environments = finer


def entries_by_name(request: Request) -> dict[str, list[Entry]]:
    """Those of the input, and the upgrade's limits."""
    entries: dict[str, list[Entry]] = {}
    for entry in *request.inputs.entries, *request.upgrade.limits:
        entries.setdefault(entry.name, []).append(entry)
    return entries


def marker_of(entry: Entry) -> str:
    return str(entry.requirement.marker or "")


class _Walk:
    """One pass over the graph, with one set of environments."""

    def __init__(
        self, catalog: Catalog, rules: UniversalRules, pins: Sequence[Pin], environments: Environments
    ) -> None:
        self._catalog, self._rules, self._request = catalog, rules, catalog.request
        self._where, self._real = environments.where, environments.real
        scope = self._where(" or ".join(f"({each})" for each in rules.environments))
        self._graph = UniversalGraph(environments, scope)
        self._entries_of = entries_by_name(catalog.request)
        self._pins_of: dict[str, list[Pin]] = {}
        for pin in pins:
            self._pins_of.setdefault(pin.name, []).append(pin)
        self._pending: deque[UniversalDemand] = deque()

    def run(self) -> UniversalGraph:
        for entry in self._request.inputs.entries:
            if not (entry.constraint or entry.override):
                root = Dependency(entry.name, entry.requirement, INPUT, marker=marker_of(entry))
                self._demand(root, self._graph.scope)
        while self._pending:
            demand = self._pending.popleft()
            for candidate, region in self._answers(demand):
                self._visit(candidate, replace(demand, region=region))
        for name, nodes in self._graph.by_name().items():
            self._dispute(name, self._overlap(name, nodes))
            for node in nodes:
                if node.candidate in self._graph.guessed and not self._is_certain(node.candidate):
                    self._dispute(name, node.region)
        return self._graph

    def _demand(self, dependency: Dependency, within: Region, dependant: Candidate | None = None) -> None:
        # An override takes the place of the requirement and of its marker.
        overriding = [
            replace(dependency, requirement=entry.requirement, marker=marker_of(entry))
            for entry in self._entries_of.get(dependency.name, ())
            if entry.override
        ]
        for each in overriding or [dependency]:
            if region := within & self._where(each.marker, each.extra):
                self._pending.append(UniversalDemand(each, region, dependant))
                if each.name not in self._pins_of and not (each.requirement.url or self._addresses(each.name)):
                    self._catalog.index.ahead(partial(self._prefetch, each.name, each.requirement.specifier))

    def _prefetch(self, name: str, wanted: SpecifierSet) -> None:
        if candidate := next(self._by_preference(name, wanted), None):
            self._catalog.likely_metadata(candidate)

    def _answers(self, demand: UniversalDemand) -> Iterator[tuple[Candidate, Region]]:
        """The releases that meet the demand, each with the part of its region that it serves."""
        name, left = demand.name, demand.region
        for candidate, marker in self._settled(demand):
            region = left & self._where(marker)
            if candidate and demand.accepts(candidate) and not region & self._real & ~self._allowed(candidate):
                left &= ~region
                if region:
                    yield candidate, region
            else:
                self._dispute(name, region)
            if not left:
                return
        for candidate in self._by_preference(name, demand.requirement.specifier):
            if region := left & self._allowed(candidate):
                if region & self._real:
                    self._graph.guessed.add(candidate)
                yield candidate, region
                if not (left := left & ~region):
                    return
        self._dispute(name, left)

    def _settled(self, demand: UniversalDemand) -> Iterator[tuple[Candidate | None, str | None]]:
        """What the input names by address, then the pins, with their markers. None for a pin that no index has."""
        name, url = demand.name, demand.requirement.url
        addresses = [(self._catalog.at_address(entry), marker_of(entry)) for entry in self._addresses(name)]
        if url and not addresses and demand.dependant in self._graph.guessed:
            self._dispute(name, demand.region)  # uv may yet choose another dependant.
        elif url and not addresses:
            fix = f"If you trust it, add `{name} @ {url}` to the input."
            raise InputError("url-dependency", f"{demand.dependency.dependant} depends on {name} by URL", fix=fix)
        yield from addresses
        for pin in self._pins_of.get(name, ()):
            if pin.url:
                yield from ((candidate, pin.marker) for candidate, _ in addresses if candidate.pin.url == pin.url)
            elif pin.version:
                yield self._catalog.candidate(name, pin.version), pin.marker

    def _addresses(self, name: str) -> list[Entry]:
        return [entry for entry in self._binding(name) if entry.requirement.url]

    def _binding(self, name: str) -> list[Entry]:
        """The entries for a package, less any that are overridden."""
        entries = self._entries_of.get(name, [])
        is_overridden = any(entry.override for entry in entries)
        return [entry for entry in entries if entry.constraint or entry.override or not is_overridden]

    def _allowed(self, candidate: Candidate) -> Region:
        """Where the Python is new enough for it, and the input has nothing against it."""
        region = self._where(candidate.python_floor)
        for entry in self._binding(candidate.name):
            if not satisfies(candidate.version, [entry.requirement]):
                region &= ~self._where(marker_of(entry))
        return region

    def _by_preference(self, name: str, wanted: SpecifierSet) -> Iterator[Candidate]:
        """The name's pins for other environments, then its releases from the newest."""
        pinned = {pin.version for pin in self._pins_of.get(name, ()) if pin.version and not pin.url}
        for version in sorted(wanted.filter(pinned, prereleases=True), reverse=True):
            if candidate := self._catalog.candidate(name, version):
                yield candidate
        for candidate in self._catalog.candidates(name, wanted):
            if not candidate.is_yanked and (self._request.inputs.pre or not candidate.version.is_prerelease):
                yield candidate

    def _visit(self, candidate: Candidate, demand: UniversalDemand) -> None:
        catalog, region = self._catalog, demand.region
        is_chosen = candidate not in self._graph.guessed and region & self._real
        metadata = catalog.metadata(candidate) if is_chosen else catalog.likely_metadata(candidate)
        if not (metadata.static or candidate in catalog.learned):
            self._dispute(candidate.name, region)
        # Not every index lists Requires-Python.
        self._dispute(candidate.name, region & ~self._where(python_floor(metadata.requires_python)))
        node = self._graph.nodes.setdefault(candidate, UniversalNode(candidate, metadata))
        node.metadata = metadata
        node.demands.append(demand)
        for extra in extras_asked(demand.requirement):
            node.asked[extra] = node.asked.get(extra, 0) | region
            self._follow(node, extra, region)

    def _follow(self, node: UniversalNode, extra: str, region: Region) -> None:
        candidate, before = node.candidate, node.followed.get(extra, 0)
        if not (new := region & ~before):
            return
        node.followed[extra] = before | new
        for dependency in needs_of(candidate.name, node.metadata.requires, extra, None).always:
            if dependency.name != candidate.name:
                self._graph.dependencies.setdefault(dependency.name, []).append(dependency)
                self._demand(dependency, new, candidate)
                continue
            for own in extras_asked(dependency.requirement):
                self._follow(node, own, new & self._where(dependency.marker, extra))

    def _dispute(self, name: str, region: Region) -> None:
        if region & self._real:
            self._graph.disputed.add(name)

    def _overlap(self, name: str, nodes: Sequence[UniversalNode]) -> Region:
        """Where two releases of the package would be installed."""
        overlap = 0
        for one, other in combinations(nodes, 2):
            overlap |= one.region & other.region
        for first, second in combinations(self._pins_of.get(name, ()), 2):
            if (first.version, first.url) != (second.version, second.url):
                overlap |= self._where(first.marker) & self._where(second.marker) & self._graph.scope
        return overlap

    def _is_certain(self, guess: Candidate) -> bool:
        """
        Whether uv would choose it too. It does not fork wherever it could, so a bound that is set in one environment
        may decide the version in another.
        """
        rules, name, version = self._rules, guess.name, guess.version
        takes_newest = self._request.rules.resolution == "highest" and rules.fork_strategy == "requires-python"
        if not takes_newest or rules.needs_wheel_tags or version.local:
            return False
        entries = self._binding(name)
        bounds = [entry.requirement for entry in entries]
        if not any(entry.override for entry in entries):
            dependencies = self._graph.dependencies.get(name, ())
            bounds += [each.requirement for each in dependencies if self._where(each.marker, each.extra)]
        return satisfies(version, bounds) and not any(each.url for each in bounds)
