"""``lock``."""

import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.config.locks import PATH_KEYS, LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal, relative
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.wording import few, listing, shown
from wheellock.locks.files import LockFile, is_named_by
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.project.discovery.names import generalised
from wheellock.project.families import default_family, matching_inputs
from wheellock.project.project import Project

_SELECTING_KEYS = ("extras", "groups", "all_extras")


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
    files = _chosen_locks(project, _from_root(project, choice))
    report, plan = plan_locks(project, files, options, progress)
    if not (choice.sources or choice.output):
        for finding in project.locks_left_alone:
            report.findings.append(finding)
            report.skip("lock", shown(finding.path or project.root), "it is in no lock family")
    return report, plan


def _from_root(project: Project, choice: LockChoice) -> LockChoice:
    """The same choice, with paths that start from the project's root."""

    def moved(name: str) -> str:
        return name if not name or "://" in name else relative(Path(name).absolute(), project.root)

    shape = dict(choice.shape)
    for key in PATH_KEYS:
        if isinstance(names := shape.get(key), tuple):
            shape[key] = tuple(map(moved, names))
    output = choice.output and moved(choice.output)
    return replace(choice, sources=tuple(map(moved, choice.sources)), output=output, shape=shape)


def _chosen_locks(project: Project, choice: LockChoice) -> list[LockFile]:
    if member := _member_of_series(project, choice):
        return [member]
    families = _families(project, choice)
    if not choice.output and any(key in choice.shape for key in _SELECTING_KEYS):
        families = _selected(project, families or project.families, choice.shape)
    return project.locks(choice.pythons, choice.platforms, families, choice.shape)


def _member_of_series(project: Project, choice: LockChoice) -> LockFile | None:
    """The lock that -o names in full, as py313.txt in the family py{python_compact}.txt."""
    if not choice.output or "{" in choice.output:
        return None
    named = generalised(choice.output)[1]
    for family in project.families:
        if "{" in family.output and is_named_by(family.output, choice.output):
            pythons = choice.pythons or ([named] if named else [])
            for lock in project.locks(pythons, choice.platforms, [family], choice.shape):
                if lock.path == normal(project.root / choice.output) and _has_sources(lock.filled_family, choice):
                    return lock
    return None


def _families(project: Project, choice: LockChoice) -> Sequence[LockFamily]:
    """Those of the project that SRC and -o pick out, or else a new one. Empty for all of them."""
    if not choice.sources and not project.families and any(map(choice.shape.get, _SELECTING_KEYS)):
        choice = replace(choice, sources=("pyproject.toml",))
    if not choice.sources and not choice.output:
        # Pythons are then being named for a first lock, and not for one that something else was made from.
        return [default_family()] if choice.pythons and project.has_unlocked_default_input else ()
    matching = [each for each in project.families if _has_sources(each, choice)]
    if choice.output:
        return _families_writing(project, choice, choice.output, matching)
    return matching or [_new_family(project, tuple(choice.sources))]


def _has_sources(family: LockFamily, choice: LockChoice) -> bool:
    return set(choice.sources) <= set(map(os.path.normpath, family.sources))


def _families_writing(
    project: Project, choice: LockChoice, output: str, matching: Sequence[LockFamily]
) -> list[LockFamily]:
    """``matching`` are the families that have the sources which were named, if any were."""
    named = tuple(choice.sources)
    if writing := [each for each in project.families if os.path.normpath(each.output) == os.path.normpath(output)]:
        return [each if each in matching else replace(each, source=named) for each in writing]
    has_one_input = len({each.sources for each in matching}) == 1
    # Another name for a family's locks keeps what the settings say of it. So does a lock for one more platform.
    is_renamed = len(matching) == 1 and project.settings.lock
    is_new_platform = has_one_input and choice.platforms and not choice.shape and named in ((), matching[0].sources)
    if is_renamed or is_new_platform:
        return [replace(matching[0], output=output)]
    only_source = matching[0].source if has_one_input else default_family().source
    return [LockFamily(named or only_source, output)]


def _selected(project: Project, families: Sequence[LockFamily], shape: Mapping[str, object]) -> Sequence[LockFamily]:
    """Where locks of one source differ by their extras or groups, those flags pick a lock and do not change all."""
    locks = {family: project.existing_locks(family) for family in families}
    selections = {family: _selection(its_locks[0].family) for family, its_locks in locks.items() if its_locks}
    kinds = {(family.sources, selection) for family, selection in selections.items()}
    if len(kinds) == len({family.sources for family in selections}):
        return families
    asked = _selection(LockFamily().changed(shape))
    if picked := [family for family, selection in selections.items() if selection == asked]:
        return picked
    message = f"{few([family.output for family in selections])} take different extras or groups, and none takes these"
    raise UsageError("usage", message, fix="Name the lock to change or to start: add `-o FILE`.")


def _selection(family: LockFamily) -> Hashable:
    return frozenset(family.extras), frozenset(family.groups), family.all_extras


def _new_family(project: Project, sources: tuple[str, ...]) -> LockFamily:
    """For an input that has no lock yet. It is named as the project names its others."""
    tables = [table for table in project.settings.lock if "*" in table.output]
    for family in (family for table in tables for family in matching_inputs(project.root, table)):
        if tuple(map(os.path.normpath, family.sources)) == sources:
            return family
    if len(project.settings.lock) == 1 and not project.existing_locks():
        return replace(project.settings.lock[0], source=sources)
    beside_inputs = [each for each in project.families if each.sources and each.output == _beside(each.sources[0])]
    is_name_free = not (project.root / _beside(sources[0])).exists()
    if beside_inputs and sources[0].endswith(".in") and is_name_free:
        return LockFamily(sources, _beside(sources[0]), beside_inputs[0].pythons)
    _refuse_to_replace_adopted(project, LockFamily(sources))
    return LockFamily(sources)


def _refuse_to_replace_adopted(project: Project, family: LockFamily) -> None:
    for lock in project.existing_locks():
        if lock.family.output == family.output and lock.provenance.header.tool not in (None, "wheellock"):
            message = f"this lock is made from {listing(lock.family.sources)}, not from {listing(family.sources)}"
            raise UsageError("same-output", message, lock.path, fix="Name the lock to write: add `-o FILE`.")


def _beside(source: str) -> str:
    return f"{os.path.splitext(source)[0]}.txt"
