"""``wheellock verify``."""

from pathlib import Path

import click
from msgspec.structs import replace

from wheellock.cli.parameters import SIZE
from wheellock.cli.running import reporting
from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.sizes import Size
from wheellock.project.project import Project

_LONGEST_TIMEOUT = 1_000_000

strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")
ignore_option = click.option(
    "--ignore",
    metavar="CODE[:GLOB]",
    multiple=True,
    help='A finding to accept. Add " # reason" to say why. May be repeated.',
)


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text)) <= _LONGEST_TIMEOUT:
        raise ValueError(f"it must be above 0 and at most {_LONGEST_TIMEOUT:,}")
    return seconds


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--static", is_flag=True, help="Only read the files: build, install and run nothing.")
@strict_option
@click.option("--max-size", type=SIZE, help="The size limit for each file, such as 240MiB.")
@click.option(
    "--exclude", metavar="GLOB", multiple=True, help="A library that users install themselves. May be repeated."
)
@ignore_option
@click.option(
    "--lock",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also install with this lock's pins. Default: the project's lock.",
)
@click.option("--no-lock", is_flag=True, help="Only install as users do, with no lock.")
@click.option(
    "--import",
    "imports",
    metavar="MODULE",
    multiple=True,
    help="A module to import. Default: each top-level package. May be repeated.",
)
@click.option(
    "--bats",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A bats suite to run on each wheel. May be repeated.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=_seconds,
    help="The time limit for each import, script and snippet. Default: 120.",
)
@reporting
def verify(
    project: Project,
    progress: Progress,
    paths: tuple[Path, ...],
    static: bool,
    strict: bool,
    max_size: Size | None,
    exclude: tuple[str, ...],
    ignore: tuple[str, ...],
    lock: Path | None,
    no_lock: bool,
    imports: tuple[str, ...],
    bats: tuple[Path, ...],
    timeout: float | None,
) -> Report:
    """Check that wheels and sdists work for their users.

    Each PATH is a file or a folder of them. The static checks work for any platform. Then each sdist is built, and
    each wheel that this machine can load is installed and imported in a fresh environment.

    \b
    Examples:
      wheellock verify dist
      wheellock verify dist --static --strict --max-size 240MiB
      wheellock verify dist --exclude 'libcuda.so.*' --bats ci/wheel.bats
      wheellock verify dist --ignore 'debug-sections:*/libvendor.so'
    """
    from wheellock.commands.verify import check_settings, verify_files
    from wheellock.wheels.model.paths import find_distributions

    if lock and no_lock:
        raise UsageError("usage", "--lock and --no-lock exclude each other", fix="Give one of them.")
    saved = project.settings.wheels
    settings = replace(
        saved,
        max_size=saved.max_size if max_size is None else {"*": max_size},
        exclude=(*saved.exclude, *exclude),
        ignore=(*saved.ignore, *ignore),
        imports=imports or saved.imports,
        bats=bats or saved.bats,
        timeout=timeout or saved.timeout,
    )
    files = find_distributions(paths)
    check_settings(settings)
    return verify_files(
        project, progress, files, settings, strict=strict, live=lambda _: not static, lock=lock or not no_lock
    ).report()
