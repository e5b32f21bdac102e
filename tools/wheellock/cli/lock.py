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


@click.command()
@click.argument("sources", metavar="[SRC]...", nargs=-1)
@click.option("--python", "pythons", type=PYTHON, multiple=True, help="A Python to lock for. May be repeated.")
@click.option("--platform", "platforms", type=PLATFORM, multiple=True, help="Such as linux-aarch64 or macos-arm64.")
@click.option("-U", "--upgrade", is_flag=True, help="Move every pin to its newest version.")
@click.option("-P", "--upgrade-package", "upgrade_packages", metavar="SPEC", multiple=True, help="Move this pin.")
@click.option("--within", type=click.Choice(["patch", "minor"]), help="Upgrade no further than this kind of release.")
@click.option("--nightlies", is_flag=True, help="Move only the nightly packages.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a lock is stale.")
@click.option("--offline", is_flag=True, help="Never ask an index.")
@click.option("--online", is_flag=True, help="Ask the index even about fresh locks: yanks, replaced and late files.")
@click.option("--refresh-hashes", is_flag=True, help="Add the hashes of files uploaded since locking.")
@click.option("--accept-hashes", metavar="NAME", multiple=True, help="Take this package's changed hashes.")
@click.option("--verify-downloads", is_flag=True, help="Download each file to be installed, and check its hash.")
@click.option("--resolver", type=click.Choice(get_args(ResolverName)), help="What chooses versions. Default: uv.")
@click.option("--exclude-newer", metavar="WHEN", help="Use only files uploaded by a date, or a time ago such as 7d.")
@click.option("-i", "--index-url", metavar="URL", help="The main index.")
@click.option("--extra-index-url", "extra_index_urls", metavar="URL", multiple=True, help="An index to ask first.")
@click.option("-f", "--find-links", metavar="PLACE", multiple=True, help="A folder or page of more files.")
@click.option("-c", "--constraint", "constraints", metavar="FILE", multiple=True, help="A constraints file.")
@click.option("--extra", "extras", metavar="NAME", multiple=True, help="An extra of the pyproject.toml source.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="A dependency group of pyproject.toml.")
@click.option("--all-extras", is_flag=True, default=None, help="Every extra of the source.")
@click.option("--override", metavar="FILE", multiple=True, help="Requirements that replace all others on a package.")
@click.option("--build-constraint", metavar="FILE", multiple=True, help="Constraints for what a build needs.")
@click.option("--resolution", type=click.Choice(get_args(ResolutionMode)), help="Which versions to prefer.")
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
@click.option("--strip-extras/--no-strip-extras", default=None, help="A new lock keeps extras.")
@click.option("-o", "--output-file", "output", metavar="NAME", help="The locks' name, such as 'pylock.{python}.toml'.")
@click.option("--header", type=click.Choice(get_args(HeaderStyle)), help="The style of the opening comment.")
@click.option("--no-header", "header", flag_value="none", hidden=True)
@dry_run_option
@click.option("--allow-unsafe", is_flag=True, hidden=True, expose_value=False)
@reporting
def lock(project: Project, progress: Progress, dry_run: bool, **flags: Any) -> Report:
    """Pin the requirements into a lock for each Python.

    Existing locks are found and kept in their own style. Pins stay where they are unless you move them or the input
    forces them. All locks are written, or none. A flag that shapes a lock is remembered by it.

    \b
    Examples:
      wheellock lock --python 3.12 --python 3.13
      wheellock lock -P numpy                 move one pin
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
