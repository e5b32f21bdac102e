"""Surveys every lock that a new Python would start from, and words the result."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wheellock.core.findings import Finding, error
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.target import Target
from wheellock.core.wording import few, listing, shown
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.files import LockFile, nearest_lock
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.readiness.survey import Demand, PinStatus, Survey, Verdict


class Assessment(msgspec.Struct, frozen=True):
    """A survey, and what it found."""

    survey: Survey
    verdicts: Sequence[Verdict]


def assess(
    context: LockContext, locks: Sequence[LockFile], python: Python, session: IndexSession, overlay: Plan | None = None
) -> list[Assessment]:
    """One for each platform of ``locks``, which are the existing ones of one family."""
    assessments = []
    for platform in dict.fromkeys(target.platform for lock in locks for target in lock.targets):
        target = Target(python, platform)
        lock = nearest_lock(locks, target)
        assert lock, "there are locks"
        start = Target(python.nearest(each.python for each in lock.targets) or python, platform)
        inputs = _without_moving_locks(context, context.inputs(lock, overlay))
        survey = Survey(lock, start, target, inputs, session.client(context.index_policy_of(lock, inputs=inputs)))
        with session.progress.task(f"checking the pins of {shown(lock.path)} for {target}"):
            assessments.append(Assessment(survey, survey.verdicts()))
    return assessments


def _without_moving_locks(context: LockContext, inputs: Inputs) -> Inputs:
    """A lock that is used as a constraint holds nothing back if it is itself made again for a new Python."""
    moving = {
        lock.path
        for lock in context.existing_locks()
        if "{python" in lock.family.output or lock.family.universal or len(lock.targets) > 1
    }
    return replace(inputs, entries=[each for each in inputs.entries if not (each.constraint and each.path in moving)])


def describe(assessments: Sequence[Assessment]) -> Report:
    """The table holds the pins that need attention. The others are listed under -v."""
    report, rows = Report(), dict[tuple[str, ...], list[str]]()
    for each in assessments:
        survey, name = each.survey, shown(each.survey.lock.path)
        blockers = [_blocker(survey, verdict) for verdict in each.verdicts if verdict.status is PinStatus.BLOCKED]
        report.judge("ready", f"{name} for {survey.target}", blockers)
        for verdict in each.verdicts:
            if verdict.status in (PinStatus.BLOCKED, PinStatus.MOVES):
                rows.setdefault(_row(verdict), []).append(name)
            else:
                report.details.append(f"{name}: {verdict.pin.name} {verdict.pin.version or 'by URL'}: {verdict.status}")
    if rows:
        header = ("package", "pin", "status", "first that works", "in")
        cells = [(*row, few(list(dict.fromkeys(names)), 2)) for row, names in sorted(rows.items())]
        report.tables.append(Table(f"Pins on Python {assessments[0].survey.target.python}", header, cells))
    report.findings = list(dict.fromkeys(report.findings))
    report.data["pins"] = [_data(each.survey, verdict) for each in assessments for verdict in each.verdicts]
    return report


def _row(verdict: Verdict) -> tuple[str, ...]:
    nearest = verdict.nearest or ("none yet" if verdict.status is PinStatus.BLOCKED else "")
    return verdict.pin.name, str(verdict.pin.version or "by URL"), verdict.status, str(nearest)


def _data(survey: Survey, verdict: Verdict) -> dict[str, object]:
    return {
        "name": verdict.pin.name,
        "version": verdict.pin.version,
        "lock": survey.lock.path,
        "platform": survey.target.platform,
        "status": verdict.status.name.lower(),
        "first_working": verdict.nearest,
        "held_by": [_holder(demand) for demand in verdict.holders],
    }


def _blocker(survey: Survey, verdict: Verdict) -> Finding:
    pin, python = verdict.pin, survey.target.python
    message = f"{pin.name} {pin.version or 'by URL'} {verdict.cause}"
    if verdict.nearest:
        holders = listing(map(_holder, verdict.holders))
        held = f"it is held back by {holders}" if holders else "only the lock holds it back"
        message += f"; {verdict.nearest} is the first version that works, and {held}"
        ways = [f"Run `wheellock python add {python} --split-pins`"]
    else:
        message += "; no stable release works yet"
        ways = [f"Wait for a release, or leave it out on {python} with a marker"]
    if verdict.has_source:
        ways.append("accept a source build with `add --allow-sdist`")
    entry = next((demand.entry for demand in verdict.holders if demand.entry), None)
    path, line = (entry.path, entry.line) if entry else (survey.lock.path, pin.line)
    return error("python-blocked", message, path, line, ", or ".join(ways) + ".")


def _holder(demand: Demand) -> str:
    wanted = f"{demand.requirement.name}{demand.requirement.specifier}"
    if demand.entry and demand.entry.path:
        return f"{shown(demand.entry.path)}:{demand.entry.line} ({wanted})"
    return f"{demand.dependant} (needs {wanted})"
