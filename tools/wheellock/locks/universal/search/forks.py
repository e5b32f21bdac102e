"""Tells when uv might split a package between versions in another way than a sound graph does."""

from itertools import combinations

from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.search.catalog import Candidate
from wheellock.locks.universal.search.graph import UniversalGraph, UniversalNode


def may_fork_otherwise(graph: UniversalGraph, request: Request) -> bool:
    """uv keeps no record of its forks. It finds them again on each run, and only those that something forces."""
    for nodes in graph.by_name().values():
        for older, newer in combinations(sorted(nodes, key=lambda node: node.candidate.version), 2):
            # Each of uv's forks prefers what an earlier one chose, so a new version depends on their order.
            is_new = older.candidate in graph.guessed or newer.candidate in graph.guessed
            if is_new or request.rules.resolution != "highest" or not _is_forced(older, newer.candidate, graph):
                return True
    return False


def _is_forced(older: UniversalNode, newer: Candidate, graph: UniversalGraph) -> bool:
    """Whether the newer release is plainly unfit for where the older is used."""
    region = older.region & graph.environments.real
    if not region & graph.environments.where(newer.python_floor):
        return True
    if not all(demand.accepts(newer) for demand in older.demands):
        return True
    needs = [demand for node in graph.nodes.values() for demand in node.demands if demand.dependant is newer]
    used_there = [node.candidate for node in graph.nodes.values() if node.region & region]
    return any(demand.name == each.name and not demand.accepts(each) for demand in needs for each in used_there)
