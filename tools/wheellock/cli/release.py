"""``wheellock release``."""

from pathlib import Path

import click

from wheellock.cli.changes import carry_out, dry_run_option
from wheellock.cli.running import reporting
from wheellock.cli.verify import ignore_option, strict_option
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project
from wheellock.system.transaction import write_files

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.group()
def release() -> None:
    """Prepare a release branch, and gate a release.

    \b
    Examples:
      wheellock release pin --dry-run
      wheellock release check dist
    """


@release.command()
@dry_run_option
@reporting
def pin(project: Project, progress: Progress, dry_run: bool) -> Report:
    """Swap nightlies for stable releases, and lock again.

    It edits the inputs, and the dependencies in pyproject.toml, setup.cfg and setup.py. A nightly with no successor
    in the settings is frozen at its locked version. Every other pin is kept.

    \b
    Example:
      wheellock release pin --dry-run
    """
    from wheellock.commands.release.pin import plan_pin

    return carry_out(project, *plan_pin(project, progress), dry_run)


@release.command()
@click.argument("dist", type=click.Path(path_type=Path))
@click.option("--static", is_flag=True, help="Build, install and run nothing, and ask for no evidence.")
@strict_option
@ignore_option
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
    ignore: tuple[str, ...],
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
      wheellock release check dist --ignore 'python-lost:3.9 # end of life'
      wheellock release check dist --checksums SHA256SUMS
    """
    from wheellock.commands.release import records
    from wheellock.commands.release.evidence import LiveEvidence
    from wheellock.commands.release.gate import GateOptions, check_release

    result = check_release(project, progress, dist, GateOptions(LiveEvidence(evidence), ignore, static, strict))
    outputs = {}
    if result.ok and checksums:
        outputs[checksums.absolute()] = records.checksums(result.files)
    if result.ok and manifest:
        outputs[manifest.absolute()] = records.manifest(result, project.root)
    if outputs:
        write_files(outputs)
    return result.report(written=list(outputs))
