"""The entry point for a lock that serves every platform and Python, as `uv pip compile --universal` writes it."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.catalog import Catalog
from wheellock.locks.universal.forks import may_fork_otherwise
from wheellock.locks.universal.graph import BASE, Graph, Node, Walker
from wheellock.locks.universal.lines import Speller, by_release, release_key
from wheellock.locks.universal.merging import still_needed
from wheellock.locks.universal.rules import UniversalRules


class UniversalResolution(msgspec.Struct, frozen=True):
    """The lines of the lock. ``pins`` is None if there are none: see ``findings``, or else ``obstacle``."""

    pins: tuple[Pin, ...] | None = None
    findings: tuple[Finding, ...] = ()
    # Why the work could not be done, such as an index that is down.
    obstacle: Finding | None = None


def resolve_universal(
    request: Request, old: Sequence[Pin], session: IndexSession, rules: UniversalRules | None = None
) -> UniversalResolution:
    """``request.target.python`` is the oldest Python, and ``old`` the whole existing lock."""
    try:
        with session.progress.task(f"locking for Python {request.target.python.dotted} and up"):
            return _Resolving(request, old, session, rules or UniversalRules()).resolution()
    except InputError as problem:
        return UniversalResolution(findings=(problem.finding,))
    except CannotRunError as problem:
        return UniversalResolution(obstacle=problem.finding)


class _Resolving:
    """The work on one lock."""

    def __init__(self, request: Request, old: Sequence[Pin], session: IndexSession, rules: UniversalRules) -> None:
        self._request, self._old, self._rules = request, old, rules
        self._catalog = Catalog(request, old, session)
        self._walker = Walker(request, rules, self._catalog)

    def resolution(self) -> UniversalResolution:
        preferences = self._preferences()
        graph = self._walk(preferences)
        wanted = [node for node in graph.nodes.values() if node.candidate.name not in self._request.omitted]
        lines = None if graph.disputed else Speller(graph, self._old, self._rules).without_resolver(wanted)
        if lines is not None and not self._is_unchanged(lines, graph) and may_fork_otherwise(graph, self._request):
            lines = None
        solved: Sequence[Pin] = ()
        if lines is None:
            solved, graph = self._solve(preferences, graph)
            written = [pin for pin in solved if pin.name not in self._request.omitted]
            lines = Speller(graph, self._old, self._rules).from_resolver(written)
        return self._finish(lines, graph, solved)

    def _preferences(self) -> list[Pin]:
        request, upgrade = self._request, self._request.upgrade
        before = self._old or [replace(pin, marker=None) for pin in request.seed.values()]
        kept = [pin for pin in before if not upgrade.everything and pin.name not in upgrade.names]
        kept = [self._nearest_allowed(pin) if upgrade.smallest else pin for pin in kept]
        preferred = [Pin(name, version) for name, version in request.prefer.items()]
        return [*(pin for pin in kept if pin.name not in request.prefer), *preferred]

    def _nearest_allowed(self, pin: Pin) -> Pin:
        limits = [entry.requirement.specifier for entry in self._request.upgrade.limits if entry.name == pin.name]
        if not pin.version or pin.url or all(each.contains(pin.version, prereleases=True) for each in limits):
            return pin
        newer = (each for each in self._catalog.candidates(pin.name) if each.version > pin.version)
        stable = (each.version for each in newer if not each.files[0].yanked and not each.version.is_prerelease)
        return replace(pin, version=min((v for v in stable if all(v in each for each in limits)), default=pin.version))

    def _walk(self, pins: Sequence[Pin]) -> Graph:
        return self._walker.walk(pins, [pin.marker for pin in (*pins, *self._old)])

    def _solve(self, preferences: Sequence[Pin], graph: Graph) -> tuple[list[Pin], Graph]:
        from wheellock.locks.universal.solver import Solver

        solver = Solver(self._request, self._rules, self._catalog)
        # With no dispute uv has only markers to work out, and is quicker for seeing few versions.
        among = None if graph.disputed else self._versions_in_play(preferences, graph)
        while True:
            builds = len(self._catalog.built)
            try:
                solved = solver.solve(preferences, among)
            except InputError:
                if among is None:
                    raise
                among = None
                continue
            graph = self._walk(solved)
            # A build has told of dependencies that uv did not see.
            if len(self._catalog.built) == builds:
                break
            among = None
        if graph.disputed:
            names = ", ".join(sorted(graph.disputed))
            raise CannotRunError("resolver-failed", f"uv chose versions of {names} that do not meet the requirements")
        return solved, graph

    def _versions_in_play(self, preferences: Sequence[Pin], graph: Graph) -> dict[str, set[Version]]:
        versions: dict[str, set[Version]] = {}
        for pin in *preferences, *(candidate.pin for candidate in graph.nodes):
            if pin.version and not pin.url:
                versions.setdefault(pin.name, set()).add(pin.version)
        # A newer release that was passed over for its Requires-Python still makes uv fork.
        for guess in graph.guessed:
            versions[guess.name].update(takewhile(guess.version.__lt__, self._catalog.listing(guess.name).releases))
        return versions

    def _finish(self, lines: Sequence[Pin], graph: Graph, solved: Sequence[Pin]) -> UniversalResolution:
        untargeted = self._untargeted(lines, graph)
        is_unchanged = self._is_unchanged(lines, graph)
        nodes = {release_key(candidate.pin): node for candidate, node in graph.nodes.items()}
        old_lines, solved_lines = by_release(self._old), by_release(solved)
        pins, findings = list(untargeted), []
        for key, group in by_release(lines).items():
            if not (node := nodes.get(key)):
                continue
            hashes, found = self._catalog.hashes(node.candidate, next(iter(old_lines.get(key, ())), None))
            findings += found
            for line in group:
                via = line.via if is_unchanged and line.via else self._via(line, node, graph, solved_lines.get(key, ()))
                extras = line.extras if self._rules.keep_extras else frozenset(node.regions) - {BASE}
                marker = self._clear_of(untargeted, line, graph)
                pins.append(replace(line, hashes=hashes, via=via, extras=extras, marker=marker))
        return UniversalResolution(tuple(sorted(pins, key=_order)), tuple(findings))

    def _is_unchanged(self, lines: Sequence[Pin], graph: Graph) -> bool:
        return _texts([*lines, *self._untargeted(lines, graph)]) == _texts(self._old)

    def _untargeted(self, lines: Sequence[Pin], graph: Graph) -> list[Pin]:
        """Old lines for Pythons and systems outside the lock's scope, unless their release now has a new marker."""
        old = _texts(self._old)
        remarked = {release_key(line) for line in lines if _texts([line])[0] not in old}
        outside = [pin for pin in self._old if not graph.environments.where(pin.marker) & graph.scope]
        kept = [pin for pin in outside if release_key(pin) not in remarked]
        return still_needed(kept, self._old, {line.name for line in lines})

    def _clear_of(self, untargeted: Sequence[Pin], line: Pin, graph: Graph) -> str | None:
        """uv leaves the oldest Python out of a marker, so a new one may reach down to a line that is kept."""
        is_new = not any((pin.name, pin.marker) == (line.name, line.marker) for pin in self._old)
        if not is_new or not any(pin.name == line.name for pin in untargeted):
            return line.marker
        floor = f"python_full_version >= '{self._request.target.python.dotted}'"
        if not line.marker:
            return floor
        return f"{floor} and ({line.marker})" if " or " in line.marker else f"{floor} and {line.marker}"

    def _via(self, line: Pin, node: Node, graph: Graph, solved: Sequence[Pin]) -> tuple[str, ...]:
        credits = {entry.via for entry in self._request.inputs.entries if entry.name == line.name}
        where, real = graph.environments.where, graph.environments.real
        is_for_extras_alone = bool(line.extras and node.regions[BASE] & real & ~where(line.marker))
        dependants = {
            demand.dependant.name
            for demand in node.demands
            if demand.dependant
            and (not is_for_extras_alone or line.extras & set(map(canonicalize_name, demand.requirement.extras)))
        }
        # Which of the dependants that apply elsewhere uv credits depends on its forks, so the old lock must tell.
        old = (pin for pin in self._old if (pin.name, pin.marker) == (line.name, line.marker))
        dependants.update(each for pin in old for each in pin.via if (each, line.name) in graph.edges)
        if same := next((each for each in solved if each.extras == line.extras or len(solved) == 1), None):
            dependants = set(same.via)
        return tuple(sorted(filter(None, credits | dependants - {line.name})))


def _texts(pins: Iterable[Pin]) -> list[tuple[str, str, list[str]]]:
    return sorted((str(pin), pin.marker or "", sorted(pin.extras)) for pin in pins)


def _order(pin: Pin) -> tuple[bool, str, Version, list[str]]:
    return not pin.editable, pin.name, pin.version or Version("0"), sorted(pin.extras)
