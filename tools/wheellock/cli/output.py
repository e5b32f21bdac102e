"""Sends a rendered report to stdout, to files, and to GitHub's step summary."""

import errno
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from wheellock.core.report import Report
from wheellock.core.wording import listing
from wheellock.report.formats import FORMATS, render
from wheellock.report.view import View

_FORMAT_OF_SUFFIX = {suffix: name for name, suffix in FORMATS.items() if suffix}
# GitHub drops a step summary of over 1 MiB.
_LARGEST_SUMMARY = 1_000_000


class _ReportFile(click.Path):
    """The value of --report: a path whose suffix names a format."""

    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Path:
        if Path(value).suffix.lower() not in _FORMAT_OF_SUFFIX:
            self.fail(f"the name must end in {listing(_FORMAT_OF_SUFFIX, 'or')}, which sets the format", param, ctx)
        return Path(os.fsdecode(super().convert(value, param, ctx))).absolute()


REPORT_FILE = _ReportFile(dir_okay=False)


def print_report(report: Report, format_name: str, view: View) -> bool:
    """Whether the report reached stdout, or a reader that had seen enough."""
    if width := _terminal_width():
        view = msgspec.structs.replace(view, width=width, colour=not os.environ.get("NO_COLOR"))
    try:
        # Not sys.stdout, so that a failed write is not tried again, noisily, at exit.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            stdout.write(_encoded(report, format_name, view))
    except OSError as problem:
        closed_pipe = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
        if problem.errno not in closed_pipe:
            click.echo(f"error: cannot print the report: {problem.strerror}", err=True)
            return False
    return True


def _terminal_width() -> int | None:
    """Not isatty, which on Windows is true of NUL."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or 80
    except OSError:
        return None


def save_reports(report: Report, files: Sequence[Path], format_name: str, view: View) -> None:
    if files:
        from wheellock.system.transaction import write_files

        write_files({path: _encoded(report, _FORMAT_OF_SUFFIX[path.suffix.lower()], view) for path in files})
    if format_name == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with open(summary, "ab") as file:
            file.write(_encoded(report, "markdown", view)[:_LARGEST_SUMMARY].rpartition(b"\n")[0] + b"\n\n")


def _encoded(report: Report, format_name: str, view: View) -> bytes:
    return render(report, format_name, view).encode(errors="surrogateescape")
