"""The entry point of this package: renames many wheels side by side. One that is refused does not stop the rest."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import error
from wheellock.core.progress import Progress
from wheellock.core.wording import listing, shown
from wheellock.system.parallel import cpu_count, map_parallel
from wheellock.wheels.model.paths import find_wheels
from wheellock.wheels.rename.job import RenameJob
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.output.publish import sweep
from wheellock.wheels.rename.results import RenameAction, RenamedWheel

_AT_ONCE = min(cpu_count(), 4)


def rename_wheels(
    paths: Sequence[Path], options: RenameOptions, progress: Progress, *, keep_scans: bool = False
) -> list[RenamedWheel]:
    """One result for each wheel, in the order given. Only with ``keep_scans`` do they hold the new wheels' facts."""
    wheels = find_wheels(paths)
    for folder in {options.wheel_dir or wheel.parent for wheel in wheels}:
        sweep(folder)
    # Rivals are wheels that could end up under one name. Only they are held in memory together.
    rivals: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for wheel in wheels:
        rivals[_name_without_platform(wheel, options)].append(wheel)
    work = partial(_rename_rivals, options=options, progress=progress, keep_scans=keep_scans)
    by_source = {result.source: result for group in map_parallel(work, rivals.values(), _AT_ONCE) for result in group}
    return [by_source[wheel] for wheel in wheels]


def _name_without_platform(wheel: Path, options: RenameOptions) -> tuple[str, ...]:
    """The parts of the new file name that are known before the wheel is read. The old name may be malformed."""
    project, _, rest = wheel.name.rpartition("-")[0].partition("-")
    version, _, tags = rest.partition("-")
    return canonicalize_name(options.name or project), str(options.version or version), tags


def _rename_rivals(
    wheels: list[Path], options: RenameOptions, progress: Progress, keep_scans: bool
) -> list[RenamedWheel]:
    def start(wheel: Path) -> RenameJob | RenamedWheel:
        with progress.task(f"reading {wheel.name}"):
            try:
                return RenameJob(wheel, options, cleanup)
            except (InputError, CannotRunError) as problem:
                return _stopped(wheel, problem)

    def finish(job: RenameJob) -> RenamedWheel:
        with progress.task(f"writing {job.destination.name}"):
            try:
                result = job.carry_out()
            except InputError as problem:
                return job.refused([replace(problem.finding, path=job.source.path)])
            except CannotRunError as problem:
                return _stopped(job.source.path, problem)
        return result if keep_scans else replace(result, scan=None)

    with contextlib.ExitStack() as cleanup:
        started = map_parallel(start, wheels, _AT_ONCE)
        _refuse_clashes([each for each in started if isinstance(each, RenameJob)])
        # One at a time, since one's destination may be another's source.
        return [finish(each) if isinstance(each, RenameJob) else each for each in started]


def _refuse_clashes(jobs: list[RenameJob]) -> None:
    """A wheel that has the name already is no rival: it may be another input's result, from an earlier run."""
    claims: dict[Path, list[RenameJob]] = defaultdict(list)
    for job in jobs:
        if not (job.refusals or job.stays_put):
            claims[job.destination.parent.resolve() / job.destination.name].append(job)
    for destination, claimants in claims.items():
        if len(claimants) > 1:
            message = f"{listing(shown(job.source.path) for job in claimants)} would get one name, {destination.name}"
            for job in claimants:
                job.refusals.append(error("name-clash", message, job.source.path, fix="Keep only one of them."))


def _stopped(wheel: Path, problem: InputError | CannotRunError) -> RenamedWheel:
    action = RenameAction.FAILED if isinstance(problem, CannotRunError) else RenameAction.REFUSED
    return RenamedWheel(wheel, wheel, action, [replace(problem.finding, path=problem.finding.path or wheel)])
