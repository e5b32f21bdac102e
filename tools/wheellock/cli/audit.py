"""``wheellock audit``."""

from pathlib import Path
from typing import Any

import click

from wheellock.cli.changes import apply_or_show, dry_run_option
from wheellock.cli.running import reporting
from wheellock.commands.audit import AuditOptions, audit_locks
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


@click.command()
@click.argument("locks", metavar="[LOCK]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--database", metavar="PATH|URL", help="OSV records, as a folder or a zip. Default: OSV's own archive.")
@click.option("--ignore", metavar="ID", multiple=True, help="An advisory to accept, by its ID or an alias.")
@click.option("--fix", is_flag=True, help="Upgrade vulnerable pins to the nearest safe version.")
@dry_run_option
@click.option("--offline", is_flag=True, help="Use the cached database, and never ask an index.")
@reporting
def audit(project: Project, progress: Progress, **flags: Any) -> Report:
    """Check every pin for known vulnerabilities.

    OSV's database is downloaded and searched on this machine, so no package name is sent. Exits 1 if a pin is
    vulnerable. LOCK is any file of pins; the default is every lock of the project.

    \b
    Examples:
      wheellock audit
      wheellock audit --fix
      wheellock audit --database ../advisory-database --ignore CVE-2023-45803
    """
    options = AuditOptions(**flags)
    report, plan = audit_locks(project, options, progress)
    # Unlike other commands, this one writes even when it fails: what can be fixed is.
    if plan:
        apply_or_show(project, report, plan, options.dry_run)
    return report
