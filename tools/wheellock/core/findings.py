"""One thing to tell the user about their project."""

from enum import StrEnum
from pathlib import Path

import msgspec


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(msgspec.Struct, frozen=True):
    """``code`` is stable, so users may match on it. ``path`` is shown relative to the working folder."""

    code: str
    severity: Severity
    message: str
    path: Path | None = None
    line: int | None = None
    fix: str | None = None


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
