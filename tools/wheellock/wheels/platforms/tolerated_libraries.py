"""Why a wheel may load although the loader, left to itself, would not find one of its libraries."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.wheels.model.imports import import_guards
from wheellock.wheels.model.places import SITE_PACKAGES, expanded, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel

_SHORTEST_TELLING_WORD = 3


class InstalledDependencies(msgspec.Struct, frozen=True):
    """What was installed with a wheel: canonical project names, and the file names of their libraries."""

    projects: frozenset[str]
    libraries: frozenset[str]

    def bring(self, library: str) -> bool:
        """Once it is loaded, libfoo.so.1.2 also answers for its SONAME, libfoo.so.1."""
        wanted = posixpath.basename(library).lower()
        return any(f"{name.lower()}.".startswith(f"{wanted}.") for name in self.libraries)


def with_tolerance(
    wheel: AuditedWheel, problems: Iterable[WheelProblem], installed: InstalledDependencies | None = None
) -> Iterator[WheelProblem]:
    """
    The same problems, with each that may do no harm marked as tolerable and saying why. Where the dependencies have
    been ``installed``, nothing is guessed about them: a library that they bring is no problem, and no other is excused.
    """
    distinct = list(dict.fromkeys(problems))
    tolerance = _Tolerance(wheel, distinct, installed.projects if installed else frozenset())
    for problem in distinct:
        if installed and problem.code == "library-missing" and installed.bring(problem.library or ""):
            continue
        reason = tolerance.reason(problem)
        if reason:
            cause = reason if problem.code == "library-missing" else None
            yield replace(problem, message=f"{problem.message}; {reason}", tolerable=True, cause=cause)
        else:
            yield problem


class _Tolerance:
    """The reasons for which a wheel's missing libraries may not matter."""

    def __init__(self, wheel: AuditedWheel, problems: list[WheelProblem], installed: frozenset[str]) -> None:
        self._wheel, self._installed = wheel, installed
        self._unmet: dict[str, set[str]] = defaultdict(set)
        for problem in problems:
            if problem.member and problem.library:
                self._unmet[problem.member].add(problem.library)

    def reason(self, problem: WheelProblem) -> str | None:
        if problem.tolerable or not (problem.library and problem.member in self._wheel.code):
            return None
        if problem.code == "library-unreachable":
            return "it loads only once another file has loaded that library" if self._is_loaded_first(problem) else None
        if dependency := self._suppliers.get(problem.member):
            return f"it may come with the dependency {dependency}"
        if self._import_guards.get(problem.member):
            return "the package carries on without that module"
        return None

    def _is_loaded_first(self, problem: WheelProblem) -> bool:
        """A loader does not search for a name that is loaded already. A program starts with nothing loaded."""
        return problem.library in self._loaded_by_others and not self._wheel.code[problem.member or ""].is_executable

    @cached_property
    def _loaded_by_others(self) -> set[str]:
        """The libraries of the wheel that go by a name which some other library does find, or that Python imports."""
        code = {member: facts for member, facts in self._wheel.code.items() if not facts.is_executable}
        found = {name for member, facts in code.items() for name in set(facts.needed) - self._unmet.get(member, set())}
        imported = {name for member in self._wheel.extensions & code.keys() for name in code[member].own_names}
        return imported | (found & {name for facts in code.values() for name in facts.own_names})

    @cached_property
    def _suppliers(self) -> dict[str, str]:
        """For each binary, a dependency that it is built against. What else that brings cannot be told from here."""
        wheel = self._wheel
        known = {wheel.project, *self._installed}
        dependencies = [each.name for each in wheel.requirements if canonicalize_name(each.name) not in known]
        return {
            member: name
            for member, libraries in self._unmet.items()
            for name in reversed(dependencies)
            if member in wheel.code and (self._is_named_for(name, libraries) or self._searches(name, member))
        }

    def _is_named_for(self, dependency: str, libraries: Iterable[str]) -> bool:
        """As libtorch_cpu.so is for torch, and Qt6Core.dll for PyQt6-Qt6."""
        words = set(_words(dependency)) - set(_words(self._wheel.project))
        patterns = [rf"(?i:(?:lib)?{word})(?![a-z])" for word in words if len(word) >= _SHORTEST_TELLING_WORD]
        return any(re.match(pattern, posixpath.basename(name)) for pattern in patterns for name in libraries)

    def _searches(self, dependency: str, member: str) -> bool:
        """Whether the search path leads to a folder named for it, as nvidia/cublas/lib for nvidia-cublas."""
        wheel, name = self._wheel, _words(dependency)
        places = expanded(wheel.code[member].search_path, location(member))
        for folder in {place.removeprefix(f"{SITE_PACKAGES}/") for place in places} - wheel.folders:
            top, words = folder.partition("/")[0], _words(folder)
            # Within one of the wheel's own packages, a shared first word says nothing.
            own = top in wheel.folders or top.endswith(".libs")
            if name[0] == words[0] and (not own or set(name) <= set(words)):
                return True
        return False

    @cached_property
    def _import_guards(self) -> dict[str, bool]:
        return import_guards(self._wheel, self._wheel.extensions & self._unmet.keys())


def _words(name: str) -> list[str]:
    return re.split(r"[-_./]", name.lower())
