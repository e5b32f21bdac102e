"""The requirements in a pyproject.toml: its dependencies, extras and dependency groups."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError, UsageError
from wheellock.core.paths import relative
from wheellock.core.pyproject import GroupInclude, ProjectTable, parse_pyproject
from wheellock.core.requirements import only_where
from wheellock.core.text import TextFile
from wheellock.core.wording import did_you_mean, listing
from wheellock.locks.inputs.entries import make_entry
from wheellock.locks.inputs.model import DEEPEST_INCLUDE, Entry

MOST_INCLUDES = 2000


class Pyproject:
    def __init__(self, file: TextFile, root: Path) -> None:
        self._file, self._root = file, root
        self._document = parse_pyproject(file)
        self._project = self._document.project or ProjectTable()
        self._name = canonicalize_name(self._project.name)
        self._expansions = 0

    def dependencies(self, extras: Sequence[str]) -> Iterator[Entry]:
        dynamic = {"dependencies", *(["optional-dependencies"] if extras else [])} & set(self._project.dynamic)
        if dynamic or not (self._document.project or self._document.dependency_groups):
            message = "the dependencies are dynamic" if dynamic else "there is no [project] table"
            fix = "List them under [project], or lock the requirements file that they come from."
            raise InputError("dynamic-dependencies", message, self._file.path, fix=fix)
        yield from self._entries(self._project.dependencies, "dependencies", "", ())
        for extra in extras:
            yield from self._extra(extra, ())

    def group(self, name: str, above: tuple[str, ...] = ()) -> Iterator[Entry]:
        key = self._key("dependency group", name, self._document.dependency_groups)
        self._count_expansion(above)
        if key in above:
            message = f"dependency groups include each other: {' -> '.join((*above, key))}"
            raise InputError("include-cycle", message, self._file.path, fix="Remove one of the includes.")
        for item in self._document.dependency_groups[key]:
            if isinstance(item, GroupInclude):
                yield from self.group(item.include_group, (*above, key))
            else:
                yield from self._entries([item], key, f":{key}", ())

    def _extra(self, name: str, above: tuple[str, ...]) -> Iterator[Entry]:
        key = self._key("extra", name, self._project.optional_dependencies)
        self._count_expansion(above)
        if key not in above:
            yield from self._entries(self._project.optional_dependencies[key], key, "", (*above, key))

    def _entries(self, texts: list[str], key: str, suffix: str, above: tuple[str, ...]) -> Iterator[Entry]:
        via = f"{self._project.name} ({relative(self._file.path, self._root)}{suffix})".strip()
        for text in texts:
            span = self._span(text, key)
            line = span and self._file.text.count("\n", 0, span[0]) + 1
            entry = make_entry(text.strip(), self._root, self._file.path, line)
            if entry.name != self._name:
                yield replace(entry, via=via, span=span)
                continue
            # The project's own name stands for its dependencies and the extras named.
            own = [] if above or not suffix else list(self.dependencies(()))
            own += [each for extra in sorted(entry.requirement.extras) for each in self._extra(extra, above)]
            for each in own:
                yield replace(each, requirement=only_where(each.requirement, entry.requirement.marker))

    def _count_expansion(self, above: tuple[str, ...]) -> None:
        self._expansions += 1
        if len(above) >= DEEPEST_INCLUDE or self._expansions > MOST_INCLUDES:
            message = f"groups or extras include each other more than {DEEPEST_INCLUDE} deep or {MOST_INCLUDES} times"
            raise InputError("too-deep", message, self._file.path, fix="Include each one once, from the top one.")

    def _key(self, kind: str, name: str, table: dict[str, Any]) -> str:
        for key in table:
            if canonicalize_name(key) == canonicalize_name(name):
                return key
        fix = did_you_mean(name, table) or f"It has {listing(table) or 'none'}."
        raise UsageError(f"unknown-{kind.split()[-1]}", f"the project has no {kind} {name}", self._file.path, fix=fix)

    def _span(self, text: str, key: str) -> tuple[int, int] | None:
        source = self._file.text
        spellings = (f'"{text}"', f"'{text}'", '"{}"'.format(text.replace('"', r"\"")))
        for after in (source.find(f"\n{key} ="), 0):
            found = [(at, len(each)) for each in spellings if (at := source.find(each, max(after, 0))) >= 0]
            if found:
                start, length = min(found)
                return start + 1, start + length - 1
        return None
