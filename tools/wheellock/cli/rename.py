"""``wheellock rename``."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.cli.running import reporting
from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project


def _project_name(name: str) -> str:
    canonicalize_name(name, validate=True)
    return name


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--plat",
    metavar="TAG",
    envvar="AUDITWHEEL_PLAT",
    help="The tag that Linux wheels must earn. Default: AUDITWHEEL_PLAT, the settings, or auto (the most portable).",
)
@click.option("--only-plat", is_flag=True, help="Do not add a more portable tag that a wheel has earned.")
@click.option(
    "-w",
    "--wheel-dir",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Put every wheel in DIR, and keep the inputs.",
)
@click.option("--exclude", metavar="GLOB", multiple=True, help="A library that users supply. May be repeated.")
@click.option("--strip", is_flag=True, help="Strip symbols from Linux binaries. Needs -w.")
@click.option("--name", metavar="NAME", type=_project_name, help="A new project name. Needs -w.")
@click.option("--version", metavar="VERSION", type=Version, help="A new version. Needs -w.")
@click.option("--verify", is_flag=True, help="Run `wheellock verify` on each result.")
@reporting
def rename(
    project: Project,
    progress: Progress,
    paths: tuple[Path, ...],
    plat: str | None,
    exclude: tuple[str, ...],
    verify: bool,
    **flags: Any,
) -> Report:
    """Give wheels the tags they have earned, and bundle the libraries they need.

    Each PATH is a wheel or a folder of wheels. Without -w a wheel is replaced, once the new one is whole on disk.

    \b
    Examples:
      wheellock rename dist
      wheellock rename dist --plat manylinux_2_28_x86_64 --verify
      wheellock rename dist --exclude 'libcuda.so.*' -w wheelhouse
      wheellock rename nightly --name tensorflow --version 2.16.1 -w release
    """
    from wheellock.wheels.rename.batch import rename_wheels
    from wheellock.wheels.rename.options import RenameOptions, requested_policy

    settings = replace(project.settings.wheels, exclude=(*project.settings.wheels.exclude, *exclude))
    options = RenameOptions(
        policy=requested_policy(plat or settings.plat),
        exclude=settings.exclude,
        timestamp=_source_date_epoch(),
        **flags,
    )
    if verify:
        from wheellock.commands.rename import rename_and_verify

        return rename_and_verify(project, progress, paths, options, settings)
    return rename_wheels(paths, options, progress)[0]


def _source_date_epoch() -> int | None:
    text = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        message = f"SOURCE_DATE_EPOCH is {text!r}, which is not a whole number of seconds"
        raise UsageError(
            "usage", message, fix="Set it to the output of `git log -1 --format=%ct`, or unset it."
        ) from None
