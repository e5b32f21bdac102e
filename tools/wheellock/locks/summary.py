"""Turns the outcomes of a run into its report."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from wheellock.core.config import Config
from wheellock.core.findings import Severity
from wheellock.core.plan import Plan
from wheellock.core.report import Report, Table
from wheellock.core.wording import count, few, listing, shown
from wheellock.locks.relock.job import Outcome

if TYPE_CHECKING:
    from wheellock.locks.upgrade.changes import PinChange
    from wheellock.locks.upgrade.osv.database import Database


class LockStatus(StrEnum):
    """The state of a lock after a run, as the JSON report spells it."""

    FRESH = "fresh"
    STALE = "stale"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    NEW = "new"
    FAILED = "failed"
    UNKNOWN = "unknown"


def checks_of(outcomes: Sequence[Outcome]) -> Report:
    """A check for each lock. A finding that several share, such as a yanked pin, is kept once."""
    report = Report()
    for outcome in outcomes:
        if outcome.obstacle:
            report.unable("lock", shown(outcome.job.path), outcome.obstacle)
        else:
            report.judge("lock", shown(outcome.job.path), outcome.findings)
    report.findings = list(dict.fromkeys(report.findings))
    return report


def summarise(outcomes: Sequence[Outcome], plan: Plan, config: Config) -> Report:
    report, checking = checks_of(outcomes), outcomes[0].job.options.check
    statuses = [_status(outcome, plan) for outcome in outcomes]
    changes = list(map(_changes, outcomes))
    report.data["locks"] = [
        {
            "path": outcome.job.path,
            **asdict(outcome.job.file.target),
            "targets": outcome.job.file.targets,
            "status": status,
            "changes": its_changes,
        }
        for outcome, status, its_changes in zip(outcomes, statuses, changes, strict=True)
    ]
    has_changes = any(listed and outcome.job.text for outcome, listed in zip(outcomes, changes, strict=True))
    if has_changes and (plan or checking):
        report.tables.append(_table("Changes needed" if checking else "Changes", outcomes, config))
    for outcome, status in zip(outcomes, statuses, strict=True):
        if plan.get(outcome.job.path):
            is_in_table = has_changes and status is LockStatus.CHANGED
            lines = report.details if is_in_table else report.lines
            lines.append(_line(outcome, status))
    policies = (resolution.request.policy for outcome in outcomes for resolution in outcome.resolutions)
    report.details += dict.fromkeys(f"Indexes, in order: {listing(each.indexes) or 'none'}" for each in policies)
    report.summary = _check_summary(report, statuses) if checking else _lock_summary(outcomes, statuses)
    return report


def _changes(outcome: Outcome) -> "list[PinChange]":
    if outcome.lock is None:
        return []
    from wheellock.locks.checks.staleness import lock_changes

    return lock_changes(outcome.job, outcome.lock)


def _table(title: str, outcomes: Sequence[Outcome], config: Config) -> Table:
    from wheellock.locks.upgrade.changes import LockUpdate, changes_table

    @cache
    def database() -> "Database | None":
        from wheellock.locks.upgrade.osv.database import database_at_hand

        return database_at_hand(config)

    updates = []
    for outcome in outcomes:
        job = outcome.job
        update = LockUpdate(job.file, job.old, outcome.lock or job.old, outcome.resolutions, outcome.metadata)
        updates.append(update if outcome.job.text else replace(update, old=update.new))
    return changes_table(title, updates, database)


def _line(outcome: Outcome, status: LockStatus) -> str:
    file = outcome.job.file
    targets = f"{file.target.python} and later" if file.family.universal else few(file.targets)
    return f"{shown(file.path)}: {status}, {count(len((outcome.lock or outcome.job.old).pins), 'pin')} for {targets}"


def _status(outcome: Outcome, plan: Plan) -> LockStatus:
    checking = outcome.job.options.check
    if outcome.obstacle:
        return LockStatus.UNKNOWN
    if any(finding.severity is Severity.ERROR for finding in outcome.findings):
        return LockStatus.STALE if checking else LockStatus.FAILED
    if change := plan.get(outcome.job.path):
        return LockStatus.NEW if change.old is None else LockStatus.CHANGED
    return LockStatus.FRESH if checking else LockStatus.UNCHANGED


def _check_summary(report: Report, statuses: list[LockStatus]) -> str:
    total, stale = count(len(statuses), "lock"), statuses.count(LockStatus.STALE)
    if unknown := statuses.count(LockStatus.UNKNOWN):
        return f"Could not judge {unknown} of {total}" + (f", and {stale} more out of date." if stale else ".")
    if not stale:
        return f"{total} up to date."
    from wheellock.locks.checks.staleness import FIX

    only_stale = all(found.fix == FIX for found in report.findings if report.fails(found))
    return f"{stale} of {total} out of date. " + (FIX if only_stale else "Each error says what to do.")


def _lock_summary(outcomes: Sequence[Outcome], statuses: list[LockStatus]) -> str:
    failures = (LockStatus.FAILED, LockStatus.UNKNOWN)
    if failed := [shown(each.job.path) for each, status in zip(outcomes, statuses, strict=True) if status in failures]:
        return f"Could not lock {few(failed)}. No lock was written."
    tally = Counter(statuses)
    if tally.keys() == {LockStatus.UNCHANGED}:
        return f"{count(len(statuses), 'lock')} up to date. Nothing to write."
    return f"{count(len(statuses), 'lock')}: {listing(f'{number} {status}' for status, number in tally.items())}."
