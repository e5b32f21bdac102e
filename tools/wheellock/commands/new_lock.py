"""The locks for a Python that is being added, and the edits to the inputs that they need."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from wheellock.commands.new_inputs import copy_inputs
from wheellock.core.findings import Finding, error, note
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.target import Target
from wheellock.core.wording import listing
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.inputs.model import Entry
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import lock_outcomes, plan_of
from wheellock.locks.readiness.assessment import Assessment, assess, describe
from wheellock.locks.readiness.splitting import Moves, split_lines
from wheellock.locks.readiness.survey import PinStatus, Survey
from wheellock.locks.relock.job import Outcome
from wheellock.locks.summary import checks_of
from wheellock.locks.upgrade.limits import limit
from wheellock.project.project import Project


class NewLock:
    """The work of locking for a new Python. ``after`` is the project with it, once ``edits`` have landed."""

    def __init__(self, before: Project, after: Project, python: Python, edits: Plan, session: IndexSession) -> None:
        self._before, self._after, self._python, self._edits, self._session = before, after, python, edits, session
        self._all = after.locks() if after.families and (after.existing_locks() or after.settings.pythons) else []
        self._files = [file for file in self._all if _will_serve(file, python)]
        # For each input that is named for the neighbouring Python, the new one's.
        self.counterparts = copy_inputs(before, self._files, edits)
        locked = {target.python for lock in before.existing_locks() for target in lock.targets}
        self._others = locked.union(before.pythons) - {python}

    def plan(self, *, split_pins: bool, allow_sdist: bool) -> tuple[Report, Plan]:
        if not self._files:
            return Report(findings=list(self._unchecked())), Plan()
        assessments = list(self._assessments())
        moves, blocked = _moves(assessments, split_pins=split_pins, allow_sdist=allow_sdist)
        if any(each.verdicts for each in blocked):
            return describe(blocked), Plan()
        # Where the new Python has an input of its own, it is that one's line that changes.
        moves.entries = [replace(each, path=each.path and self._counterpart(each.path)) for each in moves.entries]
        outcomes, plan = self._lock(moves)
        if moves.entries and checks_of(outcomes).ok:
            # The lines were split with open ranges. Now that the versions are known, they can be as tight as before.
            pins = (pin for each in assessments for pin in self._new_pins(each.survey, outcomes).items())
            outcomes, plan = self._lock(moves, {name: version for name, version in pins if name in moves.versions})
        report = checks_of(outcomes)
        if report.ok and not allow_sdist:
            for each in assessments:
                if found := list(self._new_source_builds(each.survey, outcomes)):
                    report.judge("ready", str(each.survey.target), found)
        return report, plan

    def _unchecked(self) -> Iterator[Finding]:
        """Where no lock gains the Python, nothing has tried the pins on it."""
        if self._edits and (pythons := sorted({lock.target.python for lock in self._all})):
            message = f"the locks stay on Python {listing(pythons)}, so their pins were not tried on {self._python}"
            yield note("locks-unchanged", message, fix=f"To try them, run `wheellock python ready {self._python}`.")

    def _counterpart(self, path: Path) -> Path:
        return self.counterparts.get(path, path)

    def _assessments(self) -> Iterator[Assessment]:
        unlocked = [file for file in self._files if not self._is_locked(file)]
        # Not the files' own families, which have what their headers say of the new Python alone.
        families = [each for each in self._after.families if any(each.describes(file.family) for file in unlocked)]
        for family in families:
            locks = [lock for lock in self._before.existing_locks(family) if lock.target.python != self._python]
            current = [lock for lock in locks if lock.target.python in family.pythons] or locks
            yield from assess(self._before, current, self._python, self._session, self._edits)

    def _is_locked(self, file: LockFile) -> bool:
        return file.exists and (file.family.is_per_python or self._python in file.provenance.pythons)

    def _lock(self, moves: Moves, chosen: Mapping[str, Version] | None = None) -> tuple[list[Outcome], Plan]:
        plan = split_lines(moves, self._python, self._others, self._edits, chosen)
        overlay = Plan()
        overlay.extend(self._edits)
        overlay.extend(plan)
        prefer = {self._python: chosen or moves.versions} if moves.versions else {}
        options = LockOptions(overlay=overlay, prefer=prefer, limits=self._universal_limits(chosen or moves.versions))
        # The other locks keep their pins, but follow the lines that were split.
        files = [file for file in self._all if file in self._files or (plan and chosen and file.exists)]
        outcomes = lock_outcomes(self._after, files, options, lambda: self._session)
        plan.extend(plan_of(outcomes))
        return outcomes, plan

    def _universal_limits(self, versions: Mapping[str, Version]) -> dict[tuple[Path, Target], tuple[Entry, ...]]:
        """A universal lock has pins for the new Python already, so a preference would not move them."""
        marker = f'python_version >= "{self._python.dotted}"'
        limits = tuple(limit(name, f">={version.public} ; {marker}") for name, version in versions.items())
        return {(file.path, file.target): limits for file in self._files if limits and file.family.universal}

    def _new_pins(self, survey: Survey, outcomes: Sequence[Outcome]) -> dict[str, Version]:
        locks = (
            each.lock
            for each in outcomes
            if each.lock and each.job.family.output == survey.lock.family.output and each.job.file.serves(survey.target)
        )
        return {
            name: pin.version for lock in locks for name, pin in lock.pins_for(survey.target).items() if pin.version
        }

    def _new_source_builds(self, survey: Survey, outcomes: Sequence[Outcome]) -> Iterator[Finding]:
        """To fit the moves together, the resolver may have gone to a version that is no better than the blocker."""
        for name, version in self._new_pins(survey, outcomes).items():
            if name in survey.pins and not survey.works(survey.pins[name], version):
                message = f"the other pins force {name}=={version}, which has no wheel for {survey.target}"
                fix = "Upgrade what depends on it, or accept a source build with --allow-sdist."
                yield error("python-blocked", message, survey.lock.path, fix=fix)


def _will_serve(lock: LockFile, python: Python) -> bool:
    """A universal lock serves every later Python, unless each has a lock of its own."""
    is_for_all_later = lock.family.universal and not lock.family.is_per_python
    if is_for_all_later and lock.serves(Target(python, lock.target.platform)):
        return True
    return any(target.python == python for target in lock.targets)


def _moves(assessments: Sequence[Assessment], *, split_pins: bool, allow_sdist: bool) -> tuple[Moves, list[Assessment]]:
    """The pins that will move, and the blockers that remain."""
    moves, blocked = Moves(), []
    for each in assessments:
        remaining = []
        for verdict in each.verdicts:
            may_move = verdict.status is PinStatus.MOVES or (split_pins and each.can_split(verdict))
            if verdict.nearest and may_move:
                moves.add(each.survey, verdict.pin, verdict.nearest)
            elif verdict.status is PinStatus.BLOCKED and not (allow_sdist and verdict.has_source):
                remaining.append(verdict)
        blocked.append(replace(each, verdicts=remaining))
    return moves, blocked
