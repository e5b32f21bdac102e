"""The jobs that an add or a drop gains and loses."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.wording import count, listing, shown
from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.sites.jobs import Job, JobGroup

_MOST_ROWS = 12


class JobSummary(Struct, frozen=True):
    """One file's changes of jobs: a ``row`` of the table, the ``details`` for -v, and the ``groups`` for JSON."""

    row: list[str]
    details: list[str]
    groups: list[dict[str, object]]


def summarize_jobs(file: EditedFile, concerned: Sequence[Python]) -> JobSummary | None:
    path, changes = file.before.file.path, [jobs for jobs in file.jobs if jobs.gained or jobs.lost]
    if not changes:
        return None
    name = shown(path)
    gains = _tally([(jobs.before, job) for jobs in changes for job in jobs.gained], concerned)
    losses = _tally([(jobs.before, job) for jobs in changes for job in jobs.lost], concerned)
    summary = JobSummary([name, gains, losses], [], [])
    for jobs in changes:
        gained, lost = [*map(str, jobs.gained)], [*map(str, jobs.lost)]
        summary.groups.append({"path": path, "group": jobs.before.name, "gained": gained, "lost": lost})
        if not jobs.before.estimated:
            summary.details.extend(f"{name}: {jobs.before.name} gains ({job})" for job in gained)
            summary.details.extend(f"{name}: {jobs.before.name} loses ({job})" for job in lost)
    return summary


def add_job_summary(report: Report, files: Sequence[JobSummary]) -> None:
    report.details += [detail for file in files for detail in file.details]
    report.data["jobs"] = [group for file in files for group in file.groups]
    rows = [file.row for file in files]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS - 1 :] = [[f"and {len(rows) - _MOST_ROWS + 1} more, under -v", "", ""]]
    if rows:
        report.tables.append(Table("Jobs", ["file", "gained", "lost"], rows))


def _tally(jobs: Sequence[tuple[JobGroup, Job]], concerned: Sequence[Python]) -> str:
    """As in "4 jobs and builds on 3.13". A job may name versions of other things too, so only some count."""
    counted = Counter(group.noun for group, _ in jobs if not group.estimated)
    amounts = [count(number, noun) for noun, number in counted.items()]
    amounts += sorted({f"{group.noun}s" for group, _ in jobs if group.estimated})
    pythons = [python for python in concerned if any(python in job.pythons for _, job in jobs)]
    return f"{listing(amounts)} on {listing(pythons)}" if pythons else listing(amounts) or "-"
