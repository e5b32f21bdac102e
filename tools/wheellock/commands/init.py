"""``init``: finds the project's layout, and writes it down as settings."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import tomlkit
from msgspec.structs import replace

from wheellock.core.config.loading import SETTINGS_FILE
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError, WheellockError
from wheellock.core.findings import Finding, note
from wheellock.core.plan import Change, Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.text import read_text
from wheellock.core.toml import parse_toml
from wheellock.core.wording import listing, shown
from wheellock.locks.files import LockFile
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.relock.settling import SettledTarget, settled_targets
from wheellock.locks.upgrade.nightlies import is_nightly, likely_successor
from wheellock.project.discovery.first_lock import family_to_start
from wheellock.project.families import expanded
from wheellock.project.project import Project

_USES_WHEEL = re.compile(rb"\$\{?(TF_)?WHEEL\b")


def plan_init(project: Project, given: Sequence[Python], progress: Progress) -> tuple[Report, Plan]:
    if project.config.file:
        return Report(f"The settings are already in {shown(project.config.file)}. Nothing was changed."), Plan()
    locks = project.existing_locks()
    families = _written_families(project, locks, progress) if locks else _first_family(project)
    pythons = sorted(set(given) or project.pythons or {python for family in families for python in family.pythons})
    if not pythons and not locks:
        if project.locks_left_alone:
            return Report("No lock could be adopted, so nothing was written.", [*project.locks_left_alone]), Plan()
        fix = "Name them: `wheellock init --python 3.12 --python 3.13`."
        raise UsageError("no-pythons", "found no list of supported Pythons", fix=fix)
    tables = _with_wildcards(project, [_without_implied_pythons(each, families, pythons) for each in families])
    nightlies, suites = _nightlies(project, locks, families), _suites(project)
    settings = {
        "pythons": list(map(str, pythons)),
        "lock": list(map(_as_table, tables)),
        "nightlies": nightlies,
        "wheels": {"bats": suites} if suites else {},
    }
    settings = {key: value for key, value in settings.items() if value}
    report = Report(f"Next: `wheellock {_next_command(locks, families)}`.", data={"settings": settings})
    report.findings += [*project.locks_left_alone, *_unsupported(locks, pythons), *_guessed_successors(nightlies)]
    if pythons:
        report.lines.append(f"Pythons: {listing(pythons)}")
    report.lines += [f"Locks: {_described(table)}" for table in tables]
    report.lines += [f"Suite: {suite}" for suite in suites]
    return report, _plan_for(project, settings)


def _next_command(locks: Sequence[LockFile], families: Sequence[LockFamily]) -> str:
    if locks:
        return "lock --check"
    return "lock" if families else "python check"


def _unsupported(locks: Sequence[LockFile], pythons: Sequence[Python]) -> Iterator[Finding]:
    """A bot or a developer may have run the lock's tool under some other Python."""
    for lock in locks:
        stated = lock.provenance.pythons
        if stated and not lock.family.is_per_python and set(stated).isdisjoint(pythons):
            message = f"it was made for Python {listing(stated)}, which is not one of the project's"
            fix = "If that is a mistake, correct `pythons` in its [[lock]] table, and run `wheellock lock`."
            yield note("other-python", message, lock.path, fix=fix)


def _guessed_successors(nightlies: Mapping[str, str]) -> Iterator[Finding]:
    for name, successor in nightlies.items():
        message = f"took {successor} for the stable successor of {name}, going by its name"
        yield note("guessed-successor", message, fix="If that is wrong, correct `nightlies`.")


def _first_family(project: Project) -> list[LockFamily]:
    family = None if project.locks_left_alone else family_to_start(project.root, project.files)
    return [family] if family else []


def _written_families(project: Project, locks: Sequence[LockFile], progress: Progress) -> list[LockFamily]:
    """With what decides each lock's contents, and the target that its pins show. Its style stays in the lock."""
    settled = settled_targets(project, locks, progress)
    families = []
    for family in project.families:
        own = [lock for lock in locks if family.describes(lock.family)]
        written = replace(family.changed(_shared_keys(own)), omit=())
        families.append(_with_targets(written, [settled[lock.path] for lock in own if lock.path in settled]))
    return families


def _shared_keys(locks: Sequence[LockFile]) -> dict[str, object]:
    """An option that differs between siblings stays in each one's header."""
    values = {key: {getattr(lock.family, key) for lock in locks} for key in LockFamily.__struct_fields__}
    return {key: found.pop() for key, found in values.items() if len(found) == 1}


def _with_targets(family: LockFamily, settled: Sequence[SettledTarget]) -> LockFamily:
    platforms = {each.platform for each in settled if each.platform}
    return replace(
        family,
        pythons=family.pythons or tuple(each.python for each in settled),
        platforms=tuple(platforms) if len(platforms) == 1 else family.platforms,
        universal=False if any(each.is_for_one_target for each in settled) else family.universal,
    )


def _without_implied_pythons(family: LockFamily, families: Sequence[LockFamily], pythons: list[Python]) -> LockFamily:
    """A lock for each of the project's Pythons follows the project's list. A lone lock keeps its own."""
    shares_output = sum(other.output == family.output for other in families) > 1
    is_series = family.is_per_python or len(family.pythons) > 1
    follows_project = is_series and list(family.pythons) == pythons and not shares_output
    return replace(family, pythons=()) if follows_project else family


def _with_wildcards(project: Project, families: Sequence[LockFamily]) -> list[LockFamily]:
    """One table for the families that are most alike in each folder, where it stands for no others."""
    alike: dict[LockFamily, list[LockFamily]] = {}
    for family in families:
        if wildcard := _wildcard(family):
            alike.setdefault(wildcard, []).append(family)
    tables = list(families)
    for wildcard, members in sorted(alike.items(), key=lambda item: -len(item[1])):
        others = [table for table in tables if table not in members]
        is_worth_it = len(members) > 1 and all(table.output != wildcard.output for table in others)
        if is_worth_it and set(expanded(project.root, [wildcard, *others])) == set(families):
            tables = [wildcard, *others]
    return tables


def _wildcard(family: LockFamily) -> LockFamily | None:
    if len(family.sources) != 1:
        return None
    (folder, name), (lock_folder, lock_name) = posixpath.split(family.sources[0]), posixpath.split(family.output)
    stem, suffix = posixpath.splitext(name)
    if suffix != ".in" or not lock_name.startswith(stem):
        return None
    source, output = posixpath.join(folder, "*.in"), posixpath.join(lock_folder, "*" + lock_name.removeprefix(stem))
    return replace(family, source=source, output=output)


def _as_table(family: LockFamily) -> dict[str, Any]:
    table, defaults = (msgspec.to_builtins(each, enc_hook=str) for each in (family, LockFamily()))
    return {key: value for key, value in table.items() if key in ("source", "output") or value != defaults[key]}


def _described(family: LockFamily) -> str:
    pythons = f", for {listing(family.pythons)}" if family.pythons else ""
    return f"{family.output}, from {listing(family.sources) or 'pyproject.toml'}{pythons}"


def _nightlies(project: Project, locks: Sequence[LockFile], families: Sequence[LockFamily]) -> dict[str, str]:
    names = set()
    for family in dict.fromkeys([lock.filled_family for lock in locks] or families):
        with contextlib.suppress(WheellockError):  # `lock` is the one to report a broken input.
            names |= {entry.name for entry in read_inputs(project.root, family).entries if not entry.constraint}
    return {name: likely_successor(name) for name in sorted(names) if is_nightly(name, project.settings)}


def _suites(project: Project) -> list[str]:
    """Those that are about the wheel. Others may test the source tree, or reformat it."""
    suites = [name for name in project.files if name.endswith(".bats") and (project.root / name).is_file()]
    return [
        name for name in suites if "wheel" in name.lower() or _USES_WHEEL.search((project.root / name).read_bytes())
    ]


def _plan_for(project: Project, settings: dict[str, Any]) -> Plan:
    plan, shared = Plan(), project.root / "pyproject.toml"
    if shared.is_file():
        file = read_text(shared)
        parse_toml(file)
        table = "\n" + tomlkit.dumps({"tool": {"wheellock": settings}})
        gap = "" if file.text.endswith("\n") or not file.text else "\n"
        plan.edit(file, file.text + (gap + table).replace("\n", file.newline))
    else:
        plan.add(Change(project.root / SETTINGS_FILE, None, tomlkit.dumps(settings).encode()))
    return plan
