"""``python add`` and ``python drop``: the edits and the locks, as one plan."""

from wheellock.core.config import Config
from wheellock.core.config.loading import config_after
from wheellock.core.findings import Severity
from wheellock.core.plan import Change, Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count
from wheellock.versions.editing import plan_add, plan_drop


def add_python(
    config: Config, python: Python, progress: Progress, *, lock: bool, split_pins: bool, allow_sdist: bool
) -> tuple[Report, Plan]:
    report, plan = plan_add(config, python, progress)
    if lock and report.ok:
        from wheellock.flows.new_lock import NewLock
        from wheellock.flows.pythons import project_families

        config = config_after(config, plan)
        new_lock = NewLock(config, project_families(config), python, plan, progress)
        locked, locks = new_lock.plan(split_pins=split_pins, allow_sdist=allow_sdist)
        if not locked.ok:
            locked.summary = f"Python {python} was not added, and nothing was changed. The fixes are above."
            return locked, Plan()
        locked.lines.clear()
        report.absorb(locked)
        plan.extend(locks)
    report.summary = _advice(report) if plan else f"Python {python} is already added."
    return report, plan


def drop_python(config: Config, python: Python, progress: Progress, *, lock: bool) -> tuple[Report, Plan]:
    report, plan = plan_drop(config, python, progress)
    if lock:
        from wheellock.flows.pythons import project_families
        from wheellock.locks.layout import existing_locks

        # A lock whose name has no Python in it outlives the one that it was last made for.
        for family in (each for each in project_families(config) if "{python" in each.output):
            for file in existing_locks(config, family):
                if file.target.python == python:
                    plan.add(Change(file.path, file.path.read_bytes(), None))
    report.summary = _advice(report) if plan else f"Python {python} is already dropped."
    return report, plan


def _advice(report: Report) -> str:
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    return f"Before you commit, see {count(warnings, 'warning')} above." if warnings else "Review and commit."
