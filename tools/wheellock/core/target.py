"""A Python on a platform: what one lock is for, and what one wheel may serve."""

import msgspec

from wheellock.core.platform import Platform
from wheellock.core.python import Python


class Target(msgspec.Struct, frozen=True, order=True):
    python: Python
    platform: Platform

    def __str__(self) -> str:
        return f"{self.python} on {self.platform}"
