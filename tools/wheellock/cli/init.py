"""``wheellock init``."""

import click

from wheellock.cli.changes import carry_out, dry_run_option
from wheellock.cli.parameters import PYTHON
from wheellock.cli.running import reporting
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.project.project import Project


@click.command()
@click.option("--python", "pythons", type=PYTHON, multiple=True, help="Use this Python, not those found. Repeatable.")
@dry_run_option
@reporting
def init(project: Project, progress: Progress, pythons: tuple[Python, ...], dry_run: bool) -> Report:
    """Detect the project's layout, and write its settings.

    Finds the Pythons, inputs, locks, nightlies and bats suites. The settings go to pyproject.toml if there is one,
    else to wheellock.toml. If there are settings already, nothing changes.

    \b
    Examples:
      wheellock init --dry-run
      wheellock init --python 3.12 --python 3.13
    """
    from wheellock.commands.init import plan_init

    with progress.task("reading the project's files"):
        return carry_out(project, *plan_init(project, pythons, progress), dry_run)
