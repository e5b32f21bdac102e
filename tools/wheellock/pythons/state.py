"""What the commands on Pythons need to know of a project."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from wheellock.core.config import Config
from wheellock.core.python import Python


class ProjectState(NamedTuple):
    """
    A project before any edit. Those of its ``pythons`` that are not ``shipped`` are only tested.

    ``locks`` are never edited. ``files`` are its tracked and unignored files, if they have been listed already.
    """

    config: Config
    pythons: Sequence[Python]
    shipped: Sequence[Python] = ()
    locks: Collection[Path] = ()
    files: Sequence[str] | None = None

    @property
    def only_tested(self) -> set[Python]:
        return set(self.pythons) - set(self.shipped or self.pythons)
