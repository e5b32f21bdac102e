"""Reads a project's metadata without running its build backend, as far as that is certain to give the same."""

from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from wheellock.core.pyproject import GroupInclude, ProjectTable, PyprojectTables
from wheellock.core.text import TextFile
from wheellock.locks.inputs.projects import hatch, poetry, setuptools
from wheellock.locks.inputs.projects.model import (
    Declarations,
    DeclaredDependency,
    ProjectFiles,
    converted,
    table,
    toml_dependencies,
)
from wheellock.locks.inputs.projects.values import module_constant


class BuildSystem(msgspec.Struct, rename="kebab"):
    """The [build-system] table."""

    build_backend: str = "setuptools.build_meta"
    backend_path: list[str] = []


def read_declarations(files: ProjectFiles) -> Declarations:
    file = files.pyproject
    tables = table(file, "", PyprojectTables) or PyprojectTables()
    if not file:
        return _from_backend(files, None)
    groups, listed = poetry.groups(files), tables.dependency_groups
    if older := table(file, "tool.uv.dev-dependencies", list[str]):  # uv adds these to the group "dev".
        listed = listed | {"dev": [*converted(listed.get("dev", []), list[Any], file, "dependency-groups.dev"), *older]}
    groups.update((name, partial(_group, file, name, items)) for name, items in listed.items())
    if not (project := tables.project):
        return replace(_from_backend(files, None), groups=groups)
    extras = project.optional_dependencies
    declared = Declarations(
        name=project.name,
        version=project.version if isinstance(project.version, str) else None,
        requires_python=project.requires_python,
        dependencies=toml_dependencies(file, "dependencies", project.dependencies),
        extras={name: toml_dependencies(file, name, texts) for name, texts in extras.items()},
        groups=groups,
    )
    dynamic = _dynamic_fields(file, project)
    if not dynamic:
        return declared
    supplied = _from_backend(files, project)
    return replace(declared, **{field: getattr(supplied, field) for field in dynamic})


def _group(file: TextFile, name: str, listed: object) -> list[DeclaredDependency | GroupInclude]:
    items = converted(listed, list[str | GroupInclude], file, f"dependency-groups.{name}")
    return [item if isinstance(item, GroupInclude) else toml_dependencies(file, name, [item])[0] for item in items]


def _dynamic_fields(file: TextFile, project: ProjectTable) -> set[str]:
    """Those of ``Declarations`` that the [project] table leaves to the backend."""
    fields = {"version": "version", "dependencies": "dependencies", "optional-dependencies": "extras"}
    dynamic = {field for key, field in fields.items() if key in project.dynamic}
    # Poetry takes its own tables for whatever [project] lacks, declared as dynamic or not.
    if _backend(file) == "poetry":
        stated = {
            "version": project.version,
            "dependencies": project.dependencies,
            "extras": project.optional_dependencies,
        }
        return {field for field, value in stated.items() if not value}
    return dynamic


def _from_backend(files: ProjectFiles, project: ProjectTable | None) -> Declarations:
    match _backend(files.pyproject):
        case "setuptools":
            return setuptools.declarations(files, project)
        case "poetry":
            return poetry.declarations(files)
        case "hatchling" if project:
            return hatch.declarations(files)
        case "flit_core" if project:
            module = table(files.pyproject, "tool.flit.module.name", str) or project.name.replace("-", "_")
            return Declarations(version=module_constant(files, f"{module}.__version__"))
    return Declarations()


def _backend(file: TextFile | None) -> str:
    """Its top package, or "" for one of the project's own."""
    system = table(file, "build-system", BuildSystem)
    if system is None:
        return "poetry" if table(file, "tool.poetry", dict[str, Any]) else "setuptools"
    return "" if system.backend_path else system.build_backend.partition(".")[0]
