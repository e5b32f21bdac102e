"""Loads every extension module of the installed wheel, also those that importing its packages does not reach."""

import re
from collections.abc import Collection, Iterator, Sequence

from wheellock.core.wording import count, few
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.model.imports import import_guards, is_for_developers, own_packages
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.live.probe import Ending, Probe
from wheellock.wheels.verify.live.step import Step

EXTENSION_FAILED = Rule(
    "extension-failed",
    ERROR,
    "An extension module cannot be loaded, or crashes. A warning where the package allows for that, where the "
    "module is private and nothing imports it, or where it fails in Python code.",
    "Link it with every library that it calls, or leave it out of the wheel.",
)

# One process for all, since a large package takes seconds to import. Failures are then tried alone.
_LOAD_ALL = """
import os, sys
modules = sys.argv[1:]
del sys.argv[1:]
for module in modules:
    try:
        __import__(module)
        outcome = "ok"
    except BaseException as problem:
        outcome = "failed " + " ".join(str(problem).split())[:200]
    os.write(1, ("\\nwheellock: %s %s\\n" % (module, outcome)).encode(errors="replace"))
"""
_OUTCOME = re.compile(r"(?m)^wheellock: (\S+) (ok|failed.*)$")
_REFUSED_BY_LOADER = re.compile(
    r"undefined symbol|[Ss]ymbol not found|cannot open shared object|Error (?:loading|relocating)|DLL load failed"
    r"|dlopen\(|version `[^']+' not found|ELF|executable stack|does not define module export function"
)
# Windows limits a command line to 32,767 characters.
_MOST_AT_ONCE = 200


def load_extensions(wheel: Wheel, probe: Probe, reported_libraries: Collection[str]) -> Iterator[Step]:
    """A failure for want of one of ``reported_libraries`` is left to the static check that has reported it."""
    packages = tuple(f"{name}." for name in own_packages(wheel))
    modules = [
        module
        for module, member in sorted(wheel.modules.items())
        if member in wheel.extensions and f"{module}.".startswith(packages)
        if module.replace(".", "_").isidentifier() and not is_for_developers(module.partition(".")[2])
    ]
    if not modules:
        return
    problems, outputs, seconds = [], [], 0.0
    for module, *alike in _suspects(modules, probe):
        ending = probe.load(module)
        seconds += ending.done.seconds
        # One that imports its own importer has been loaded, and works when that is imported first.
        if ending.loaded or f"partially initialized module '{module}'" in str(ending):
            continue
        if lacking := _lacking(wheel, ending, reported_libraries):
            yield Step(f"import {few([module, *alike], 2)}", skip_reason=f"it needs {lacking}, which is not installed")
        else:
            problems.append(_problem(wheel, [module, *alike], ending))
            outputs.append(ending.output)
    yield Step("extension modules", problems, seconds, "\n".join(outputs))


def _suspects(modules: Sequence[str], probe: Probe) -> list[list[str]]:
    """The modules that did not load in a process with the others, grouped by how they failed."""
    failures: dict[str, list[str]] = {}
    pending = list(modules)
    while pending:
        batch = pending[:_MOST_AT_ONCE]
        outcomes = dict(_OUTCOME.findall(probe.run(_LOAD_ALL, *batch).done.stdout))
        # The first that has no outcome ended the process. Those after it get another one.
        if fatal := next((module for module in batch if module not in outcomes), None):
            outcomes[fatal] = f"ended by {fatal}"
        for module, outcome in outcomes.items():
            if outcome != "ok":
                failures.setdefault(outcome, []).append(module)
        pending = [module for module in pending if module not in outcomes]
    return list(failures.values())


def _lacking(wheel: Wheel, ending: Ending, reported_libraries: Collection[str]) -> str | None:
    """What the module needs from outside the wheel, where its absence is no fault or has been said."""
    for library in ending.missing_libraries:
        if library in reported_libraries or is_excluded(library, wheel.settings.exclude):
            return library
    return next((name for name in ending.missing_modules[-1:] if not wheel.supplies(name)), None)


def _problem(wheel: Wheel, modules: Sequence[str], ending: Ending) -> WheelProblem:
    guards = import_guards(wheel, [wheel.modules[module] for module in modules])

    def is_needed(module: str) -> bool:
        guarded = guards.get(wheel.modules[module])
        return "._" not in f".{module}" if guarded is None else not guarded

    is_native_fault = ending.done.status < 0 or _REFUSED_BY_LOADER.search(str(ending)) is not None
    also = f" (as for {count(len(modules) - 1, 'other extension')})" if len(modules) > 1 else ""
    tolerable = not (is_native_fault and any(map(is_needed, modules)))
    return EXTENSION_FAILED.problem(
        f"import {modules[0]} {ending}{also}", wheel.modules[modules[0]], tolerable=tolerable
    )
