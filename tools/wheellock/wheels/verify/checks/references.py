"""Whether entry points and a package's own imports lead to something. Nothing is run, so any platform will do."""

import re
import sys
from collections.abc import Iterator
from functools import cache, partial

from wheellock.wheels.model.entry_points import EntryPoint
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.sources import defined_names, unconditional_imports
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

# With any of these, a module can have names or submodules that its text does not show.
_DYNAMIC_NAMES = re.compile(rb"import\s*\*|__getattr__|globals\(|locals\(|vars\(|setattr\(|exec\(|sys\.modules|lazy")
_DYNAMIC_MODULES = re.compile(rb"__path__|sys\.modules|meta_path|declare_namespace")


@rule(
    "entry-points-invalid",
    ERROR,
    "entry_points.txt is not INI in UTF-8, or a script is not of the form `name = module:function`.",
    "Correct the scripts and entry points in pyproject.toml or setup.py.",
)
def entry_point_syntax(wheel: Wheel) -> Iterator[WheelProblem]:
    try:
        for entry in wheel.read_entry_points():
            if entry.is_script and not (entry.module and entry.attribute):
                yield defect(f"the script {entry.name} = {entry.value} in entry_points.txt names no module:function")
            elif entry.is_script and re.search(r"[/\\]", entry.name):
                yield defect(f"the script {entry.name} in entry_points.txt has a path for a name")
    except ValueError as problem:
        yield defect(f"entry_points.txt cannot be read: {problem}")


@rule(
    "entry-point-missing",
    ERROR,
    "An entry point names a module or function that is not there. A warning where a dependency may supply it.",
    "Correct the entry point, or pack the module.",
)
def entry_point_targets(wheel: Wheel) -> Iterator[WheelProblem]:
    names_in = cache(partial(_names_in, wheel))
    for entry in wheel.entry_points:
        if not entry.module or entry.module.partition(".")[0] in sys.stdlib_module_names:
            continue
        start = f"the entry point {entry.name} = {entry.value} in [{entry.group}] leads nowhere"
        if wheel.supplies(entry.module):
            if name := _absent_attribute(wheel, entry, names_in(entry.module)):
                member = wheel.modules[entry.module]
                yield defect(f"{start}: {member} does not define {name}", member)
        # Without a colon, a plug-in's value may mean anything to the program that reads it.
        elif _should_hold(wheel, entry.module) or (entry.attribute and not (entry.extras or _reaches_further(wheel))):
            path = entry.module.replace(".", "/") + ".py"
            shared = not entry.is_script and (wheel.has_dependencies or not entry.attribute)
            yield defect(f"{start}: the wheel has no module {entry.module} ({path})", path, tolerable=shared)


@rule(
    "module-missing",
    WARNING,
    "A top-level package always imports a module of its own that is not in the wheel.",
    "Correct the backend's package discovery, so that it finds every subpackage.",
)
def own_imports(wheel: Wheel) -> Iterator[WheelProblem]:
    for package in wheel.top_level:
        member = wheel.modules[package]
        if member.endswith("/__init__.py"):
            for module in dict.fromkeys(unconditional_imports(package, wheel.source(package) or b"")):
                if module.startswith(f"{package}.") and not wheel.supplies(module) and _should_hold(wheel, module):
                    yield defect(f"{member} imports {module}, which is not in the wheel", member)


def _reaches_further(wheel: Wheel) -> bool:
    return wheel.has_dependencies or any(path.endswith(".pth") for path in wheel.installed)


def _should_hold(wheel: Wheel, module: str) -> bool:
    """Whether the module could only come from this wheel."""
    package = wheel.enclosing_package(module)
    source = wheel.source(package) if package else None
    return source is not None and not _DYNAMIC_MODULES.search(source)


def _names_in(wheel: Wheel, module: str) -> set[str] | None:
    """None where the module's text does not show them all."""
    source = wheel.source(module)
    return None if source is None or _DYNAMIC_NAMES.search(source) else defined_names(source)


def _absent_attribute(wheel: Wheel, entry: EntryPoint, names: set[str] | None) -> str | None:
    name = (entry.attribute or "").partition(".")[0]
    if names is None or name in names or name.startswith("__") or wheel.supplies(f"{entry.module}.{name}"):
        return None
    return name or None
