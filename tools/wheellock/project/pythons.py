"""The project's Pythons, where its settings do not list them."""

from collections.abc import Mapping

from wheellock.core.config.locks import LockFamily
from wheellock.core.python import Python


def find_pythons(declared: set[Python], locked: Mapping[LockFamily, set[Python]]) -> tuple[Python, ...]:
    """
    Locks are what the project builds with, so a set of them that covers all that it declares has the last word. But a
    lock may also be for an odd job, such as the docs on one Python, or be left over from a Python that was dropped.
    """
    series = {
        python for family, pythons in locked.items() if len(pythons) > 1 or family.is_per_python for python in pythons
    }
    if declared and series >= declared:
        return tuple(sorted(python for python in series if python.version >= min(declared).version))
    return tuple(sorted(declared or series or {python for pythons in locked.values() for python in pythons}))
