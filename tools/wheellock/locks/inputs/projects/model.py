"""What a project's files declare, whichever tool they are written for."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from wheellock.core.errors import InputError
from wheellock.core.plan import Plan
from wheellock.core.pyproject import GroupInclude
from wheellock.core.text import TextFile
from wheellock.core.toml import parse_toml
from wheellock.locks.inputs.lines import refuse_merge_markers

Table = TypeVar("Table")


class DeclaredDependency(msgspec.Struct, frozen=True):
    """One requirement of a project. ``condition`` is a marker that its place adds, as in setuptools' "extra:marker"."""

    text: str
    path: Path
    line: int | None = None
    span: tuple[int, int] | None = None
    condition: str | None = None


class Declarations(msgspec.Struct, frozen=True, kw_only=True):
    """A project's metadata, as far as its files tell. Only a build can tell what is None."""

    name: str | None = None
    version: str | None = None
    requires_python: str | None = None
    dependencies: list[DeclaredDependency] | None = None
    extras: dict[str, list[DeclaredDependency]] | None = None
    # Each is read only if it is asked for, so that a fault in one stops no other.
    groups: Mapping[str, Callable[[], list[DeclaredDependency | GroupInclude]]] = {}


class PackageSource(msgspec.Struct, frozen=True, kw_only=True):
    """The place that uv's or Poetry's settings give for a package: an ``index``, a ``path`` or an ``address``."""

    index: str | None = None
    path: Path | None = None
    address: str | None = None
    editable: bool = False
    # It holds only on these targets, or for the requirements of this extra or group.
    marker: str | None = None
    extra: str | None = None
    group: str | None = None


class ToolSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The indexes, sources, constraints and overrides in uv's or Poetry's settings."""

    index_url: str | None = None
    extra_index_urls: list[str] = []
    find_links: list[str] = []
    no_index: bool = False
    labels: dict[str, str] = {}
    # By canonical name.
    sources: dict[str, list[PackageSource]] = {}
    constraints: list[DeclaredDependency] = []
    overrides: list[DeclaredDependency] = []
    build_constraints: list[DeclaredDependency] = []


class ProjectFiles:
    """A project's folder, as it will be once ``overlay`` is applied."""

    def __init__(self, folder: Path, overlay: Plan, pyproject: str = "pyproject.toml") -> None:
        self.folder, self.overlay, self._pyproject = folder, overlay, pyproject

    def get(self, name: str | Path) -> TextFile | None:
        path = Path(os.path.normpath(self.folder / name))
        if not (os.path.isfile(path) or self.overlay.get(path)):
            return None
        try:
            return self.overlay.read(path)
        except InputError as problem:
            if path.suffix != ".py" or problem.finding.code != "encoding":
                raise
            # Python lets a script name its own encoding. All that matters here is ASCII.
            data = path.read_bytes()
            return TextFile(path, data, data.decode("latin-1"), "latin-1")

    @property
    def pyproject(self) -> TextFile | None:
        return self.get(self._pyproject)


def table(file: TextFile | None, key: str, kind: type[Table]) -> Table | None:
    """The value at a dotted key of a TOML file; "" is the whole file."""
    value: Any = _document(file) if file else None
    for part in filter(None, key.split(".")):
        value = value.get(part) if isinstance(value, dict) else None
    return None if file is None or value is None else converted(value, kind, file, key)


def converted(value: object, kind: type[Table], file: TextFile, key: str) -> Table:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as problem:
        message = f"{key}: {problem}" if key else str(problem)
        raise InputError("invalid-pyproject", message, file.path, fix="Correct the value.") from None


@lru_cache(maxsize=256)
def _document(file: TextFile) -> dict[str, Any]:
    refuse_merge_markers(file)
    return parse_toml(file)


def quoted_dependency(file: TextFile, text: str, after: int) -> DeclaredDependency:
    """One that is a string in TOML or Python. It is looked for from an offset on, and then in the whole file."""
    spellings = (f'"{text}"', f"'{text}'", '"{}"'.format(text.replace('"', r"\"")))
    for start in (max(after, 0), 0):
        if found := [(at, len(each)) for each in spellings if (at := file.text.find(each, start)) >= 0]:
            at, length = min(found)
            return DeclaredDependency(
                text.strip(), file.path, file.text.count("\n", 0, at) + 1, (at + 1, at + length - 1)
            )
    return DeclaredDependency(text.strip(), file.path)


def toml_dependencies(file: TextFile, key: str, texts: list[str]) -> list[DeclaredDependency]:
    after = file.text.find(f"\n{key} =")
    return [quoted_dependency(file, text, after) for text in texts]


def git_address(url: str, revision: str | None, subdirectory: str | None) -> str:
    """As pip spells it."""
    if "://" not in url:  # login@host:path
        url = "ssh://" + url.replace(":", "/", 1)
    address = f"git+{url.removeprefix('git+')}"
    return with_subdirectory(f"{address}@{revision}" if revision else address, subdirectory)


def with_subdirectory(address: str, subdirectory: str | None) -> str:
    return f"{address}#subdirectory={subdirectory}" if subdirectory else address
