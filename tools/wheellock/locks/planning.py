"""The entry point of this package: works out what ``lock`` would write, and writes nothing."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import UsageError
from wheellock.core.findings import error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.requirements import parse_requirement
from wheellock.core.wording import did_you_mean
from wheellock.locks.checks.staleness import differences, evident_faults, orphans
from wheellock.locks.context import LockContext
from wheellock.locks.files import LockFile
from wheellock.locks.job import Job, Outcome
from wheellock.locks.options import LockOptions
from wheellock.locks.summary import record, summarise


def plan_locks(
    context: LockContext, files: Sequence[LockFile], options: LockOptions, progress: Progress
) -> tuple[Report, Plan]:
    """The plan holds only locks. It is empty with ``check``, and unless every target succeeded."""
    report, plan, outcomes = Report(), Plan(), list[Outcome]()
    for _, group in groupby(files, lambda file: file.family):
        # A family's inputs may include the locks of an earlier one.
        overlay = Plan()
        overlay.extend(options.overlay)
        overlay.extend(plan)
        jobs = [Job(context.config, options, file, context.inputs(file, overlay)) for file in group]
        for outcome in _outcomes(context, jobs, progress):
            outcomes.append(outcome)
            record(report, outcome)
            if outcome.body is not None and not options.check:
                plan.add(outcome.job.change(outcome.body))
        if not report.ok and not options.check:
            plan = Plan()
            break
    if report.ok:
        _refuse_unknown_names(options, outcomes)
    summarise(report, outcomes, plan)
    return report, plan


def _outcomes(context: LockContext, jobs: list[Job], progress: Progress) -> list[Outcome]:
    outcomes = {job: _without_index(job) for job in jobs}
    if open_jobs := [job for job, outcome in outcomes.items() if outcome is None]:
        from wheellock.index.session import IndexSession
        from wheellock.locks.relocking import relock

        with IndexSession(progress) as session:
            outcomes |= {outcome.job: _judged(outcome) for outcome in relock(context, open_jobs, session)}
    return [outcome for outcome in outcomes.values() if outcome]


def _without_index(job: Job) -> Outcome | None:
    options = job.options
    if job.is_fresh and not options.needs_index:
        return Outcome(job, body=job.header.body)
    if options.check and job.text is None:
        return Outcome(job, list(evident_faults(job)))
    if not options.offline:
        return None
    if options.check and (faults := [*evident_faults(job), *orphans(job)]):
        return Outcome(job, faults)
    if options.check:
        cause = "has changed, or its input has" if job.header.digest else "has no digest"
        message = f"the lock {cause}; it meets the input's own lines, but its dependencies and hashes"
        message += " could not be judged offline"
    else:
        message = "the lock cannot be brought up to date offline"
    return Outcome(job, obstacle=error("needs-index", message, job.path, fix="Run it without --offline."))


def _judged(outcome: Outcome) -> Outcome:
    job = outcome.job
    if not job.options.check or outcome.obstacle:
        return outcome
    stale = [*evident_faults(job), *(differences(job, outcome.lock) if outcome.lock else ())]
    return replace(outcome, findings=[*stale, *outcome.findings])


def _refuse_unknown_names(options: LockOptions, outcomes: list[Outcome]) -> None:
    asked = [*(parse_requirement(text).name for text in options.upgrade_packages), *options.accept_hashes]
    known: set[str] = set()
    for outcome in outcomes if asked else ():
        known.update(outcome.job.old.names, outcome.lock.names if outcome.lock else ())
        known.update(entry.name for entry in outcome.job.inputs.entries if not entry.constraint)
    for name in asked:
        if canonicalize_name(name) not in known:
            fix = did_you_mean(name, known) or "To add a package, put it in the input."
            raise UsageError("unknown-package", f"{name} is in no lock and no input", fix=fix)
