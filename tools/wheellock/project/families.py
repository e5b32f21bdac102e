"""Lock families, as the settings give them and as a command changes them."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding
from wheellock.core.python import Python
from wheellock.locks.files import LockFile
from wheellock.project.layout import Layout


def default_family() -> LockFamily:
    return LockFamily(os.environ.get("REQUIREMENTS_FILE_NAME") or "requirements.in")


def expanded(root: Path, tables: Sequence[LockFamily]) -> list[LockFamily]:
    """A table with a * is a family for each input that has a lock. Where none has one yet, for every input."""
    families = [table for table in tables if "*" not in table.output]
    listed = {os.path.normpath(family.output) for family in families}
    for table in (table for table in tables if "*" in table.output):
        matches = [each for each in matching_inputs(root, table) if os.path.normpath(each.output) not in listed]
        families += [each for each in matches if _has_a_lock(root, each)] or matches
    return families


def matching_inputs(root: Path, table: LockFamily) -> list[LockFamily]:
    if len(table.sources) != 1 or table.sources[0].count("*") != 1 or table.output.count("*") != 1:
        message = f"the output {table.output} has a *, so it and its one source must each have exactly one"
        raise UsageError(
            "settings", message, fix='For example: source = "requirements/*.in", output = "requirements/*.txt".'
        )
    before, after = table.sources[0].split("*")
    names = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}", root_dir=root)
    stems = sorted(name[len(before) : len(name) - len(after)] for name in names)
    return [replace(table, source=f"{before}{stem}{after}", output=table.output.replace("*", stem)) for stem in stems]


def with_flags(lock: LockFile, families: Sequence[LockFamily], flags: Mapping[str, object]) -> LockFile:
    """A flag that lists names adds to the settings' own, and replaces those that the lock remembers."""
    configured = next(family for family in families if family.describes(lock.family))
    keys = dict(flags)
    for key, value in flags.items():
        if isinstance(value, tuple):
            known = getattr(configured, key)
            keys[key] = tuple(dict.fromkeys(filter(None, (*((known,) if isinstance(known, str) else known), *value))))
    family = lock.family.changed(keys)
    return replace(lock, family=family, flagged=frozenset(k for k in keys if getattr(lock.family, k) != keys[k]))


def gaining(family: LockFamily, python: Python, neighbour: Python | None, layout: Layout, config: Config) -> LockFamily:
    """The family with a new Python, if it has a lock for the neighbour and no setting lists its Pythons."""
    pythons = _unlisted_pythons(family, layout, config)
    is_series = "{python" in family.output or len(pythons) > 1
    return replace(family, pythons=tuple(sorted({*pythons, python}))) if is_series and neighbour in pythons else family


def losing(family: LockFamily, python: Python, layout: Layout, config: Config) -> LockFamily:
    rest = _unlisted_pythons(family, layout, config) - {python}
    return replace(family, pythons=tuple(sorted(rest))) if rest else family


def no_family_error(root: Path, left_alone: Sequence[Finding]) -> UsageError:
    from wheellock.locks.formats.native import native_lock

    if left_alone:
        first = left_alone[0]
        return UsageError(first.code, first.message, first.path, fix=first.fix)
    if native := native_lock(root):
        fix = "For locks of wheellock's too, starting from those pins, run `wheellock lock pyproject.toml`."
        return UsageError(
            "missing-input", "the project has this lock, and no requirements file to lock", native, fix=fix
        )
    fix = "Create it, or name the source: `wheellock lock FILE`, or `source` in the settings."
    return UsageError("missing-input", "there is no such file", root / default_family().sources[0], fix=fix)


def _unlisted_pythons(family: LockFamily, layout: Layout, config: Config) -> set[Python]:
    """The family's Pythons where they come from its locks; none where they come from the settings."""
    if config.settings.lock and family.pythons:
        return set()
    return set(family.pythons) or (set() if config.settings.pythons else layout.named_pythons(family))


def _has_a_lock(root: Path, family: LockFamily) -> bool:
    return any(root.glob(re.sub(r"\{\w+\}", "*", glob.escape(family.output))))
