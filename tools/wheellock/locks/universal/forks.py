"""Tells when uv might split a package between versions in another way than a sound graph does."""

from itertools import permutations

from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.catalog import Candidate, python_floor
from wheellock.locks.universal.graph import BASE, Demand, Graph, Node


def may_fork_otherwise(graph: Graph, request: Request) -> bool:
    """uv keeps no record of its forks. It finds them again on each run, and only those that something forces."""
    nodes_of = graph.by_name()
    for nodes in nodes_of.values():
        if len(nodes) == 1:
            continue
        # Each of uv's forks prefers what an earlier one chose, so a new version depends on their order.
        if request.rules.resolution != "highest" or any(node.candidate in graph.guessed for node in nodes):
            return True
        for older, newer in permutations(nodes, 2):
            if older.candidate.version < newer.candidate.version and not _is_forced(older, newer.candidate, graph):
                return True
    return False


def _is_forced(older: Node, newer: Candidate, graph: Graph) -> bool:
    """Whether the newer release is plainly unfit for where the older is used."""
    region = older.regions[BASE] & graph.environments.real
    if not region & graph.environments.where(python_floor(newer.files[0].requires_python)):
        return True
    if any(not _accepts(demand, newer) for demand in older.demands):
        return True
    needs = [demand for node in graph.nodes.values() for demand in node.demands if demand.dependant is newer]
    used_there = [node.candidate for node in graph.nodes.values() if node.regions[BASE] & region]
    return any(demand.name == each.name and not _accepts(demand, each) for demand in needs for each in used_there)


def _accepts(demand: Demand, candidate: Candidate) -> bool:
    return demand.requirement.specifier.contains(candidate.version, prereleases=True)
