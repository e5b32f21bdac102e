"""Loads every extension module of the installed wheel, also those that importing its packages does not reach."""

import re
import time
from collections.abc import Collection, Iterator, Sequence

from wheellock.core.wording import count, few
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.model.distinfo import installed_path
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
    "module is private and nothing imports it, where it fails in Python code, or where the package does not import.",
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
# The loader alone, without the packages above the extension. Python's own symbols are there already.
_OPEN_ALL = """
import ctypes, os, sys, sysconfig
for module, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        ctypes.CDLL(os.path.join(sysconfig.get_path("platlib"), path))
    except OSError as problem:
        os.write(1, ("\\nwheellock: %s failed %s\\n" % (module, " ".join(str(problem).split()))).encode())
"""
_UNDEFINED_SYMBOL = re.compile(r"(?:undefined symbol:|symbol not found in flat namespace) '?([\w.$]+)")
_REFUSED_BY_LOADER = re.compile(
    r"""
      undefined\ symbol | cannot\ open\ shared\ object | version\ `[^']+'\ not\ found    # glibc
    | ELF | executable\ stack
    | Error\ (?: loading | relocating )                                                  # musl
    | [Ss]ymbol\ not\ found | dlopen\(                                                   # macOS
    | DLL\ load\ failed                                                                  # Windows
    | does\ not\ define\ module\ export\ function                                        # Python
    """,
    re.VERBOSE,
)
# Windows limits a command line to 32,767 characters.
_MOST_AT_ONCE = 200


def load_extensions(wheel: Wheel, probe: Probe, reported_libraries: Collection[str]) -> Iterator[Step]:
    """A failure for want of one of ``reported_libraries`` is left to the static check that has reported it."""
    if not (modules := _extension_modules(wheel)):
        return
    started = time.monotonic()
    problems, outputs = [], []
    for module, *alike in _suspects(modules, probe):
        ending = probe.load(module)
        # One that imports its own importer has been loaded, and works when that is imported first.
        if ending.loaded or f"partially initialized module '{module}'" in str(ending):
            continue
        if lacking := _lacking(wheel, ending, reported_libraries):
            yield Step(f"import {few([module, *alike], 2)}", skip_reason=f"it needs {lacking}, which is not installed")
        else:
            problems.append(_problem(wheel, [module, *alike], ending))
            outputs.append(ending.output)
    yield Step("extension modules", problems, time.monotonic() - started, "\n".join(outputs))


def open_extensions(wheel: Wheel, probe: Probe, import_output: str) -> Iterator[Step]:
    """
    Where the package does not import, find the undefined symbols that would be its next failure. They are only
    warnings, since the package may load a library that defines them first. ``import_output`` has been reported.
    """
    if not (modules := _extension_modules(wheel)[:_MOST_AT_ONCE]):
        return
    arguments = [each for module in modules for each in (module, installed_path(wheel.modules[module]))]
    done = probe.run(_OPEN_ALL, *arguments).done
    users: dict[str, list[str]] = {}
    for module, outcome in _OUTCOME.findall(done.stdout):
        if (undefined := _UNDEFINED_SYMBOL.search(outcome)) and undefined[1] not in import_output:
            users.setdefault(undefined[1], []).append(module)
    problems = [
        EXTENSION_FAILED.problem(
            f"{few(alike, 2)} cannot be loaded: the symbol {symbol} is undefined",
            wheel.modules[alike[0]],
            tolerable=True,
        )
        for symbol, alike in users.items()
    ]
    if problems:
        yield Step("extension modules", problems, done.seconds)


def _extension_modules(wheel: Wheel) -> list[str]:
    packages = tuple(f"{name}." for name in own_packages(wheel))

    def is_for_users(module: str) -> bool:
        is_importable = f"{module}.".startswith(packages) and module.replace(".", "_").isidentifier()
        return is_importable and not is_for_developers(module.partition(".")[2])

    return sorted(name for name, member in wheel.modules.items() if member in wheel.extensions and is_for_users(name))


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

    is_native_fault = bool(ending.done.ending) or _REFUSED_BY_LOADER.search(str(ending)) is not None
    also = f" (as for {count(len(modules) - 1, 'other extension')})" if len(modules) > 1 else ""
    tolerable = not (is_native_fault and any(map(is_needed, modules)))
    return EXTENSION_FAILED.problem(
        f"import {modules[0]} {ending}{also}", wheel.modules[modules[0]], tolerable=tolerable
    )
