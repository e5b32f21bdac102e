"""``python add`` and ``python drop``: the edits and the locks, as one plan."""

from wheellock.core.findings import Severity
from wheellock.core.plan import Change, Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count
from wheellock.project.project import Project
from wheellock.pythons.editing import plan_add, plan_drop


def add_python(
    project: Project, python: Python, progress: Progress, *, lock: bool, split_pins: bool, allow_sdist: bool
) -> tuple[Report, Plan]:
    report, plan = plan_add(project.config, python, progress)
    if lock and report.ok:
        from wheellock.commands.new_lock import NewLock

        new_lock = NewLock(project.after(plan), python, plan, progress)
        locked, locks = new_lock.plan(split_pins=split_pins, allow_sdist=allow_sdist)
        if not locked.ok:
            locked.summary = f"Python {python} was not added, and nothing was changed. The fixes are above."
            return locked, Plan()
        locked.lines.clear()
        report.absorb(locked)
        plan.extend(locks)
    report.summary = _advice(report) if plan else f"Python {python} is already added."
    return report, plan


def drop_python(project: Project, python: Python, progress: Progress, *, lock: bool) -> tuple[Report, Plan]:
    report, plan = plan_drop(project.config, python, progress)
    if lock:
        # A lock whose name has no Python in it outlives the one that it was last made for.
        for family in (each for each in project.families if "{python" in each.output):
            for file in project.existing_locks(family):
                if file.target.python == python:
                    plan.add(Change(file.path, file.path.read_bytes(), None))
    report.summary = _advice(report) if plan else f"Python {python} is already dropped."
    return report, plan


def _advice(report: Report) -> str:
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    return f"Before you commit, see {count(warnings, 'warning')} above." if warnings else "Review and commit."
