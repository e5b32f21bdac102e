"""Reasons why wheellock could not do its job. Problems that need not stop it are findings."""

from pathlib import Path

from wheellock.core.findings import error


class WheellockError(Exception):
    """A reason to stop, with the finding that tells the user."""

    def __init__(
        self, code: str, message: str, path: Path | None = None, line: int | None = None, fix: str | None = None
    ) -> None:
        super().__init__(message)
        self.finding = error(code, message, path, line, fix)


class InputError(WheellockError):
    """A file of the project is too broken to go on with."""


class UsageError(WheellockError):
    """The command line or the settings are wrong."""


class CannotRunError(WheellockError):
    """Something outside the project is missing or down: an index, an interpreter, a program, disk space."""
