"""``wheellock lock``."""

from typing import Any, get_args

import click

from wheellock.cli.changes import apply_or_show, dry_run_option
from wheellock.cli.parameters import PLATFORM, PYTHON
from wheellock.cli.running import reporting
from wheellock.commands.lock import LockChoice, plan_lock
from wheellock.core.config.locks import HeaderStyle, LockFamily, ResolutionMode, ResolverName
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.index.policy import NamedIndexes
from wheellock.locks.options import LockOptions
from wheellock.project.project import Project

# The sections of --help, each with the first of its options.
_SECTIONS = {
    "pythons": "Which locks",
    "upgrade": "Upgrading",
    "check": "Checking",
    "extras": "What goes in (the lock remembers these)",
    "hashes": "How it is written (the lock remembers these)",
    "index_url": "Where packages come from",
    "dry_run": "Output",
}


class _SectionedCommand(click.Command):
    """A command with too many options to list under one heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        title = ""
        for parameter in self.get_params(ctx):
            title = _SECTIONS.get(parameter.name or "", title)
            if title and (record := parameter.get_help_record(ctx)):
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


@click.command(cls=_SectionedCommand)
@click.argument("sources", metavar="[SRC]...", nargs=-1)
@click.option("--python", "pythons", type=PYTHON, multiple=True, help="A Python to lock for. May be repeated.")
@click.option("--platform", "platforms", type=PLATFORM, multiple=True, help="Such as linux-aarch64 or macos-arm64.")
@click.option("-o", "--output-file", "output", metavar="NAME", help="The lock's name, such as 'py{python}.txt'.")
@click.option("-U", "--upgrade", is_flag=True, help="Upgrade every pin.")
@click.option(
    "-P", "--upgrade-package", "upgrade_packages", metavar="SPEC", multiple=True, help="Upgrade one: numpy, 'numpy<3'."
)
@click.option("--within", type=click.Choice(["patch", "minor"]), help="Allow only patch, or only minor, upgrades.")
@click.option("--nightlies", is_flag=True, help="Upgrade only the nightly packages.")
@click.option("--refresh-hashes", is_flag=True, help="Add hashes for files uploaded since locking.")
@click.option("--accept-hashes", metavar="NAME", multiple=True, help="Accept that this package's files have changed.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a lock is out of date.")
@click.option("--online", is_flag=True, help="Also look for yanked versions and changed files.")
@click.option("--offline", is_flag=True, help="Never use the network.")
@click.option("--verify-downloads", is_flag=True, help="Download each file, and check its hash.")
@click.option("--extra", "extras", metavar="NAME", multiple=True, help="An extra of the project. May be repeated.")
@click.option("--all-extras", is_flag=True, default=None, help="Every extra of the project.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="A dependency group of pyproject.toml.")
@click.option("-c", "--constraint", "constraints", metavar="FILE", multiple=True, help="A constraints file.")
@click.option("--override", metavar="FILE", multiple=True, help="Requirements that overrule all others.")
@click.option("--build-constraint", metavar="FILE", multiple=True, help="Constraints on build requirements.")
@click.option("--resolution", type=click.Choice(get_args(ResolutionMode)), help="Prefer new versions, or old ones.")
@click.option("--exclude-newer", metavar="WHEN", help="Ignore uploads after a date, or in the last 7d.")
@click.option(
    "--omit",
    "--unsafe-package",
    "--no-emit-package",
    "omit",
    metavar="NAME",
    multiple=True,
    help="Resolve this package, but leave it out.",
)
@click.option("--universal/--no-universal", default=None, help="One lock for every platform and later Python.")
@click.option("--hashes/--no-hashes", "--generate-hashes", "hashes", default=None, help="A new lock has hashes.")
@click.option("--strip-extras/--no-strip-extras", default=None, help="A new lock keeps extras, as in coverage[toml].")
@click.option("--header", type=click.Choice(get_args(HeaderStyle)), help="The style of the opening comment.")
@click.option("--no-header", "header", flag_value="none", hidden=True)
@click.option("-i", "--index-url", metavar="URL", help="The main index, for this run.")
@click.option(
    "--extra-index-url",
    "extra_index_urls",
    metavar="URL",
    multiple=True,
    help="An index to ask first, for this run.",
)
@click.option("-f", "--find-links", metavar="PLACE", multiple=True, help="A folder or web page of wheels and sdists.")
@click.option("--resolver", type=click.Choice(get_args(ResolverName)), help="What solves hard cases. Default: uv.")
@dry_run_option
@click.option("--allow-unsafe", is_flag=True, hidden=True, expose_value=False)
@reporting
def lock(project: Project, progress: Progress, dry_run: bool, **flags: Any) -> Report:
    """Pin the requirements into a lock for each Python.

    SRC is a requirements file, pyproject.toml, setup.cfg or setup.py. Without it, every lock of the project is
    updated, each in its own style. A pin changes only if you upgrade it or its input forces it to.

    \b
    Examples:
      wheellock lock --python 3.12 --python 3.13
      wheellock lock -P numpy                 upgrade one pin
      wheellock lock --check                  in CI
      wheellock lock pyproject.toml --extra cuda --group test
    """
    picks = {key: flags.pop(key) for key in ("sources", "output", "pythons", "platforms")}
    flags["extras"] = tuple(name.strip() for listed in flags["extras"] for name in listed.split(","))
    shape = {key: flags.pop(key) for key in LockFamily.__struct_fields__ if key in flags}
    choice = LockChoice(**picks, shape={key: value for key, value in shape.items() if value not in (None, ())})
    indexes = NamedIndexes(**{key: flags.pop(key) for key in ("index_url", "extra_index_urls", "find_links")})
    report, plan = plan_lock(project, choice, LockOptions(indexes=indexes, **flags), progress)
    if plan:
        apply_or_show(project, report, plan, dry_run)
        report.summary += " Nothing was written: this was a dry run." if dry_run else " Review and commit."
    return report
