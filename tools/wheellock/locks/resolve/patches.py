"""
Makes a lock serve every patch release of its Python, since no host can say which one will install it.

A version that needs a later patch is passed over, and what only early patches need is taken in. Both are waived for
a package that cannot be locked so, or that the lock already holds otherwise.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from packaging.version import Version

from wheellock.core.python import Python
from wheellock.index.files import objections


class Patches:
    """``locked`` are the versions in the lock as it is. ``affected`` are the packages for which patches mattered."""

    def __init__(self, locked: Mapping[str, Version | None], *, wanted: bool = True) -> None:
        self.locked, self._wanted = locked, wanted
        self.affected: set[str] = set()
        self.waived: set[str] = set()

    def insist(self, name: str, *, precedent: bool) -> bool:
        """Whether the package must serve early patches too. ``precedent``: its pin in the lock does not."""
        self.affected.add(name)
        return self._wanted and not precedent and name not in self.waived

    def waive(self, names: Iterable[str]) -> bool:
        """Whether that changes anything."""
        new = self.affected.intersection(names) - self.waived
        self.waived |= new
        return bool(new)


@cache
def needs_later_patch(requires_python: str | None, python: Python) -> bool:
    """By its floor. A release that ``!=`` singles out is a broken one, and no reason to hold a package back."""
    return any(each.operator != "!=" for each in objections(requires_python, python, 0))
