"""Which of a wheel's modules its users cannot do without, read from its source."""

import posixpath
import re
from collections.abc import Collection

from wheellock.wheels.model.sources import imported_names, only_describes_itself, unconditional_imports
from wheellock.wheels.model.wheel import Wheel

# Folders and modules of a source tree that many projects have, so that in site-packages they overwrite each other.
_STRAY_NAMES = frozenset(
    """__init__ benchmark benchmarks build ci conftest dist doc docs example examples noxfile samples scripts setup src
    test testing tests tools venv""".split()  # noqa: SIM905
)
_ASKS_FOR_VERSION = re.compile(rb"version_info|python_version|hexversion|SyntaxError|PY_?3")
_FOR_DEVELOPERS = re.compile(
    r"""
    (?: ^ | [/.] ) _*
    (?: tests? | test_\w+ | \w+_tests? | testdata | testsuite | fixtures | conftest | setup
      | \w* benchmarks? | docs? | examples? | samples? | demos )
    (?: $ | [/.] )
    """,
    re.VERBOSE,
)


def is_stray(wheel: Wheel, top_level_name: str) -> bool:
    name = top_level_name.lower()
    is_own = name == wheel.project.replace("-", "_")
    return not is_own and (name in _STRAY_NAMES or name.startswith("test_") or name.endswith(".egg-info"))


def is_for_developers(name: str) -> bool:
    """Whether a path or a dotted name is that of tests, examples or the like, which users do not import."""
    return _FOR_DEVELOPERS.search(name) is not None


def own_packages(wheel: Wheel) -> list[str]:
    """Without stray tests and examples, and without loose scripts in a folder where the wheel has real packages."""
    names = [name for name in wheel.top_level if not is_stray(wheel, name.split(".")[0]) and not name.endswith("__")]
    return [name for name in names if "." not in name or "/__init__." in wheel.modules[name]] or names


def is_hollow(wheel: Wheel) -> bool:
    """Whether it has a version and no code, as when the backend finds the top package and none below."""
    if not all(name.endswith("/__init__.py") for name in wheel.files):
        return False
    sources = [source for _, source in wheel.sources()]
    return len(sources) == len(wheel.files) and any(sources) and all(map(only_describes_itself, sources))


def always_imported(wheel: Wheel) -> set[str]:
    """The modules that are loaded, whatever the Python, by importing a top-level package or starting a script."""
    scripts = (each.module for each in wheel.entry_points if each.is_script and each.module)
    return _loaded_with(wheel, [*own_packages(wheel), *scripts])


def chosen_by_version(wheel: Wheel) -> set[str]:
    """The modules that code which asks for Python's version may load. It may well load them on new Pythons only."""
    askers = {module: source for module, source in wheel.sources() if _ASKS_FOR_VERSION.search(source)}
    names = {name for source in askers.values() for name, _ in imported_names(source)}
    subpackages = tuple(f"{module}." for module in askers if "." in module)
    roots = [module for module in wheel.modules if module.rpartition(".")[2] in names or module.startswith(subpackages)]
    return _loaded_with(wheel, roots)


def _loaded_with(wheel: Wheel, modules: Collection[str]) -> set[str]:
    pending = list(modules)
    reached: set[str] = set()
    while pending:
        module = pending.pop()
        if module not in reached and wheel.supplies(module):
            reached.add(module)
            pending.append(module.rpartition(".")[0])
            for target, names in unconditional_imports(package_of(wheel, module), wheel.source(module) or b""):
                pending += [target, *(f"{target}.{name}" for name in names)]
    return reached


def package_of(wheel: Wheel, module: str) -> str:
    """Where the module's relative imports start from."""
    return module if "/__init__." in wheel.modules.get(module, "") else module.rpartition(".")[0]


def import_guards(wheel: Wheel, members: Collection[str]) -> dict[str, bool]:
    """For each of ``members`` that the package imports, whether it always allows for an ImportError there."""
    names = {member: posixpath.basename(member).partition(".")[0] for member in members}
    if not names:
        return {}
    imports: set[tuple[str, bool]] = set()
    for module, source in wheel.sources():
        if not is_for_developers(module.partition(".")[2]) and any(name.encode() in source for name in names.values()):
            imports.update(imported_names(source))
    imported = {name for name, _ in imports}
    return {member: (name, False) not in imports for member, name in names.items() if name in imported}
