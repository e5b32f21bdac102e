"""Turns the outcomes of a run into its report."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import asdict, replace

from wheellock.core.findings import Finding
from wheellock.core.plan import Plan
from wheellock.core.report import Report, Status, Table
from wheellock.core.target import Target
from wheellock.core.wording import count, listing, shown
from wheellock.locks.checks.staleness import FIX
from wheellock.locks.job import Job, Outcome
from wheellock.locks.upgrade.changes import PinChange, change_table, difference_table, name_targets, pin_changes

_TARGETS = "\0"


def record(report: Report, outcome: Outcome) -> None:
    job = outcome.job
    if outcome.obstacle:
        report.unable("lock", shown(job.path), outcome.obstacle)
    else:
        report.judge("lock", shown(job.path), outcome.findings)


def summarise(report: Report, outcomes: list[Outcome], plan: Plan) -> None:
    checking = outcomes[0].job.options.check
    changes = {
        each.job: pin_changes(each.job.pins, each.lock.pins_for(each.job.target)) if each.lock else []
        for each in outcomes
    }
    statuses = {
        each.job: _status(each.job, check.status, plan) for each, check in zip(outcomes, report.checks, strict=True)
    }
    report.findings = _said_once(outcomes)
    report.data["locks"] = [
        {"path": job.path, **asdict(job.target), "status": status, "changes": changes[job]}
        for job, status in statuses.items()
    ]
    families = [list(group) for _, group in groupby(outcomes, lambda each: each.job.file.family)]
    for family in families if plan or checking else ():
        suffix = f" ({family[0].job.file.family.output})" if len(families) > 1 else ""
        report.tables += [table for table in _tables(family, changes, suffix) if table.rows]
    for each in outcomes:
        if plan.get(each.job.path):
            pins = count(len((each.lock or each.job.old).pins), "pin")
            report.lines.append(f"{shown(each.job.path)}: {statuses[each.job]}, {pins} for {each.job.target}")
    report.summary = _check_summary(report, list(statuses.values())) if checking else _lock_summary(statuses)


def _said_once(outcomes: list[Outcome]) -> list[Finding]:
    """Findings that differ only in the target that they name become one that names them all."""
    targets: dict[Finding, list[Target]] = {}
    for each in outcomes:
        for found in filter(None, (*each.findings, each.obstacle)):
            general = replace(found, message=found.message.replace(f" {each.job.target}", f" {_TARGETS}"))
            targets.setdefault(general, []).append(each.job.target)
    return [
        replace(found, message=found.message.replace(_TARGETS, _in_full(named))) for found, named in targets.items()
    ]


def _in_full(targets: list[Target]) -> str:
    platforms = dict.fromkeys(target.platform for target in targets)
    return "; ".join(
        f"{listing(sorted({t.python for t in targets if t.platform == each}))} on {each}" for each in platforms
    )


def _tables(family: list[Outcome], changes: dict[Job, list[PinChange]], suffix: str) -> Iterator[Table]:
    checking = family[0].job.options.check
    moved = {each.job.target: changes[each.job] if each.job.text else [] for each in family}
    yield change_table(("Changes needed" if checking else "Changes") + suffix, moved)
    names = {change.name for each in family for change in changes[each.job]}
    if names and not checking and any(each.job.text for each in family):
        locks = {each.job.target: each.lock or each.job.old for each in family}
        yield difference_table(f"Changed packages that differ between locks{suffix}", locks, names)


def _status(job: Job, status: Status, plan: Plan) -> str:
    if status is not Status.PASSED:
        return "unknown" if status is Status.UNABLE else "stale" if job.options.check else "failed"
    if change := plan.get(job.path):
        return "changed" if change.old is not None else "new"
    return "fresh" if job.options.check else "unchanged"


def _check_summary(report: Report, statuses: list[str]) -> str:
    total, stale = count(len(statuses), "lock"), statuses.count("stale")
    if unknown := statuses.count("unknown"):
        return f"Could not judge {unknown} of {total}" + (f", and {stale} more out of date." if stale else ".")
    if not stale:
        return f"{total} up to date."
    only_stale = all(found.fix == FIX for found in report.findings if report.fails(found))
    return f"{stale} of {total} out of date. " + (FIX if only_stale else "Each error says what to do.")


def _lock_summary(statuses: dict[Job, str]) -> str:
    targets, tally = [job.target for job in statuses], Counter(statuses.values())
    if failed := [job.target for job, status in statuses.items() if status in ("failed", "unknown")]:
        rest = name_targets([target for target in targets if target not in failed], targets)
        resolved = f" ({rest} resolved)" if rest else ""
        return f"Could not lock for {name_targets(failed, targets)}{resolved}. No lock was written."
    if tally.keys() == {"unchanged"}:
        return f"{count(len(statuses), 'lock')} up to date. Nothing to write."
    return f"{count(len(statuses), 'lock')}: {listing(f'{number} {status}' for status, number in tally.items())}."
