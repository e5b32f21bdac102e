"""Checks an edit by the jobs before and after it: none may be lost, merged, doubled or left incomplete."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.reading.document import Document
from wheellock.pythons.sites.jobs import Job, JobGroup, Trait, pythons_in
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Node, entries, fields

_ON_TRIAL = re.compile(r"experimental|fail|error|pre.?release|optional")
_MAY_FAIL = re.compile(r"allow\w*[-_]fail|continue.on.error")
# Not macOS, whose older runners have another architecture.
_RUNNER_RELEASE = re.compile(r"(?:(?<=^ubuntu)|(?<=^windows))-(?:latest|[\d.]+)$", re.IGNORECASE)


class Remedy(Enum):
    """What the next attempt at the file should do with the nodes at fault."""

    MOVE = auto()
    REMOVE = auto()
    HOLD = auto()


class Harm(Struct, frozen=True):
    """Something that an edit would do to a group of jobs. Without a ``record`` the whole group is at fault."""

    reason: str
    record: Node | None = None
    remedy: Remedy = Remedy.HOLD


class JobChange(Struct, frozen=True, dict=True):
    """One group of jobs, before and after an edit."""

    before: JobGroup
    after: JobGroup

    @cached_property
    def gained(self) -> list[Job]:
        return list((Counter(self.after.jobs) - Counter(self.before.jobs)).elements())

    @cached_property
    def lost(self) -> list[Job]:
        return list((Counter(self.before.jobs) - Counter(self.after.jobs)).elements())

    @cached_property
    def doubled(self) -> list[Job]:
        counts = Counter(self.after.jobs)
        return [job for job in self.gained if counts[job] > 1 and not self._had_doubles]

    @cached_property
    def _had_doubles(self) -> bool:
        return len(set(self.before.jobs)) < len(self.before.jobs)


def job_changes(before: Document, after: Document, change: Addition | Removal) -> list[JobChange]:
    groups, revised = before.jobs(change.before), {group.name: group for group in after.jobs(change.after)}
    names = {group.name for group in groups}
    changes = []
    for group in groups:
        name = group.name
        # A job that is named after the dropped Python is renamed with it.
        if name not in revised and isinstance(change, Removal):
            name = respelt(name, change.python, change.successor)
        if name in revised and (name == group.name or name not in names):
            changes.append(JobChange(group, revised[name]))
    return changes


def harms_of_add(jobs: JobChange, addition: Addition) -> Iterator[Harm]:
    python, noun = addition.python, jobs.before.noun
    for job in jobs.lost:
        is_extended = any(new.kind >= job.kind and new.pythons >= job.pythons for new in jobs.gained)
        if python not in job.pythons and not is_extended:
            yield Harm(f"adding {python} would change the {noun} ({job})")
    yield from (Harm(f"the {noun} ({job}) would run twice") for job in jobs.doubled)
    for first, second in _keys_in_step(jobs.before.jobs):
        if odd := next((job for job in jobs.gained if not _agree(job, first, second)), None):
            yield Harm(f"{first} and {second} name one Python in each {noun}, and would not in ({odd})")
    crossed = [job for job in jobs.before.jobs if not job.standalone and python not in job.pythons]
    needed = set.intersection(*({key for key, _ in job.settings} for job in crossed)) if crossed else set()
    known = {job.kind for job in jobs.before.jobs if not job.standalone or python not in job.pythons}
    for job in (job for job in jobs.gained if not job.standalone):
        if missing := sorted(needed - {key for key, _ in job.settings}):
            yield Harm(f"the {noun} for {python} would have no {missing[0]}, which all the others have")
        elif job.origin and not _is_among(job, known):
            yield Harm(f"the record for {python} that is a {noun} of its own would be merged into the others")


def _keys_in_step(jobs: Sequence[Job]) -> list[tuple[str, str]]:
    """Pairs of axes that exclusions tie to each other, so that 3.12 only ever meets cp312."""
    crossed = [job for job in jobs if not job.standalone]
    keys = [key for key, value in crossed[0].settings if pythons_in(value)] if crossed else []
    return [pair for pair in combinations(keys, 2) if all(_agree(job, *pair) for job in crossed)]


def _agree(job: Job, first: str, second: str) -> bool:
    settings = dict(job.settings)
    one, other = ({python.version for python in pythons_in(settings.get(key, ""))} for key in (first, second))
    return job.standalone or not (one and other) or one == other


def lost_kinds(jobs: JobChange, python: Python, items: Mapping[str, Node] = {}) -> Iterator[Harm]:
    """``items`` are values of an axis that can stay, or move, without the rest of it."""
    kinds = {job.kind for job in jobs.after.jobs}
    for job in jobs.lost:
        # Being allowed to fail is no work that another job has to take over.
        work = frozenset(trait for trait in job.kind if not _MAY_FAIL.search(trait[0]))
        if python in job.pythons and (not any(work <= kind for kind in kinds) or _alone_does_without(job, jobs)):
            item = next((items[value] for _, value in job.settings if value in items), None)
            yield Harm(f"no other Python has a {jobs.before.noun} like ({job})", job.origin or item, Remedy.MOVE)


def unused_release(jobs: JobChange, python: Python) -> str | None:
    """A release of another product that is on an axis, and that exclusions keep from every Python that is left."""
    remaining = {setting for job in jobs.after.jobs for setting in job.settings}
    lost = (setting for job in jobs.lost if not job.standalone and not job.origin for setting in job.settings)
    # The cells of a row go with its Python.
    unused = (one for one in lost if one not in remaining and not pythons_in(one[1]) and not one[0].endswith("]"))
    key, value = next(unused, ("", ""))
    return f"{jobs.before.name}: only {python} had a {jobs.before.noun} with {key} {value}" if key else None


def _alone_does_without(job: Job, jobs: JobChange) -> bool:
    """Whether it turns something off, as with ``full: false``, that every job which is left has on."""
    off = (key for key, value in job.settings if value == "false" and not _ON_TRIAL.search(key))
    return any(jobs.after.jobs and all((key, "true") in other.settings for other in jobs.after.jobs) for key in off)


def harms_of_drop(jobs: JobChange, removal: Removal, revision: Revision) -> Iterator[Harm]:
    python, noun = removal.python, jobs.before.noun
    dropped = [job for job in jobs.lost if python in job.pythons]
    moved = [job for job in dropped if job.standalone and job.origin and revision.has_moved(job.origin)]
    others = (use.place.nodes[-1] for use in revision.document.uses(python, cpython=False) if use.site.axis)
    in_group = (leaf for leaf in others if any(node.holds(leaf.start) for node in jobs.before.nodes))
    yield from lost_kinds(jobs, python, {revision.document.source.value(leaf): leaf for leaf in in_group})
    for job in moved:
        twin = _on_any_runner((key, respelt(value, python, removal.successor)) for key, value in job.settings)
        rivals = (other for other in jobs.before.jobs if removal.python not in other.pythons)
        settled = {(key, value) for key, value in twin if not _MAY_FAIL.search(key)}
        repeats_record = any(settled == _on_any_runner(other.settings) != twin for other in jobs.before.jobs)
        repeats_job = any(twin <= _on_any_runner(other.settings) for other in rivals)
        if repeats_record or repeats_job or _is_stand_in(job, jobs.before.jobs, removal):
            yield Harm(f"the {noun} ({job}) would repeat another", job.origin, Remedy.REMOVE)
            return
    yield from _clashes(jobs, removal, revision)
    # Where the dropped Python was on an axis, its successor takes over its exclusions and extras.
    was_on_axis = any(not job.standalone for job in dropped)
    for job in jobs.lost:
        is_replaced = was_on_axis or any(new.kind == job.kind for new in jobs.gained)
        takes_over = is_replaced and removal.successor in job.pythons and not job.standalone
        if python not in job.pythons and not takes_over:
            reason = f"moving to {removal.successor} would merge this with the {noun} ({job})"
            yield from [Harm(reason, one.origin) for one in moved if not was_on_axis] or [Harm(reason)]
    yield from (Harm(f"the {noun} ({job}) would run twice") for job in jobs.doubled)
    for job in jobs.gained:
        if job.standalone and job.pythons == {python}:
            yield Harm(f"the record ({job}) would become a {noun} of its own")


def _is_stand_in(record: Job, jobs: Sequence[Job], removal: Removal) -> bool:
    """Whether it replaces a job that the axes give to the successor, and that is excluded for the dropped Python."""
    own = {job.kind for job in jobs if not job.standalone and removal.python in job.pythons}
    successors = {job.kind for job in jobs if not job.standalone and removal.successor in job.pythons}
    return bool(own) and record.kind in successors - own


def _on_any_runner(settings: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """An old Python often has a record only because it needs an old runner, as in ubuntu-22.04."""
    return {(key, _RUNNER_RELEASE.sub("", value)) for key, value in settings}


def _clashes(jobs: JobChange, removal: Removal, revision: Revision) -> Iterator[Harm]:
    """A moved ``include`` record that sets what the successor's own record sets: only one of the two can win."""
    shaped = [(job, job.origin) for job in jobs.before.jobs if job.origin and not job.standalone]
    settings = revision.document.source.settings
    successors = {origin for job, origin in shaped if job.pythons >= {removal.successor}}
    for record in dict.fromkeys(origin for job, origin in shaped if removal.python in job.pythons):
        if not revision.has_moved(record) or not fields(record):
            continue
        own = {key: respelt(value, removal.python, removal.successor) for key, value in settings(record).items()}
        axes = {key for key in own if _is_axis(key, jobs.before)}
        for other in map(settings, successors - {record}):
            differing = {key for key in own.keys() & other.keys() if own[key] != other[key]}
            if differing and not differing & axes:
                is_alike = Job.of(own).kind <= Job.of(other).kind
                reason = f"{removal.successor} has its own {min(differing)}"
                yield Harm(reason, record, Remedy.REMOVE if is_alike else Remedy.HOLD)


def _is_axis(key: str, group: JobGroup) -> bool:
    return key.partition(".")[0] in entries(group.nodes[0].children[-1])


def shortfall(jobs: JobChange, addition: Addition, revision: Revision) -> str | None:
    """What the new Python lacks of that which its neighbour, and the Python before that, both have."""
    python, neighbour = addition.python, addition.neighbour
    if python.free_threaded != neighbour.free_threaded or revision.has_warned(jobs.before.nodes):
        return None
    for trial in (job for job in jobs.after.jobs if job.standalone and python in job.pythons):
        settled = {(key, value) for key, value in trial.settings if not _ON_TRIAL.search(key)}
        if any(settled <= set(job.settings) for job in jobs.gained if not job.standalone):
            return f"{jobs.before.name}: the trial of {python} ({trial}) now repeats a regular {jobs.before.noun}"
    uses = (use for use in revision.document.uses(*addition.concerns) if use.site.role >= Role.SKIP)
    is_named = any(node.holds(use.mention.start) for use in uses for node in jobs.before.nodes)
    # A pattern such as cp31[012]-* leaves the new Python out, and names none.
    if not is_named and not jobs.before.estimated:
        return None
    inner = Python(3, neighbour.minor + (-1 if addition.upwards else 1), neighbour.free_threaded)
    usual, new = _kinds(jobs.after.jobs, inner), _kinds(jobs.after.jobs, python)
    for job in jobs.after.jobs:
        if job.pythons == {neighbour} and job.kind in usual and not _is_among(job, new):
            return f"{jobs.before.name}: {python} has no {jobs.before.noun} like ({job})"
    # Each record may build a few Pythons in an image of its own.
    named = {one for job in jobs.after.jobs for one in job.pythons}
    if len(addition.others) > 2 and named >= set(addition.others[-3:]) and python not in named:
        return f"{jobs.before.name}: the three newest Pythons have a {jobs.before.noun} here, and {python} has none"
    return None


def _kinds(jobs: Sequence[Job], python: Python) -> set[frozenset[Trait]]:
    return {job.kind for job in jobs if python in job.pythons}


def _is_among(job: Job, kinds: set[frozenset[Trait]]) -> bool:
    return job.kind in kinds or any(job.kind <= kind for kind in kinds)
