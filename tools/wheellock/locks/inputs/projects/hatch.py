"""What Hatch makes of a project's dynamic fields."""

from typing import Any

import msgspec

from wheellock.locks.inputs.projects.model import Declarations, ProjectFiles, table
from wheellock.locks.inputs.projects.values import all_listed_in, constant_in, listed_in

# Any other hook may supply dependencies too.
_KNOWN_HOOKS = {"requirements_txt", "fancy-pypi-readme", "vcs"}


class _RequirementsHook(msgspec.Struct, rename="kebab"):
    """The settings of the plugin hatch-requirements-txt."""

    files: list[str] | None = None
    filename: str = "requirements.txt"
    optional_dependencies: dict[str, str | list[str]] = {}


def declarations(files: ProjectFiles) -> Declarations:
    hooks = table(files.pyproject, "tool.hatch.metadata.hooks", dict[str, Any]) or {}
    hook = table(files.pyproject, "tool.hatch.metadata.hooks.requirements_txt", _RequirementsHook)
    if hook is None or not hooks.keys() <= _KNOWN_HOOKS:
        return Declarations(version=_version(files))
    return Declarations(
        version=_version(files),
        dependencies=listed_in(files, hook.filename if hook.files is None else hook.files),
        extras=all_listed_in(files, hook.optional_dependencies),
    )


def _version(files: ProjectFiles) -> str | None:
    settings = table(files.pyproject, "tool.hatch.version", dict[str, Any]) or {}
    file = files.get(str(settings["path"])) if settings.keys() == {"path"} else None
    return constant_in(file, "__version__|VERSION") if file else None
