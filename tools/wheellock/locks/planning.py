"""The entry point of this package: works out what ``lock`` would write, and writes nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import UsageError, WheellockError
from wheellock.core.findings import Finding, Severity, error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import did_you_mean
from wheellock.locks.context import LockContext
from wheellock.locks.dependence import files_read_for
from wheellock.locks.files import LockFile
from wheellock.locks.options import LockOptions
from wheellock.locks.relock.freshness import fresh_findings, remember_sound
from wheellock.locks.relock.headers import with_current_command
from wheellock.locks.relock.job import LockJob, Outcome
from wheellock.locks.summary import summarise

if TYPE_CHECKING:
    from wheellock.index.session import IndexSession


def plan_locks(
    context: LockContext, files: Sequence[LockFile], options: LockOptions, progress: Progress
) -> tuple[Report, Plan]:
    """The plan holds only locks. It is empty with ``check``, and unless every lock succeeded."""
    with contextlib.ExitStack() as stack:

        @cache
        def session() -> IndexSession:
            from wheellock.index.session import IndexSession

            return stack.enter_context(IndexSession(progress))

        outcomes = lock_outcomes(context, files, options, session)
        succeeded = all(map(_succeeded, outcomes))
        held = _held_back(context, outcomes, session()) if succeeded and options.upgrade_packages else []
    plan = plan_of(outcomes) if succeeded and not options.check else Plan()
    report = summarise(outcomes, plan, context.config)
    report.findings += held
    return report, plan


def lock_outcomes(
    context: LockContext, files: Sequence[LockFile], options: LockOptions, session: Callable[[], IndexSession]
) -> list[Outcome]:
    """In the order of ``files``. ``session`` is called only if an index must be asked."""
    outcomes: list[Outcome] = []
    # A check writes nothing, so there no lock waits for another.
    layers = [list(files)] if options.check else list(_layers(context, files, options.overlay))
    _refuse_unknown_names(context, files, options)
    for layer in layers:
        overlay = Plan()
        overlay.extend(options.overlay)
        overlay.extend(plan_of(outcomes))
        jobs = [LockJob(context.config, options, file, context.inputs(file, overlay), overlay) for file in layer]
        settled = {job: _without_index(job) for job in jobs}
        outcomes += filter(None, settled.values())
        if open_jobs := [job for job, outcome in settled.items() if outcome is None]:
            _ask_ahead(context, open_jobs, session())
            from wheellock.locks.relock.relocking import relock

            outcomes += map(_judged, relock(context, open_jobs, session()))
        if not options.versions_only and not all(map(_succeeded, outcomes)):
            break
    order = {file.path: position for position, file in enumerate(files)}
    return sorted(outcomes, key=lambda outcome: order[outcome.job.path])


def _ask_ahead(context: LockContext, jobs: Sequence[LockJob], session: IndexSession) -> None:
    """Have the pages of the inputs and the old pins fetched while the resolver is being loaded."""
    for job in jobs:
        # The job reports its own faults, in its turn.
        with contextlib.suppress(WheellockError):
            # Until the inputs are complete, it is not known which indexes and addresses they name.
            if job.inputs.is_complete:
                index = session.client(context.index_policy_of(job.file, job.options.indexes, job.inputs))
                replaced = {entry.name for entry in job.inputs.entries if entry.requirement.url or entry.override}
                roots = (entry for entry in job.inputs.entries_for(job.file.target) if not entry.constraint)
                index.prefetch(entry.name for entry in roots if entry.name not in replaced)
                index.prefetch(pin.name for pin in job.old.pins if not pin.url and pin.name not in replaced)


def plan_of(outcomes: Sequence[Outcome]) -> Plan:
    plan = Plan()
    for outcome in outcomes:
        if outcome.text is not None:
            plan.add(outcome.job.change(outcome.text))
    return plan


def _layers(context: LockContext, files: Sequence[LockFile], overlay: Plan) -> Iterator[list[LockFile]]:
    """Each lock comes after those that it, or its inputs, include. In a circle, the first listed goes first."""
    reads = files_read_for(context.config.root, files, overlay)
    waiting = {file.path: (file, reads[file.path]) for file in files}
    while waiting:
        ready = [file for file, needs in waiting.values() if needs.isdisjoint(waiting)]
        layer = ready or [next(iter(waiting.values()))[0]]
        yield layer
        for file in layer:
            del waiting[file.path]


def _held_back(context: LockContext, outcomes: Sequence[Outcome], session: IndexSession) -> list[Finding]:
    from wheellock.locks.relock.views import resolutions_short_of_newest
    from wheellock.locks.upgrade.holds import held_back

    resolutions = [each for outcome in outcomes for each in resolutions_short_of_newest(context, outcome, session)]
    return held_back(resolutions, [outcome.job.file for outcome in outcomes], session)


def _succeeded(outcome: Outcome) -> bool:
    return not outcome.obstacle and all(finding.severity is not Severity.ERROR for finding in outcome.findings)


def _without_index(job: LockJob) -> Outcome | None:
    options = job.options
    if not options.needs_index and (findings := fresh_findings(job)) is not None:
        return Outcome(job, tuple(findings), text=with_current_command(job) + job.header.body)
    from wheellock.locks.checks.staleness import evident_faults, orphans

    if options.check and job.text is None:
        return Outcome(job, tuple(evident_faults(job)))
    if not options.offline:
        return None
    if options.check and (faults := (*evident_faults(job), *orphans(job))):
        return Outcome(job, faults)
    if options.check:
        cause = "has changed, or its input has" if job.header.digest else "has not been checked on this machine"
        message = f"the lock {cause}; it meets the input's own lines, but its dependencies and hashes"
        message += " could not be judged offline"
    else:
        message = "the lock cannot be brought up to date offline"
    return Outcome(job, obstacle=error("needs-index", message, job.path, fix="Run it without --offline."))


def _judged(outcome: Outcome) -> Outcome:
    from wheellock.locks.checks.staleness import differences, evident_faults

    job = outcome.job
    if job.options.check and not outcome.obstacle:
        stale = (*evident_faults(job), *(differences(job, outcome.lock) if outcome.lock else ()))
        outcome = replace(outcome, findings=(*stale, *outcome.findings))
    if outcome.text is not None and _succeeded(outcome) and not job.options.versions_only:
        remember_sound(job, outcome.text, outcome.findings)
    return outcome


def _refuse_unknown_names(context: LockContext, files: Sequence[LockFile], options: LockOptions) -> None:
    if not options.upgrade_packages and not options.accept_hashes:
        return
    from wheellock.locks.formats.reading import read_lock
    from wheellock.locks.relock.requests import upgrade_entry

    asked = [*(upgrade_entry(text).requirement.name for text in options.upgrade_packages), *options.accept_hashes]
    # A lock that is yet to be made may bring in any package.
    if not all(file.exists for file in files):
        return
    known: set[str] = set()
    for lock in (read_lock(file.path) for file in files):
        known.update(lock.names, lock.omitted)
        if known.issuperset(map(canonicalize_name, asked)):
            return
    entries = (entry for file in files for entry in context.inputs(file, options.overlay).entries)
    known.update(entry.name for entry in entries if not entry.constraint)
    if name := next((name for name in asked if canonicalize_name(name) not in known), None):
        fix = did_you_mean(name, known) or "To add a package, put it in the input."
        raise UsageError("unknown-package", f"{name} is in no lock and no input", fix=fix)
