"""What one run of ``lock`` is asked to do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from packaging.version import Version

from wheellock.core.config.locks import ResolverName
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.index.policy import NamedIndexes
from wheellock.locks.inputs.model import Entry


class LockOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The options of one run over the locks. Most fields are the flags of the same name."""

    # Edits to the inputs that are not on the disk yet.
    overlay: Plan = msgspec.field(default_factory=Plan)
    # For a Python, versions to start from in place of its own or its neighbour's.
    prefer: Mapping[Python, Mapping[str, Version]] = {}
    # False where nobody's code may run.
    may_build: bool = True
    # Constraints for this run alone, for a lock and one of its targets.
    limits: Mapping[tuple[Path, Target], tuple[Entry, ...]] = {}
    # A pin that has to move takes the nearest version, and not the newest.
    smallest_moves: bool = False
    # For a question, whose answer is not written: no hashes are gathered, and one failure stops no other lock.
    versions_only: bool = False
    within: Literal["patch", "minor"] | None = None
    upgrade: bool = False
    upgrade_packages: Sequence[str] = ()
    nightlies: bool = False
    check: bool = False
    offline: bool = False
    online: bool = False
    refresh_hashes: bool = False
    accept_hashes: Sequence[str] = ()
    verify_downloads: bool = False
    resolver: ResolverName | None = None
    indexes: NamedIndexes = NamedIndexes()

    @property
    def needs_index(self) -> bool:
        """Whether even a lock whose digest matches must be resolved."""
        upgrading = self.upgrade or self.upgrade_packages or self.nightlies or self.prefer or self.limits
        return bool(upgrading or self.online or self.refresh_hashes or self.accept_hashes or self.verify_downloads)
