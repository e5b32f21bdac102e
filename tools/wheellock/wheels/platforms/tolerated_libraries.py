"""Why a wheel may load although the loader, left to itself, would not find one of its libraries."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from wheellock.wheels.model.places import SITE_PACKAGES, expanded, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.sources import imported_names
from wheellock.wheels.platforms.audited import AuditedWheel

_SHORTEST_TELLING_WORD = 3


def with_tolerance(wheel: AuditedWheel, causes: Iterable[WheelProblem]) -> Iterator[WheelProblem]:
    """The same causes, with each that has an excuse marked as tolerable and saying why."""
    distinct = list(dict.fromkeys(causes))
    excuses = _Excuses(wheel, distinct)
    for cause in distinct:
        excuse = excuses.find(cause)
        yield replace(cause, message=f"{cause.message}; {excuse}", tolerable=True) if excuse else cause


with_excuses = with_tolerance


class _Excuses:
    def __init__(self, wheel: AuditedWheel, causes: list[WheelProblem]) -> None:
        self._wheel = wheel
        self._unmet: dict[str, set[str]] = defaultdict(set)
        for cause in causes:
            if cause.member and cause.library:
                self._unmet[cause.member].add(cause.library)

    def find(self, cause: WheelProblem) -> str | None:
        if not (cause.library and cause.member in self._wheel.code):
            return None
        if cause.code == "library-unreachable":
            return "it loads only once another file has loaded that library" if self._is_loaded_first(cause) else None
        if dependency := self._suppliers.get(cause.member):
            return f"it may come with the dependency {dependency}"
        if _module_name(cause.member) in self._optional_extensions:
            return "the package carries on without that module"
        return None

    def _is_loaded_first(self, cause: WheelProblem) -> bool:
        """A loader does not search for a name that is loaded already. A program starts with nothing loaded."""
        return cause.library in self._loaded_by_others and not self._wheel.code[cause.member or ""].is_executable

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
        dependencies = [each.name for each in wheel.requirements if _words(each.name) != _words(wheel.project)]
        return {
            member: name
            for member, libraries in self._unmet.items()
            for name in reversed(dependencies if member in wheel.code else [])
            if self._is_named_for(name, libraries) or self._searches(name, member)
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
    def _optional_extensions(self) -> set[str]:
        """The names of the extensions that the package imports, and only where it allows for an ImportError."""
        wanted = set(map(_module_name, self._wheel.extensions & self._unmet.keys()))
        imports: set[tuple[str, bool]] = set()
        for module in self._wheel.modules if wanted else ():
            source = self._wheel.source(module) or b""
            if any(name.encode() in source for name in wanted):
                imports.update(imported_names(source))
        return {name for name in wanted if (name, True) in imports and (name, False) not in imports}


def _module_name(member: str) -> str:
    return posixpath.basename(member).partition(".")[0]


def _words(name: str) -> list[str]:
    return re.split(r"[-_./]", name.lower())
