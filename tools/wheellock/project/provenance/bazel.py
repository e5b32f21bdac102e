"""Finds the rule of rules_python or rules_uv that makes a lock, and reads it as the command that it amounts to."""

import os
import re
from functools import cache
from pathlib import Path

from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.text import read_text
from wheellock.locks.formats.command import INLINE_RULE, Command, parse_arguments
from wheellock.locks.inputs.build_files import LockRule, lock_rules
from wheellock.locks.inputs.entries import BUILD_FILES

# Each attribute that names a lock, and the platform that it is for.
_OUTPUTS = {
    "requirements_txt": "",
    "out": "",
    "requirements_linux": "linux",
    "requirements_darwin": "macos",
    "requirements_windows": "windows",
}
_UPDATE_TARGET = re.compile(r"//(?P<package>[^:\s]{0,500}+):(?P<name>\S{1,500}?)[._]update\b")


def command_of_rule(workspace: Path, lock: Path, header_command: str) -> Command:
    """That of the rule whose output is the lock or, failing that, of the one that its header says to run."""
    packages = [folder for folder in lock.parents if folder.is_relative_to(workspace)]
    named_in_header = []
    if target := _UPDATE_TARGET.search(header_command):
        packages.insert(0, workspace / target["package"])
        named_in_header = [rule for rule in _rules_in(packages[0]) if rule.name == target["name"]]
    for rule in (rule for package in packages for rule in _rules_in(package)):
        for key, platform in _OUTPUTS.items():
            has_default_name = key == "requirements_txt" and key not in rule.attributes
            labels = [f"{rule.name}.txt"] if has_default_name else rule.strings(key)
            if lock in _files(labels, rule, workspace):
                return _command(rule, platform, workspace)
    return _command(named_in_header[-1], "", workspace) if named_in_header else Command()


def _command(rule: LockRule, platform: str, workspace: Path) -> Command:
    def paths(*keys: str) -> list[str]:
        return [relative(path, workspace) for key in keys for path in _files(rule.strings(key), rule, workspace)]

    words = rule.strings("extra_args") or rule.strings("args")
    if rule.inline_requirements is None:
        words += paths("src", "srcs", "requirements_in")
    else:
        words += [relative(rule.path, workspace), f"--{INLINE_RULE}={rule.name}"]
    words += [f"--constraint={path}" for path in paths("constraints")]
    words += [f"--override={path}" for path in paths("requirements_overrides")]
    words += [f"--python-version={version}" for version in rule.strings("python_version")]
    words += [f"--python-platform={name}" for name in ([platform] if platform else rule.strings("python_platform"))]
    if rule.is_true("universal"):
        words.append("--universal")
    return parse_arguments(words)


def _files(labels: list[str], rule: LockRule, workspace: Path) -> list[Path]:
    """Those of other repositories, whose labels start with @, are left out."""

    def path_of(label: str) -> Path:
        if label.startswith("//"):
            return workspace / label.replace(":", "/").lstrip("/")
        return rule.path.parent / label.lstrip(":")

    return [path_of(label) for label in labels if not label.startswith("@")]


@cache
def _rules_in(package: Path) -> list[LockRule]:
    path = next((package / name for name in BUILD_FILES if os.path.isfile(package / name)), None)
    try:
        return lock_rules(read_text(path)) if path else []
    except InputError:
        return []
