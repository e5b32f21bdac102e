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

    One table for all locks: the newest version that fits, the newest of all, and what is in the way. Nothing is
    written, and newer versions are no failure.

    \b
    Example:
      wheellock outdated --format markdown
    """
    return list_outdated(project, progress)
