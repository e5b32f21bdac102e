"""``wheellock why``."""

import click

from wheellock.cli.running import reporting
from wheellock.commands.why import explain_pin
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


@click.command()
@click.argument("name")
@reporting
def why(project: Project, progress: Progress, name: str) -> Report:
    """Show who needs a package, and what holds its version.

    Lists each chain of dependencies from a line of your input to NAME, and the requirement that keeps NAME from a
    newer version.

    \b
    Example:
      wheellock why urllib3
    """
    return explain_pin(project, name, progress)
