"""File changes that a dry run, a check and a real run all share."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from wheellock.core.text import TextFile, decode, read_text


class Change(msgspec.Struct, frozen=True):
    """``old`` is None for a new file and ``new`` is None for a removed one. ``executable`` is for a new file."""

    path: Path
    old: bytes | None
    new: bytes | None
    executable: bool = False

    @property
    def verb(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "edit"


class Plan:
    """At most one change for each file. Paths are absolute."""

    def __init__(self) -> None:
        self._changes: dict[Path, Change] = {}

    def __iter__(self) -> Iterator[Change]:
        return (self._changes[path] for path in sorted(self._changes))

    def __len__(self) -> int:
        return len(self._changes)

    def get(self, path: Path) -> Change | None:
        return self._changes.get(path)

    def read(self, path: Path) -> TextFile:
        """The file as it will be once the plan is applied."""
        change = self.get(path)
        return decode(path, change.new) if change and change.new is not None else read_text(path)

    def add(self, change: Change) -> None:
        """A later change to a file replaces an earlier one; one that changes nothing is left out."""
        if earlier := self._changes.pop(change.path, None):
            change = Change(change.path, earlier.old, change.new, earlier.executable or change.executable)
        if change.old != change.new:
            self._changes[change.path] = change

    def edit(self, file: TextFile, text: str) -> None:
        self.add(Change(file.path, file.data, file.encode(text)))

    def extend(self, other: "Plan") -> None:
        for change in other:
            self.add(change)
