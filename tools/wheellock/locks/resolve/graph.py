"""A set of versions, checked against everything that asks for them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.releases import BASE, Release, Releases


class Node(msgspec.Struct):
    """``demands`` are the input's entries for the package, and its dependants' requirements as entries with no path."""

    release: Release
    demands: list[Entry] = []
    extras: set[str] = set()

    def allows(self, version: Version) -> bool:
        return satisfies(version, self.demands)


Graph = dict[str, Node]


def satisfies(version: Version, demands: Iterable[Entry]) -> bool:
    return all(each.requirement.specifier.contains(version, prereleases=True) for each in demands)


def extras_of(requirement: Requirement) -> set[str]:
    return {BASE, *map(canonicalize_name, requirement.extras)}


def walk(entries: Sequence[Entry], versions: Mapping[str, Version], releases: Releases) -> Graph | None:
    """The packages that the entries lead to. None if ``versions`` lacks one, or does not meet every demand."""
    graph: Graph = {}
    pending = deque(entry for entry in entries if not entry.constraint)
    by_url = {entry.name for entry in entries if entry.requirement.url}
    if any(entry.name not in versions or not satisfies(versions[entry.name], [entry]) for entry in pending):
        return None
    while pending:
        demand = pending.popleft()
        name = demand.name
        if demand.requirement.url and name not in by_url:
            fix = f"If you trust it, add `{name} @ {demand.requirement.url}` to the input."
            raise InputError("url-dependency", f"{demand.via} depends on {name} by URL", fix=fix)
        if name not in versions or not satisfies(versions[name], [demand]):
            return None
        if name not in graph:
            if not (release := releases.get(name, versions[name])):
                return None
            graph[name] = Node(release)
        node = graph[name]
        node.demands.append(demand)
        for extra in sorted(extras_of(demand.requirement) - node.extras):
            node.extras.add(extra)
            pending += (Entry(requirement, name) for requirement in node.release.requirements(extra))
    for entry in entries:
        if entry.constraint and entry.name in graph:
            graph[entry.name].demands.append(entry)
            if not satisfies(versions[entry.name], [entry]):
                return None
    return graph
