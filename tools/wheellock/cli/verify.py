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


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--static", is_flag=True, help="Only read the files: build, install and run nothing.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--max-size", type=SIZE, help="The limit for each wheel, such as 240MiB, in place of the settings'.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="A library that users supply. May be repeated.")
@click.option(
    "--ignore",
    metavar="CODE[:GLOB]",
    multiple=True,
    help='A finding to accept. " # reason" may follow. May be repeated.',
)
@click.option(
    "--lock",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Try the pins of this lock too, not those of the project's own.",
)
@click.option("--no-lock", is_flag=True, help="Try only what a plain install gets.")
@click.option(
    "--import",
    "imports",
    metavar="MODULE",
    multiple=True,
    help="Import this, not each top-level package. May be repeated.",
)
@click.option(
    "--bats",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A bats suite to run, in place of the settings'. May be repeated.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e6, min_open=True),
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
