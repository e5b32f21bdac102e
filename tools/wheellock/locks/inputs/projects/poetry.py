"""Poetry's tables. Its own library translates its version constraints, so that they mean what they do to Poetry."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.paths import normal
from wheellock.core.pyproject import GroupInclude
from wheellock.core.text import TextFile
from wheellock.index.policy import default_index
from wheellock.locks.inputs.projects.model import (
    Declarations,
    DeclaredDependency,
    PackageSource,
    ProjectFiles,
    ToolSettings,
    git_address,
    table,
    with_subdirectory,
)

_Constraints = dict[str, str | dict[str, Any] | list[dict[str, Any]]]
# The keys of a dependency that a requirement can express. The others say where it comes from.
_REQUIREMENT_KEYS = ("version", "extras", "python", "platform", "markers")


class _Group(msgspec.Struct, rename="kebab"):
    """A [tool.poetry.group.*] table."""

    dependencies: _Constraints = {}
    include_groups: list[str] = []


class _PoetrySource(msgspec.Struct):
    """A [[tool.poetry.source]] table. One with no ``url`` stands for the default index."""

    name: str
    url: str | None = None
    priority: str = "primary"
    secondary: bool = False

    @property
    def is_primary(self) -> bool:
        return self.priority in ("primary", "default") and not self.secondary


class _PoetryTable(msgspec.Struct, rename="kebab"):
    """The [tool.poetry] table."""

    name: str | None = None
    version: str | None = None
    dependencies: _Constraints = {}
    dev_dependencies: _Constraints = {}
    extras: dict[str, list[str]] = {}
    group: dict[str, _Group] = {}
    source: list[_PoetrySource] = []

    @property
    def groups(self) -> dict[str, _Group]:
        if not self.dev_dependencies:
            return self.group
        dev = self.group.get("dev", _Group())
        return self.group | {"dev": _Group(self.dev_dependencies | dev.dependencies, dev.include_groups)}


def declarations(files: ProjectFiles) -> Declarations:
    file = files.pyproject
    if not (file and (poetry := table(file, "tool.poetry", _PoetryTable))):
        return Declarations(dependencies=[], extras={})
    listed = list(_each(poetry.dependencies))

    def of_extra(names: list[str]) -> list[DeclaredDependency]:
        wanted = set(map(canonicalize_name, names))
        return [_dependency(file, name, each) for name, each in listed if canonicalize_name(name) in wanted]

    return Declarations(
        name=poetry.name,
        version=poetry.version,
        dependencies=[_dependency(file, name, each) for name, each in listed if not each.get("optional")],
        extras={extra: of_extra(names) for extra, names in poetry.extras.items()},
    )


def groups(files: ProjectFiles) -> dict[str, Callable[[], list[DeclaredDependency | GroupInclude]]]:
    file = files.pyproject
    if not (file and (poetry := table(file, "tool.poetry", _PoetryTable))):
        return {}
    return {key: partial(_group, file, group) for key, group in poetry.groups.items()}


def _group(file: TextFile, group: _Group) -> list[DeclaredDependency | GroupInclude]:
    own = (_dependency(file, name, each) for name, each in _each(group.dependencies))
    return [*map(GroupInclude, group.include_groups), *own]


def settings(files: ProjectFiles) -> ToolSettings:
    file = files.pyproject
    if not (file and (poetry := table(file, "tool.poetry", _PoetryTable))):
        return ToolSettings()
    searched = sorted(
        (each for each in poetry.source if each.priority != "explicit"), key=lambda each: not each.is_primary
    )
    urls = [each.url for each in searched if each.url]
    # Poetry leaves the default index out once there is a primary source, unless it is listed too.
    replaces_default = any(each.is_primary for each in searched) and len(urls) == len(searched)
    sources: dict[str, list[PackageSource]] = {}
    of_groups = ((key, group.dependencies) for key, group in poetry.groups.items())
    for group, constraints in [(None, poetry.dependencies), *of_groups]:
        for name, each in _each(constraints):
            if source := _source(file, name, each, group, poetry.source):
                sources.setdefault(canonicalize_name(name), []).append(source)
    return ToolSettings(
        index_url=urls[-1] if replaces_default else None,
        extra_index_urls=urls[:-1] if replaces_default else urls,
        labels={each.name: each.url for each in poetry.source if each.url},
        sources=sources,
    )


def _each(constraints: _Constraints) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dependency in the long form. A list gives a name several, for different targets."""
    for name, value in constraints.items():
        listed = value if isinstance(value, list) else [{"version": value} if isinstance(value, str) else value]
        if name.lower() != "python":
            yield from ((name, each) for each in listed)


def _dependency(file: TextFile, name: str, constraint: dict[str, Any]) -> DeclaredDependency:
    from poetry.core.factory import Factory

    line = _line(file, name)
    try:
        kept = {key: constraint[key] for key in _REQUIREMENT_KEYS if key in constraint}
        return DeclaredDependency(Factory.create_dependency(name, kept).to_pep_508(), file.path, line)
    except (ValueError, TypeError, AttributeError) as problem:
        message = f"Poetry cannot read the dependency on {name}: {str(problem).strip().splitlines()[0]}"
        raise InputError("invalid-requirement", message, file.path, line, "Correct its constraint.") from None


def _source(
    file: TextFile, name: str, constraint: dict[str, Any], group: str | None, indexes: list[_PoetrySource]
) -> PackageSource | None:
    text = {key: str(value) for key, value in constraint.items()}
    place: dict[str, Any]
    if "git" in text:
        revision = text.get("rev") or text.get("tag") or text.get("branch")
        place = {"address": git_address(text["git"], revision, text.get("subdirectory"))}
    elif path := text.get("path") or text.get("file"):
        place = {"path": normal(file.path.parent / path), "editable": constraint.get("develop") is True}
    elif "url" in text:
        place = {"address": with_subdirectory(text["url"], text.get("subdirectory"))}
    elif "source" in text:
        urls = {"pypi": None} | {each.name.lower(): each.url for each in indexes}
        if text["source"].lower() not in urls:
            message = f"{name} is to come from the source {text['source']}, which is not defined"
            raise InputError(
                "unknown-index", message, file.path, _line(file, name), "Add it as [[tool.poetry.source]]."
            )
        place = {"index": urls[text["source"].lower()] or default_index()}
    else:
        return None
    marker = _dependency(file, name, constraint).text.partition(";")[2].strip()
    return PackageSource(**place, marker=marker or None, group=group)


def _line(file: TextFile, name: str) -> int | None:
    at = file.text.find(f"\n{name} =")
    return file.text.count("\n", 0, at) + 2 if at >= 0 else None
