"""A Python on a platform: what one lock is for, and what one wheel may serve."""

from functools import cache
from typing import TYPE_CHECKING

import msgspec

from wheellock.core.platform import Platform
from wheellock.core.python import Python

if TYPE_CHECKING:
    from packaging.tags import Tag

# A target stands for the newest release of its line, whichever the host has, so that every host agrees.
NEWEST_PATCH = 99


class Target(msgspec.Struct, frozen=True, order=True):
    """A Python on a platform. It is the same on every host: nothing in it comes from this machine."""

    python: Python
    platform: Platform

    def __str__(self) -> str:
        return f"{self.python} on {self.platform}"

    def markers(self, patch: int = NEWEST_PATCH) -> dict[str, str]:
        """A value for every environment marker, so that none is taken from the host."""
        release = f"{self.python.dotted}.{patch}"
        return {
            "implementation_name": "cpython",
            "implementation_version": release,
            "platform_python_implementation": "CPython",
            "python_full_version": release,
            "python_version": self.python.dotted,
            **self.platform.markers(),
        }

    def tags(self) -> dict["Tag", int]:
        """The wheel tags that the target can install, each with its rank: an installer prefers the lowest."""
        return _ranked_tags(self)


@cache
def _ranked_tags(target: Target) -> dict["Tag", int]:
    from packaging.tags import compatible_tags, cpython_tags

    python, platforms = target.python, target.platform.tags()
    interpreter = python.abi.removesuffix("t")
    tags = [
        *cpython_tags(python.version, [python.abi], platforms),
        *compatible_tags(python.version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(tags)}
