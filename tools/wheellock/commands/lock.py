"""``lock``."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.config.locks import HeaderStyle, LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import relative
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.locks.files import lock_families
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.project.project import Project


class LockChoice(msgspec.Struct, frozen=True, kw_only=True):
    """The flags that say which locks are meant, and how they are shaped."""

    sources: Sequence[str] = ()
    pythons: Sequence[Python] = ()
    platforms: Sequence[Platform] = ()
    constraints: Sequence[str] = ()
    extras: Sequence[str] = ()
    groups: Sequence[str] = ()
    output: str | None = None
    header: HeaderStyle | None = None


def plan_lock(project: Project, choice: LockChoice, options: LockOptions, progress: Progress) -> tuple[Report, Plan]:
    if options.offline and options.needs_index:
        raise UsageError("usage", "--offline was given with a flag that needs the index", fix="Leave one out.")
    files = project.locks(choice.pythons, choice.platforms, _families(project, choice))
    return plan_locks(project, files, options, progress)


def _families(project: Project, choice: LockChoice) -> list[LockFamily]:
    """The families of the settings that SRC picks out, or else one for SRC, as the flags change them."""

    def from_root(name: str) -> str:
        return relative(Path(name).absolute(), project.root)

    known = lock_families(project.config)
    named = tuple(map(from_root, choice.sources))
    chosen = [each for each in known if set(map(os.path.normpath, named)) <= set(map(os.path.normpath, each.sources))]
    has_source = choice.sources or project.settings.lock or (project.root / known[0].sources[0]).exists()
    if (choice.extras or choice.groups) and not has_source:
        chosen = [LockFamily("pyproject.toml")]
    return [
        replace(
            family,
            constraints=(*family.constraints, *map(from_root, choice.constraints)),
            extras=(*family.extras, *(name.strip() for listed in choice.extras for name in listed.split(","))),
            groups=(*family.groups, *choice.groups),
            output=from_root(choice.output) if choice.output else family.output,
            header=choice.header or family.header,
        )
        for family in chosen or [replace(known[0] if len(known) == 1 else LockFamily(), source=named)]
    ]
