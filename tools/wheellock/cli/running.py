"""Runs a command's one call, renders its report, and turns the outcome into an exit code."""

import contextlib
import functools
import glob
import os
import sys
import threading
from collections.abc import Callable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import click

from wheellock.cli.output import REPORT_FILE, print_report, save_reports
from wheellock.core.config.loading import load_config
from wheellock.core.errors import CannotRunError, UsageError, WheellockError
from wheellock.core.findings import Finding, error
from wheellock.core.report import Report
from wheellock.project.project import Project
from wheellock.report.formats import FORMATS
from wheellock.report.progress import StderrProgress
from wheellock.report.view import View
from wheellock.system.transaction import recover, waiting_journals

# As glibc gives. musl gives a thread 128 KiB, which a resolve can overflow.
_THREAD_STACK = 8 << 20


class Exit(IntEnum):
    """The exit codes of a command that ran. An interrupt gives 130."""

    DONE = 0
    PROBLEM = 1
    USAGE = 2
    COULD_NOT_RUN = 3


def reporting(job: Callable[..., Report]) -> Callable[..., None]:
    """Make ``job(project, progress, **options) -> Report`` the body of a click command. Put it nearest the function."""

    @click.option(
        "--format", "format_name", type=click.Choice(FORMATS), default="text", help="How to print the result."
    )
    @click.option(
        "--report",
        "report_files",
        type=REPORT_FILE,
        multiple=True,
        help="Also write the result to a .json, .xml (JUnit), .md or .txt file.",
    )
    @click.option("-v", "--verbose", is_flag=True, help="Show every repeat of a finding, and all output of checks.")
    @functools.wraps(job)
    def command(format_name: str, report_files: Sequence[Path], verbose: bool, **options: Any) -> None:
        view = View(click.get_current_context().command_path, verbose)
        if sys.platform == "win32":
            _prepare_for_windows(options)
        elif sys.platform == "linux":
            threading.stack_size(_THREAD_STACK)
        report, status = _outcome(functools.partial(job, **options), view, _edits_project(options))
        try:
            save_reports(report, report_files, format_name, view)
        except (WheellockError, OSError) as problem:
            report.unable("report", view.command, _explained(problem)[0])
            status = Exit.COULD_NOT_RUN
        sys.exit(status if print_report(report, format_name, view) else Exit.COULD_NOT_RUN)

    return command


def _prepare_for_windows(options: dict[str, Any]) -> None:
    import platform

    # It asks WMI and keeps the answer. Two threads that ask at once, as to evaluate a marker, can hang.
    platform.uname()
    if "paths" in options:
        options["paths"] = _expanded(options["paths"])


def _expanded(paths: Sequence[Path]) -> tuple[Path, ...]:
    """Windows' shells leave wildcards to the program. A pattern with no match stays, to be reported as missing."""
    matches = ([path] if path.exists() else sorted(glob.glob(str(path))) or [path] for path in paths)
    return tuple(Path(each) for found in matches for each in found)


def _edits_project(options: dict[str, Any]) -> bool:
    """Each command that edits the project has --dry-run. `lock --check`, and `audit` without --fix, only look."""
    only_looks = options.get("check") or options.get("fix") is False
    return options.get("dry_run") is False and not only_looks


def _outcome(job: Callable[..., Report], view: View, edits_project: bool) -> tuple[Report, Exit]:
    journals = []
    try:
        with contextlib.closing(StderrProgress()) as progress:
            config = load_config(Path.cwd())
            if not edits_project:
                journals = waiting_journals(config.root)
            elif journals := recover(config.root):
                config = load_config(Path.cwd())
            report = job(Project(config), progress)
        status = Exit.COULD_NOT_RUN if report.incomplete else Exit.DONE if report.ok else Exit.PROBLEM
    except Exception as problem:
        finding, status = _explained(problem)
        report = Report()
        if status is Exit.COULD_NOT_RUN:
            report.unable(finding.code, view.command, finding)
        else:
            report.findings.append(finding)
    report.findings += journals
    return report, status


def _explained(problem: Exception) -> tuple[Finding, Exit]:
    if os.environ.get("WHEELLOCK_DEBUG") or isinstance(problem.__cause__, KeyboardInterrupt):
        raise problem
    match problem:
        case CannotRunError():
            return problem.finding, Exit.COULD_NOT_RUN
        case UsageError():
            return problem.finding, Exit.USAGE
        case WheellockError():
            return problem.finding, Exit.PROBLEM
        case OSError():
            path = Path(problem.filename) if isinstance(problem.filename, str) else None
            fix = "Check the path, its permissions and the free space, then run it again."
            return error("system", problem.strerror or str(problem), path, fix=fix), Exit.COULD_NOT_RUN
        case MemoryError():
            return error("system", "out of memory", fix="Give it more memory, or less at once."), Exit.COULD_NOT_RUN
    fix = "This is a fault in wheellock. Run it with WHEELLOCK_DEBUG=1 and report the output."
    return error("internal-error", f"{type(problem).__name__}: {problem}", fix=fix), Exit.COULD_NOT_RUN
