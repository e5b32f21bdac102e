"""Lock families, as the settings give them and as a command changes them."""

import glob
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal
from wheellock.core.python import Python
from wheellock.locks.files import LockFile, as_glob
from wheellock.locks.includes import included_files
from wheellock.project.layout import Layout
from wheellock.project.provenance.options import joined


def default_source() -> str:
    return os.environ.get("REQUIREMENTS_FILE_NAME") or "requirements.in"


def default_family() -> LockFamily:
    return LockFamily(default_source())


def expanded(root: Path, tables: Sequence[LockFamily]) -> list[LockFamily]:
    """A table with a * is a family for each input that it matches, but for those that only serve the others."""
    families = [table for table in tables if "*" not in table.output]
    listed = {os.path.normpath(family.output) for family in families}
    for table in (table for table in tables if "*" in table.output):
        matches = [each for each in matching_inputs(root, table) if os.path.normpath(each.output) not in listed]
        unlocked = [each for each in matches if not _has_a_lock(root, each)]
        # Before the first lock, an input that another includes may be meant to have one too, as base.in is.
        is_first_run = len(unlocked) == len(matches)
        serving = _serving(root, [*families, *matches], with_included=not is_first_run) if unlocked else set()
        helpers = [each for each in unlocked if normal(root / each.sources[0]) in serving]
        families += [each for each in matches if each not in helpers]
    return families


def _serving(root: Path, families: Sequence[LockFamily], *, with_included: bool) -> set[Path]:
    """The files that limit these families' versions and, if asked for, those that their inputs include."""
    serving = set()
    for family in families:
        sources = {normal(root / name) for name in family.sources}
        limits = [root / name for name in (*family.constraints, *family.overrides, *family.build_constraints)]
        spared = sources if with_included else included_files(sources, constraints=False)
        serving |= included_files([*sources, *limits]) - spared
    return serving


def matching_inputs(root: Path, table: LockFamily) -> list[LockFamily]:
    if len(table.sources) != 1 or table.sources[0].count("*") != 1 or table.output.count("*") != 1:
        message = f"the output {table.output} has a *, so it and its one source must each have exactly one"
        raise UsageError(
            "settings", message, fix='For example: source = "requirements/*.in", output = "requirements/*.txt".'
        )
    before, after = table.sources[0].split("*")
    names = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}", root_dir=root)
    inputs = (name for name in names if os.path.basename(name) != "MANIFEST.in")
    stems = sorted(name[len(before) : len(name) - len(after)] for name in inputs)
    return [replace(table, source=f"{before}{stem}{after}", output=table.output.replace("*", stem)) for stem in stems]


def with_flags(lock: LockFile, tables: Sequence[LockFamily], flags: Mapping[str, object]) -> LockFile:
    """A flag that lists names adds to those in the settings' ``tables``, and replaces those that the lock remembers."""
    configured = next((table for table in tables if table.describes(lock.family)), LockFamily())
    keys = {
        key: joined(getattr(configured, key), value) if isinstance(value, tuple) else value
        for key, value in flags.items()
    }
    # What another tool's lock omits is in its lines and not in its family, so that flag always counts.
    flagged = frozenset(key for key, value in keys.items() if key == "omit" or getattr(lock.family, key) != value)
    return replace(lock, family=lock.family.changed(keys), flagged=flagged)


def gaining(family: LockFamily, python: Python, neighbour: Python | None, layout: Layout, config: Config) -> LockFamily:
    """The family with a new Python, if it has a lock for the neighbour and no setting lists its Pythons."""
    pythons = _unlisted_pythons(family, layout, config)
    is_series = family.is_per_python or len(pythons) > 1
    return replace(family, pythons=tuple(sorted({*pythons, python}))) if is_series and neighbour in pythons else family


def losing(family: LockFamily, python: Python, heir: Python | None, layout: Layout, config: Config) -> LockFamily:
    """The family without a Python. If that was the last of a series, ``heir`` takes its place."""
    pythons = _unlisted_pythons(family, layout, config)
    if heir and pythons == {python} and family.is_per_python:
        return replace(family, pythons=(heir,))
    rest = pythons - {python}
    return replace(family, pythons=tuple(sorted(rest))) if rest else family


def _unlisted_pythons(family: LockFamily, layout: Layout, config: Config) -> set[Python]:
    """The family's Pythons where they come from its locks; none where they come from the settings."""
    if config.settings.lock and family.pythons:
        return set()
    return set(family.pythons) or (set() if config.settings.pythons else layout.named_pythons(family))


def _has_a_lock(root: Path, family: LockFamily) -> bool:
    return bool(glob.glob(as_glob(family.output), root_dir=root))
