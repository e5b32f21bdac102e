"""``python add`` and ``python drop``: the edits and the locks, as one plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, Severity, warning
from wheellock.core.plan import Change, Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count, shown
from wheellock.project.project import Project
from wheellock.pythons.state import ProjectState
from wheellock.system.git import uncommitted

if TYPE_CHECKING:
    from wheellock.locks.files import LockFile


def list_pythons(project: Project) -> Report:
    with nullcontext() if project.settings.pythons else project.surveying_locks():
        pythons = _known_pythons(project)
    return Report(lines=[str(each) for each in pythons], data={"pythons": pythons})


def check_pythons(project: Project) -> Report:
    with project.surveying_locks():
        from wheellock.pythons.check import check_sites

        _known_pythons(project)
        return check_sites(_state(project))


def add_python(
    project: Project, python: Python, progress: Progress, *, lock: bool, split_pins: bool, allow_sdist: bool
) -> tuple[Report, Plan]:
    report, plan = _edits(project, python, progress, is_drop=False)
    if lock and report.ok and project.families:
        from wheellock.commands.new_lock import NewLock
        from wheellock.index.session import IndexSession

        with IndexSession(progress) as session:
            new_lock = NewLock(project, project.with_python(python, plan), python, plan, session)
            locked, locks = new_lock.plan(split_pins=split_pins, allow_sdist=allow_sdist)
        if not locked.ok:
            locked.summary = f"Python {python} was not added, and nothing was changed. The fixes are above."
            return locked, Plan()
        # The edits point out each file that the new Python may need a copy of. These have got theirs.
        report.findings = [each for each in report.findings if each.line or each.path not in new_lock.counterparts]
        report.absorb(locked)
        plan.extend(locks)
        report.findings += _starting_later(python, project, plan)
    elif not lock:
        report.findings += _missing_locks(python, project, plan)
    report.summary = _summary(report) if plan else f"Python {python} is already added."
    return report, plan


def drop_python(project: Project, python: Python, progress: Progress, *, lock: bool) -> tuple[Report, Plan]:
    report, plan = _edits(project, python, progress, is_drop=True)
    serving = [each for each in project.existing_locks() if _is_for(each, python)]
    own = [each for each in serving if each.family.is_per_python]
    shared = [each for each in serving if each not in own]
    to_lock = _locks_after_drop(project, python, shared, plan) if lock and serving else []
    if to_lock:
        from wheellock.commands.new_inputs import copy_inputs

        copy_inputs(project, to_lock, plan)
        locked, changes = _relock(project.without_python(python, plan), to_lock, plan, progress)
        if not locked.ok:
            locked.summary = f"Python {python} was not dropped, and nothing was changed. --no-lock leaves the locks."
            return locked, Plan()
        report.absorb(locked)
        plan.extend(changes)
    moved = {each.path for each in to_lock}
    report.findings += _still_for(python, [each for each in shared if each.path not in moved], project)
    if own:
        report.findings += _delete(own, project, plan, lock=lock)
    report.summary = _summary(report) if plan else f"Python {python} is already dropped."
    return report, plan


def _edits(project: Project, python: Python, progress: Progress, *, is_drop: bool) -> tuple[Report, Plan]:
    with project.surveying_locks():
        from wheellock.pythons.editing import plan_add, plan_drop
        from wheellock.pythons.reading.search import Search

        with Search(project.root, project.files, python, is_drop=is_drop) as search:
            return (plan_drop if is_drop else plan_add)(_state(project), python, search, progress)


def _state(project: Project) -> ProjectState:
    return ProjectState(project.config, project.pythons, project.shipped_pythons, project.lock_paths, project.files)


def _known_pythons(project: Project) -> Sequence[Python]:
    if not project.pythons:
        raise UsageError("no-pythons", "found no list of supported Pythons", fix="Set `pythons` in the settings.")
    return project.pythons


def _is_for(lock: LockFile, python: Python) -> bool:
    return any(target.python == python for target in lock.targets)


def _locks_after_drop(project: Project, python: Python, shared: Sequence[LockFile], edits: Plan) -> list[LockFile]:
    """Those of ``shared`` that no longer serve the Python, and the new locks that take the place of its own."""
    after = project.without_python(python, edits)
    shared_paths, wanted_before = {each.path for each in shared}, {each.path for each in project.locks()}
    moved = [each for each in after.existing_locks() if each.path in shared_paths and not _is_for(each, python)]
    return [*moved, *(each for each in after.locks() if not each.exists and each.path not in wanted_before)]


def _delete(locks: Sequence[LockFile], project: Project, plan: Plan, *, lock: bool) -> list[Finding]:
    """Adds the deletions to the plan, and gives a warning for each lock that stays."""
    from wheellock.locks.dependence import files_read_for

    paths = [each.path for each in locks]
    causes = dict.fromkeys(paths, "--no-lock was given")
    if lock:
        causes = dict.fromkeys(uncommitted(project.root, paths), "it has uncommitted changes")
    for reader, read in files_read_for(project.root, project.existing_locks(), plan).items():
        if reader not in paths:
            causes |= dict.fromkeys(read.intersection(paths), f"{shown(reader)} is made from it")
    findings = []
    for each in locks:
        if each.path in causes:
            message = f"the lock for {each.target.python} was kept, because {causes[each.path]}"
            findings.append(warning("lock-kept", message, each.path, fix="Delete it when you are done with it."))
        else:
            plan.add(Change(each.path, each.path.read_bytes(), None))
    return findings


def _relock(project: Project, locks: Sequence[LockFile], edits: Plan, progress: Progress) -> tuple[Report, Plan]:
    from wheellock.index.session import IndexSession
    from wheellock.locks.options import LockOptions
    from wheellock.locks.planning import lock_outcomes, plan_of
    from wheellock.locks.summary import checks_of

    with IndexSession(progress) as session:
        outcomes = lock_outcomes(project, locks, LockOptions(overlay=edits), lambda: session)
    return checks_of(outcomes), plan_of(outcomes)


def _missing_locks(python: Python, project: Project, plan: Plan) -> Iterator[Finding]:
    """A warning for each edited file that now names a lock which was not made."""
    from wheellock.pythons.sites.spellings import respelt

    neighbour = python.nearest(each for each in project.pythons if each != python)
    wanted = {path.with_name(respelt(path.name, neighbour, python)) for path in project.lock_paths if neighbour}
    for path in sorted(path for path in wanted if not path.exists()):
        for change in (change for change in plan if path.name.encode() in (change.new or b"")):
            message = f"this now names {path.name}, which was not made, because --no-lock was given"
            yield warning("left-to-do", message, change.path, fix=f"Run `wheellock python add {python}` to make it.")


def _starting_later(python: Python, project: Project, plan: Plan) -> Iterator[Finding]:
    """A warning for each universal lock that the plan leaves without an older Python."""
    for lock in project.existing_locks():
        is_for_all_later = lock.family.universal and not lock.family.is_per_python
        if is_for_all_later and python.version < lock.target.python.version and not plan.get(lock.path):
            message = f"this lock is for Python {lock.target.python} and later, so it does not serve {python}"
            yield warning("lock-kept", message, lock.path, fix=_how_to_move(lock, python, project))


def _how_to_move(lock: LockFile, python: Python | None, project: Project) -> str:
    if project.settings.lock and lock.family.pythons:
        return f'To move it, set `pythons = ["{python or "X.Y"}"]` in its table, and run `wheellock lock`.'
    return f"To move it, run `wheellock lock -o {shown(lock.path)} --python {python or 'X.Y'}`."


def _still_for(python: Python, locks: Sequence[LockFile], project: Project) -> Iterator[Finding]:
    successor = python.nearest(each for each in project.pythons if each != python)
    for lock in locks:
        if python in (lock.provenance.pythons or lock.family.pythons):
            fix = _how_to_move(lock, successor, project)
            yield warning("lock-kept", f"this lock is still made for Python {python}", lock.path, fix=fix)


def _summary(report: Report) -> str:
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    return f"Before you commit, see {count(warnings, 'warning')} above." if warnings else "Review and commit."
