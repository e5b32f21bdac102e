"""Runs a command's one call, renders its report, and turns the outcome into an exit code."""

import contextlib
import functools
import os
import sys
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
from wheellock.system.transaction import recover


class Exit(IntEnum):
    DONE = 0
    PROBLEM = 1
    USAGE = 2
    COULD_NOT_RUN = 3
    INTERRUPTED = 130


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
        try:
            report, status = _outcome(functools.partial(job, **options), view)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(Exit.INTERRUPTED)
        try:
            save_reports(report, report_files, format_name, view)
        except (WheellockError, OSError) as problem:
            report.unable("report", view.command, _explained(problem)[0])
            status = Exit.COULD_NOT_RUN
        sys.exit(status if print_report(report, format_name, view) else Exit.COULD_NOT_RUN)

    return command


def _outcome(job: Callable[..., Report], view: View) -> tuple[Report, Exit]:
    recovered = []
    try:
        with contextlib.closing(StderrProgress()) as progress:
            config = load_config(Path.cwd())
            if recovered := recover(config.root):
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
    report.findings += recovered
    return report, status


def _explained(problem: Exception) -> tuple[Finding, Exit]:
    if os.environ.get("WHEELLOCK_DEBUG"):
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
