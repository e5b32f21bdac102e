"""Settles the targets that are only guessed, so that `init` can write them down."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheellock.core.errors import WheellockError
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.locks.context import LockContext
from wheellock.locks.files import LockFile
from wheellock.locks.options import LockOptions
from wheellock.locks.relock.job import LockJob


class SettledTarget(msgspec.Struct, frozen=True):
    """The target that a lock's pins fit. ``platform`` is None where the likeliest one needs no saying."""

    python: Python
    platform: Platform | None
    # Whether the lock only looked universal.
    is_for_one_target: bool = False


def settled_targets(context: LockContext, locks: Sequence[LockFile], progress: Progress) -> dict[Path, SettledTarget]:
    """A lock that cannot be judged now, as when the index is down, is left out. `lock` will try again."""
    if not (guessed := [lock for lock in locks if lock.candidates or lock.provenance.may_be_for_one_target]):
        return {}
    from wheellock.index.session import IndexSession
    from wheellock.locks.relock.fitting import fitted

    settled = {}
    with IndexSession(progress) as session, progress.task("checking each lock's target against its pins"):
        for lock in guessed:
            with contextlib.suppress(WheellockError):
                job = LockJob(context.config, LockOptions(), lock, context.inputs(lock), Plan())
                index = session.client(context.index_policy_of(lock, inputs=job.inputs))
                file = fitted(job, index).file
                platform = None if file.target.platform == lock.target.platform else file.target.platform
                is_for_one_target = file.family.universal != lock.family.universal
                settled[lock.path] = SettledTarget(file.target.python, platform, is_for_one_target)
    return settled
