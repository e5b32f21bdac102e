"""A set of releases, with all that asks for each."""

from collections import deque
from collections.abc import Callable, Sequence

import msgspec
from packaging.requirements import Requirement

from wheellock.locks.resolve.candidates.needs import extras_asked
from wheellock.locks.resolve.candidates.releases import Release, Releases
from wheellock.locks.resolve.candidates.wanted import INPUT, satisfies
from wheellock.locks.resolve.request import Dependency

# Gives the release of a package, by name, if there is one.
Lookup = Callable[[str], Release | None]


class GraphNode(msgspec.Struct):
    """A package of a graph."""

    release: Release
    # All that its version must meet: the input's limits, and what its dependants require.
    requirements: list[Requirement]
    required_by: list[Dependency] = []
    # Those that are asked for, BASE among them.
    extras: set[str] = set()


class Graph(msgspec.Struct):
    """The packages that the input leads to, nearest first, and the dependencies that have no release."""

    nodes: dict[str, GraphNode] = {}
    missing: list[Dependency] = []
    # Dependencies by a URL that the input does not give. No index may stand in for them.
    by_url: list[Dependency] = []

    @property
    def is_sound(self) -> bool:
        are_met = all(satisfies(node.release.version, node.requirements) for node in self.nodes.values())
        return are_met and not self.missing


class Conflict(msgspec.Struct, frozen=True):
    """No set of versions meets the requirements. All but that fact comes from a resolver, if one has run."""

    # For people: nothing is decided by it.
    explanation: str = ""
    # What the resolver looked at, and the packages that it asked about.
    seen: Sequence[Release] = ()
    names: frozenset[str] = frozenset()


def walk(releases: Releases, lookup: Lookup) -> Graph:
    """Follow the input through the given releases, whether or not they meet what is asked of them."""
    graph, wanted = Graph(), releases.wanted
    pending = deque(wanted.roots)
    while pending:
        dependency = pending.popleft()
        name = dependency.name
        if is_by_unknown_url(dependency, releases):
            graph.by_url.append(dependency)
            continue
        if not (node := graph.nodes.get(name)):
            if not (release := lookup(name)):
                graph.missing.append(dependency)
                continue
            node = graph.nodes[name] = GraphNode(release, wanted.limits(name))
        if dependency.dependant != INPUT:
            node.required_by.append(dependency)
            node.requirements.append(dependency.requirement)
        for extra in extras_asked(dependency.requirement):
            if extra not in node.extras:
                node.extras.add(extra)
                pending += releases.dependencies(node.release, extra)
    return graph


def is_by_unknown_url(dependency: Dependency, releases: Releases) -> bool:
    return bool(dependency.requirement.url) and dependency.name not in releases.wanted.addresses
