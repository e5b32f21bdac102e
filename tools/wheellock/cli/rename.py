"""``wheellock rename``."""

from pathlib import Path
from typing import Any

import click
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.cli.running import reporting
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


def _project_name(name: str) -> str:
    canonicalize_name(name, validate=True)
    return name


def _writes_json() -> bool:
    options = click.get_current_context().params
    return options["format_name"] == "json" or any(file.suffix.lower() == ".json" for file in options["report_files"])


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--plat",
    "plats",
    metavar="TAG",
    multiple=True,
    envvar="AUDITWHEEL_PLAT",
    help="The tag that Linux wheels must earn, once for each architecture. "
    "Default: AUDITWHEEL_PLAT, the settings, or auto (the most portable).",
)
@click.option("--only-plat", is_flag=True, help="Do not add a more portable tag that a wheel has earned.")
@click.option(
    "-w",
    "--wheel-dir",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Put every wheel in DIR, and keep the inputs.",
)
@click.option(
    "--lib-dir",
    "lib_dirs",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Look in DIR first for libraries to bundle. May be repeated.",
)
@click.option("--exclude", metavar="GLOB", multiple=True, help="A library that users supply. May be repeated.")
@click.option("--strip", is_flag=True, help="Strip symbols from Linux binaries. Needs -w.")
@click.option("--name", metavar="NAME", type=_project_name, help="A new project name. Needs -w.")
@click.option("--version", metavar="VERSION", type=Version, help="A new version. Needs -w.")
@click.option("--verify", is_flag=True, help="Run `wheellock verify` on each result.")
@reporting
def rename(project: Project, progress: Progress, **flags: Any) -> Report:
    """Bundle the libraries that wheels need, and tag them.

    It works on Linux, macOS and Windows wheels alike. Each PATH is a wheel or a folder of wheels. Without -w a wheel
    is replaced, once the new one is whole on disk.

    \b
    Examples:
      wheellock rename dist
      wheellock rename dist --lib-dir build/lib -w wheelhouse
      wheellock rename dist --plat manylinux_2_28_x86_64 --verify
      wheellock rename dist --exclude 'libcuda.so.*'
      wheellock rename nightly --name tensorflow --version 2.16.1 -w release
    """
    from wheellock.commands import rename as command

    return command.rename(project, progress, command.RenameRequest(**flags, shows_hashes=_writes_json())).report()
