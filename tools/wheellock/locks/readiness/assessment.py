"""Surveys every lock that a new Python would start from, and words the result."""

import copy
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from wheellock.core.findings import Finding, error
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.target import Target
from wheellock.core.wording import few, listing, shown
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.files import LockFile, nearest_lock
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.readiness.survey import Demand, PinStatus, Survey, Verdict


class Assessment(msgspec.Struct, frozen=True):
    """A survey, and what it found."""

    survey: Survey
    verdicts: Sequence[Verdict]
    # The project's locks that `python add` leaves on their own Python.
    fixed_locks: frozenset[Path] = frozenset()

    def can_split(self, verdict: Verdict) -> bool:
        """Whether --split-pins would get past this blocker. It changes no line of a lock that stays as it is."""
        paths = {self.survey.lock.path, *(each.entry.path for each in verdict.holders if each.entry)}
        return verdict.nearest is not None and self.fixed_locks.isdisjoint(paths)

    def is_held_by_locks_alone(self, verdict: Verdict) -> bool:
        """Whether it is a blocker that `lock -P` can move as the inputs are."""
        by_locks = all(each.entry and each.entry.path in self.fixed_locks for each in verdict.holders)
        return verdict.status is PinStatus.BLOCKED and by_locks


def assess(
    context: LockContext, locks: Sequence[LockFile], python: Python, session: IndexSession, overlay: Plan | None = None
) -> list[Assessment]:
    """One for each platform of ``locks``, which are the existing ones of one family."""
    assessments, all_locks = [], context.existing_locks()
    fixed = frozenset(lock.path for lock in (*all_locks, *locks) if not _gains_pythons(lock, context))
    for platform in dict.fromkeys(target.platform for lock in locks for target in lock.targets):
        target = Target(python, platform)
        lock = nearest_lock(locks, target)
        assert lock, "there are locks"
        start = Target(python.nearest(each.python for each in lock.targets) or python, platform)
        # Another lock that the input reads moves along with this one, unless only this one gains the Python.
        moving_along = {each.path for each in all_locks if lock.path in fixed or each.path not in fixed}
        inputs = _unpinned(context.inputs(lock, overlay), moving_along)
        survey = Survey(lock, start, target, inputs, session.client(context.index_policy_of(lock, inputs=inputs)))
        with session.progress.task(f"checking the pins of {shown(lock.path)} for {target}"):
            assessments.append(Assessment(survey, survey.verdicts(), fixed))
    return assessments


def _gains_pythons(lock: LockFile, context: LockContext) -> bool:
    if lock.is_uvs:
        return False
    family = lock.family
    is_ours = lock.provenance.is_own or family.header is not None
    follows_project = is_ours and not family.pythons and bool(context.config.settings.pythons)
    serves_many = len({target.python for target in lock.targets}) > 1 or bool(family.universal)
    return family.is_per_python or serves_many or follows_project


def _unpinned(inputs: Inputs, locks: Container[Path | None]) -> Inputs:
    """The inputs, in which the lines of these locks name a package but no version."""

    def unpinned(entry: Entry) -> Entry:
        requirement = copy.copy(entry.requirement)
        requirement.specifier = SpecifierSet()
        return replace(entry, requirement=requirement)

    return replace(inputs, entries=[unpinned(each) if each.path in locks else each for each in inputs.entries])


def describe(assessments: Sequence[Assessment]) -> Report:
    """The table holds the pins that need attention. The others are listed under -v."""
    report, rows = Report(), dict[tuple[str, ...], list[str]]()
    for each in assessments:
        survey, name = each.survey, shown(each.survey.lock.path)
        blockers = [_blocker(each, verdict) for verdict in each.verdicts if verdict.status is PinStatus.BLOCKED]
        report.judge("ready", f"{name} for {survey.target}", blockers)
        for verdict in each.verdicts:
            if verdict.status in (PinStatus.BLOCKED, PinStatus.MOVES):
                rows.setdefault(_row(verdict), []).append(name)
            else:
                report.details.append(f"{name}: {verdict.pin.name} {verdict.pin.version or 'by URL'}: {verdict.status}")
    if rows:
        header = ("package", "pin", "status", "first that works", "in")
        has_several = len({each.survey.lock.path for each in assessments}) > 1
        cells = [
            (*row, few(list(dict.fromkeys(names)), 2) if has_several else "") for row, names in sorted(rows.items())
        ]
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


def _blocker(assessment: Assessment, verdict: Verdict) -> Finding:
    pin = verdict.pin
    cause = f"{pin.name} {pin.version or 'by URL'} {verdict.cause}"
    if verdict.nearest:
        holders = listing(map(_holder, verdict.holders))
        held = f"it is held back by {holders}" if holders else "only the lock holds it back"
        message = f"{cause}; {verdict.nearest} is the first version that works, and {held}"
    else:
        message = f"{cause}; no stable release works yet"
    entry = next((demand.entry for demand in verdict.holders if demand.entry), None)
    path, line = (entry.path, entry.line) if entry else (assessment.survey.lock.path, pin.line)
    # The same blocker in several locks is shown once.
    return replace(error("python-blocked", message, path, line, _way_past(assessment, verdict)), cause=cause)


def _way_past(assessment: Assessment, verdict: Verdict) -> str:
    survey = assessment.survey
    if assessment.can_split(verdict):
        way = f"Run `wheellock python add {survey.target.python} --split-pins`"
    elif verdict.nearest:
        if assessment.is_held_by_locks_alone(verdict):
            way = f"Run {_upgrade_command(survey, filter(assessment.is_held_by_locks_alone, assessment.verdicts))}"
        else:
            way = f"Loosen or upgrade what holds it back, then run {_upgrade_command(survey, [verdict])}"
    else:
        way = f"Wait for a release, or leave it out on {survey.target.python} with a marker"
    can_build = verdict.has_source and survey.lock.path not in assessment.fixed_locks
    return f"{way}, or accept a source build with `add --allow-sdist`." if can_build else f"{way}."


def _upgrade_command(survey: Survey, verdicts: Iterable[Verdict]) -> str:
    """A lower bound is left out: it would fail on any other lock whose Python cannot have that version."""
    goes_back = survey.target.python.version < survey.start.python.version
    flags = (
        f"-P '{each.pin.name}<={each.nearest.public}'" if goes_back else f"-P {each.pin.name}"
        for each in verdicts
        if each.nearest
    )
    return f"`{survey.lock.lock_command} {' '.join(flags)}`"


def _holder(demand: Demand) -> str:
    wanted = f"{demand.requirement.name}{demand.requirement.specifier}"
    if demand.entry and demand.entry.path:
        return f"{shown(demand.entry.path)}:{demand.entry.line} ({wanted})"
    return f"{demand.dependant} (needs {wanted})"
