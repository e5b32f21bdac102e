"""The locks for a Python that is being added, and the edits to the inputs that they need."""

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.config.locks import LockFamily
from wheellock.core.findings import error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.locks.files import LockFile, existing_locks, lock_files
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import parse_lock
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.locks.readiness.assessment import Assessment, assess, describe
from wheellock.locks.readiness.splitting import Moves, split_lines
from wheellock.locks.readiness.survey import Status, Survey, Verdict
from wheellock.project.project import Project


class NewLock:
    """``project`` already names the new Python, and ``edits`` are the other changes that will land with its locks."""

    def __init__(self, project: Project, python: Python, edits: Plan, progress: Progress) -> None:
        config, families, self._project = project.config, project.families, project
        self._config, self._python, self._edits, self._progress = config, python, edits, progress
        if config.settings.lock:
            self._families = [each for each in families if python in (each.pythons or [python])]
        else:
            self._families = project.families_for(python)
        chosen = {replace(each, pythons=()) for each in self._families}
        self._bystanders = [each for each in families if replace(each, pythons=()) not in chosen]
        self._others = {lock.target.python for each in families for lock in existing_locks(config, each)} - {python}

    def plan(self, *, split_pins: bool, allow_sdist: bool) -> tuple[Report, Plan]:
        if not self._families:
            return Report(), Plan()
        unlocked = [each for each in self._families if not all(file.exists for file in self._files(each))]
        with assess(self._config, unlocked, self._python, self._progress, self._edits) as assessment:
            moves, stuck = Moves(), Assessment()
            for survey, verdicts in assessment:
                left = [each for each in verdicts if not _moved(moves, survey, each, split_pins)]
                blocked = [each for each in left if each.status is Status.BLOCKED]
                stuck.append((survey, [each for each in blocked if not (allow_sdist and each.has_source)]))
            if not (report := describe(stuck)).ok:
                return report, Plan()
            report, plan = self._lock(moves)
            if report.ok and moves.entries:
                pins = [pin for survey, _ in assessment for pin in self._new(survey, plan).pins]
                chosen = {pin.name: pin.version for pin in pins if pin.version and pin.name in moves.versions}
                report, plan = self._lock(moves, chosen)
            for survey, _ in assessment if report.ok and not allow_sdist else ():
                self._refuse_new_source_builds(survey, self._new(survey, plan), report)
        return report, plan

    def _files(self, family: LockFamily) -> list[LockFile]:
        return lock_files(self._config, [self._python], families=[family])

    def _lock(self, moves: Moves, chosen: dict[str, Version] | None = None) -> tuple[Report, Plan]:
        plan = split_lines(moves, self._python, self._others, self._edits, chosen)
        overlay = Plan()
        overlay.extend(self._edits)
        overlay.extend(plan)
        options = LockOptions(overlay=overlay)
        files = self._project.locks([self._python], families=self._families)
        if moves.versions:
            options = replace(options, prefer={self._python: chosen or moves.versions})
        if plan and chosen:
            # The other locks keep their pins, but their digests follow the input.
            families = self._config.settings.lock or [*self._families, *self._bystanders]
            files = self._project.locks(sorted({*self._others, self._python}), families=families)
        report, locks = plan_locks(self._project, files, options, self._progress)
        plan.extend(locks)
        return report, plan

    def _new(self, survey: Survey, plan: Plan) -> Lock:
        (path,) = (file.path for file in self._files(survey.lock.family) if file.target == survey.target)
        return parse_lock(plan.read(path))

    def _refuse_new_source_builds(self, survey: Survey, lock: Lock, report: Report) -> None:
        """To fit the moves together, the resolver may have gone to a version that is no better than the blocker."""
        for name, pin in lock.pins_for(survey.target).items():
            if name in survey.pins and pin.version and not survey.works(survey.pins[name], pin.version):
                message = f"the other pins force {pin}, which has no wheel for {survey.target}"
                fix = "Upgrade what depends on it, or accept a source build with --allow-sdist."
                report.judge("ready", name, [error("python-blocked", message, survey.lock.path, fix=fix)])


def _moved(moves: Moves, survey: Survey, verdict: Verdict, split_pins: bool) -> bool:
    if verdict.nearest and (split_pins or verdict.status is Status.MOVES):
        moves.add(survey, verdict.pin, verdict.nearest)
        return True
    return False
