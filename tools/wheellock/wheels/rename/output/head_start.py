"""Begins to write a large wheel while it is still being read."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from wheellock.wheels.archive.records import Member
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.output.publish import Draft
from wheellock.wheels.rename.output.repack import copy_ahead

_LARGE = 32 << 20


class HeadStart:
    """
    A draft that is begun on the guess that only dist-info will change. A wheel fresh from a Linux build is sure to get
    a new tag, so its other members can be copied while they are checked. ``cleanup`` removes the draft unless it is
    published.
    """

    def __init__(self, path: Path, options: RenameOptions, mode: int | None, cleanup: contextlib.ExitStack) -> None:
        self._path, self._options, self._mode, self._cleanup = path, options, mode, cleanup
        self.draft: Draft | None = None

    @property
    def is_worth_it(self) -> bool:
        options = self._options
        members_will_change = options.name or options.version or options.strip or options.lib_dirs
        if members_will_change or "-linux_" not in self._path.name:
            return False
        return self._path.is_file() and self._path.stat().st_size >= _LARGE

    def begin(self, members: Iterable[Member]) -> None:
        options = self._options
        try:
            folder = options.wheel_dir or self._path.parent
            self.draft = Draft(folder, self._cleanup, self._mode, hash_file=options.hash_results)
            copy_ahead(self._path, members, options.timestamp, self.draft)
        except OSError:
            # If the wheel does have to be written, the fault will be met again, and reported.
            self.give_up()

    def give_up(self) -> None:
        if self.draft:
            self.draft.close()
        self.draft = None
