"""uv's settings: its indexes, [tool.uv.sources], workspaces, and its constraints and overrides."""

from pathlib import Path
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_path, local_path
from wheellock.core.errors import InputError
from wheellock.core.paths import normal
from wheellock.core.text import TextFile
from wheellock.locks.inputs.projects.model import (
    DeclaredDependency,
    PackageSource,
    ProjectFiles,
    ToolSettings,
    git_address,
    table,
    toml_dependencies,
    with_subdirectory,
)

# An override with this marker takes its package out of every list of dependencies.
_NOWHERE = "sys_platform == 'never'"


class _UvIndex(msgspec.Struct):
    """A [[tool.uv.index]] table."""

    url: str
    name: str | None = None
    explicit: bool = False
    default: bool = False
    format: str = "simple"


class _IndexKeys(msgspec.Struct, rename="kebab"):
    """The keys about indexes that both [tool.uv] and [tool.uv.pip] have."""

    index: list[_UvIndex] = []
    index_url: str | None = None
    extra_index_url: list[str] = []
    find_links: list[str] = []
    no_index: bool = False


class _UvTable(_IndexKeys, rename="kebab"):
    """The [tool.uv] table, or a uv.toml."""

    pip: _IndexKeys = msgspec.field(default_factory=_IndexKeys)
    constraint_dependencies: list[str] = []
    override_dependencies: list[str | dict[str, Any]] = []
    build_constraint_dependencies: list[str | dict[str, Any]] = []
    exclude_dependencies: list[str | dict[str, Any]] = []


class _UvSource(msgspec.Struct, forbid_unknown_fields=True):
    """A value of [tool.uv.sources]. A key that is not known here might change where the package comes from."""

    index: str | None = None
    git: str | None = None
    rev: str | None = None
    tag: str | None = None
    branch: str | None = None
    lfs: bool = False
    url: str | None = None
    subdirectory: str | None = None
    path: str | None = None
    workspace: bool = False
    editable: bool | None = None
    package: bool | None = None
    marker: str | None = None
    extra: str | None = None
    group: str | None = None


class _Workspace(msgspec.Struct):
    """The [tool.uv.workspace] table."""

    members: list[str] = []
    exclude: list[str] = []


def settings(files: ProjectFiles) -> ToolSettings:
    """For a run in this folder: the indexes, constraints and overrides. A workspace's are those of its root."""
    top = _workspace_root(files) or files
    own_file = top.get("uv.toml")
    shared = table(top.pyproject, "tool.uv", _UvTable) or _UvTable()
    keys = table(own_file, "", _UvTable) or shared
    indexes = _indexes(files, top)
    searched = [each for each in indexes if not each.explicit and each.format != "flat"]
    main = next((each.url for each in searched if each.default), None)
    # An explicit index that is also the default takes the public one away, and leaves only those that are searched.
    lacks_default = main is None and any(each.default and each.explicit for each in indexes)
    if lacks_default and searched:
        main = searched[-1].url
    written_main = keys.pip.index_url or keys.index_url
    extras = [_absolute(each, top.folder) for each in (*keys.pip.extra_index_url, *keys.extra_index_url)]
    links = [_absolute(each, top.folder) for each in (*keys.pip.find_links, *keys.find_links)]
    excluded = _listed(top.pyproject, "exclude-dependencies", shared.exclude_dependencies)
    return ToolSettings(
        index_url=main or (written_main and _absolute(written_main, top.folder)),
        extra_index_urls=[*(each.url for each in searched if each.url != main), *extras],
        find_links=[*(each.url for each in indexes if each.format == "flat" and not each.explicit), *links],
        no_index=keys.no_index or keys.pip.no_index or (lacks_default and not searched),
        labels={each.name: each.url for each in reversed(indexes) if each.name},
        constraints=_listed(top.pyproject, "constraint-dependencies", [*shared.constraint_dependencies]),
        overrides=[
            *_listed(top.pyproject, "override-dependencies", shared.override_dependencies),
            *(msgspec.structs.replace(each, condition=_NOWHERE, span=None) for each in excluded),
        ],
        build_constraints=_listed(top.pyproject, "build-constraint-dependencies", shared.build_constraint_dependencies),
    )


def sources_of(files: ProjectFiles, name: str) -> list[PackageSource]:
    """Where this project takes a package from. A member of a workspace falls back on what the root says."""
    top = _workspace_root(files) or files
    for owner in (files, top):
        listed = table(owner.pyproject, "tool.uv.sources", dict[str, Any]) or {}
        for key, value in listed.items():
            if canonicalize_name(key) == name:
                return [_source(name, each, owner, top) for each in (value if isinstance(value, list) else [value])]
    return []


def names_with_sources(files: ProjectFiles) -> set[str]:
    tables = (
        table(each.pyproject, "tool.uv.sources", dict[str, Any]) for each in (files, _workspace_root(files)) if each
    )
    return {canonicalize_name(key) for listed in tables for key in listed or {}}


def _source(name: str, value: object, owner: ProjectFiles, top: ProjectFiles) -> PackageSource:
    def refusal(problem: str, fix: str) -> InputError:
        return InputError("uv-source", f"the source of {name} {problem}", owner.folder / "pyproject.toml", fix=fix)

    try:
        source = msgspec.convert(value, _UvSource)
    except msgspec.ValidationError as problem:
        fix = "Correct it, or write the requirement as `name @ address`."
        raise refusal(f"cannot be honoured: {problem}", fix) from None
    place: dict[str, Any]
    if source.git and not source.path:
        place = {"address": git_address(source.git, source.rev or source.tag or source.branch, source.subdirectory)}
    elif source.url:
        place = {"address": with_subdirectory(source.url, source.subdirectory)}
    elif source.path and not source.git:
        place = {"path": normal(owner.folder / source.path), "editable": bool(source.editable)}
    elif source.workspace:
        if not (member := _member_named(top, name)):
            raise refusal("is the workspace, which has no such member", "Add it to `members` in [tool.uv.workspace].")
        place = {"path": member, "editable": source.editable is not False}
    elif source.index:
        index = next((each for each in _indexes(owner, top) if each.name == source.index), None)
        if index is None:
            raise refusal(f"is the index {source.index}, which is not defined", "Add it as [[tool.uv.index]].")
        if index.format == "flat":
            raise refusal("is a flat index, to which a package cannot be tied", "Name its wheel with `url` or `path`.")
        place = {"index": index.url}
    else:
        raise refusal("cannot be honoured", "Give it just one of index, git, url, path and workspace.")
    return PackageSource(**place, marker=source.marker, extra=source.extra, group=source.group)


def _indexes(files: ProjectFiles, top: ProjectFiles) -> list[_UvIndex]:
    """In uv's order of precedence, with paths made absolute."""
    found = []
    for owner in dict.fromkeys([files, top]):
        tables = table(owner.get("uv.toml"), "", _UvTable), table(owner.pyproject, "tool.uv", _UvTable)
        for keys in filter(None, tables):
            listed = (*keys.pip.index, *keys.index)
            found += [msgspec.structs.replace(each, url=_absolute(each.url, owner.folder)) for each in listed]
    return found


def _absolute(location: str, folder: Path) -> str:
    return str(normal(folder / local_path(location))) if is_path(location) else location


def _listed(file: TextFile | None, key: str, values: list[str | dict[str, Any]]) -> list[DeclaredDependency]:
    texts = [each for each in values if isinstance(each, str)]
    if file and len(texts) < len(values):
        message = f"tool.uv.{key} holds a table, which cannot be honoured"
        raise InputError("uv-source", message, file.path, fix="Give each item as a plain requirement.")
    return toml_dependencies(file, key, texts) if file else []


def _workspace_root(files: ProjectFiles) -> ProjectFiles | None:
    """As in uv, the search ends at the first pyproject.toml above the project."""
    if table(files.pyproject, "tool.uv.workspace", _Workspace):
        return files
    above = next((folder for folder in files.folder.parents if (folder / "pyproject.toml").is_file()), None)
    if above is None or b"workspace" not in (above / "pyproject.toml").read_bytes():
        return None
    top = ProjectFiles(above, files.overlay)
    return top if files.folder in members(top) else None


def members(top: ProjectFiles) -> list[Path]:
    import glob

    def matches(patterns: list[str]) -> set[Path]:
        names = (name for pattern in patterns for name in glob.glob(pattern, root_dir=top.folder, recursive=True))
        return {normal(top.folder / name) for name in names}

    workspace = table(top.pyproject, "tool.uv.workspace", _Workspace) or _Workspace()
    return [top.folder, *sorted(matches(workspace.members) - matches(workspace.exclude))]


def _member_named(top: ProjectFiles, name: str) -> Path | None:
    for folder in members(top):
        if canonicalize_name(table(top.get(folder / "pyproject.toml"), "project.name", str) or "") == name:
            return folder
    return None
