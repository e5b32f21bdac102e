"""``lock``."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import relative
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import shown
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.project.families import default_family, matching_inputs
from wheellock.project.project import Project

_PATH_KEYS = ("constraints", "override", "build_constraint")


class LockChoice(msgspec.Struct, frozen=True, kw_only=True):
    """The flags that say which locks are meant, and how they are shaped. Paths start from the working folder."""

    sources: Sequence[str] = ()
    output: str | None = None
    pythons: Sequence[Python] = ()
    platforms: Sequence[Platform] = ()
    # The keys of a family that flags set.
    shape: Mapping[str, object] = {}


def plan_lock(project: Project, choice: LockChoice, options: LockOptions, progress: Progress) -> tuple[Report, Plan]:
    if options.offline and options.needs_index:
        raise UsageError("usage", "--offline was given with a flag that needs the index", fix="Leave one out.")
    if options.within and not (options.upgrade or options.upgrade_packages):
        raise UsageError("usage", "--within limits an upgrade", fix="Give it with -U or -P.")
    shape = {
        key: tuple(_from_root(project, each) for each in value)
        if key in _PATH_KEYS and isinstance(value, tuple)
        else value
        for key, value in choice.shape.items()
    }
    files = project.locks(choice.pythons, choice.platforms, _families(project, choice), shape)
    report, plan = plan_locks(project, files, options, progress)
    if not (choice.sources or choice.output):
        for finding in project.locks_left_alone:
            report.findings.append(finding)
            report.skip("lock", shown(finding.path or project.root), "it is in no lock family")
    return report, plan


def _families(project: Project, choice: LockChoice) -> Sequence[LockFamily]:
    """Those of the project that SRC and -o pick out, or else a new one. Empty for all of them."""
    named = tuple(_from_root(project, each) for each in choice.sources)
    output = choice.output and _from_root(project, choice.output)
    wants_pyproject = any(choice.shape.get(key) for key in ("extras", "groups", "all_extras"))
    if not named and wants_pyproject and not project.families:
        named = ("pyproject.toml",)
    if not named and not output:
        # Pythons are then being named for a first lock, and not for one that something else was made from.
        return [default_family()] if choice.pythons and project.has_unlocked_default_input else ()
    chosen = [
        each
        for each in project.families
        if set(named) <= set(map(os.path.normpath, each.sources)) or each.source == named
    ]
    if not output:
        return chosen or [_new_family(project, named)]
    if writing := [each for each in project.families if os.path.normpath(each.output) == os.path.normpath(output)]:
        return [each if each in chosen else replace(each, source=named) for each in writing]
    # Another name for one family's locks keeps what the settings say of it.
    if len(chosen) == 1 and project.settings.lock:
        return [replace(chosen[0], output=output)]
    only_source = chosen[0].source if len(chosen) == 1 else default_family().source
    return [LockFamily(named or only_source, output)]


def _new_family(project: Project, sources: tuple[str, ...]) -> LockFamily:
    """For an input that has no lock yet. It is named as the project names its others."""
    tables = [table for table in project.settings.lock if "*" in table.output]
    for family in (family for table in tables for family in matching_inputs(project.root, table)):
        if tuple(map(os.path.normpath, family.sources)) == sources:
            return family
    if len(project.settings.lock) == 1 and not project.existing_locks():
        return replace(project.settings.lock[0], source=sources)
    is_beside_its_input = [
        each for each in project.families if each.sources[:1] and each.output == _beside(each.sources[0])
    ]
    if is_beside_its_input and sources[0].endswith(".in"):
        return LockFamily(sources, _beside(sources[0]), is_beside_its_input[0].pythons)
    return LockFamily(sources)


def _beside(source: str) -> str:
    return f"{os.path.splitext(source)[0]}.txt"


def _from_root(project: Project, name: str) -> str:
    return name if not name or "://" in name else relative(Path(name).absolute(), project.root)
