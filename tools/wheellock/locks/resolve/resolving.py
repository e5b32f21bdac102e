"""The entry point of this package: chooses versions for many targets at once."""

import sys
from collections.abc import Iterator, Sequence

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding, warning
from wheellock.index.client import IndexClient
from wheellock.index.session import IndexSession
from wheellock.locks.resolve.candidates.releases import Releases, releases_for
from wheellock.locks.resolve.pins.choice import choice_of
from wheellock.locks.resolve.pins.finishing import finish
from wheellock.locks.resolve.pins.target_checks import early_patch_lines, target_findings
from wheellock.locks.resolve.request import Request, Resolution
from wheellock.locks.resolve.search.choosing import Chooser
from wheellock.locks.resolve.search.conflicts import explain
from wheellock.locks.resolve.search.graph import Conflict, Graph
from wheellock.locks.resolve.search.prefetch import PrefetchQueue
from wheellock.system.parallel import map_parallel

# Most of a resolve is waiting, so more run at once than there are cores.
_TARGETS_AT_ONCE = 16
# The threads take turns whenever one waits. Forcing a turn every 5 ms as well costs a fifth of a run with many targets.
_SWITCH_SECONDS = 0.1


def resolve(requests: Sequence[Request], session: IndexSession) -> list[Resolution]:
    """One answer for each request, in their order. What is fetched, parsed or built is shared by the whole session."""
    queue = PrefetchQueue()

    def answer(request: Request) -> Resolution:
        return _resolution(request, session.client(request.policy), queue)

    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        return map_parallel(answer, requests, _TARGETS_AT_ONCE)
    finally:
        sys.setswitchinterval(usual_interval)


def _resolution(request: Request, index: IndexClient, queue: PrefetchQueue) -> Resolution:
    try:
        with index.progress.task(f"locking {request.path.name} for {request.target}"):
            return _resolved(releases_for(request, index), queue)
    except InputError as problem:
        return Resolution(request, findings=(problem.finding,))
    except CannotRunError as problem:
        return Resolution(request, obstacle=problem.finding)


def _resolved(releases: Releases, queue: PrefetchQueue) -> Resolution:
    request, index = releases.request, releases.candidates.index
    if request.rules.resolver != "uv":
        from wheellock.locks.resolve.search.resolvers import make_resolver

        make_resolver(request, index)  # Whether it can serve the target must not depend on whether it is needed.
    chooser = Chooser(releases, queue)
    if isinstance(graph := chooser.choose(), Conflict):
        return Resolution(request, findings=tuple(explain(graph, chooser.preference)))
    releases = chooser.releases
    choices = [choice_of(releases, graph.nodes[name]) for name in sorted(graph.nodes)]
    packages = {}
    findings = [*request.inputs.warnings, *early_patch_lines(releases, graph), *_failed_builds(chooser, graph)]
    for package, found in finish(request, index, choices):
        packages[package.name] = package
        if package.name not in request.omitted:
            findings += [*found, *target_findings(releases, graph.nodes[package.name])]
    return Resolution(request, packages, tuple(findings))


def _failed_builds(chooser: Chooser, graph: Graph) -> Iterator[Finding]:
    """Another machine might have built them, and so have made another lock."""
    for release in (each.release for each in chooser.failed_builds):
        node = graph.nodes.get(release.name)
        if node and node.release.version < release.version:
            message = f"the lock has {node.release}, as the sdist of {release.version} cannot be built here"
            fix = f"To see why, run `wheellock lock --dry-run -P {release.name}=={release.version}`."
            yield warning("build-failed", message, fix=fix)
