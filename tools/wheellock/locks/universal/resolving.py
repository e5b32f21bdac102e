"""The entry point for a lock that serves every platform and Python, as `uv pip compile --universal` writes it."""

from collections.abc import Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.core.wording import listing
from wheellock.index.client import IndexClient
from wheellock.index.session import IndexSession
from wheellock.locks.builds.completing import complete_inputs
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


def resolve_universal(
    request: Request, old: Sequence[Pin], session: IndexSession, rules: UniversalRules
) -> UniversalResolution:
    """``request.target.python`` is the oldest Python, and ``old`` the whole existing lock."""
    index = session.client(request.policy)
    try:
        with session.progress.task(f"locking for Python {request.target.python.dotted} and later"):
            index.prefetch({pin.name for pin in old if not pin.url})
            request = _completed(request, old, index)
            old = [named(pin, request.inputs) for pin in old]
            return _resolved(Catalog(request, old, index), rules, old)
    except InputError as problem:
        return UniversalResolution(findings=(problem.finding,))
    except CannotRunError as problem:
        return UniversalResolution(obstacle=problem.finding)


def _completed(request: Request, old: Sequence[Pin], index: IndexClient) -> Request:
    upgrade, builder = request.upgrade, MetadataReader(request, index).builder
    kept = {pin.name: pin.url for pin in old if pin.url and not (upgrade.everything or pin.name in upgrade.names)}
    return replace(request, inputs=complete_inputs(request.inputs, request.target, builder, kept, everywhere=True))


def _resolved(catalog: Catalog, rules: UniversalRules, old: Sequence[Pin]) -> UniversalResolution:
    request, preferred = catalog.request, preferences(catalog, old)
    graph = walk(catalog, rules, preferred, [pin.marker for pin in old])
    speller, solved = Speller(graph, old, rules), list[Pin]()
    if (lines := _without_uv(request, graph, speller)) is None:
        solved, graph = _with_uv(catalog, rules, old, preferred, graph)
        speller = Speller(graph, old, rules)
        lines = speller.from_resolver([pin for pin in solved if pin.name not in request.omitted])
    pins, findings = Finisher(catalog, rules, graph, old, solved).finish(lines, speller)
    return UniversalResolution(pins, tuple(findings), inputs=request.inputs)


def _without_uv(request: Request, graph: UniversalGraph, speller: Speller) -> list[Pin] | None:
    """The lines of a sound lock, whatever uv would make of it, or of a change that uv can make in only one way."""
    if graph.disputed:
        return None
    lines = speller.from_graph(node for node in graph.nodes.values() if node.candidate.name not in request.omitted)
    if lines is None or speller.is_unchanged(lines):
        return lines
    return None if may_fork_otherwise(graph, request) else lines


def _with_uv(
    catalog: Catalog, rules: UniversalRules, old: Sequence[Pin], preferred: Sequence[Pin], graph: UniversalGraph
) -> tuple[list[Pin], UniversalGraph]:
    from wheellock.locks.universal.search.solver import solve

    # With no dispute, uv has little but markers to work out, and is quicker for seeing few versions.
    shortlist = {} if graph.disputed else _versions_in_play(catalog, preferred, graph)
    while True:
        known = len(catalog.learned)
        try:
            solved = solve(catalog, rules, preferred, shortlist)
        except InputError:
            if not shortlist:
                raise
        else:
            graph = walk(catalog, rules, solved, [pin.marker for pin in old])
            # Unless a build has told of dependencies that uv did not see.
            if len(catalog.learned) == known:
                break
        shortlist = {}
    if graph.disputed:
        message = f"uv chose versions of {listing(sorted(graph.disputed))} that do not meet the requirements"
        raise CannotRunError("resolver-failed", message, fix="Lock each target by itself, with --no-universal.")
    return solved, graph


def _versions_in_play(catalog: Catalog, preferred: Sequence[Pin], graph: UniversalGraph) -> dict[str, set[Version]]:
    versions: dict[str, set[Version]] = {}
    for pin in *preferred, *(candidate.pin for candidate in graph.nodes):
        if pin.version and not pin.url:
            versions.setdefault(pin.name, set()).add(pin.version)
    # A newer release that was passed over for its Requires-Python still makes uv fork.
    for guess in graph.guessed:
        versions[guess.name].update(takewhile(guess.version.__lt__, catalog.index.project(guess.name).releases))
    return versions
