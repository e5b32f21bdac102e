"""``python ready``."""

from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count, few
from wheellock.locks.readiness.assessment import assess, describe
from wheellock.locks.readiness.survey import Status
from wheellock.project.project import Project


def check_readiness(project: Project, python: Python, progress: Progress) -> Report:
    with assess(project.config, project.families_for(python), python, progress) as assessment:
        verdicts = [verdict for _, each in assessment for verdict in each]
    if not assessment:
        raise UsageError("no-locks", "there is no lock whose pins could be checked", fix="Run `wheellock lock` first.")
    report = describe(assessment)
    if blocked := sorted({each.pin.name for each in verdicts if each.status is Status.BLOCKED}):
        report.summary = f"Python {python} is blocked by {few(blocked)}. The fixes are above."
    else:
        pins = count(len({each.pin.name for each in verdicts}), "pin")
        report.summary = f"Checked {pins}: nothing blocks Python {python}. Next: `wheellock python add {python}`."
    return report
