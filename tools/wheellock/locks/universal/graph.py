"""Follows the requirements through a set of pins, in every environment at once."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.requirements import parse_requirement
from wheellock.index.metadata import Metadata
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.needs import split_marker
from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.catalog import Candidate, Catalog, python_floor
from wheellock.locks.universal.environments import Environments, Region
from wheellock.locks.universal.rules import UniversalRules

# The package itself, beside its extras.
BASE = ""
_LAST_EXTRA = re.compile(r"""(?:^| and )extra *== *["']([\w.-]+)["']$""")
_NAME_AND_EXTRAS = re.compile(r"[\w.-]+\s*(\[[\w.,\s-]*\])?")


class Demand(msgspec.Struct, frozen=True):
    """A requirement, where it applies, and the package that makes it: None for the input."""

    name: str
    requirement: Requirement
    region: Region
    dependant: Candidate | None = None


class Node(msgspec.Struct):
    """A release in the graph."""

    candidate: Candidate
    # Where the input and other packages ask for BASE and each extra.
    regions: dict[str, Region] = {}
    # The same, with the extras that its own extras ask for.
    followed: dict[str, Region] = {}
    demands: list[Demand] = []
    metadata: Metadata | None = None


class Graph(msgspec.Struct):
    """What the input leads to."""

    environments: Environments
    # The environments that the lock is for.
    scope: Region
    nodes: dict[Candidate, Node] = {}
    # The names that a resolver must decide: a pin does not fit, or the choice of a version depends on the search.
    disputed: set[str] = set()
    # The releases that were taken where no pin applied.
    guessed: set[Candidate] = set()
    # Each dependant and dependency by name, even where the dependency's marker never holds for the dependant.
    edges: set[tuple[str, str]] = set()

    def by_name(self) -> dict[str, list[Node]]:
        nodes: dict[str, list[Node]] = {}
        for node in self.nodes.values():
            nodes.setdefault(node.candidate.name, []).append(node)
        return nodes


class Walker:
    """Walks the input's requirements. Where no pin answers one, it takes the version that uv would try first."""

    def __init__(self, request: Request, rules: UniversalRules, catalog: Catalog) -> None:
        self._request, self._rules, self._catalog = request, rules, catalog
        self.entries = [*request.inputs.entries, *request.upgrade.limits]
        self._entries_of: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self._entries_of.setdefault(entry.name, []).append(entry)

    def walk(self, pins: Sequence[Pin], markers: Iterable[str | None]) -> Graph:
        """The graph's environments are exact for ``markers`` too."""
        for pin in pins:
            self._catalog.index.ahead(partial(self._prefetch_pin, pin))
        known = [*markers, *self._rules.environments, *(_marker_of(entry) for entry in self.entries)]
        environments = Environments((*self._request.target.python.version, self._rules.oldest_patch), known)
        while True:
            graph = _Walk(self._request, self._rules, self._catalog, self._entries_of, pins, environments).run()
            if (finer := environments.refined()) is environments:
                return graph
            environments = finer

    def _prefetch_pin(self, pin: Pin) -> None:
        if pin.version and not pin.url and (candidate := self._catalog.candidate(pin.name, pin.version)):
            self._catalog.stated(candidate)


class _Walk:
    """One pass over the graph, with one set of environments."""

    def __init__(
        self,
        request: Request,
        rules: UniversalRules,
        catalog: Catalog,
        entries_of: dict[str, list[Entry]],
        pins: Sequence[Pin],
        environments: Environments,
    ) -> None:
        self._request, self._rules, self._catalog, self._entries_of = request, rules, catalog, entries_of
        self._where, self._real = environments.where, environments.real
        self._graph = Graph(environments, self._where(" or ".join(f"({each})" for each in rules.environments)))
        self._pins_of: dict[str, list[Pin]] = {}
        for pin in pins:
            self._pins_of.setdefault(pin.name, []).append(pin)
        self._pending: deque[Demand] = deque()

    def run(self) -> Graph:
        for entry in self._request.inputs.entries:
            if not entry.constraint and not entry.override:
                self._demand(entry.requirement, self._graph.scope, _marker_of(entry))
        while self._pending:
            demand = self._pending.popleft()
            for candidate, region in self._answers(demand):
                self._visit(candidate, demand, region)
        self._find_disputes()
        return self._graph

    def _demand(
        self,
        requirement: Requirement,
        within: Region,
        marker: str,
        extra: str = BASE,
        dependant: Candidate | None = None,
    ) -> None:
        name = canonicalize_name(requirement.name)
        # An override takes the place of the requirement and of its marker.
        overrides = [(each.requirement, _marker_of(each)) for each in self._entries_of.get(name, ()) if each.override]
        for wanted, condition in overrides or [(requirement, marker)]:
            if region := within & self._where(condition, extra):
                self._pending.append(Demand(name, wanted, region, dependant))
                if name not in self._pins_of and not wanted.url:
                    self._catalog.index.ahead(partial(self._prefetch_newest, name, wanted.specifier))

    def _prefetch_newest(self, name: str, wanted: SpecifierSet) -> None:
        if candidate := next(self._by_preference(name, wanted), None):
            self._catalog.stated(candidate)

    def _answers(self, demand: Demand) -> Iterator[tuple[Candidate, Region]]:
        """The releases that meet the demand, each with the part of its region that it serves."""
        name, left = demand.name, demand.region
        addresses = [entry for entry in self._entries_of.get(name, ()) if entry.requirement.url]
        if demand.requirement.url and not addresses:
            fix = f"If you trust it, add `{name} @ {demand.requirement.url}` to the input."
            raise InputError(
                "url-dependency", f"{demand.dependant and demand.dependant.name} depends on {name} by URL", fix=fix
            )
        for candidate, marker in self._pinned(name, addresses):
            region = demand.region & self._where(marker)
            if candidate and self._fits(candidate, demand, region):
                served = region & left
                left &= ~region
                if served:
                    yield candidate, served
            else:
                self._dispute(name, region)
        for candidate in self._by_preference(name, demand.requirement.specifier) if left else ():
            if region := left & self._allowed(candidate):
                if region & self._real:
                    self._graph.guessed.add(candidate)
                yield candidate, region
                if not (left := left & ~region):
                    return
        self._dispute(name, left)

    def _pinned(self, name: str, addresses: Sequence[Entry]) -> list[tuple[Candidate | None, str | None]]:
        """The releases that are settled already, with their markers. None for one that the index has lost."""
        by_address = {self._catalog.at_address(entry): _marker_of(entry) for entry in addresses}
        pinned: list[tuple[Candidate | None, str | None]] = list(by_address.items())
        for pin in self._pins_of.get(name, ()):
            if pin.url:
                pinned += [(candidate, pin.marker) for candidate in by_address if candidate.url == pin.url]
            elif pin.version:
                pinned.append((self._catalog.candidate(name, pin.version), pin.marker))
        return pinned

    def _fits(self, candidate: Candidate, demand: Demand, region: Region) -> bool:
        if not demand.requirement.specifier.contains(candidate.version, prereleases=True):
            return False
        return not region & self._real & ~self._allowed(candidate)

    def _allowed(self, candidate: Candidate) -> Region:
        """Where the Python is new enough for it, and the input has nothing against it."""
        region = self._where(python_floor(candidate.files[0].requires_python))
        entries = self._entries_of.get(candidate.name, ())
        overridden = any(entry.override for entry in entries)
        for entry in entries:
            binding = entry.constraint or entry.override or not overridden
            if binding and not entry.requirement.specifier.contains(candidate.version, prereleases=True):
                region &= ~self._where(_marker_of(entry))
        return region

    def _by_preference(self, name: str, wanted: SpecifierSet) -> Iterator[Candidate]:
        """The name's pins for other environments, then its releases from the newest."""
        pinned = {pin.version for pin in self._pins_of.get(name, ()) if pin.version and not pin.url}
        for version in sorted(wanted.filter(pinned, prereleases=True), reverse=True):
            if candidate := self._catalog.candidate(name, version):
                yield candidate
        for candidate in self._catalog.candidates(name, wanted):
            if not candidate.files[0].yanked and (self._request.inputs.pre or not candidate.version.is_prerelease):
                yield candidate

    def _visit(self, candidate: Candidate, demand: Demand, region: Region) -> None:
        node = self._graph.nodes.setdefault(candidate, Node(candidate))
        node.demands.append(msgspec.structs.replace(demand, region=region))
        if node.metadata is None:
            is_guess = candidate in self._graph.guessed or not region & self._real
            node.metadata = self._catalog.stated(candidate) if is_guess else self._catalog.metadata(candidate)
        if node.metadata is None:
            self._dispute(candidate.name, region)
        else:
            self._dispute(candidate.name, region & ~self._where(python_floor(node.metadata.requires_python)))
        for extra in BASE, *map(canonicalize_name, demand.requirement.extras):
            node.regions[extra] = node.regions.get(extra, 0) | region
            self._follow(node, extra, region)

    def _follow(self, node: Node, extra: str, region: Region) -> None:
        candidate, before = node.candidate, node.followed.get(extra, 0)
        if not (region := region & ~before):
            return
        node.followed[extra] = before | region
        for text in node.metadata.requires if node.metadata else ():
            requirement, marker, only_for = _split(text)
            if only_for and only_for != extra:
                continue
            try:
                wanted = _lenient(requirement) if self._belongs_to(extra, marker) else None
            except ValueError:
                message = f"{candidate.name} {candidate.version} has an invalid dependency, {text!r}"
                fix = "Rule this version out in the input, with !=."
                raise InputError("bad-distribution", message, fix=fix) from None
            if wanted and canonicalize_name(wanted.name) == candidate.name:
                for own in wanted.extras:
                    self._follow(node, canonicalize_name(own), region & self._where(marker, extra))
            elif wanted:
                self._graph.edges.add((candidate.name, canonicalize_name(wanted.name)))
                self._demand(wanted, region, marker, extra, candidate)

    def _belongs_to(self, extra: str, marker: str) -> bool:
        """Whether the extra, or the package itself, is what brings in a dependency with this marker."""
        if "extra" not in marker:
            return extra == BASE
        return bool(self._where(marker, extra) & ~(0 if extra == BASE else self._where(marker)))

    def _dispute(self, name: str, region: Region) -> None:
        if region & self._real:
            self._graph.disputed.add(name)

    def _find_disputes(self) -> None:
        for name, nodes in self._graph.by_name().items():
            taken = 0
            for node in nodes:
                self._dispute(name, taken & node.regions[BASE])
                taken |= node.regions[BASE]
                if node.candidate in self._graph.guessed and not self._is_certain(node.candidate, nodes):
                    self._dispute(name, node.regions[BASE])
            # Two lines of the lock for one environment.
            for one in self._pins_of.get(name, ()):
                for other in self._pins_of[name]:
                    if (one.version, one.url) != (other.version, other.url):
                        self._dispute(name, self._where(one.marker) & self._where(other.marker) & self._graph.scope)

    def _is_certain(self, guess: Candidate, nodes: Sequence[Node]) -> bool:
        """
        Whether uv would choose it too. It does not fork wherever it could, so a bound that is set in one environment
        may decide the version in another.
        """
        rules = self._rules
        usual = self._request.rules.resolution == "highest" and rules.fork_strategy == "requires-python"
        if not usual or rules.required_environments or guess.version.local:
            return False
        entries = self._entries_of.get(guess.name, ())
        bounds = [each.requirement for node in nodes for each in node.demands] + [each.requirement for each in entries]
        return all(not each.url and each.specifier.contains(guess.version, prereleases=True) for each in bounds)


def _marker_of(entry: Entry) -> str:
    return str(entry.requirement.marker or "")


@cache
def _split(text: str) -> tuple[str, str, str | None]:
    """A dependency, its marker, and the one extra that it is for if that is plain to see: most are never parsed."""
    requirement, marker = split_marker(text)
    found = _LAST_EXTRA.search(marker)
    outside_brackets = re.sub(r"\([^()]*\)", "", marker)
    return requirement, marker, canonicalize_name(found[1]) if found and " or " not in outside_brackets else None


def _lenient(text: str) -> Requirement:
    """uv mends the malformed bounds of old releases, such as `>=1.0.*`. Here they just do not count."""
    try:
        return parse_requirement(text)
    except ValueError:
        named = _NAME_AND_EXTRAS.match(text)
        return parse_requirement(named[0] if named else text)
