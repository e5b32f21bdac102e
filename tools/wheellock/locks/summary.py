"""Turns the outcomes of a run into its report."""

from itertools import groupby

from msgspec.structs import asdict

from wheellock.core.plan import Plan
from wheellock.core.report import Report, Status
from wheellock.core.wording import count, listing, shown
from wheellock.locks.changes import PinChange, change_table, difference_table, name_targets, pin_changes
from wheellock.locks.job import Outcome


def record(report: Report, outcome: Outcome) -> None:
    job = outcome.job
    if outcome.obstacle:
        report.unable("lock", shown(job.path), outcome.obstacle)
    else:
        report.judge("lock", shown(job.path), outcome.findings)
    # What holds for several targets is said once.
    report.findings = list(dict.fromkeys(report.findings))


def summarise(report: Report, outcomes: list[Outcome], plan: Plan) -> None:
    checking = outcomes[0].job.options.check
    changes = {each.job: pin_changes(each.job.old, each.lock) if each.lock else [] for each in outcomes}
    statuses = [_status(each, check.status, plan) for each, check in zip(outcomes, report.checks, strict=True)]
    report.data["locks"] = [
        _data(each, status, changes[each.job]) for each, status in zip(outcomes, statuses, strict=True)
    ]
    families = [list(group) for _, group in groupby(outcomes, lambda each: each.job.file.family)]
    for family in families if plan or checking else ():
        suffix = f" ({family[0].job.file.family.output})" if len(families) > 1 else ""
        moved = {each.job.target: changes[each.job] if each.job.text else [] for each in family}
        tables = [change_table(("Changes needed" if checking else "Changes") + suffix, moved)]
        if plan and any(each.job.text for each in family):
            locks = {each.job.target: each.lock or each.job.old for each in family}
            names = {change.name for each in family for change in changes[each.job]}
            tables.append(difference_table(f"Changed packages that differ between locks{suffix}", locks, names))
        report.tables += [table for table in tables if table.rows]
    for each, status in zip(outcomes, statuses, strict=True):
        if plan.get(each.job.path):
            pins = count(len((each.lock or each.job.old).pins), "pin")
            report.lines.append(f"{shown(each.job.path)}: {status}, {pins} for {each.job.target}")
    report.summary = (_check_summary if checking else _lock_summary)(outcomes, statuses)


def _status(outcome: Outcome, status: Status, plan: Plan) -> str:
    if status is not Status.PASSED:
        return "unknown" if status is Status.UNABLE else "stale" if outcome.job.options.check else "failed"
    if change := plan.get(outcome.job.path):
        return "changed" if change.old is not None else "new"
    return "fresh" if outcome.job.options.check else "unchanged"


def _data(outcome: Outcome, status: str, changes: list[PinChange]) -> dict[str, object]:
    job = outcome.job
    return {"path": job.path, **asdict(job.target), "status": status, "changes": changes}


def _check_summary(outcomes: list[Outcome], statuses: list[str]) -> str:
    total = count(len(outcomes), "lock")
    if unknown := statuses.count("unknown"):
        return f"Could not judge {unknown} of {total}; {statuses.count('stale')} stale."
    if stale := statuses.count("stale"):
        return f"{stale} of {total} out of date. Run `wheellock lock`, and commit the result."
    return f"{total} up to date."


def _lock_summary(outcomes: list[Outcome], statuses: list[str]) -> str:
    targets = [each.job.target for each in outcomes]
    failed = [target for target, status in zip(targets, statuses, strict=True) if status in ("failed", "unknown")]
    if failed:
        rest = name_targets([target for target in targets if target not in failed], targets)
        resolved = f" ({rest} resolved)" if rest else ""
        return f"Could not lock for {name_targets(failed, targets)}{resolved}. No lock was written."
    if len(set(statuses)) == 1 and "unchanged" not in statuses:
        return f"{count(len(outcomes), statuses[0] + ' lock')}."
    counts = [f"{statuses.count(status)} {status}" for status in ("new", "changed", "unchanged") if status in statuses]
    if set(statuses) == {"unchanged"}:
        return f"{count(len(outcomes), 'lock')} up to date. Nothing to write."
    return f"{count(len(outcomes), 'lock')}: {listing(counts)}."
