"""The entry point of this package: chooses versions for many targets at once."""

from collections.abc import Sequence

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.core.progress import Progress
from wheellock.index.client import IndexClient
from wheellock.index.session import IndexSession
from wheellock.locks.builds.builder import Builder
from wheellock.locks.builds.completing import complete_inputs
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.inputs.trees import refuse_unhashable
from wheellock.locks.resolve.conflicts import explain
from wheellock.locks.resolve.graph import Graph, Node
from wheellock.locks.resolve.hashes import Hashing
from wheellock.locks.resolve.offer import Offer, parse_cutoff
from wheellock.locks.resolve.patches import Patches
from wheellock.locks.resolve.pin_checks import PIN_CHECKS, Subject
from wheellock.locks.resolve.releases import Releases, parse_declared
from wheellock.locks.resolve.request import Package, Request, Resolution
from wheellock.locks.resolve.resolvers import Conflict, make_resolver
from wheellock.locks.resolve.solving import Solver
from wheellock.system.parallel import map_parallel

# Most of a resolve is waiting, so more run at once than there are cores.
_TARGETS_AT_ONCE = 8
_DOWNLOADS_AT_ONCE = 8


def resolve(requests: Sequence[Request], session: IndexSession) -> list[Resolution]:
    work = [(request, session.client(request.policy)) for request in requests]
    return map_parallel(lambda each: _resolution(*each, session.progress), work, _TARGETS_AT_ONCE)


def _resolution(request: Request, index: IndexClient, progress: Progress) -> Resolution:
    try:
        with progress.task(f"locking for {request.target}"):
            refuse_unhashable(request.inputs)
            builder = Builder(index, request.target.python, progress)
            request = replace(request, inputs=complete_inputs(request.inputs, request.target, builder, {}))
            return _Resolving(request, index, progress).resolution()
    except InputError as problem:
        return Resolution(request, findings=(problem.finding,))
    except CannotRunError as problem:
        return Resolution(request, obstacle=problem.finding)


class _Resolving:
    def __init__(self, request: Request, index: IndexClient, progress: Progress) -> None:
        self._request, rules = request, request.rules
        cutoff = parse_cutoff(rules.exclude_newer) if rules.exclude_newer else None
        patches = Patches({name: pin.version for name, pin in (request.locked or {}).items()})
        self._offer = Offer(index, request.target, request.inputs, cutoff, patches)
        for_builds = Offer(index, request.target, Inputs(), cutoff, Patches({}, wanted=False))
        self._releases = Releases(self._offer, for_builds, parse_declared(rules.declared), progress)

    def resolution(self) -> Resolution:
        request, offer = self._request, self._offer
        resolver = make_resolver(request.rules.resolver, request.target, offer.index.policy)
        entries = [*request.inputs.entries_for(request.target), *request.upgrade.limits]
        pins = self._pins_to_keep()
        offer.despite_yank.update(() if request.locked is None else pins.items())
        solved = Solver(resolver, offer, self._releases, request.inputs, entries).solve(pins, request.upgrade.names)
        if isinstance(solved, Conflict):
            return Resolution(request, findings=tuple(explain(solved, entries, offer, self._releases)))
        return self._pinned(solved)

    def _pinned(self, graph: Graph) -> Resolution:
        request, names = self._request, sorted(graph)
        hashing = {name: Hashing(request, self._offer, graph[name], request.before.get(name)) for name in names}
        hashed = hashing if request.hashes else {}
        map_parallel(lambda each: each.published, filter(Hashing.must_download, hashed.values()), _DOWNLOADS_AT_ONCE)
        findings, packages = list[Finding](), {}
        for name in names:
            node = graph[name]
            findings += [*(hashed[name].findings() if hashed else ()), *self._audit(node)]
            packages[name] = Package(
                name=name,
                version=node.release.version,
                url=hashing[name].url,
                extras=frozenset(node.extras - {""}),
                entries=tuple(each for each in node.demands if each.path or not each.via),
                required_by=tuple(node.required_by),
                metadata=node.release.metadata,
                files=hashed[name].files if hashed else {},
            )
        return Resolution(request, packages, tuple(findings))

    def _audit(self, node: Node) -> list[Finding]:
        request, name = self._request, node.release.name
        upgraded = name in request.upgrade.names
        held = None if request.upgrade.everything or upgraded else (request.locked or {}).get(name)
        subject = Subject(request, self._offer, node, held, upgraded)
        return [finding for check in PIN_CHECKS for finding in check(subject)]

    def _pins_to_keep(self) -> dict[str, Version]:
        upgrade = self._request.upgrade
        pins = {name: pin.version for name, pin in self._request.before.items() if pin.version and not pin.url}
        kept = {name: version for name, version in pins.items() if not upgrade.everything and name not in upgrade.names}
        return {**kept, **self._request.prefer}
