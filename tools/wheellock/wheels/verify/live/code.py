"""Imports the installed wheel, loads its scripts and runs the user's snippets, each in a process of its own."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.model.distribution import is_optional
from wheellock.wheels.model.imports import own_packages
from wheellock.wheels.model.places import is_on_path
from wheellock.wheels.model.sources import imported_names, unconditional_imports
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.live.probe import Ending, Probe
from wheellock.wheels.verify.live.step import Step

IMPORT_FAILED = Rule(
    "import-failed",
    ERROR,
    "A package raises, crashes or hangs on import. A warning where a secondary package only lacks an extra.",
    "Pack the missing file, or declare or bound the dependency. If the import is only slow, raise --timeout.",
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


class CodeChecks:
    """The imports, scripts and snippets of one installed wheel."""

    def __init__(self, wheel: Wheel, probe: Probe) -> None:
        self._wheel, self._probe = wheel, probe
        self._hung = False
        self._failed_imports: set[str] = set()

    def import_modules(self, extra: str | None = None) -> Iterator[Step]:
        named = self._wheel.settings.imports
        modules = named or own_packages(self._wheel)
        for module in modules:
            secondary = not named and len(modules) > 1 and canonicalize_name(module) != self._wheel.project
            name = f"import {module}" + (f" [{extra}]" if extra else "")
            yield self._load(IMPORT_FAILED, name, [module], secondary=secondary)

    def load_scripts(self, extras: Collection[str]) -> Iterator[Step]:
        for entry in self._wheel.entry_points:
            if not (entry.is_script and entry.module and entry.attribute):
                continue
            name = f"script {entry.name} ({entry.module}:{entry.attribute})"
            if lacking := entry.extras.difference(extras):
                yield Step(name, skip_reason=f"it needs the extra {min(lacking)}")
            else:
                step = self._load(SCRIPT_FAILED, name, [entry.module, *entry.attribute.split(".")], secondary=True)
                yield replace(step, static_causes=[*step.static_causes, entry.value])

    def load_script_files(self) -> Iterator[Step]:
        """A script that is a file does its work as it is read, so only its imports are tried."""
        # A script finds the modules that lie beside it, and the probe does not.
        beside = {posixpath.basename(name).removesuffix(".py") for name in self._wheel.files if is_on_path(name)}
        for member, source in self._wheel.python_scripts.items():
            imported = (module for module, _ in unconditional_imports("", source))
            modules = [module for module in imported if module and module not in beside]
            if modules and b"sys.path" not in source:
                name = f"script {posixpath.basename(member)}"
                yield self._judge(SCRIPT_FAILED, name, partial(self._probe.load_each, modules), member, secondary=True)

    def run_snippets(self) -> Iterator[Step]:
        for number, snippet in enumerate(self._wheel.settings.snippets, 1):
            ending = self._probe.run(snippet)
            problems = [] if ending.done.ok else [SNIPPET_FAILED.problem(f"snippet {number} {ending}")]
            yield Step(f"snippet {number}", problems, ending.done.seconds, ending.output)

    def _load(self, rule: Rule, name: str, target: list[str], *, secondary: bool) -> Step:
        load = partial(self._probe.load, *target)
        return self._judge(rule, name, load, self._wheel.modules.get(target[0]), secondary=secondary)

    def _judge(self, rule: Rule, name: str, load: Callable[[], Ending], member: str | None, *, secondary: bool) -> Step:
        """A ``secondary`` module or script may need an extra. ``member`` is the file that is loaded."""
        if self._hung:
            return Step(name, skip_reason="an earlier import hung")
        ending = load()
        self._hung = ending.done.timed_out
        if ending.loaded:
            return Step(name, (), ending.done.seconds, ending.output)
        if ending.wants_django_project:
            return Step(name, skip_reason="it loads only in a Django project that is set up for it")
        for library in ending.missing_libraries:
            if is_excluded(library, self._wheel.settings.exclude):
                reason = f"it needs {library}, which is excluded on purpose and is not on this machine"
                return Step(name, skip_reason=reason)
        if rule is SCRIPT_FAILED and str(ending) in self._failed_imports:
            return Step("scripts", skip_reason="the package does not import")
        tolerable = secondary and self._lacks_extra(member, ending)
        if rule is IMPORT_FAILED and not tolerable:
            self._failed_imports.add(str(ending))
        problem = rule.problem(f"{name} {ending}", member, tolerable=tolerable)
        return Step(name, [problem], ending.done.seconds, ending.output, static_causes=ending.static_causes)

    def _lacks_extra(self, member: str | None, ending: Ending) -> bool:
        """Whether it failed for want of an optional dependency: on the import, or with a message of its own."""
        if ending.done.ok or ending.done.ending:
            return False
        if any(f"[{extra}]" in ending.output for extra in self._wheel.extras):
            return True
        wanted = ending.missing_modules
        if member and member.endswith(".py") and "Traceback" not in ending.done.stderr:
            wanted += [name for name, guarded in imported_names(self._wheel.scan.read(member)) if guarded]
        optional = {_bare_name(each.name) for each in self._wheel.requirements if is_optional(each)}
        # An extra is often named for the module that it brings, as grpc is for grpcio.
        optional = (optional - {_bare_name(self._wheel.project)}) | set(map(_bare_name, self._wheel.extras))
        return not optional.isdisjoint(map(_bare_name, wanted))


def _bare_name(name: str) -> str:
    """What a project and its module have in common, as PyYAML and yaml do."""
    return re.sub(r"^(?:python-|py-?)|-?(?:python|py)$", "", canonicalize_name(name))
