"""What locking needs to know about the project. ``Project`` answers."""

from collections.abc import Sequence
from typing import Protocol

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.plan import Plan
from wheellock.index.policy import IndexPolicy, NamedIndexes
from wheellock.locks.files import LockFile
from wheellock.locks.inputs.model import Inputs


class LockContext(Protocol):
    """The questions that locking asks of the project."""

    @property
    def config(self) -> Config: ...

    def existing_locks(self, family: LockFamily | None = None) -> Sequence[LockFile]: ...

    def inputs(self, lock: LockFile, overlay: Plan | None = None) -> Inputs: ...

    def index_policy_of(
        self, lock: LockFile, flags: NamedIndexes | None = None, inputs: Inputs | None = None
    ) -> IndexPolicy: ...
