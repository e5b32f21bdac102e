"""Surveys every lock that a new Python would start from, and words the result."""

import contextlib
from collections.abc import Iterator, Sequence

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.findings import Finding, error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.target import Target
from wheellock.core.wording import listing, shown
from wheellock.index.client import IndexClient
from wheellock.index.policy import NamedIndexes, choose_policy
from wheellock.locks.files import existing_locks, lock_files, nearest_lock
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.readiness.survey import Demand, Status, Survey, Verdict

Assessment = list[tuple[Survey, list[Verdict]]]


@contextlib.contextmanager
def assess(
    config: Config, families: Sequence[LockFamily], python: Python, progress: Progress, overlay: Plan | None = None
) -> Iterator[Assessment]:
    """One survey for each family and platform that has a lock to start from. They can ask the index until the end."""
    assessment = []
    with contextlib.ExitStack() as clients:
        for family in families:
            locks, index = existing_locks(config, family), None
            for file in lock_files(config, [python], families=[family]) if locks else ():
                start = nearest_lock(locks, file.target)
                assert start, "there are locks"
                inputs = read_inputs(config.root, start.filled_family, overlay)
                index = index or clients.enter_context(
                    IndexClient(choose_policy(config, inputs.named_indexes, NamedIndexes()), progress)
                )
                survey = Survey(start, Target(python, file.target.platform), inputs, index)
                with progress.task(f"checking the pins of {shown(start.path)} for {survey.target}"):
                    assessment.append((survey, survey.verdicts()))
        yield assessment


def describe(assessment: Assessment, *, blockers_only: bool = False) -> Report:
    report, pins = Report(), []
    for survey, verdicts in assessment:
        blockers = [_blocker(survey, each) for each in verdicts if each.status is Status.BLOCKED]
        report.judge("ready", f"{shown(survey.lock.path)} for {survey.target}", blockers)
        rows = [_row(each) for each in verdicts if each.status is Status.BLOCKED or not blockers_only]
        if rows:
            title = f"The pins of {shown(survey.lock.path)} on Python {survey.target}"
            report.tables.append(Table(title, ("package", "pin", "status", "first that works"), rows))
        pins += [_data(survey, each) for each in verdicts]
    report.findings = list(dict.fromkeys(report.findings))
    report.data["pins"] = pins
    return report


def _row(verdict: Verdict) -> tuple[str, ...]:
    nearest = verdict.nearest or ("none yet" if verdict.status is Status.BLOCKED else "")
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
    ways += ["accept a source build with `add --allow-sdist`"] * verdict.has_source
    entry = next((demand.entry for demand in verdict.holders if demand.entry), None)
    path, line = (entry.path, entry.line) if entry else (survey.lock.path, pin.line)
    return error("python-blocked", message, path, line, ", or ".join(ways) + ".")


def _holder(demand: Demand) -> str:
    wanted = f"{demand.requirement.name}{demand.requirement.specifier}"
    if demand.entry and demand.entry.path:
        return f"{shown(demand.entry.path)}:{demand.entry.line} ({wanted})"
    return f"{demand.dependant} (needs {wanted})"
