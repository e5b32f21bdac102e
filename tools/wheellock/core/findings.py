"""One thing to tell the user about their project."""

from enum import StrEnum
from pathlib import Path

import msgspec


class Severity(StrEnum):
    """How much a finding matters. An error fails the command, and so does a warning under --strict."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(msgspec.Struct, frozen=True):
    """A problem in the user's project, or a remark on it, with its place and its fix."""

    # Stable, so users may match on it.
    code: str
    severity: Severity
    message: str
    path: Path | None = None
    line: int | None = None
    fix: str | None = None
    # Findings with one code and one cause are shown to people as one. By default the message is the cause.
    cause: str | None = None
    # Shown to people only under -v.
    minor: bool = False


def error(
    code: str, message: str, path: Path | None = None, line: int | None = None, fix: str | None = None
) -> Finding:
    return Finding(code, Severity.ERROR, message, path, line, fix)


def warning(
    code: str, message: str, path: Path | None = None, line: int | None = None, fix: str | None = None
) -> Finding:
    return Finding(code, Severity.WARNING, message, path, line, fix)


def note(code: str, message: str, path: Path | None = None, line: int | None = None, fix: str | None = None) -> Finding:
    return Finding(code, Severity.NOTE, message, path, line, fix)


def minor_note(code: str, message: str, path: Path | None = None, line: int | None = None) -> Finding:
    return Finding(code, Severity.NOTE, message, path, line, minor=True)
