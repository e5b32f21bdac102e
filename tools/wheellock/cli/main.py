"""The ``wheellock`` command."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

import click

# Each is a module of this package, imported only when it is called, to keep start-up short.
_COMMANDS = ("init", "lock", "rename", "verify", "python", "release")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"wheellock.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run as if started in DIR.",
)
@click.version_option(package_name="wheellock")
def wheellock(folder: Path | None) -> None:
    """Keep lockfiles, wheels and every file that names a Python in step."""
    if folder:
        os.chdir(folder)


def main() -> None:
    # A run is short and makes few cycles, so the collector's default pace costs up to a fifth of it for nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Being told to stop is an interrupt: temporary files and child processes go either way.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    wheellock(prog_name="wheellock")
