"""Puts a new wheel on disk so that a kill or a full disk at any moment leaves a whole one."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from wheellock.core.errors import InputError
from wheellock.core.wording import shown
from wheellock.system.digests import file_sha256
from wheellock.system.transaction import sync_folder


class Draft:
    """A hidden file beside the destination. Its name does not end in .whl, so no glob or upload will take it."""

    def __init__(self, destination: Path) -> None:
        self.destination = destination
        self._stem = f".wheellock-{hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:16]}"
        self.path = destination.with_name(f"{self._stem}-{os.urandom(4).hex()}.part")

    def __enter__(self) -> "Draft":
        self.destination.parent.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()

    @contextlib.contextmanager
    def open(self, mode: int | None = None) -> Iterator[BinaryIO]:
        with self.path.open("xb") as file:
            if mode is not None:
                os.chmod(file.fileno() if os.chmod in os.supports_fd else self.path, stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())

    def publish(self, sha256: str, source: Path, *, overwrite: bool) -> None:
        """Give the draft its name. Without ``overwrite``, a file that has that name must have the same bytes."""
        if overwrite:
            os.replace(self.path, self.destination)
        elif not self._claim_name() and not self._is_there_already(sha256):
            message = f"a different file is already at {shown(self.destination)}"
            raise InputError("name-taken", message, source, fix="Remove that file, or choose another folder with -w.")
        sync_folder(self.destination.parent)
        self.sweep()

    def sweep(self) -> None:
        """Remove the drafts of this wheel that killed runs left."""
        for path in self.destination.parent.glob(f"{self._stem}-*.part"):
            with contextlib.suppress(OSError):
                path.unlink()

    def _is_there_already(self, sha256: str) -> bool:
        # A link will not do: it may lead to the original, which is about to go.
        return stat.S_ISREG(self.destination.lstat().st_mode) and file_sha256(self.destination) == sha256

    def _claim_name(self) -> bool:
        try:
            # Unlike a rename, a link fails where the name is taken, even by a run that is racing this one.
            os.link(self.path, self.destination)
        except OSError:
            if os.path.lexists(self.destination):
                return False
            os.rename(self.path, self.destination)
        return True
