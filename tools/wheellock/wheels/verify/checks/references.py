"""Whether entry points and a package's own imports lead to something. Nothing is run, so any platform will do."""

import re
import sys
from collections.abc import Iterator
from functools import cache, partial

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.wording import count
from wheellock.wheels.model.entry_points import EntryPoint
from wheellock.wheels.model.imports import always_imported, is_for_developers, own_packages, package_of
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.sources import defined_names, likely_imports, unconditional_imports, undefined_in_main
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

# With any of these, a module can have names or submodules that its text does not show.
_DYNAMIC_NAMES = re.compile(
    rb"import \s* \* | __getattr__ | sys\.modules | lazy | (?: globals | locals | vars | setattr | exec ) \(",
    re.VERBOSE,
)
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
        # Without a colon, a plug-in's value may mean anything to the program that reads it.
        has_no_other_source = entry.attribute and not (entry.extras or _reaches_further(wheel))
        if wheel.supplies(entry.module):
            if name := _absent_attribute(wheel, entry, names_in(entry.module)):
                member = wheel.modules[entry.module]
                yield replace(defect(f"{start}: {member} does not define {name}", member), cause=entry.value)
        elif has_no_other_source or _should_hold(wheel, entry.module):
            path = entry.module.replace(".", "/") + ".py"
            shared = not entry.is_script and (wheel.has_dependencies or not entry.attribute)
            message = f"{start}: the wheel has no module {entry.module} ({path})"
            yield replace(defect(message, path, tolerable=shared), cause=entry.value)


@rule(
    "module-missing",
    ERROR,
    "A module imports another of the package's own that is not in the wheel. A warning unless importing the package "
    "must fail. Tests and examples do not count.",
    "Correct the backend's package discovery, so that it finds every subpackage.",
)
def own_imports(wheel: Wheel) -> Iterator[WheelProblem]:
    @cache
    def is_missing(module: str) -> bool:
        return not wheel.supplies(module.removesuffix(".__init__")) and _should_hold(wheel, module)

    importers: dict[str, list[str]] = {}
    for module, source in wheel.sources():
        package = package_of(wheel, module)
        if any(map(is_missing, likely_imports(package, source))) and not is_for_developers(module.partition(".")[2]):
            for target in dict.fromkeys(target for target, _ in unconditional_imports(package, source)):
                if is_missing(target):
                    importers.setdefault(_outermost_missing(wheel, target), []).append(wheel.modules[module])
    # An extension can make submodules as it loads, and a sister project can install into the package.
    is_certain = importers and not (wheel.extensions or _has_sister_dependency(wheel))
    needed = {wheel.modules.get(module) for module in always_imported(wheel)} if is_certain else set()
    for missing, members in importers.items():
        first, *others = sorted(set(members), key=lambda member: (member.count("/"), member))
        also = f", as {'does' if len(others) == 1 else 'do'} {count(len(others), 'other module')}" if others else ""
        message = f"{first} imports {missing}, which is not in the wheel{also}"
        yield replace(defect(message, first, tolerable=needed.isdisjoint(members)), cause=missing)


@rule(
    "main-broken",
    WARNING,
    "A module that users run with `python -m` uses a name that it never defines in its `__main__` block.",
    "Call the function that the module has, or remove the block.",
)
def main_blocks(wheel: Wheel) -> Iterator[WheelProblem]:
    scripts = (entry.module for entry in wheel.entry_points if entry.is_script and entry.module)
    runnable = (module for module in wheel.modules if "." not in module or module.endswith(".__main__"))
    for module in sorted({*scripts, *runnable}):
        source = wheel.source(module) or b""
        if b"__main__" in source and not _DYNAMIC_NAMES.search(source):
            member, command = wheel.modules[module], f"python -m {module.removesuffix('.__main__')}"
            for name, line in undefined_in_main(source).items():
                yield defect(f"{member}, line {line}: `{command}` fails, because {name} is not defined", member)


def _outermost_missing(wheel: Wheel, module: str) -> str:
    parent = module.rpartition(".")[0]
    return module if wheel.supplies(parent) else _outermost_missing(wheel, parent)


def _has_sister_dependency(wheel: Wheel) -> bool:
    """Whether a dependency shares a word of its name with the project or its packages, as a-core does with a."""
    words = {word for name in (wheel.project, *own_packages(wheel)) for word in canonicalize_name(name).split("-")}
    return any(not words.isdisjoint(canonicalize_name(each.name).split("-")) for each in wheel.requirements)


def _reaches_further(wheel: Wheel) -> bool:
    return wheel.has_dependencies or any(path.endswith(".pth") for path in wheel.installed)


def _should_hold(wheel: Wheel, module: str) -> bool:
    """Whether the module could only come from this wheel. Any package around it may have ways to supply it."""
    package = wheel.enclosing_package(module)
    if package is None:
        return False
    while package:
        source = wheel.source(package)
        if source is None or _DYNAMIC_MODULES.search(source):
            return False
        package = wheel.enclosing_package(package)
    return True


def _names_in(wheel: Wheel, module: str) -> set[str] | None:
    """None where the module's text does not show them all."""
    source = wheel.source(module)
    return None if source is None or _DYNAMIC_NAMES.search(source) else defined_names(source)


def _absent_attribute(wheel: Wheel, entry: EntryPoint, names: set[str] | None) -> str | None:
    name = (entry.attribute or "").partition(".")[0]
    if names is None or name in names or name.startswith("__") or wheel.supplies(f"{entry.module}.{name}"):
        return None
    return name or None
