"""Turns the text of one requirement into an entry that can be hashed, or refuses it."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from wheellock.core.addresses import ARCHIVES, VARIABLE, expand, filename_in, is_local, is_remote, local_path
from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.requirements import LONGEST_REQUIREMENT
from wheellock.locks.inputs.lines import requirement_at
from wheellock.locks.inputs.model import Entry

_LOCATION = re.compile(
    r"(?:(?P<name>[\w.-]+) *+(?P<extras>\[[^\]]*\])? *+@ *+)?(?P<location>.+?)(?P<after>\[[\w,. -]*\])?(?:; | ;|$)"
)
_NAMED = re.compile(r"[A-Za-z0-9][\w.-]* *+(?:\[[^\]]*\])? *+(?:$|[<>=!~;(])")
_VERSION_CONTROL = re.compile(r"(?i)(?:git|hg|svn|bzr)[+:]")
_SYNTAX = "Write it as pip reads it, such as `name >= 1.0, < 2`."


def make_entry(text: str, root: Path, path: Path, line: int | None) -> Entry:
    parts = _LOCATION.match(text[:LONGEST_REQUIREMENT])
    if not parts or not _is_location(text, parts):
        requirement = requirement_at(expand(text, secret=False), path, line, _SYNTAX)
        if requirement.url:
            fix = "Write it as `name @ ${VARIABLE}`."
            raise InputError("unnamed", "the variable's value would be written into the lock", path, line, fix)
        return Entry(requirement, path=path, line=line)
    location, local = parts["location"].rstrip(), None
    if _VERSION_CONTROL.match(location):
        raise unhashable("a version control requirement", path, line)
    if is_local(location):
        local = _local_file(location, root, path, line)
        location = "file:" + quote(relative(local, root), safe="/+")
    elif not (is_remote(location) or VARIABLE.match(location)):
        raise InputError("invalid-requirement", "the address is not http, https or file", path, line, _SYNTAX)
    if not (name := parts["name"] or _name_in(location)):
        raise InputError(
            "unnamed", "the address does not name its package", path, line, "Write it as `name @ address`."
        )
    marker = text[parts.end() :]
    named = f"{name}{parts['extras'] or parts['after'] or ''} @ {location}{marker and ' ; '}{marker}"
    return Entry(requirement_at(named, path, line, _SYNTAX), path=path, line=line, local=local)


def unhashable(kind: str, path: Path, line: int | None) -> InputError:
    fix = (
        "Build a wheel or an archive of it and name that, as `name @ address`; "
        "or take the line out, and install it after the lock with `pip install --no-deps`."
    )
    return InputError("unhashable", f"{kind} cannot be hashed, so pip would refuse the lock", path, line, fix)


def _is_location(text: str, parts: re.Match[str]) -> bool:
    location = parts["location"].rstrip()
    if parts["name"] or location.endswith(ARCHIVES):
        return True
    return not _NAMED.match(text) and bool(re.search(r"[/\\]|^\.|^file:", location))


def _local_file(location: str, root: Path, path: Path, line: int | None) -> Path:
    named = local_path(expand(location, secret=False))
    found = next((folder / named for folder in (root, path.parent) if os.path.exists(folder / named)), None)
    if found is None:
        fix = "Correct the path, which starts from the project's folder, or build the file first."
        raise InputError("missing-file", f"there is no file {named.as_posix()}", path, line, fix)
    if found.is_dir():
        raise unhashable("a directory requirement", path, line)
    return found


def _name_in(location: str) -> str | None:
    if egg := re.search(r"[#&]egg=([\w.-]+)", location):
        return egg[1]
    filename = filename_in(location.replace("\\", "/")).removeprefix("file:")
    named = re.match(r"([\w.-]+?)-\d", filename)
    return named[1] if named and filename.endswith(ARCHIVES) else None
