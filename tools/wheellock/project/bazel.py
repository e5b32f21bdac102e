"""Finds the rules_python rule that makes a lock. BUILD files are parsed, and only their literal values count."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.text import read_text
from wheellock.locks.formats.command import Command, parse_arguments

_BUILD_FILES = ("BUILD.bazel", "BUILD")
_WORKSPACE_FILES = ("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", "REPO.bazel")
_RULE = re.compile(r"\w*compile_pip_requirements\w*|(?:uv_)?pip_compile|lock")
# Each attribute that names a lock, and the platform that it is for.
_OUTPUTS = {
    "requirements_txt": "",
    "out": "",
    "requirements_linux": "linux",
    "requirements_darwin": "macos",
    "requirements_windows": "windows",
}
_UPDATE_TARGET = re.compile(r"//(?P<package>[^:\s]*):(?P<name>\S+?)[._]update\b")
Attributes = dict[str, Any]


def workspace_of(root: Path, path: Path) -> Path | None:
    folders = (folder for folder in path.parents if folder.is_relative_to(root))
    return next((each for each in folders if any((each / name).is_file() for name in _WORKSPACE_FILES)), None)


def rule_for(root: Path, lock: Path, header_command: str) -> tuple[Command, Path] | None:
    """The rule as the command that it amounts to, and the folder where that runs."""
    if not (workspace := workspace_of(root, lock)):
        return None
    target = _UPDATE_TARGET.search(header_command)
    packages = [folder for folder in lock.parents if folder.is_relative_to(workspace)]
    named_in_header = None
    for package in [workspace / target["package"], *packages] if target else packages:
        for rule in _rules_in(package):
            outputs = {"requirements_txt": f"{rule.get('name')}.txt", **rule}
            for key, platform in _OUTPUTS.items():
                if lock in _files(outputs.get(key), package, workspace):
                    return _command(rule, platform, package, workspace), workspace
            if target and rule.get("name") == target["name"] and package == workspace / target["package"]:
                named_in_header = _command(rule, "", package, workspace), workspace
    return named_in_header or (Command(), workspace)


def _command(rule: Attributes, platform: str, package: Path, workspace: Path) -> Command:
    def paths(*keys: str) -> list[str]:
        return [relative(path, workspace) for key in keys for path in _files(rule.get(key), package, workspace)]

    words = [*_strings(rule.get("extra_args") or rule.get("args")), *paths("src", "srcs", "requirements_in")]
    words += [f"--constraint={path}" for path in paths("constraints")]
    words += [f"--python-version={version}" for version in _strings(rule.get("python_version"))]
    words += [f"--python-platform={name}" for name in _strings(platform or rule.get("python_platform"))]
    if rule.get("universal") is True:
        words.append("--universal")
    return parse_arguments(words)


def _files(labels: object, package: Path, workspace: Path) -> list[Path]:
    return [
        workspace / label[2:].replace(":", "/").lstrip("/") if label.startswith("//") else package / label.lstrip(":")
        for label in _strings(labels)
        if not label.startswith("@")
    ]


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each]


@cache
def _rules_in(package: Path) -> list[Attributes]:
    path = next((package / name for name in _BUILD_FILES if (package / name).is_file()), None)
    try:
        text = read_text(path).text if path else ""
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text if "pip" in text or "uv" in text else "")
    except (InputError, SyntaxError, ValueError, RecursionError):
        return []
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [
        dict(_literals(call)) for call in calls if isinstance(call.func, ast.Name) and _RULE.fullmatch(call.func.id)
    ]


def _literals(call: ast.Call) -> Iterator[tuple[str, object]]:
    for keyword in call.keywords:
        if keyword.arg and isinstance(keyword.value, ast.Constant):
            yield keyword.arg, keyword.value.value
        elif keyword.arg and isinstance(keyword.value, ast.List):
            yield keyword.arg, [each.value for each in keyword.value.elts if isinstance(each, ast.Constant)]
        elif keyword.arg:
            yield keyword.arg, None
