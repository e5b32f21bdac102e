"""The project's Pythons and lock families, from its settings or, failing those, its files."""

from collections.abc import Sequence

from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.python import Python
from wheellock.locks.discovery import families_of_locks
from wheellock.locks.layout import existing_locks, lock_families, locked_pythons
from wheellock.versions.files import list_files
from wheellock.versions.supported import supported_pythons


def project_pythons(config: Config) -> tuple[Python, ...]:
    """From the settings, else the locks, else the classifiers and the other sites; () if nothing says."""
    return tuple(sorted(set(locked_pythons(config) or supported_pythons(config))))


def project_families(config: Config) -> Sequence[LockFamily]:
    """Those of the settings, else the default one if it has locks, else those that the project's locks show."""
    if config.settings.lock:
        return config.settings.lock
    (default,) = lock_families(config)
    if (config.root / default.sources[0]).exists() and existing_locks(config, default):
        return [default]
    return families_of_locks(config.root, list_files(config.root))


def families_for(config: Config, families: Sequence[LockFamily], python: Python) -> list[LockFamily]:
    """The families that would get a lock for a new Python: those that have one for its neighbour."""
    known = {*config.settings.pythons, *(each for family in families for each in family.pythons)}
    neighbour = python.nearest(known)
    return [
        replace(family, pythons=(*family.pythons, python)) if neighbour != python and family.pythons else family
        for family in families
        if not family.pythons or neighbour in family.pythons
    ]
