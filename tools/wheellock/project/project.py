"""The one model of the project that every command asks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from wheellock.core.config import Config, Settings
from wheellock.core.config.loading import config_after
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.python import Python

if TYPE_CHECKING:
    from wheellock.index.policy import IndexPolicy, NamedIndexes
    from wheellock.locks.files import LockFile
    from wheellock.locks.inputs.model import Inputs


class Project:
    """Each answer is worked out on first use, imports included, so that a command pays only for what it asks."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @property
    def root(self) -> Path:
        return self.config.root

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def after(self, plan: Plan) -> Project:
        """With the settings as they will be once the plan is applied."""
        return Project(config_after(self.config, plan))

    @cached_property
    def files(self) -> list[str]:
        """Tracked and unignored files, relative to the root."""
        from wheellock.system.git import list_files

        return list_files(self.root)

    @cached_property
    def pythons(self) -> tuple[Python, ...]:
        """All that the project supports, shipped or only tested; () if nothing says."""
        if self.settings.pythons:
            return tuple(sorted(set(self.settings.pythons)))
        from wheellock.locks.files import existing_locks, lock_families
        from wheellock.pythons.supported import supported_pythons

        locks = [lock for family in lock_families(self.config) for lock in existing_locks(self.config, family)]
        return tuple(sorted({lock.target.python for lock in locks} or supported_pythons(self.config)))

    @cached_property
    def shipped_pythons(self) -> tuple[Python, ...]:
        """Those that a release needs wheels for."""
        from wheellock.pythons.supported import shipped_pythons

        return tuple(shipped_pythons(self.config, self.pythons))

    @cached_property
    def families(self) -> Sequence[LockFamily]:
        """Those of the settings, else those that the project's files show. Empty if it has nothing to lock."""
        if self.settings.lock:
            return self.settings.lock
        from wheellock.locks.files import lock_families

        (default,) = lock_families(self.config)
        has_input = (self.root / default.sources[0]).exists()
        if has_input and self.existing_locks(default):
            return [default]
        from wheellock.project.discovery import families_of_locks

        found = families_of_locks(self.root, self.files)
        return found or ([default] if has_input or self.existing_locks(default) else [])

    def families_for(self, python: Python) -> list[LockFamily]:
        """The families that would get a lock for a new Python: those that have one for its neighbour."""
        known = {*self.settings.pythons, *(each for family in self.families for each in family.pythons)}
        neighbour = python.nearest(known)
        return [
            replace(family, pythons=(*family.pythons, python)) if neighbour != python and family.pythons else family
            for family in self.families
            if not family.pythons or neighbour in family.pythons
        ]

    def locks(
        self, pythons: Sequence[Python] = (), platforms: Sequence[Platform] = (), families: Sequence[LockFamily] = ()
    ) -> list[LockFile]:
        """The locks that the project should have, existing or not. The arguments replace the project's own."""
        from wheellock.locks.files import lock_families, lock_files
        from wheellock.locks.inputs.reading import read_inputs

        families = families or self.families or lock_families(self.config)
        if files := lock_files(self.config, pythons, platforms, families, lambda: self.pythons):
            return files
        for family in families:
            read_inputs(self.root, replace(family, constraints=()))
        fix = "Give --python X.Y, or set `pythons` in the settings."
        raise UsageError("no-pythons", "no setting, lock or classifier says which Pythons to lock for", fix=fix)

    def existing_locks(self, family: LockFamily | None = None) -> list[LockFile]:
        """The locks on the disk, of one family or of all."""
        from wheellock.locks.files import existing_locks

        families = [family] if family else self.families
        return list({lock.path: lock for each in families for lock in existing_locks(self.config, each)}.values())

    def inputs(self, lock: LockFile, overlay: Plan | None = None) -> Inputs:
        """``overlay`` holds edits that are not on the disk yet."""
        from wheellock.locks.inputs.reading import read_inputs

        return read_inputs(self.root, lock.filled_family, overlay)

    def index_policy_of(self, lock: LockFile) -> IndexPolicy:
        """From the lock's inputs. Its own index lines lack their passwords, and serve only if the inputs are gone."""
        from wheellock.locks.inputs.reading import read_inputs

        if all((self.root / name).exists() for name in lock.family.sources):
            return self.index_policy(self.inputs(lock))
        is_requirements_file = lock.path.suffix != ".toml"
        return self.index_policy(read_inputs(self.root, LockFamily(str(lock.path))) if is_requirements_file else None)

    def index_policy(self, inputs: Inputs | None = None, flags: NamedIndexes | None = None) -> IndexPolicy:
        """For one family's inputs or, by default, for the project as a whole."""
        from wheellock.index.policy import NamedIndexes, choose_policy

        named = inputs.named_indexes if inputs else self._named_indexes
        return choose_policy(self.config, named, flags or NamedIndexes())

    @cached_property
    def _named_indexes(self) -> NamedIndexes:
        from wheellock.index.policy import NamedIndexes
        from wheellock.locks.inputs.reading import read_inputs

        present = (each for each in self.families if all((self.root / name).exists() for name in each.sources))
        named = (read_inputs(self.root, replace(each, constraints=())).named_indexes for each in present)
        return next((each for each in named if each != NamedIndexes()), NamedIndexes())
