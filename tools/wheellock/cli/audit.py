"""``wheellock audit``."""

from typing import Any

import click

from wheellock.cli.running import reporting
from wheellock.commands.audit import AuditOptions, audit_locks
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


@click.command()
@click.option("--database", metavar="PATH|URL", help="OSV records, as a folder or a zip. Default: OSV's own archive.")
@click.option("--ignore", metavar="ID", multiple=True, help="An advisory to accept, by its ID or an alias.")
@click.option("--offline", is_flag=True, help="Use the cached database, and never ask an index.")
@reporting
def audit(project: Project, progress: Progress, **flags: Any) -> Report:
    """Check every pin for known vulnerabilities.

    The pins are matched against OSV's records on this machine. Exits 1 while an advisory stands.

    \b
    Examples:
      wheellock audit
      wheellock audit --database ../advisory-database --ignore CVE-2023-45803
    """
    return audit_locks(project, AuditOptions(**flags), progress)[0]
