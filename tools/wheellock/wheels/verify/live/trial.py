"""One trial of a wheel: a fresh environment under one Python, with one choice of dependencies."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheellock.index.client import IndexClient
from wheellock.system.environments import create_environment
from wheellock.system.interpreters import Interpreter
from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.tolerated_libraries import InstalledDependencies
from wheellock.wheels.verify.checks.platform import false_claims
from wheellock.wheels.verify.checks.rule import WARNING, Rule
from wheellock.wheels.verify.live.bats import find_bats, run_suite, tools_for
from wheellock.wheels.verify.live.code import CodeChecks
from wheellock.wheels.verify.live.context import LockPins
from wheellock.wheels.verify.live.extensions import load_extensions, open_extensions
from wheellock.wheels.verify.live.install import WheelInstaller
from wheellock.wheels.verify.live.probe import Probe
from wheellock.wheels.verify.live.step import Step

EXTRA_UNKNOWN = Rule(
    "extra-unknown",
    WARNING,
    "The settings name an extra that the wheel does not provide.",
    "Correct `extras` in the settings, or ignore this code for the wheels that lack the extra.",
)


class Trial:
    """A wheel in an environment of its own, below ``folder``. Its methods do the work, and return the steps."""

    def __init__(
        self,
        wheel: AuditedWheel,
        interpreter: Interpreter,
        index: IndexClient,
        lock: LockPins | None,
        siblings: Sequence[Path],
        folder: Path,
    ) -> None:
        (folder / "work").mkdir(parents=True)
        self._wheel, self._environment = wheel, create_environment(interpreter, folder / "venv")
        self._installer = WheelInstaller(wheel, self._environment, index, lock, siblings)
        self._probe = Probe(wheel, self._environment, folder / "work")
        self._code = CodeChecks(wheel, self._probe)
        self.is_installed = False
        # Whether some import could not be tried, for want of a library that users supply.
        self.is_partial = False

    def install(self) -> list[Step]:
        steps = list(self._installer.install())
        self.is_installed = not steps[0].problems
        return steps

    def versions(self) -> dict[str, str]:
        return self._installer.versions()

    def installed_dependencies(self) -> InstalledDependencies:
        names = (name for _, _, files in os.walk(self._environment.root) for name in files)
        own = {member.rpartition("/")[2] for member in self._wheel.files}
        return InstalledDependencies(frozenset(self.versions()), frozenset(filter(is_library_name, names)) - own)

    def exercise(self, *, with_settings: bool) -> list[Step]:
        """Imports, extensions and scripts. ``with_settings`` adds the extras and the snippets that the user names."""
        steps = list(self._code.import_modules())
        self.is_partial = any(step.skip_reason for step in steps)
        failures = [step.output or "" for step in steps if any(not each.tolerable for each in step.problems)]
        extras: list[str] = []
        if with_settings:
            extra_steps, extras = self._add_extras()
            steps += extra_steps
        if failures:
            steps += open_extensions(self._wheel, self._probe, "\n".join(failures))
        elif self._wheel.extensions and not self.is_partial:
            steps += load_extensions(self._wheel, self._probe, self._absent_libraries())
        steps += self._code.load_scripts(extras)
        steps += self._code.load_script_files()
        if with_settings:
            steps += self._code.run_snippets()
        return steps

    def run_suites(self) -> Iterator[Step]:
        settings = self._wheel.settings
        if not settings.bats:
            return
        program = find_bats(settings)
        # Only now, so that pip cannot hide a dependency on it that the wheel does not declare.
        with self._installer.with_tools(tools_for(settings.bats)) as index_variables:
            variables = self._probe.variables | index_variables
            for suite in settings.bats:
                yield from run_suite(program, suite, variables, self._probe.folder, settings.bats_timeout)

    def _absent_libraries(self) -> set[str]:
        """The file names of those that the static check misses, and that no dependency has brought."""
        missing = {each.library for each in false_claims(self._wheel) if each.code == "library-missing"}
        if not missing:
            return set()
        installed = self.installed_dependencies()
        return {os.path.basename(library) for library in missing if library and not installed.bring(library)}

    def _add_extras(self) -> tuple[list[Step], list[str]]:
        """Also returns the extras that are now installed."""
        wanted = list(map(canonicalize_name, self._wheel.settings.extras))
        steps, added = [], list[str]()
        if unknown := [extra for extra in wanted if extra not in self._wheel.extras]:
            steps.append(Step("extras", [EXTRA_UNKNOWN.problem(f"the wheel has no extra {each}") for each in unknown]))
        for extra in filter(self._wheel.extras.__contains__, wanted):
            installing = list(self._installer.add_extra(extra))
            steps += installing
            if not installing[0].problems:
                added.append(extra)
                steps += self._code.import_modules(extra)
        return steps, added
