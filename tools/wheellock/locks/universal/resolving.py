"""The entry point for a lock that serves every platform and Python, as `uv pip compile --universal` writes it."""

from collections.abc import Sequence

import msgspec

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.index.metadata import Metadata
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.locations import named
from wheellock.locks.resolve.candidates.reading import MetadataReader
from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.finishing import Finisher
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Catalog
from wheellock.locks.universal.search.forks import may_fork_otherwise
from wheellock.locks.universal.search.graph import UniversalGraph
from wheellock.locks.universal.search.preferences import preferences
from wheellock.locks.universal.search.walking import walk
from wheellock.locks.universal.spelling import Speller


class UniversalResolution(msgspec.Struct, frozen=True):
    """The lines of the lock. ``pins`` is None if there are none: see ``findings``, or else ``obstacle``."""

    pins: tuple[Pin, ...] | None = None
    findings: tuple[Finding, ...] = ()
    # Why the work could not be done, such as an index that is down.
    obstacle: Finding | None = None
    # The request's, with whatever took a download or a build.
    inputs: Inputs | None = None
    # Of each release that is pinned.
    metadata: tuple[Metadata, ...] = ()
    # The packages that are needed, but that the request leaves out.
    omitted: frozenset[str] = frozenset()


def resolve_universal(
    request: Request, old: Sequence[Pin], session: IndexSession, rules: UniversalRules
) -> UniversalResolution:
    """``request.target.python`` is the oldest Python, and ``old`` the whole existing lock."""
    index = session.client(request.policy)
    try:
        with session.progress.task(f"locking {request.path.name} for Python {request.target.python.dotted} and later"):
            request = MetadataReader(request, index).completed_request(old, everywhere=True)
            old = [named(pin, request.inputs) for pin in old]
            return _resolved(Catalog(request, old, index), rules, old)
    except InputError as problem:
        return UniversalResolution(findings=(problem.finding,))
    except CannotRunError as problem:
        return UniversalResolution(obstacle=problem.finding)


def _resolved(catalog: Catalog, rules: UniversalRules, old: Sequence[Pin]) -> UniversalResolution:
    request, preferred = catalog.request, preferences(catalog, old)
    old_markers = [pin.marker for pin in old]
    graph = walk(catalog, rules, preferred, old_markers)
    speller, solved = Speller(graph, old, rules), list[Pin]()
    if (lines := _without_uv(request, graph, speller)) is None:
        from wheellock.locks.universal.search.solver import solve

        solved, graph = solve(catalog, rules, preferred, graph, old_markers)
        speller = Speller(graph, old, rules)
        lines = speller.from_resolver([pin for pin in solved if pin.name not in request.omitted])
    pins, findings = Finisher(catalog, rules, graph, old, solved).finish(lines, speller)
    metadata = tuple(node.metadata for node in graph.nodes.values())
    omitted = frozenset(node.candidate.name for node in graph.nodes.values()).intersection(request.omitted)
    return UniversalResolution(pins, tuple(findings), inputs=request.inputs, metadata=metadata, omitted=omitted)


def _without_uv(request: Request, graph: UniversalGraph, speller: Speller) -> list[Pin] | None:
    """The lines of a sound lock, whatever uv would make of it, or of a change that uv can make in only one way."""
    if graph.disputed:
        return None
    lines = speller.from_graph(node for node in graph.nodes.values() if node.candidate.name not in request.omitted)
    if lines is None or speller.is_unchanged(lines):
        return lines
    return None if may_fork_otherwise(graph, request) else lines
