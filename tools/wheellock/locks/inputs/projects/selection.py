"""Picks a project's requirements: its dependencies, and those of some extras or of a dependency group."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from packaging.markers import InvalidMarker, Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError, UsageError
from wheellock.core.paths import relative
from wheellock.core.pyproject import GroupInclude
from wheellock.core.requirements import only_where
from wheellock.core.wording import did_you_mean, listing
from wheellock.locks.inputs.entries import make_entry
from wheellock.locks.inputs.lines import quoted
from wheellock.locks.inputs.model import DEEPEST_INCLUDE, Entry
from wheellock.locks.inputs.projects.model import Declarations, DeclaredDependency

MOST_INCLUDES = 2000


class NeedsBuildError(Exception):
    """The requirements that were asked for are dynamic."""


class Selected(msgspec.Struct, frozen=True):
    """A requirement, and the extra or group that lists it."""

    entry: Entry
    extra: str | None = None
    group: str | None = None


class Selection:
    """
    One walk over the lists of the project whose file is ``path``. Relative paths start from ``folder``.

    With ``keeps_itself``, a requirement on the project's own extras is one on its folder.
    """

    def __init__(self, declared: Declarations, path: Path, folder: Path, *, keeps_itself: bool = False) -> None:
        self._declared, self._path, self._folder, self._keeps_itself = declared, path, folder, keeps_itself
        self._name = canonicalize_name(declared.name or "")
        self._expansions = 0

    def dependencies(self, extras: Iterable[str] | None) -> Iterator[Selected]:
        """``extras`` None means all."""
        if self._declared.dependencies is None:
            raise NeedsBuildError
        yield from self._selected(self._declared.dependencies, ())
        for extra in self._extras if extras is None else extras:
            yield from self._extra(extra, ())

    def group(self, name: str, above: tuple[str, ...] = ()) -> Iterator[Selected]:
        key = self._key("dependency group", name, self._declared.groups)
        self._count_expansion(above)
        if key in above:
            message = f"dependency groups include each other: {' -> '.join((*above, key))}"
            raise InputError("include-cycle", message, self._path, fix="Remove one of the includes.")
        for item in self._declared.groups[key]():
            if isinstance(item, GroupInclude):
                yield from self.group(item.include_group, (*above, key))
            else:
                yield from self._selected([item], (), key)

    @property
    def _extras(self) -> dict[str, list[DeclaredDependency]]:
        if self._declared.extras is None:
            raise NeedsBuildError
        return self._declared.extras

    def _extra(self, name: str, above: tuple[str, ...]) -> Iterator[Selected]:
        key = self._key("extra", name, self._extras)
        self._count_expansion(above)
        if key not in above:
            yield from self._selected(self._extras[key], (*above, key))

    def _selected(
        self, listed: list[DeclaredDependency], extras: tuple[str, ...], group: str | None = None
    ) -> Iterator[Selected]:
        """``extras`` are those that led here, the last being the one that has this list."""
        for dependency in listed:
            entry = entry_of(dependency, self._folder)
            is_itself = entry.name == self._name
            if is_itself and self._keeps_itself:
                entry = located(entry, f"file:{relative(self._path.parent, self._folder)}", self._folder)
            if not is_itself or self._keeps_itself:
                yield Selected(entry, extras[-1] if extras else None, group)
                continue
            # The project's own name stands for its dependencies and the extras named.
            own = list(self.dependencies(())) if group else []
            own += [each for extra in sorted(entry.requirement.extras) for each in self._extra(extra, extras)]
            for each in own:
                requirement = restricted(each.entry.requirement, entry.requirement.marker, entry.path)
                yield replace(each, entry=replace(each.entry, requirement=requirement))

    def _count_expansion(self, above: tuple[str, ...]) -> None:
        self._expansions += 1
        if len(above) >= DEEPEST_INCLUDE or self._expansions > MOST_INCLUDES:
            message = f"groups or extras include each other more than {DEEPEST_INCLUDE} deep or {MOST_INCLUDES} times"
            raise InputError("too-deep", message, self._path, fix="Include each one once, from the top one.")

    def _key(self, kind: str, name: str, table: Mapping[str, Any]) -> str:
        for key in table:
            if canonicalize_name(key) == canonicalize_name(name):
                return key
        fix = did_you_mean(name, table) or f"It has {listing(table) or 'none'}."
        raise UsageError(f"unknown-{kind.split()[-1]}", f"the project has no {kind} {name}", self._path, fix=fix)


def entry_of(dependency: DeclaredDependency, folder: Path) -> Entry:
    entry = make_entry(dependency.text, folder, dependency.path, dependency.line)
    requirement = restricted(entry.requirement, marker_at(dependency.condition, dependency.path), dependency.path)
    return replace(entry, requirement=requirement, span=dependency.span, text=dependency.text)


def located(entry: Entry, location: str, folder: Path, *, editable: bool = False) -> Entry:
    """The same package, extras and marker, at a path or an address in place of its versions."""
    extras = f"[{','.join(sorted(entry.requirement.extras))}]" if entry.requirement.extras else ""
    found = make_entry(f"{entry.name}{extras} @ {location}", folder, entry.path, entry.line, editable=editable)
    requirement = restricted(found.requirement, entry.requirement.marker, entry.path)
    return replace(found, requirement=requirement, via=entry.via, override=entry.override)


def restricted(requirement: Requirement, marker: Marker | None, path: Path | None) -> Requirement:
    """The requirement under one more marker, which may make it too long."""
    try:
        return only_where(requirement, marker)
    except ValueError as problem:
        message = f"the marker of {requirement.name} cannot be used: {problem}"
        raise InputError("invalid-marker", message, path, fix="Simplify it.") from None


def marker_at(text: str | None, path: Path | None) -> Marker | None:
    try:
        # Parsed twice: it will be written out and read again, and an escape may not survive that.
        return Marker(str(Marker(text))) if text else None
    except (InvalidMarker, RecursionError):
        fix = "Write it as pip reads it, such as `sys_platform == 'linux'`."
        raise InputError("invalid-marker", f"{quoted(text or '')} is not a marker", path, fix=fix) from None
