"""Imports the installed wheel, loads its scripts and runs the user's snippets, each in a process of its own."""

import re
import signal
from collections.abc import Collection
from pathlib import Path

from packaging.utils import canonicalize_name

from wheellock.system.environments import Environment
from wheellock.system.process import Completed, run
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.model.distribution import is_optional
from wheellock.wheels.model.imports import own_packages
from wheellock.wheels.model.sources import imported_names
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.recorder import Recorder

IMPORT_FAILED = Rule(
    "import-failed",
    ERROR,
    "A package raises, crashes or hangs on import. A warning where a secondary package only lacks an extra.",
    "Pack the missing file or declare the missing dependency. If the import is only slow, raise --timeout.",
)
SCRIPT_FAILED = Rule(
    "script-failed",
    ERROR,
    "The function of a console or GUI script cannot be loaded. A warning where it only lacks an extra.",
    "Point the script at a function that the wheel has, and declare what its module imports.",
)
SNIPPET_FAILED = Rule(
    "snippet-failed",
    ERROR,
    "One of the `snippets` in the settings raises, crashes or hangs.",
    "Correct the wheel or the snippet.",
)

# The last line tells a finished import from a module that called exit(0) half way.
_LOADED = "wheellock: loaded"
_LOAD = f"""
import os, sys
module, *attributes = sys.argv[1:]
del sys.argv[1:]
target = __import__(module, fromlist=attributes[:1] or ["__name__"])
for attribute in attributes:
    target = getattr(target, attribute)
if attributes and not callable(target):
    sys.exit("TypeError: %s is not callable" % ".".join(attributes))
os.write(1, b"{_LOADED}")
"""
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_MISSING_LIBRARY = re.compile(r"(\S+): cannot open shared object|loading shared library (\S+):|not loaded: '?([^\s']+)")
_EXCEPTION = re.compile(r"(?m)^[\w.]+(?:Error|Exception|Exit)\b.*")


class Runner:
    """Runs Python in ``folder``, which is empty, so that nothing is imported from a source tree."""

    def __init__(self, wheel: Wheel, environment: Environment, variables: dict[str, str], folder: Path) -> None:
        self._wheel, self._environment, self._variables, self._folder = wheel, environment, variables, folder
        self._hung = False
        self.lacks_excluded_library = False

    def import_modules(self, recorder: Recorder, extra: str | None = None) -> None:
        named = self._wheel.settings.imports
        modules = named or own_packages(self._wheel)
        for module in modules:
            secondary = not named and len(modules) > 1 and canonicalize_name(module) != self._wheel.project
            name = f"import {module}" + (f" [{extra}]" if extra else "")
            self._load(recorder, IMPORT_FAILED, name, [module], secondary=secondary)

    def load_scripts(self, recorder: Recorder, extras: Collection[str]) -> None:
        for entry in self._wheel.entry_points:
            if not (entry.is_script and entry.module and entry.attribute):
                continue
            name = f"script {entry.name} ({entry.module}:{entry.attribute})"
            if lacking := entry.extras.difference(extras):
                recorder.skip(name, f"it needs the extra {min(lacking)}")
            else:
                self._load(recorder, SCRIPT_FAILED, name, [entry.module, *entry.attribute.split(".")], secondary=True)

    def run_snippets(self, recorder: Recorder) -> None:
        for number, snippet in enumerate(self._wheel.settings.snippets, 1):
            done = self._python(snippet)
            faults = [] if done.ok else [SNIPPET_FAILED.problem(f"snippet {number} {self._ending(done)}")]
            recorder.judge(f"snippet {number}", faults, seconds=done.seconds, output=done.output)

    def _load(self, recorder: Recorder, rule: Rule, name: str, target: list[str], *, secondary: bool) -> None:
        if self._hung:
            recorder.skip(name, "an earlier import hung")
            return
        done = self._python(_LOAD, *target)
        self._hung = done.timed_out
        output = done.output.replace(_LOADED, "").strip()
        if done.ok and _LOADED in done.stdout:
            recorder.judge(name, seconds=done.seconds, output=output)
        elif library := self._excluded_library(output):
            self.lacks_excluded_library = True
            recorder.skip(name, f"it needs {library}, which is excluded on purpose and is not on this machine")
        else:
            member = self._wheel.modules.get(target[0])
            fault = rule.problem(
                f"{name} {self._ending(done)}", member, tolerable=secondary and self._lacks_extra(target[0], done)
            )
            recorder.judge(name, [fault], seconds=done.seconds, output=output)

    def _python(self, code: str, *arguments: str) -> Completed:
        command = [str(self._environment.python), "-I", "-X", "faulthandler", "-X", "utf8", "-c", code, *arguments]
        return run(command, cwd=self._folder, env=self._variables, timeout=self._wheel.settings.timeout)

    def _ending(self, done: Completed) -> str:
        if done.timed_out:
            return f"hung: it timed out at the time limit of {self._wheel.settings.timeout:g} s"
        if done.status < 0:
            return f"crashed with {_signal_name(-done.status)}"
        lines = _EXCEPTION.findall(done.stderr) or done.stderr.strip().splitlines()
        return f"failed: {lines[-1][:500]}" if lines else f"ended the process with status {done.status}"

    def _excluded_library(self, output: str) -> str | None:
        names = ("".join(groups).rpartition("/")[2] for groups in _MISSING_LIBRARY.findall(output))
        return next((name for name in names if is_excluded(name, self._wheel.settings.exclude)), None)

    def _lacks_extra(self, module: str, done: Completed) -> bool:
        """Whether it failed for want of an optional dependency: on the import, or with a message of its own."""
        if done.status <= 0:
            return False
        if any(f"[{extra}]" in done.output for extra in self._wheel.extras):
            return True
        wanted = _MISSING_MODULE.findall(done.output)
        if "Traceback" not in done.stderr:
            wanted += [name for name, guarded in imported_names(self._wheel.source(module) or b"") if guarded]
        optional = {_bare_name(each.name) for each in self._wheel.requirements if is_optional(each)}
        return not (optional - {_bare_name(self._wheel.project)}).isdisjoint(map(_bare_name, wanted))


def _bare_name(name: str) -> str:
    """What a project and its module have in common, as PyYAML and yaml do."""
    return re.sub(r"^(?:python-|py-?)|-?(?:python|py)$", "", canonicalize_name(name))


def _signal_name(number: int) -> str:
    name = next((f"{known.name}, " for known in signal.Signals if known == number), "")
    return f"{name}signal {number} ({signal.strsignal(number)})"
