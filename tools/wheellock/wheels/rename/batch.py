"""Renames many wheels side by side. One that is refused does not stop the rest."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.errors import CannotRunError, InputError, WheellockError
from wheellock.core.findings import error
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import listing, shown
from wheellock.system.digests import file_sha256
from wheellock.system.parallel import cpu_count, map_parallel
from wheellock.wheels.model.paths import find_wheels
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.rename.job import Job
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.outcome import Action, Outcome, Result, report_on

_AT_ONCE = min(cpu_count(), 4)


def rename_wheels(
    paths: Sequence[Path], options: RenameOptions, progress: Progress, *, keep_scans: bool = False
) -> tuple[Report, list[Scan]]:
    """With ``keep_scans``, also the facts of each resulting wheel."""
    wheels = find_wheels(paths)
    # Wheels are decided a group at a time, so that memory does not grow with their number.
    rivals: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for wheel in wheels:
        rivals[_lasting_parts(wheel, options)].append(wheel)
    work = partial(_rename_rivals, options=options, progress=progress, keep_scans=keep_scans)
    done = map_parallel(work, rivals.values(), _AT_ONCE)
    by_source = {result.outcome.source: result for group in done for result in group}
    results = [by_source[wheel] for wheel in wheels]
    scans = {result.scan.path: result.scan for result in results if result.scan}
    return report_on(results), list(scans.values())


def _lasting_parts(wheel: Path, options: RenameOptions) -> tuple[str, ...]:
    """Only wheels that agree in these can end up under one name."""
    project, version, *rest = [*wheel.name.split("-")[:-1], "", ""]
    return canonicalize_name(options.name or project), "" if options.version else version, *rest


def _rename_rivals(wheels: list[Path], options: RenameOptions, progress: Progress, keep_scans: bool) -> list[Result]:
    def start(wheel: Path) -> Job | Result:
        with progress.task(f"reading {wheel.name}"):
            try:
                return Job(wheel, options)
            except (InputError, CannotRunError) as problem:
                return Result(Outcome(wheel, wheel, _action_for(problem)), [problem.finding])

    def finish(job: Job) -> Result:
        with progress.task(f"writing {job.destination.name}"):
            result = _finish(job)
        return result if keep_scans else msgspec.structs.replace(result, scan=None)

    started = map_parallel(start, wheels, _AT_ONCE)
    _refuse_clashes([each for each in started if isinstance(each, Job)])
    # One at a time, since one's destination may be another's source.
    return [finish(each) if isinstance(each, Job) else each for each in started]


def _refuse_clashes(jobs: list[Job]) -> None:
    """A wheel that has the name already is no rival: it may be another input's result, from an earlier run."""
    claims: dict[Path, list[Job]] = defaultdict(list)
    for job in jobs:
        if not (job.refused or job.stays_put):
            claims[job.destination.parent.resolve() / job.destination.name].append(job)
    for destination, claimants in claims.items():
        if len(claimants) > 1:
            message = f"{listing(shown(job.scan.path) for job in claimants)} would get one name, {destination.name}"
            for job in claimants:
                job.findings.append(error("name-clash", message, job.scan.path, fix="Keep only one of them."))


def _finish(job: Job) -> Result:
    source = job.scan.path
    try:
        action = Action.REFUSED if job.refused else job.carry_out()
    except (InputError, CannotRunError) as problem:
        action = _action_for(problem)
        job.findings.insert(0, problem.finding)
    if action in (Action.REFUSED, Action.FAILED):
        sha256 = file_sha256(source) if action is Action.REFUSED else None
        return Result(Outcome(source, source, action, sha256, job.earned_tag), job.findings)
    outcome = Outcome(source, job.destination, action, job.scan.sha256, job.earned_tag, job.bundled)
    return Result(outcome, [msgspec.structs.replace(each, path=job.destination) for each in job.findings], job.scan)


def _action_for(problem: WheellockError) -> Action:
    return Action.FAILED if isinstance(problem, CannotRunError) else Action.REFUSED
