"""``wheellock python``: the project's Pythons, in every file that names them."""

from collections.abc import Callable
from typing import Any

import click

from wheellock.cli.parameters import PYTHON
from wheellock.cli.running import reporting
from wheellock.core.config import Config
from wheellock.core.diff import unified_diff
from wheellock.core.errors import UsageError
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import count
from wheellock.system.transaction import apply_plan
from wheellock.versions.check import check_sites
from wheellock.versions.editing import plan_add, plan_drop
from wheellock.versions.supported import supported_pythons


@click.group()
def python() -> None:
    """List, check, add or drop the project's Pythons."""


def _edit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--no-lock", is_flag=True, help="Edit files, and leave the locks alone.")(command)
    command = click.option("--dry-run", is_flag=True, help="Print a diff and change nothing.")(command)
    return click.argument("version", type=PYTHON, metavar="X.Y")(command)


@python.command("list")
@reporting
def list_pythons(config: Config, progress: Progress) -> Report:
    """Print the project's Pythons."""
    pythons = _pythons(config)
    return Report(lines=[str(each) for each in pythons], data={"pythons": pythons})


@python.command()
@reporting
def check(config: Config, progress: Progress) -> Report:
    """Check that every site agrees with the project's Pythons."""
    return check_sites(config, _pythons(config))


@python.command()
@_edit_options
@reporting
def add(config: Config, progress: Progress, version: Python, dry_run: bool, no_lock: bool) -> Report:
    """Add a Python to every list of them."""
    return _carry_out(config, *plan_add(config, version, progress), dry_run)


@python.command()
@_edit_options
@reporting
def drop(config: Config, progress: Progress, version: Python, dry_run: bool, no_lock: bool) -> Report:
    """Drop a Python from every list, and move the floors and pins that name it."""
    return _carry_out(config, *plan_drop(config, version, progress), dry_run)


def _pythons(config: Config) -> list[Python]:
    if pythons := supported_pythons(config):
        return pythons
    raise UsageError("no-pythons", "found no list of supported Pythons", fix="Set `pythons` in the settings.")


def _carry_out(config: Config, report: Report, plan: Plan, dry_run: bool) -> Report:
    if dry_run:
        report.diff = unified_diff(plan, config.root)
    else:
        apply_plan(plan, config.root)
    report.summary = f"{'Would change' if dry_run else 'Changed'} {count(len(plan), 'file')}."
    return report
