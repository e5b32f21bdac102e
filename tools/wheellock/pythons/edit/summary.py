"""The jobs that an add or a drop gains and loses."""

from collections.abc import Iterable, Sequence

from wheellock.core.report import Report, Table
from wheellock.core.wording import count, listing, shown
from wheellock.pythons.edit.attempts import EditedFile
from wheellock.pythons.sites.jobs import Job, JobGroup

_MOST_ROWS = 12


def add_job_summary(report: Report, files: Iterable[EditedFile]) -> None:
    """The table counts them. Each is named under -v, and in JSON."""
    edited = (file for file in files if file.after is not file.before)
    changes = [(file.before.file.path, jobs) for file in edited for jobs in file.jobs if jobs.gained or jobs.lost]
    report.data["jobs"] = [
        {"path": path, "group": jobs.before.name, "gained": [*map(str, jobs.gained)], "lost": [*map(str, jobs.lost)]}
        for path, jobs in changes
    ]
    rows = []
    for path, jobs in changes:
        where = f"{shown(path)}: {jobs.before.name}"
        rows.append([where, _tally(jobs.gained, jobs.before), _tally(jobs.lost, jobs.before)])
        if not jobs.before.estimated:
            report.details += [f"{where}: gains ({job})" for job in jobs.gained]
            report.details += [f"{where}: loses ({job})" for job in jobs.lost]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS - 1 :] = [[f"and {len(rows) - _MOST_ROWS + 1} more, under -v", "", ""]]
    if rows:
        report.tables.append(Table("Jobs", ["where", "gained", "lost"], rows))


def _tally(jobs: Sequence[Job], group: JobGroup) -> str:
    if not jobs:
        return "-"
    # A job may also name versions of other things, which the whole group shares or which vary from job to job.
    shared = frozenset.intersection(*(job.pythons for job in jobs))
    pythons = shared or frozenset().union(*(job.pythons for job in jobs))
    amount = f"{group.noun}s" if group.estimated else count(len(jobs), group.noun)
    return f"{amount} on {listing(sorted(pythons))}" if pythons else amount
