"""The entry point of this package: resolves locks side by side, and gives each its new text."""

import contextlib
from collections.abc import Container, Iterator, Sequence

from msgspec.structs import replace

from wheellock.core.errors import CannotRunError, InputError
from wheellock.index.lock_lines import index_line_findings
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.formats.model import is_pylock
from wheellock.locks.inputs.trees import refuse_unhashable
from wheellock.locks.relock.job import LockJob, Outcome
from wheellock.locks.relock.pinning import contents_for_targets
from wheellock.locks.relock.reconciling import LockContents
from wheellock.locks.relock.requests import request_for
from wheellock.locks.relock.writing import as_pylock, as_requirements
from wheellock.locks.resolve.request import Resolution
from wheellock.locks.resolve.resolving import resolve
from wheellock.system.parallel import map_parallel

_LOCKS_AT_ONCE = 8


def relock(context: LockContext, jobs: Sequence[LockJob], session: IndexSession) -> list[Outcome]:
    outcomes: dict[LockJob, Outcome] = {}

    @contextlib.contextmanager
    def recorded(job: LockJob) -> Iterator[None]:
        """One lock's trouble does not stop the others, so that a run tells all of it."""
        try:
            yield
        except InputError as problem:
            outcomes[job] = Outcome(job, (problem.finding,))
        except CannotRunError as problem:
            outcomes[job] = Outcome(job, obstacle=problem.finding)

    def prepared(job: LockJob) -> LockJob:
        with recorded(job):
            _refuse_unsupported(job)
            _refuse_new_unhashable(job, ())
            job = _on_its_target(context, job, session)
        if job.family.universal and job not in outcomes:
            with recorded(job):
                outcomes[job] = _universal(context, job, session)
        return job

    jobs = map_parallel(prepared, jobs, _LOCKS_AT_ONCE)
    waiting = [job for job in jobs if job not in outcomes]
    requests = [request_for(context, job, target) for job in waiting for target in job.file.targets]
    resolutions = iter(resolve(requests, session))
    for job in waiting:
        its_resolutions = tuple(next(resolutions) for _ in job.file.targets)
        with recorded(job):
            outcome = _for_targets(job.completed(its_resolutions[0].request.inputs), its_resolutions, session)
            outcomes[job] = replace(outcome, resolutions=its_resolutions)
    return [outcomes[job] for job in jobs]


def _on_its_target(context: LockContext, job: LockJob, session: IndexSession) -> LockJob:
    """The job for the target that the lock's pins show, where that was only a guess."""
    if not (job.file.candidates or job.is_universal_by_guess) or not job.old.pins:
        return job
    from wheellock.locks.relock.fitting import fitted

    return fitted(job, session.client(context.index_policy_of(job.file, job.options.indexes, job.inputs)))


def _universal(context: LockContext, job: LockJob, session: IndexSession) -> Outcome:
    from wheellock.locks.relock.universal import resolve_job

    result = resolve_job(context, job, session)
    if result.pins is None or result.inputs is None:
        return Outcome(job, result.findings, obstacle=result.obstacle)
    job = job.completed(result.inputs)
    _refuse_new_unhashable(job, {pin.name for pin in result.pins})
    contents = LockContents(result.pins, omitted=result.omitted, has_exact_markers=True)
    return replace(as_requirements(job, contents, result.findings), metadata=result.metadata)


def _for_targets(job: LockJob, resolutions: Sequence[Resolution], session: IndexSession) -> Outcome:
    findings = tuple(finding for each in resolutions for finding in each.findings)
    if any(each.packages is None for each in resolutions):
        return Outcome(job, findings, obstacle=next(filter(None, (each.obstacle for each in resolutions)), None))
    if is_pylock(job.path):
        return as_pylock(job, resolutions, findings)
    packages = {name: package for each in resolutions for name, package in (each.packages or {}).items()}
    _refuse_new_unhashable(job, packages)
    outcome = as_requirements(job, contents_for_targets(job, resolutions), findings)
    if not outcome.lock or not job.style.index_lines or outcome.text == job.document.text:
        return outcome
    from_indexes = {name: package.version for name, package in packages.items() if not package.url}
    index = session.client(resolutions[0].request.policy)
    unreachable = index_line_findings(index, outcome.lock.options, from_indexes, job.path)
    return replace(outcome, findings=(*outcome.findings, *unreachable))


def _refuse_unsupported(job: LockJob) -> None:
    """Locking again without the option would drop or swap pins."""
    if option := job.file.provenance.command.unsupported_option:
        message = f"it was made with {option}, which wheellock does not have, so locking it again would change it"
        fix = "Keep it out of the settings, and update it with its own tool. Or delete it, to lock without that option."
        raise InputError("lock-not-adopted", message, job.path, fix=fix)


def _refuse_new_unhashable(job: LockJob, pinned: Container[str]) -> None:
    """Another tool may have put a folder or a repository in a hashed lock, for an installer that allows it."""
    has_one_already = not job.is_own and any(pin.url and not pin.hashes for pin in job.old.pins)
    if job.style.hashes and not has_one_already:
        refuse_unhashable(job.complete_inputs, pinned, job.style.omitted)
