"""A set of versions, checked against everything that asks for them."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.releases import BASE, Release, Releases
from wheellock.locks.resolve.request import Dependency


class Node(msgspec.Struct):
    """``demands`` are the input's entries for the package, and its dependants' requirements as entries with no path."""

    release: Release
    demands: list[Entry] = []
    extras: set[str] = set()
    required_by: list[Dependency] = []

    def allows(self, version: Version) -> bool:
        return satisfies(version, self.demands)


Graph = dict[str, Node]


def satisfies(version: Version, demands: Iterable[Entry]) -> bool:
    return all(each.requirement.specifier.contains(version, prereleases=True) for each in demands)


def extras_of(requirement: Requirement) -> set[str]:
    return {BASE, *map(canonicalize_name, requirement.extras)}


def walk(entries: Sequence[Entry], versions: Mapping[str, Version], releases: Releases) -> Graph | None:
    """The packages that the entries lead to. None if ``versions`` lacks one, or does not meet every demand."""
    # The entries first, so that nothing is built for versions that plainly will not do.
    wanted = (entry for entry in entries if not entry.constraint)
    if not all(entry.name in versions and satisfies(versions[entry.name], [entry]) for entry in wanted):
        return None

    def pick(name: str, demand: Entry) -> Version | None:
        return versions.get(name)

    return follow(entries, pick, releases.get)


def follow(
    entries: Sequence[Entry],
    pick: Callable[[str, Entry], Version | None],
    read: Callable[[str, Version], Release | None],
) -> Graph | None:
    """Pick a version for each demand. None unless each pick can be read, meets its demand and agrees with the rest."""
    graph: Graph = {}
    edges: list[Dependency] = []
    pending = deque(entry for entry in entries if not entry.constraint)
    by_url = {entry.name for entry in entries if entry.requirement.url}
    while pending:
        demand = pending.popleft()
        name = demand.name
        if demand.requirement.url and name not in by_url:
            fix = f"If you trust it, add `{name} @ {demand.requirement.url}` to the input."
            raise InputError("url-dependency", f"{demand.via} depends on {name} by URL", fix=fix)
        if not (version := pick(name, demand)) or not satisfies(version, [demand]):
            return None
        if name not in graph and (release := read(name, version)):
            graph[name] = Node(release)
        if not (node := graph.get(name)) or node.release.version != version:
            return None
        node.demands.append(demand)
        for extra in sorted(extras_of(demand.requirement) - node.extras):
            node.extras.add(extra)
            for requirement in node.release.requirements(extra):
                pending.append(Entry(requirement, name))
                edges.append(Dependency(pending[-1].name, requirement, name, extra))
    for edge in edges:
        graph[edge.name].required_by.append(edge)
    for entry in entries:
        if entry.constraint and (node := graph.get(entry.name)):
            node.demands.append(entry)
            if not satisfies(node.release.version, [entry]):
                return None
    return graph
