"""``python ready``."""

from wheellock.commands.existing_locks import locks_to_read, no_locks_error
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count, few
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.readiness.assessment import assess, describe
from wheellock.locks.readiness.survey import PinStatus
from wheellock.project.project import Project


def check_readiness(project: Project, python: Python, progress: Progress) -> Report:
    with IndexSession(progress) as session:
        assessments = [each for locks in _families(project, python) for each in assess(project, locks, python, session)]
    if not assessments:
        raise no_locks_error(project)
    report = describe(assessments)
    verdicts = [verdict for each in assessments for verdict in each.verdicts]
    if blocked := sorted({each.pin.name for each in verdicts if each.status is PinStatus.BLOCKED}):
        report.summary = f"Python {python} is blocked by {few(blocked)}. The fixes are above."
    else:
        pins = count(len({each.pin.name for each in verdicts}), "pin")
        report.summary = f"Checked {pins}: nothing blocks Python {python}. Next: `wheellock python add {python}`."
    return report


def _families(project: Project, python: Python) -> list[list[LockFile]]:
    """The locks of each family. A series that stopped before the new Python's neighbour will never be used on it."""
    families: dict[object, list[LockFile]] = {}
    for lock in locks_to_read(project):
        families.setdefault((lock.family.output, lock.family.sources), []).append(lock)
    series = [locks for locks in families.values() if "{python" in locks[0].family.output]
    neighbour = python.nearest(lock.target.python for locks in series for lock in locks)
    return [
        locks
        for locks in families.values()
        if locks not in series or any(lock.target.python == neighbour for lock in locks)
    ]
