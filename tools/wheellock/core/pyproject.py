"""The standard tables of a pyproject.toml."""

import msgspec

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile
from wheellock.core.toml import parse_toml


class ProjectTable(msgspec.Struct, rename="kebab"):
    name: str = ""
    version: str | None = None
    requires_python: str | None = None
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class GroupInclude(msgspec.Struct, rename="kebab"):
    include_group: str


class PyprojectTables(msgspec.Struct, rename="kebab"):
    project: ProjectTable | None = None
    dependency_groups: dict[str, list[str | GroupInclude]] = {}


def parse_pyproject(file: TextFile) -> PyprojectTables:
    try:
        return msgspec.convert(parse_toml(file), PyprojectTables)
    except msgspec.ValidationError as problem:
        raise InputError("invalid-pyproject", str(problem), file.path, fix="Correct the value.") from None
