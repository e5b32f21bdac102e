"""What setuptools makes of [tool.setuptools.dynamic], setup.py and setup.cfg, in that order of precedence."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from wheellock.core.errors import InputError
from wheellock.core.pyproject import ProjectTable
from wheellock.core.text import TextFile
from wheellock.locks.inputs.projects.model import (
    Declarations,
    DeclaredDependency,
    ProjectFiles,
    quoted_dependency,
    table,
)
from wheellock.locks.inputs.projects.values import all_listed_in, listed_in, module_constant

Extras = dict[str, list[DeclaredDependency]]


class _Directive(msgspec.Struct):
    """The file or the attribute that holds a dynamic field's value."""

    file: str | list[str] = []
    attr: str | None = None


class _DynamicTable(msgspec.Struct, rename="kebab"):
    """The [tool.setuptools.dynamic] table."""

    version: _Directive | None = None
    dependencies: _Directive | None = None
    optional_dependencies: dict[str, _Directive] | None = None


def declarations(files: ProjectFiles, project: ProjectTable | None) -> Declarations:
    found = _from_setup_cfg(files)
    if script := files.get("setup.py"):
        found = _with_setup_py(found, script)
    dynamic = (project and table(files.pyproject, "tool.setuptools.dynamic", _DynamicTable)) or _DynamicTable()
    if dynamic.version:
        found = replace(found, version=_version(files, dynamic.version))
    if dynamic.dependencies:
        found = replace(found, dependencies=listed_in(files, dynamic.dependencies.file))
    if dynamic.optional_dependencies is not None:
        names = {extra: directive.file for extra, directive in dynamic.optional_dependencies.items()}
        found = replace(found, extras=all_listed_in(files, names))
    return _with_conditions(found)


def _version(files: ProjectFiles, directive: _Directive) -> str | None:
    if directive.attr:
        return module_constant(files, directive.attr)
    names = [directive.file] if isinstance(directive.file, str) else directive.file
    file = files.get(names[0].strip()) if len(names) == 1 else None
    return file.text.strip() if file else None


def _with_conditions(found: Declarations) -> Declarations:
    """An extra named "name:marker" holds under that marker, and one named ":marker" adds to the dependencies."""
    if found.extras is None:
        return found
    extras: Extras = {}
    for key, dependencies in found.extras.items():
        name, _, condition = key.partition(":")
        extras.setdefault(name, []).extend(replace(each, condition=condition or None) for each in dependencies)
    always = extras.pop("", [])
    return replace(
        found, extras=extras, dependencies=None if found.dependencies is None else found.dependencies + always
    )


def _from_setup_cfg(files: ProjectFiles) -> Declarations:
    if not (file := files.get("setup.cfg")):
        return Declarations(dependencies=[], extras={})
    sections = _sections(file)
    metadata, options = (
        {key.replace("-", "_").lower(): value for key, value in sections.get(name, {}).items()}
        for name in ("metadata", "options")
    )
    kind, colon, place = metadata.get("version", "").partition(":")
    directive = _Directive(attr=place) if kind == "attr" else _Directive(file=place)
    listed = sections.get("options.extras_require", {})
    extras = {key: found for key, value in listed.items() if (found := _cfg_list(files, file, key, value)) is not None}
    return Declarations(
        name=metadata.get("name"),
        version=_version(files, directive) if colon else metadata.get("version"),
        requires_python=options.get("python_requires"),
        dependencies=_cfg_list(files, file, "install_requires", options.get("install_requires", "")),
        extras=extras if len(extras) == len(listed) else None,
    )


@lru_cache(maxsize=64)
def _sections(file: TextFile) -> dict[str, dict[str, str]]:
    import configparser

    parser = configparser.ConfigParser()
    parser.optionxform = str  # type: ignore[assignment,method-assign]  # An extra keeps its case.
    try:
        parser.read_string(file.text)
        wanted = ("metadata", "options", "options.extras_require")
        return {name: dict(parser[name]) for name in wanted if name in parser}
    except configparser.Error as problem:
        message = f"not a valid setup.cfg: {problem.message.splitlines()[0]}"
        line = getattr(problem, "lineno", None)
        raise InputError("invalid-setup-cfg", message, file.path, line, "Correct the syntax.") from None


def _cfg_list(files: ProjectFiles, file: TextFile, key: str, value: str) -> list[DeclaredDependency] | None:
    if value.strip().startswith("file:"):
        return listed_in(files, value.strip().removeprefix("file:").split(","))
    after = max(file.text.find(f"\n{key}"), 0)
    # As in setuptools, semicolons separate the items of a value that is all on one line.
    texts = _requirement_texts(value.splitlines() if "\n" in value else value.split(";"))
    return [_cfg_dependency(file, text, after) for text in texts]


def _cfg_dependency(file: TextFile, text: str, after: int) -> DeclaredDependency:
    found = re.compile(rf"(?m)^[ \t]+({re.escape(text)})(?=\s*$|\s+#)").search(file.text, after)
    line = file.text.count("\n", 0, found.start(1) if found else after + 1) + 1
    return DeclaredDependency(text, file.path, line, found.span(1) if found else None)


def _requirement_texts(lines: Iterable[str]) -> list[str]:
    texts = (line.partition(" #")[0].strip() for line in lines)
    return [text for text in texts if text and not text.startswith("#")]


def _with_setup_py(found: Declarations, file: TextFile) -> Declarations:
    from wheellock.locks.inputs.projects.setup_script import UNKNOWN, setup_arguments

    arguments = setup_arguments(file)
    if arguments is None:
        return Declarations()
    changes: dict[str, Any] = {}
    for keyword, field in (("name", "name"), ("version", "version"), ("python_requires", "requires_python")):
        if value := arguments.get(keyword):
            changes[field] = value if isinstance(value, str) else None
    if arguments.get("use_scm_version"):
        changes["version"] = None
    if value := arguments.get("install_requires"):
        changes["dependencies"] = _script_list(file, value, 0)
    if value := arguments.get("extras_require"):
        changes["extras"] = _script_extras(file, value)
        if changes["extras"] is None:  # Such a table may also hold ":marker", and so dependencies.
            changes["dependencies"] = None
    if arguments.get("python_requires") is UNKNOWN:
        changes["version"] = None  # As a requirement, the project is then built.
    return replace(found, **changes)


def _script_extras(file: TextFile, value: object) -> Extras | None:
    if not isinstance(value, dict):
        return None
    lists = {key: _script_list(file, each, file.text.find(str(key))) for key, each in value.items()}
    extras = {key: each for key, each in lists.items() if isinstance(key, str) and each is not None}
    return extras if len(extras) == len(value) else None


def _script_list(file: TextFile, value: object, after: int) -> list[DeclaredDependency] | None:
    if isinstance(value, str):
        return [DeclaredDependency(text, file.path) for text in _requirement_texts(value.splitlines())]
    if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        return None
    texts = _requirement_texts(line for each in value for line in each.splitlines())
    found = [quoted_dependency(file, text, after) for text in texts]
    # A string that is in the script twice may be the other one, such as a keyword, and so cannot be edited.
    return [each if _is_unique(file, each) else replace(each, span=None) for each in found]


def _is_unique(file: TextFile, dependency: DeclaredDependency) -> bool:
    return len(re.findall(rf"""["']{re.escape(dependency.text)}["']""", file.text)) == 1
