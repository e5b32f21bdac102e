"""``wheellock release``."""

from pathlib import Path

import click

from wheellock.cli.changes import carry_out, dry_run_option
from wheellock.cli.running import reporting
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import shown
from wheellock.project.project import Project
from wheellock.system.transaction import write_files

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.group()
def release() -> None:
    """Prepare a release branch, and gate a release."""


@release.command()
@dry_run_option
@reporting
def pin(project: Project, progress: Progress, dry_run: bool) -> Report:
    """Swap nightlies for their stable successors, and lock again.

    A nightly with no successor in the settings is frozen at its locked version. Every other pin is kept.

    \b
    Example:
      wheellock release pin --dry-run
    """
    from wheellock.commands.release.pin import plan_pin

    return carry_out(project, *plan_pin(project, progress), dry_run)


@release.command()
@click.argument("dist", type=click.Path(path_type=Path))
@click.option("--static", is_flag=True, help="Install and run nothing, and ask for no evidence.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--evidence",
    metavar="REPORT.json",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A JSON report of verify, or a folder of them. May be repeated.",
)
@click.option("--checksums", type=_OUTPUT, help="On success, write SHA256SUMS to this file.")
@click.option("--manifest", type=_OUTPUT, help="On success, write the files, locks and results as JSON.")
@reporting
def check(
    project: Project,
    progress: Progress,
    dist: Path,
    static: bool,
    strict: bool,
    evidence: tuple[Path, ...],
    checksums: Path | None,
    manifest: Path | None,
) -> Report:
    """Gate the release of the wheels and sdists in DIST.

    Runs `lock --check --online`, `python check` and `verify`, then checks that the files, the locks, the Pythons and
    the index agree.

    \b
    Examples:
      wheellock release check dist
      wheellock release check dist --strict --evidence macos.json
      wheellock release check dist --checksums SHA256SUMS
    """
    from wheellock.commands.release import records
    from wheellock.commands.release.evidence import Evidence
    from wheellock.commands.release.gate import Gate

    gate = Gate(project, progress, Evidence(evidence), static=static, strict=strict)
    report, outputs = gate.run(dist), {}
    if report.ok and checksums:
        outputs[checksums.absolute()] = records.checksums(gate.files)
    if report.ok and manifest:
        outputs[manifest.absolute()] = records.manifest(gate.files, gate.locks, report, project.root)
    if outputs:
        write_files(outputs)
        report.lines += [f"wrote {shown(path)}" for path in outputs]
    return report
