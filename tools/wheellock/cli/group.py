"""The ``wheellock`` command, which holds all the others."""

import os
import sys
from importlib import import_module
from pathlib import Path

import click

# Each is a module of this package, imported only when it is called, to keep start-up short.
_COMMANDS = ("init", "lock", "why", "outdated", "audit", "rename", "verify", "python", "release")


class _LazyGroup(click.Group):
    """A group that imports a command when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"wheellock.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """click looks for a near match only among the commands that are loaded."""
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            from wheellock.core.wording import did_you_mean

            if hint := did_you_mean(args[0], _COMMANDS):
                ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)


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
    """Lock requirements, check wheels, and add or drop Python versions.

    \b
    Examples:
      wheellock lock                  bring the locks up to date
      wheellock python add 3.14       in every file that names the Pythons
      wheellock rename dist --verify  tag the wheels, then test them
    """
    if folder:
        os.chdir(folder)


def run() -> None:
    """Not in click's standalone mode, which turns an interrupt into exit code 1."""
    try:
        # On Windows click would expand every word, such as the pattern in --exclude "a*.dll".
        sys.exit(wheellock.main(prog_name="wheellock", standalone_mode=False, windows_expand_args=False))
    except click.ClickException as problem:
        problem.show()
        sys.exit(problem.exit_code)
    except click.Abort:
        raise KeyboardInterrupt from None
