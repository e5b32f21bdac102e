"""The live checks of each wheel, in an environment that lasts no longer than they do."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Status
from wheellock.system.environments import Environment, create_environment
from wheellock.system.interpreters import Interpreter
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.pythons import excludes_every_python
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import WARNING, Rule
from wheellock.wheels.verify.live.bats import find_bats, run_suite, tools_for
from wheellock.wheels.verify.live.code import Runner
from wheellock.wheels.verify.live.install import Dependencies, Installer
from wheellock.wheels.verify.live.interpreter import choose_interpreter, runs_here
from wheellock.wheels.verify.recorder import Recorder
from wheellock.wheels.verify.results import LiveStatus, VerifiedFile

EXTRA_UNKNOWN = Rule(
    "extra-unknown",
    WARNING,
    "The settings name an extra that the wheel does not provide.",
    "Correct `extras` in the settings, or ignore this code for the wheels that lack the extra.",
)

# These would lead the wheel's code, or a suite's pip, out of the environment.
_LEADING_OUT = (
    "PYTHONPATH",
    "PYTHONHOME",
    "PIP_USER",
    "PIP_TARGET",
    "PIP_PREFIX",
    "PIP_ROOT",
    "PIP_PYTHON",
    "UV_PYTHON",
)


class LiveContext(msgspec.Struct, frozen=True):
    """What the live checks take from outside the wheel. ``release`` has the folder of each wheel's project."""

    pythons: Sequence[Python]
    sources_for: Callable[[Python], Dependencies]
    strict: bool
    release: Sequence[tuple[str, Path]] = ()


def verify_live(files: Sequence[VerifiedFile], context: LiveContext, progress: Progress) -> list[VerifiedFile]:
    """The same files, with their live checks added."""

    def run(file: VerifiedFile) -> VerifiedFile:
        if file.wheel is None:
            return replace(file, live="skipped")
        with progress.task(f"installing and trying {file.path.name}"):
            recorder = Recorder(file.path, file.wheel.settings.waivers, strict=context.strict)
            status = _run_live_checks(file.wheel, context, recorder)
        return replace(file, checks=file.checks + recorder.checks, waived=(*file.waived, *recorder.waived), live=status)

    # A suite may well use a fixed path or port, as TensorFlow's does, so no two run at once.
    return map_parallel(run, files, 1 if any(each.wheel and each.wheel.settings.bats for each in files) else None)


def _run_live_checks(wheel: Wheel, project: LiveContext, recorder: Recorder) -> LiveStatus:
    if not runs_here(wheel):
        recorder.skip("live checks", f"this machine cannot load {'.'.join(wheel.name.platforms)}")
        return "skipped"
    if excludes_every_python(wheel):
        recorder.skip("live checks", "no Python suits both the tags and Requires-Python")
        return "skipped"
    try:
        interpreter = choose_interpreter(wheel, project.pythons)
        with tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as scratch:
            imported = _exercise(wheel, project, interpreter, Path(scratch), recorder)
    except CannotRunError as problem:
        recorder.unable("live checks", problem.finding)
        return "unable"
    except InputError as problem:
        recorder.refuse("lock", problem.finding)
    if any(check.status is Status.FAILED for check in recorder.checks):
        return "failed"
    return "passed" if imported else "skipped"


def _exercise(wheel: Wheel, project: LiveContext, interpreter: Interpreter, scratch: Path, recorder: Recorder) -> bool:
    """Returns whether every import could be tried."""
    settings = wheel.settings
    environment = create_environment(interpreter, scratch / "venv")
    installer = _installer(wheel, project, environment, interpreter.python)
    if not installer.install(recorder):
        recorder.skip("imports, scripts and suites", "the wheel did not install")
        return False
    (folder := scratch / "work").mkdir()
    variables = _variables(wheel, environment)
    runner = Runner(wheel, environment, variables, folder)
    runner.import_modules(recorder)
    extras = []
    for extra in _provided_extras(wheel, recorder):
        if installer.add_extra(recorder, extra):
            extras.append(extra)
            runner.import_modules(recorder, extra)
    runner.load_scripts(recorder, extras)
    runner.run_snippets(recorder)
    if settings.bats:
        program = find_bats(settings)
        # Only now, so that pip cannot hide a dependency on it that the wheel does not declare.
        installer.add_tools(tools_for(settings.bats))
        for suite in settings.bats:
            run_suite(recorder, program, suite, variables, folder, settings.bats_timeout)
    return not runner.lacks_excluded_library


def _installer(wheel: Wheel, project: LiveContext, environment: Environment, python: Python) -> Installer:
    sources = project.sources_for(python)
    released = {wheel.project, *(name for name, _ in project.release)}
    pins = {name: line for name, line in sources.pins.items() if name not in released}
    links = sorted({folder for name, folder in project.release if name != wheel.project})
    return Installer(wheel, environment, replace(sources, pins=pins), links)


def _provided_extras(wheel: Wheel, recorder: Recorder) -> list[str]:
    wanted = list(map(canonicalize_name, wheel.settings.extras))
    if unknown := [extra for extra in wanted if extra not in wheel.extras]:
        recorder.judge("extras", [EXTRA_UNKNOWN.problem(f"the wheel has no extra {extra}") for extra in unknown])
    return [extra for extra in wanted if extra in wheel.extras]


def _variables(wheel: Wheel, environment: Environment) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LEADING_OUT} | {
        "PATH": os.pathsep.join([str(environment.scripts), *os.get_exec_path()]),
        "VIRTUAL_ENV": str(environment.root),
        "WHEEL": os.path.abspath(wheel.path),
        "TF_WHEEL": os.path.abspath(wheel.path),
    }
