"""``wheellock verify``."""

from pathlib import Path

import click
from msgspec.structs import replace

from wheellock.cli.parameters import SIZE
from wheellock.cli.running import reporting
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.sizes import Size
from wheellock.project.project import Project


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--static", is_flag=True, help="Only read the wheels: install and run nothing.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--max-size", type=SIZE, help="The limit for each wheel, such as 240MiB, in place of the settings'.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="A library that users supply. May be repeated.")
@click.option("--ignore", metavar="CODE[:GLOB]", multiple=True, help="A finding to leave out. May be repeated.")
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
    imports: tuple[str, ...],
    bats: tuple[Path, ...],
    timeout: float | None,
) -> Report:
    """Check wheels, then install and import each in a fresh environment.

    Each PATH is a wheel or a folder of wheels. The static checks work on wheels of any platform; the live ones are
    skipped for wheels that this machine cannot load.

    \b
    Examples:
      wheellock verify dist
      wheellock verify dist --static --strict --max-size 240MiB
      wheellock verify dist --exclude 'libcuda.so.*' --bats ci/wheel.bats
      wheellock verify dist --ignore 'debug-sections:*/libvendor.so'
    """
    from wheellock.commands.verify import check_settings, verify_files
    from wheellock.wheels.model.paths import find_distributions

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
    return verify_files(project, progress, files, settings, strict=strict, live=lambda _: not static).report()
