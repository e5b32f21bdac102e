"""Finds the few files that may mention a Python among a project's many, with git."""

import contextlib
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from wheellock.core.python import Python
from wheellock.pythons.sites.spellings import needles
from wheellock.system.git import tracked_without

# UTF-16, which git cannot search; and a shell script without a suffix, which is edited after all.
_UNSEARCHABLE = r"\A(?:\xff\xfe|\xfe\xff|#!.{0,40}sh\b)"
# A document may say 3.{11,12}.
_BRACED = r"3\.\{"
# So few are read sooner than git starts.
_FEW_FILES = 200
# The minor versions that matter to most edits, counted from the one that is added or dropped.
_NEAR_ADDED, _NEAR_DROPPED = (-1, 0), (-2, -1, 0, 1)


class Search:
    """The search for an add or a drop. It starts in the background, before the project's Pythons are worked out."""

    def __init__(self, root: Path, files: Sequence[str], python: Python, *, is_drop: bool) -> None:
        self._root, self._is_drop, self._is_needed = root, is_drop, len(files) > _FEW_FILES
        self._likely = {Python(3, python.minor + step) for step in (_NEAR_DROPPED if is_drop else _NEAR_ADDED)}
        self._found: set[str] | None = None
        # Not an executor, whose imports take a tenth as long as the search.
        self._thread = threading.Thread(target=self._search_for_likely)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.join()

    def among(self, names: Sequence[str], pythons: Iterable[Python]) -> Sequence[str]:
        """Those that may mention one of the Pythons in a spelling that source code or a document has."""
        if not self._is_needed:
            return names
        wanted = {Python(*python.version) for python in pythons}
        self._thread.join()
        ruled_out = self._found if self._found is not None and wanted <= self._likely else self._ruled_out(wanted)
        return [name for name in names if name not in ruled_out]

    def _search_for_likely(self) -> None:
        """After a failure ``among`` searches again, and raises what goes wrong."""
        with contextlib.suppress(Exception, KeyboardInterrupt):
            self._found = self._ruled_out(self._likely) if self._is_needed else None

    def _ruled_out(self, pythons: Iterable[Python]) -> set[str]:
        spellings = needles(pythons, numeric=self._is_drop, plain=True)
        return tracked_without(self._root, [*spellings, _BRACED, _UNSEARCHABLE])
