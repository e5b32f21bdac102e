"""The entry point of this package: the trials of each file, in environments that last no longer than they do."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.wording import listing, shown
from wheellock.system.interpreters import Interpreter
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.pythons import admitted_pythons, classified_pythons, promised_pythons, tagged_pythons
from wheellock.wheels.model.scan import scan_wheel
from wheellock.wheels.model.sdist import Sdist
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.tolerated_libraries import InstalledDependencies
from wheellock.wheels.verify.checks.platform import lacks_libraries
from wheellock.wheels.verify.checks.sdist import compare, compare_built
from wheellock.wheels.verify.checks.syntax import new_syntax, syntax_of_oldest_build
from wheellock.wheels.verify.checks.table import FOR_BUILT_WHEELS, platform_problems
from wheellock.wheels.verify.live.building import BUILD_FAILED, build_wheel
from wheellock.wheels.verify.live.context import DependencySource, LiveContext, LockPins
from wheellock.wheels.verify.live.interpreter import main_interpreter, other_pythons, runs_here
from wheellock.wheels.verify.live.step import Step, StepRecorder, identity
from wheellock.wheels.verify.live.trial import Trial
from wheellock.wheels.verify.recorder import Recorder
from wheellock.wheels.verify.results import LiveStatus, VerifiedFile

_AS_BUILT = "as built from the sdist"
_PLAIN_FIX = "Users do not get the lock. Bound the dependency in the package's own requirements, or declare it there."


def verify_live(files: Sequence[VerifiedFile], context: LiveContext, progress: Progress) -> list[VerifiedFile]:
    """The same files, with their live checks added."""

    def run(file: VerifiedFile) -> VerifiedFile:
        if file.contents is None:
            return replace(file, live="skipped")
        with (
            progress.task(f"{'building' if file.sdist else 'installing'} and trying {file.path.name}"),
            tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as scratch,
        ):
            return _LiveChecks(file.contents, context, Path(scratch)).added_to(file)

    # A suite may well use a fixed path or port, as TensorFlow's does, so no two run at once.
    return map_parallel(run, files, 1 if any(each.wheel and each.wheel.settings.bats for each in files) else None)


class _LiveChecks:
    """The live checks of one file."""

    def __init__(self, file: Distribution, context: LiveContext, scratch: Path) -> None:
        self._file, self._context, self._scratch = file, context, scratch
        self._recorder = StepRecorder(file.path, file.settings.waivers, strict=context.strict)
        self._imported_under: list[Python] = []
        self._brought: InstalledDependencies | None = None

    def added_to(self, file: VerifiedFile) -> VerifiedFile:
        self._recorder.note_static(file.findings)
        try:
            if file.wheel and (problems := syntax_of_oldest_build(file.wheel)):
                self._recorder.judge("syntax under its own Python", problems)
                self._recorder.note_static(self._recorder.checks[-1].findings)
            if reason := _why_not_here(self._file):
                self._recorder.skip("live checks", reason)
                return replace(self._recorder.added_to(file), live=self._status())
            interpreter = main_interpreter(self._file, self._context.project)
            source = self._context.project.source_for(self._file, interpreter.python)
            if file.wheel:
                self._try_wheel(file.wheel, interpreter, source)
                # Where it is known to fail already, other Pythons would only say so again.
                if self._status() != "failed" and not self._recorder.has_static_error(new_syntax.code):
                    self._try_other_pythons(file.wheel, interpreter.python, source)
            elif file.sdist:
                self._try_sdist(file.sdist, interpreter, source)
        except CannotRunError as problem:
            self._recorder.unable("live checks", problem.finding)
        except InputError as problem:
            self._recorder.refuse("dependencies", problem.finding)
        settled = self._with_libraries_settled(file)
        # Another machine's static checks will not see that fault, so the status must carry it as evidence.
        status = "failed" if file.ok and not settled.ok else self._status()
        return replace(self._recorder.added_to(settled), live=status, pythons=tuple(sorted(set(self._imported_under))))

    def _try_wheel(self, wheel: AuditedWheel, interpreter: Interpreter, source: DependencySource) -> None:
        plain = self._trial(wheel, interpreter, source, "plain")
        steps = plain.install()
        versions = plain.versions() if plain.is_installed else {}
        steps += self._exercise(plain, interpreter, with_settings=True)
        if source.lock and wheel.requirements:
            self._compare_with_lock(wheel, interpreter, source, source.lock, steps, versions)
        else:
            self._recorder.record(steps)
        if plain.is_installed:
            if lacks_libraries(wheel):
                self._brought = plain.installed_dependencies()
            self._recorder.record(plain.run_suites())
        else:
            self._recorder.skip("imports, scripts and suites", "the wheel did not install")

    def _compare_with_lock(
        self,
        wheel: AuditedWheel,
        interpreter: Interpreter,
        source: DependencySource,
        lock: LockPins,
        plain_steps: list[Step],
        plain_versions: Mapping[str, str],
    ) -> None:
        """Try it with the lock's pins too, and record both trials. What only one of them shows is put down to that."""
        pinned, name = self._trial(wheel, interpreter, source, "pinned", lock), shown(lock.path)
        steps = pinned.install()
        differences = _differences(plain_versions, pinned.versions()) if pinned.is_installed else []
        if differences or wheel.settings.extras:
            steps += self._exercise(pinned, interpreter, with_settings=True)
        listed = "\n".join([f"; a plain install and {name} differ in:", *differences]) if differences else ""
        if differences and plain_versions:
            shared = {identity(problem) for step in steps for problem in step.problems}
            plain_steps = [_explained(step, shared, listed) for step in plain_steps]
        self._recorder.record(plain_steps)
        self._recorder.record(steps, f"with the pins of {name}", listed if plain_versions else "")

    def _try_other_pythons(self, wheel: AuditedWheel, main: Python, source: DependencySource) -> None:
        preferred = self._context.project.pythons
        others = other_pythons(wheel, main, preferred)
        named = {
            *preferred,
            *classified_pythons(wheel),
            *(promised_pythons(wheel)[:1] if wheel.requires_python else ()),
        }

        def try_under(interpreter: Interpreter) -> list[Step]:
            trial = self._trial(wheel, interpreter, source, interpreter.python.slug)
            steps = trial.install()
            # Dependencies lag behind new Pythons, and drop old ones. That is a fault only on a Python that is named.
            if interpreter.python not in named:
                steps = list(map(_tolerated, steps))
            fix = f"Make it work under Python {interpreter.python}, or exclude that version in requires-python."
            return steps + [_with_fix(step, fix) for step in self._exercise(trial, interpreter, with_settings=False)]

        for interpreter, steps in zip(others.ends, map_parallel(try_under, others.ends), strict=True):
            self._recorder.record(steps, f"under Python {interpreter.python}")
        if others.untried:
            reason = "not tried; only the oldest and newest installed Pythons are"
            self._recorder.skip(f"Python {listing(others.untried)}", reason)

    def _try_sdist(self, sdist: Sdist, interpreter: Interpreter, source: DependencySource) -> None:
        siblings = self._context.sibling_folders(sdist)
        step, built = build_wheel(sdist, interpreter, source.index, siblings, self._scratch / "built")
        self._recorder.record([step])
        if built is None:
            return
        try:
            wheel = AuditedWheel(scan_wheel(built, hash_file=False), sdist.settings)
        except InputError as problem:
            self._recorder.record([Step("built wheel", [BUILD_FAILED.problem(f"its wheel is unusable: {problem}")])])
            return
        if not sdist.is_same_release(wheel):
            self._recorder.record(
                [Step("built wheel", [BUILD_FAILED.problem(f"it builds {built.name}, another release")])]
            )
            return
        released = [each for each in self._context.release if isinstance(each, Wheel) and sdist.is_same_release(each)]
        if not released:
            self._recorder.record([Step("modules", list(compare(sdist, [wheel])))])
        elif native := list(filter(runs_here, released)):
            self._recorder.record([Step("modules of the built wheel", list(compare_built(sdist, wheel, native)))])
        trial = self._trial(wheel, interpreter, source, "plain")
        contents = [problem for rule in FOR_BUILT_WHEELS for problem in rule.problems(wheel)]
        self._recorder.record([Step("contents", contents)], _AS_BUILT)
        self._recorder.note_static(self._recorder.checks[-1].findings)
        steps = trial.install() + self._exercise(trial, interpreter, with_settings=False)
        self._recorder.record(steps, _AS_BUILT)

    def _trial(
        self,
        wheel: AuditedWheel,
        interpreter: Interpreter,
        source: DependencySource,
        name: str,
        lock: LockPins | None = None,
    ) -> Trial:
        return Trial(wheel, interpreter, source.index, lock, self._context.sibling_folders(wheel), self._scratch / name)

    def _exercise(self, trial: Trial, interpreter: Interpreter, *, with_settings: bool) -> list[Step]:
        if not trial.is_installed:
            return []
        steps = trial.exercise(with_settings=with_settings)
        if not trial.is_partial:
            self._imported_under.append(interpreter.python)
        return steps

    def _with_libraries_settled(self, file: VerifiedFile) -> VerifiedFile:
        """The static check could only guess which libraries the dependencies bring. Now they have been installed."""
        if not (file.wheel and self._brought):
            return file
        recorder = Recorder(file.path, file.wheel.settings.waivers, strict=self._context.strict)
        recorder.judge("platform", platform_problems(file.wheel, self._brought))
        checks = tuple(recorder.checks[0] if check.name == "platform" else check for check in file.checks)
        return replace(file, checks=checks)

    def _status(self) -> LiveStatus:
        if self._recorder.is_unable:
            return "unable"
        if self._recorder.has_failed:
            return "failed"
        return "passed" if self._imported_under else "skipped"


def _why_not_here(file: Distribution) -> str | None:
    if isinstance(file, AuditedWheel):
        if not runs_here(file):
            return "this machine cannot load a wheel for that platform"
        if not tagged_pythons(file.name):
            return f"they need CPython 3, and the wheel is for {'.'.join(file.name.pythons)}"
    return None if any(admitted_pythons(file)) else "no Python 3 suits both the tags and Requires-Python"


def _tolerated(step: Step) -> Step:
    return replace(step, problems=[replace(each, tolerable=True) for each in step.problems])


def _with_fix(step: Step, fix: str) -> Step:
    return replace(step, problems=[replace(each, fix=fix) for each in step.problems])


def _explained(step: Step, shared: set[tuple[str, str]], differences: str) -> Step:
    """A step of the plain install, with the differences added to each problem that the lock's pins hide."""
    problems = [
        each if identity(each) in shared else replace(each, message=each.message + differences, fix=_PLAIN_FIX)
        for each in step.problems
    ]
    return replace(step, problems=problems)


def _differences(plain: Mapping[str, str], pinned: Mapping[str, str]) -> list[str]:
    """Packages that only one side has come first: they are the likeliest cause of a failure."""
    names = sorted({*plain, *pinned}, key=lambda name: (name in plain, name not in pinned, name))
    return [
        f"{name}: {plain.get(name, 'absent')} plain, {pinned.get(name, 'absent')} locked"
        for name in names
        if plain.get(name) != pinned.get(name)
    ]
