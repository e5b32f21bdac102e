"""The standard tables of a pyproject.toml."""

from typing import Any

import msgspec

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile
from wheellock.core.toml import parse_toml


class ProjectTable(msgspec.Struct, rename="kebab"):
    """The [project] table."""

    name: str = ""
    version: str | float | None = None
    requires_python: str | None = None
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class GroupInclude(msgspec.Struct, rename="kebab"):
    """An item of a dependency group that stands for another group."""

    include_group: str


class PyprojectTables(msgspec.Struct, rename="kebab"):
    """The tables that say what a project needs."""

    project: ProjectTable | None = None
    # PEP 735 has a group judged only when it is used.
    dependency_groups: dict[str, Any] = {}


def parse_pyproject(file: TextFile) -> PyprojectTables:
    try:
        return msgspec.convert(parse_toml(file), PyprojectTables)
    except msgspec.ValidationError as problem:
        raise InputError("invalid-pyproject", str(problem), file.path, fix="Correct the value.") from None
