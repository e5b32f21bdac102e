"""Runs a command's one call, renders its report, and turns the outcome into an exit code."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from wheellock.core.config.loading import load_config
from wheellock.core.errors import CannotRunError, UsageError, WheellockError
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.secrets import redact
from wheellock.report.formats import FORMATS, render
from wheellock.system.transaction import recover


def reporting(job: Callable[..., Report]) -> Callable[..., None]:
    """Make ``job(config, progress, **options) -> Report`` the body of a click command. Put it nearest the function."""

    @click.option(
        "--format", "format_name", type=click.Choice(FORMATS), default="text", help="How to print the result."
    )
    @functools.wraps(job)
    def command(format_name: str, **options: Any) -> None:
        report, status = Report(), 0
        try:
            config = load_config(Path.cwd())
            recover(config.root)
            report = job(config, Progress(), **options)
            status = 3 if report.incomplete else 0 if report.ok else 1
        except WheellockError as problem:
            report.findings.append(problem.finding)
            status = 3 if isinstance(problem, CannotRunError) else 2 if isinstance(problem, UsageError) else 1
        sys.stdout.buffer.write(redact(render(report, format_name)).encode(errors="surrogateescape"))
        sys.exit(status)

    return command
