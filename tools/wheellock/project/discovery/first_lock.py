"""What to lock, in a project that has no locks yet."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding
from wheellock.core.pyproject import parse_pyproject
from wheellock.core.text import read_text
from wheellock.locks.formats.model import NATIVE_LOCKS
from wheellock.locks.formats.native import native_lock
from wheellock.locks.inputs.entries import PROJECT_FILES
from wheellock.project.discovery.names import is_someone_elses
from wheellock.project.discovery.sources import closest
from wheellock.project.families import default_source

_SIDE_FOLDER = re.compile(r"(?:^|/)(?:docs?|examples?|third[_-]party)/")


def family_to_start(root: Path, names: Sequence[str]) -> LockFamily | None:
    """For `init`, which proposes only what is plainly meant to be locked. ``names`` are the project's files."""
    if source := _main_input(names):
        return LockFamily(source)
    if "pyproject.toml" in names and not native_lock(root):
        project = parse_pyproject(read_text(root / "pyproject.toml")).project
        if project and "dependencies" not in project.dynamic:
            return LockFamily("pyproject.toml")
    return None


def no_family_error(root: Path, files: Sequence[str], left_alone: Sequence[Finding]) -> UsageError:
    """Says why there is nothing to lock, and how this project could start."""
    if left_alone:
        first = left_alone[0]
        return UsageError(first.code, first.message, first.path, fix=first.fix)
    start = "list them in requirements.in, and run `wheellock lock`"
    if source := _likely_source(root, files):
        start = f"run `wheellock lock {shlex.quote(source)}`"
    if native := native_lock(root):
        message = f"{NATIVE_LOCKS[native.name]} manages this lock, and the project has none in the requirements format"
        fix = f"To make some from the same pins, {start}."
        if native.name == "uv.lock":
            fix = f"Update it with `uv lock`. {fix}"
        return UsageError("missing-input", message, native, fix=fix)
    message = f"the project has no locks, and no {default_source()}"
    return UsageError("missing-input", message, fix=f"To lock its dependencies, {start}.")


def _likely_source(root: Path, names: Sequence[str]) -> str | None:
    """The file that most likely lists the project's dependencies."""
    present = [name for name in (*PROJECT_FILES, "requirements.txt") if name in names]
    # Many a pyproject.toml holds only the settings of tools.
    if "pyproject.toml" in present and not re.search(rb"\[(project|tool\.poetry)\]", (root / present[0]).read_bytes()):
        present.remove("pyproject.toml")
    return _main_input(names) or next(iter(present), None)


def _main_input(names: Sequence[str]) -> str | None:
    inputs = (name for name in names if posixpath.basename(name) == default_source())
    return closest("", [name for name in inputs if not is_someone_elses(name) and not _SIDE_FOLDER.search(name)])
