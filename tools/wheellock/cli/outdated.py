"""``wheellock outdated``."""

import click

from wheellock.cli.running import reporting
from wheellock.commands.outdated import list_outdated
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


@click.command()
@reporting
def outdated(project: Project, progress: Progress) -> Report:
    """List the pins that have newer versions.

    For each pin: the version that `wheellock lock -U` would choose, the newest release, and what holds it back.
    Nothing is written, and it exits 0 even if pins are outdated.

    \b
    Example:
      wheellock outdated --format markdown
    """
    return list_outdated(project, progress)
