"""Makes the new contents of a family's locks, all targets at once."""

from collections.abc import Sequence
from functools import cached_property

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError, UsageError
from wheellock.core.findings import Finding
from wheellock.core.progress import Progress
from wheellock.core.wording import listing
from wheellock.locks.audit import PIN_CHECKS, Subject
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.formats.pylock import render_pylock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.formats.requirements import render_requirements_lock
from wheellock.locks.hashes import Hashing
from wheellock.locks.index.client import IndexClient
from wheellock.locks.index.sources import choose_sources
from wheellock.locks.inputs.lines import parse_requirement
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.job import Job, Outcome
from wheellock.locks.layout import existing_locks, nearest_lock
from wheellock.locks.resolve.conflicts import explain
from wheellock.locks.resolve.graph import Graph, Node
from wheellock.locks.resolve.offer import Offer, parse_cutoff
from wheellock.locks.resolve.patches import Patches
from wheellock.locks.resolve.releases import Releases, parse_declared
from wheellock.locks.resolve.resolvers import Conflict, make_resolver
from wheellock.locks.resolve.solving import Solver
from wheellock.system.parallel import map_parallel

# Most of a resolve is waiting, so more run at once than there are cores.
_TARGETS_AT_ONCE = 8
_DOWNLOADS_AT_ONCE = 8


def relock(jobs: Sequence[Job], progress: Progress) -> list[Outcome]:
    sources = choose_sources(jobs[0].config, jobs[0].inputs, jobs[0].options)
    progress.say(f"Indexes, in order: {listing(sources.indexes) or 'none'}")
    with IndexClient(sources, progress) as index:
        return map_parallel(lambda job: _outcome(job, index, progress), jobs, _TARGETS_AT_ONCE)


def _outcome(job: Job, index: IndexClient, progress: Progress) -> Outcome:
    try:
        with progress.task(f"locking for {job.target}"):
            return _Relock(job, index, progress).outcome()
    except InputError as problem:
        return Outcome(job, [problem.finding])
    except CannotRunError as problem:
        return Outcome(job, obstacle=problem.finding)


class _Relock:
    def __init__(self, job: Job, index: IndexClient, progress: Progress) -> None:
        self._job = job
        cutoff = parse_cutoff(job.exclude_newer) if job.exclude_newer else None
        patches = Patches({name: pin.version for name, pin in job.old.pins.items()})
        self._offer = Offer(index, job.target, job.inputs, cutoff, patches)
        declared = parse_declared(job.config.settings.dependencies)
        self._releases = Releases(
            self._offer, Offer(index, job.target, Inputs(), cutoff, Patches({}, wanted=False)), declared, progress
        )
        self._asked = [_upgrade_entry(text) for text in job.options.upgrade_packages]

    def outcome(self) -> Outcome:
        job, offer = self._job, self._offer
        resolver = make_resolver(job.options.resolver or job.config.settings.resolver, job.target, offer.index.sources)
        entries = [*job.entries, *self._asked]
        pins = self._pins_to_keep()
        offer.despite_yank.update(pins.items() if job.text else ())
        solved = Solver(resolver, offer, self._releases, job.inputs, entries).solve(pins, self._upgraded)
        if isinstance(solved, Conflict):
            return Outcome(job, explain(solved, entries, offer, self._releases))
        return self._pinned(solved)

    def _pinned(self, graph: Graph) -> Outcome:
        job, names = self._job, sorted(graph)
        hashing = {name: Hashing(job, self._offer, graph[name], self._before.pins.get(name)) for name in names}
        map_parallel(lambda each: each.published, filter(Hashing.must_download, hashing.values()), _DOWNLOADS_AT_ONCE)
        findings = [found for name in names for found in (*hashing[name].findings(), *self._audit(graph[name]))]
        lock = Lock({name: _pin(graph[name], hashing[name]) for name in names}, job.option_lines)
        if not is_pylock(job.path):
            return Outcome(job, findings, lock, render_requirements_lock(lock))
        files = {name: each.files for name, each in hashing.items()}
        return Outcome(job, findings, Lock(lock.pins), render_pylock(lock, files, job.target, job.path))

    def _audit(self, node: Node) -> list[Finding]:
        name = node.release.name
        held = None if self._job.options.upgrade or name in self._upgraded else self._job.old.pins.get(name)
        subject = Subject(self._job, self._offer, node, held, name in self._upgraded)
        return [finding for check in PIN_CHECKS for finding in check(subject)]

    @cached_property
    def _before(self) -> Lock:
        """The lock as it is or, if there is none yet, the one for the nearest target."""
        job = self._job
        if job.text:
            return job.old
        nearest = nearest_lock(existing_locks(job.config, job.file.family), job.target)
        return read_lock(nearest.path) if nearest else Lock()

    @cached_property
    def _upgraded(self) -> set[str]:
        names = {entry.name for entry in self._asked}
        if self._job.options.nightlies:
            prereleases = (name for name, pin in self._before.pins.items() if pin.version and pin.version.is_prerelease)
            names.update(map(canonicalize_name, self._job.config.settings.nightlies or prereleases))
        return names

    def _pins_to_keep(self) -> dict[str, Version]:
        options = self._job.options
        pins = {name: pin.version for name, pin in self._before.pins.items() if pin.version and not pin.url}
        kept = {name: version for name, version in pins.items() if not options.upgrade and name not in self._upgraded}
        return {**kept, **options.prefer.get(self._job.target.python, {})}


def _upgrade_entry(text: str) -> Entry:
    try:
        if (requirement := parse_requirement(text)).url:
            raise ValueError("an address belongs in the input")
    except ValueError as problem:
        fix = "Give a name, or a name with versions such as 'numpy<2'."
        raise UsageError("usage", f"cannot upgrade {text!r}: {problem}", fix=fix) from None
    return Entry(requirement, constraint=True)


def _pin(node: Node, hashing: Hashing) -> Pin:
    name = node.release.name
    # As in pip-compile, a pin carries the marker of the last line of the input that has one.
    markers = [None, *(str(each.requirement.marker) for each in node.demands if each.path and each.requirement.marker)]
    # Where an early patch release would skip the line, a dependant or another line must still find the pin.
    marker = None if "_full_version" in (markers[-1] or "") and len(node.demands) > 1 else markers[-1]
    via = tuple(sorted({each.via for each in node.demands if each.via} - {name}))
    return Pin(name, node.release.version, frozenset(hashing.files), hashing.url, marker, via)
