"""``wheellock python``: the project's Pythons, in every file that names them."""

import click

from wheellock.cli.changes import carry_out, dry_run_option
from wheellock.cli.parameters import PYTHON
from wheellock.cli.running import reporting
from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.project.project import Project

_version_argument = click.argument("version", type=PYTHON, metavar="X.Y")
_no_lock_option = click.option("--no-lock", is_flag=True, help="Edit files, and leave the locks alone.")


@click.group()
def python() -> None:
    """List, check, add or drop the project's Pythons."""


@python.command("list")
@reporting
def list_pythons(project: Project, progress: Progress) -> Report:
    """Print the project's Pythons.

    \b
    Example, for a CI matrix:
      wheellock python list --format json | jq -c .pythons
    """
    from wheellock.commands import python as commands

    return commands.list_pythons(project)


@python.command()
@reporting
def check(project: Project, progress: Progress) -> Report:
    """Check that every file agrees with the project's Pythons.

    Shows a grid of the places that disagree. A matrix that tests only the oldest and newest is no error.

    \b
    Example:
      wheellock python check --format github
    """
    from wheellock.commands.python import check_pythons

    with progress.task("reading the project's files"):
        return check_pythons(project)


@python.command()
@_version_argument
@reporting
def ready(project: Project, progress: Progress, version: Python) -> Report:
    """Say which pins would block a new Python.

    Asks the index about each pin of the nearest lock. Nothing is built or changed.

    \b
    Example:
      wheellock python ready 3.14
    """
    from wheellock.commands.readiness import check_readiness

    return check_readiness(project, version, progress)


@python.command()
@_version_argument
@dry_run_option
@_no_lock_option
@click.option("--split-pins", is_flag=True, help="Give blocked pins the nearest versions that work, by markers.")
@click.option("--allow-sdist", is_flag=True, help="Accept pins that would be built from source.")
@reporting
def add(project: Project, progress: Progress, version: Python, dry_run: bool, no_lock: bool, **choices: bool) -> Report:
    """Add a Python to every list of them, and lock it.

    The edits and the lock land together, or not at all.

    \b
    Examples:
      wheellock python add 3.14 --dry-run
      wheellock python add 3.14 --split-pins
      wheellock python add 3.14t
    """
    from wheellock.commands.python import add_python

    if no_lock and any(choices.values()):
        raise UsageError("usage", "--split-pins and --allow-sdist act on the lock", fix="Leave out --no-lock.")
    return carry_out(project, *add_python(project, version, progress, lock=not no_lock, **choices), dry_run)


@python.command()
@_version_argument
@dry_run_option
@_no_lock_option
@reporting
def drop(project: Project, progress: Progress, version: Python, dry_run: bool, no_lock: bool) -> Report:
    """Drop a Python from every list, and remove its lock.

    Floors and pins that name it move to the next one.

    \b
    Example:
      wheellock python drop 3.9 --dry-run
    """
    from wheellock.commands.python import drop_python

    return carry_out(project, *drop_python(project, version, progress, lock=not no_lock), dry_run)
