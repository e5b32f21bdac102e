"""The one model of the project that every command asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from wheellock.core.config import Config, Settings
from wheellock.core.config.loading import config_after
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.wording import listing

if TYPE_CHECKING:
    from wheellock.index.policy import IndexPolicy, NamedIndexes
    from wheellock.locks.files import LockFile
    from wheellock.locks.inputs.model import Inputs
    from wheellock.project.discovery.families import Discovery
    from wheellock.project.layout import Layout


class _LockSurvey(Struct, frozen=True):
    """The families, the Pythons that the locks of each state, and the paths of all those locks."""

    families: Sequence[LockFamily]
    pythons: dict[LockFamily, set[Python]]
    paths: set[Path]


class Project:
    """
    A project's settings, Pythons, locks, inputs and indexes.

    Each is worked out on first use, imports included, so that a command pays only for what it asks.
    """

    def __init__(self, config: Config, families: Sequence[LockFamily] | None = None) -> None:
        self.config, self._given_families = config, families
        self._find_survey: Callable[[], _LockSurvey] = self._survey_here

    @property
    def root(self) -> Path:
        return self.config.root

    @property
    def settings(self) -> Settings:
        return self.config.settings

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
        from wheellock.project.pythons import find_pythons
        from wheellock.pythons.supported import supported_pythons

        return find_pythons(set(supported_pythons(self.config, self.files)), self._survey.pythons)

    @cached_property
    def shipped_pythons(self) -> tuple[Python, ...]:
        """Those that a release needs wheels for."""
        from wheellock.pythons.supported import shipped_pythons

        return tuple(shipped_pythons(self.config, self.pythons, self.files))

    @cached_property
    def families(self) -> Sequence[LockFamily]:
        """Those of the settings, else those that the project's files show. Empty if it has nothing to lock."""
        from wheellock.project.families import default_family, expanded

        if self._given_families is not None:
            return self._given_families
        if self.settings.lock:
            return expanded(self.root, self.settings.lock)
        default, found = default_family(), self._discovery
        if not found.families and not found.left_alone:
            return [default] if (self.root / default.sources[0]).exists() else []
        if not self.settings.pythons:
            return found.families
        families = list(found.families)
        # Locks of the default name follow the settings' Pythons, as if a table said so.
        with_default_name = [each for each in families if each.output == default.output]
        if len(with_default_name) == 1:
            families[families.index(with_default_name[0])] = replace(with_default_name[0], pythons=())
        return [*families, default] if self.has_unlocked_default_input else families

    @cached_property
    def has_unlocked_default_input(self) -> bool:
        """Whether there is a requirements.in that no lock is made from, as beside a lock for the docs."""
        from wheellock.locks.includes import included_files
        from wheellock.project.families import default_family

        source = self.root / default_family().sources[0]
        if self.settings.lock or self.locks_left_alone or not source.exists():
            return False
        named = (self.root / name for family in self._discovery.families for name in family.sources)
        return source not in included_files(named)

    @property
    def locks_left_alone(self) -> Sequence[Finding]:
        """A finding for each file that is a lock, but in no family."""
        return () if self.settings.lock else self._discovery.left_alone

    @property
    def read_only_locks(self) -> list[Path]:
        """Those that only their own tool can update, such as uv.lock."""
        from wheellock.locks.formats.model import NATIVE_LOCKS

        # Most of pixi's packages are conda's, whose names mean other things.
        native = (self.root / name for name in NATIVE_LOCKS if name != "pixi.lock")
        return [*(finding.path for finding in self.locks_left_alone if finding.path), *filter(Path.is_file, native)]

    def locks(
        self,
        pythons: Sequence[Python] = (),
        platforms: Sequence[Platform] = (),
        families: Sequence[LockFamily] = (),
        flags: Mapping[str, object] | None = None,
    ) -> list[LockFile]:
        """The locks that the project should have, existing or not. ``flags`` change keys of their families."""
        from wheellock.project.families import with_flags

        families = families or self.families
        if not families:
            from wheellock.project.discovery.first_lock import no_family_error

            raise no_family_error(self.root, self.files, self.locks_left_alone)
        # Flags that shape a lock make it another kind of lock, which has no model among the other families.
        relatives = () if flags else self.families
        if locks := self._layout.wanted(families, pythons, platforms, relatives):
            tables = families if self.settings.lock else ()
            return [with_flags(lock, tables, flags) for lock in locks] if flags else locks
        if platforms and self._layout.wanted(families, pythons, ()):
            fix = "To start one, name its file too: `wheellock lock --platform PLATFORM -o FILE`."
            raise UsageError("no-locks", f"no lock is for {listing(platforms, 'or')}", fix=fix)
        if pythons:
            fix = "Name the input too, to lock it for another Python: `wheellock lock FILE --python X.Y`."
            raise UsageError("no-locks", f"no lock is for Python {listing(pythons, 'or')}", fix=fix)
        fix = "Give --python X.Y, or set `pythons` in the settings."
        raise UsageError("no-pythons", "no setting, lock or classifier says which Pythons to lock for", fix=fix)

    def existing_locks(self, family: LockFamily | None = None) -> list[LockFile]:
        """The locks on the disk, of one family or of all."""
        if family:
            return self._layout.existing(family)
        locks: dict[Path, LockFile] = {}
        for lock in (lock for each in self.families for lock in self._layout.existing(each)):
            # Two families may share a pattern of names, each for Pythons of its own.
            if lock.path not in locks or lock.target.python in lock.family.pythons:
                locks[lock.path] = lock
        return list(locks.values())

    @property
    def lock_paths(self) -> set[Path]:
        """The files that only locking may change."""
        return self._survey.paths

    @contextmanager
    def surveying_locks(self) -> Iterator[None]:
        """Another process starts to find the locks, for a block that will ask for ``pythons`` or ``lock_paths``."""
        from wheellock.system.forking import meanwhile

        # Both processes need the list.
        _ = self.files
        with meanwhile(self._survey_here) as self._find_survey:
            try:
                yield
            finally:
                self._find_survey = self._survey_here

    def with_python(self, python: Python, edits: Plan) -> Project:
        """The project as it will be once ``edits``, which add the Python, are applied."""
        from wheellock.project.families import gaining

        config = config_after(self.config, edits)
        neighbour = python.nearest(self.pythons)
        families = Project(config).families if self.settings.lock else self.families
        return Project(config, [gaining(each, python, neighbour, self._layout, config) for each in families])

    def without_python(self, python: Python, edits: Plan) -> Project:
        """The project as it will be once ``edits``, which drop the Python, are applied."""
        from wheellock.project.families import losing

        config = config_after(self.config, edits)
        families = Project(config).families if self.settings.lock else self.families
        successor = python.nearest(each for each in self.pythons if each != python)

        def heir(family: LockFamily) -> Python | None:
            """No input is left without a lock."""
            return None if any(each != family and each.sources == family.sources for each in families) else successor

        return Project(config, [losing(each, python, heir(each), self._layout, config) for each in families])

    def inputs(self, lock: LockFile, overlay: Plan | None = None) -> Inputs:
        """``overlay`` holds edits that are not on the disk yet."""
        from wheellock.project.provenance.recorded import read_lock_inputs

        return read_lock_inputs(self.root, lock.filled_family, lock.provenance, overlay)

    def index_policy(self, inputs: Inputs | None = None) -> IndexPolicy:
        """For one family's inputs or, by default, for the project as a whole."""
        from wheellock.index.policy import NamedIndexes, choose_policy, merge_named

        named = inputs.named_indexes if inputs else merge_named(self._named_by_each_family())
        return choose_policy(self.config, named, NamedIndexes())

    def index_policy_of(
        self, lock: LockFile, flags: NamedIndexes | None = None, inputs: Inputs | None = None
    ) -> IndexPolicy:
        """``inputs`` are the lock's, where the caller has read them already."""
        from wheellock.index.policy import NamedIndexes, choose_policy

        return choose_policy(self.config, self._named_by(lock, inputs), flags or NamedIndexes())

    def _named_by(self, lock: LockFile, inputs: Inputs | None = None) -> NamedIndexes:
        from wheellock.project.provenance.recorded import with_recorded_indexes

        if inputs is None and all((self.root / name).exists() for name in lock.filled_family.sources):
            inputs = self.inputs(replace(lock, family=replace(lock.family, constraints=())))
        by_inputs = inputs.named_indexes_for(lock.target) if inputs else None
        return with_recorded_indexes(by_inputs, lock, self.settings.index)

    def _named_by_each_family(self) -> list[NamedIndexes]:
        examples = (self._layout.wanted([family], (), ())[:1] for family in self.families)
        return [self._named_by(lock) for listed in examples for lock in listed]

    @cached_property
    def _survey(self) -> _LockSurvey:
        survey = self._find_survey()
        self.families = survey.families
        return survey

    def _survey_here(self) -> _LockSurvey:
        families = self.families
        pythons = {family: self._layout.named_pythons(family) for family in families}
        return _LockSurvey(families, pythons, {path for family in families for path in self._layout.paths(family)})

    @cached_property
    def _layout(self) -> Layout:
        from wheellock.project.layout import Layout

        return Layout(self.config, lambda: self.pythons)

    @cached_property
    def _discovery(self) -> Discovery:
        from wheellock.project.discovery.families import discover

        return discover(self.root, self.files)
