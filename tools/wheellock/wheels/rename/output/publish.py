"""Puts a new wheel on disk so that a kill or a full disk at any moment leaves a whole one."""

import contextlib
import io
import os
import shutil
import stat
import sys
from pathlib import Path
from typing import Any, BinaryIO

from wheellock.core.errors import InputError
from wheellock.core.wording import shown
from wheellock.system.signals import uninterrupted
from wheellock.wheels.archive.writer import ZipWriter

_PREFIX, _DRAFT, _WORK = ".wheellock-", ".part", ".work"
_BUFFER = 1 << 18
_KEPT_IN_CACHE, _WRITEBACK_STEP = 32 << 20, 16 << 20


class Draft:
    """
    A new wheel while it is written: a hidden file beside the destination, whose name no glob or upload will take for a
    wheel. It is locked for as long as its run lives, which tells it from one that a killed run has left.
    ``cleanup`` closes it, even if the run is interrupted while the draft is made.
    """

    def __init__(
        self, folder: Path, cleanup: contextlib.ExitStack, mode: int | None = None, *, hash_file: bool = False
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with uninterrupted():
            self.path, self.file = _locked_file(folder)
            cleanup.callback(self.close)
        # On Windows a mode can only make it read-only, and so impossible to remove. Some file systems have no modes.
        if mode is not None and sys.platform != "win32":
            with contextlib.suppress(OSError):
                self.path.chmod(stat.S_IMODE(mode))
        self.writer = ZipWriter(self.file, hash_file=hash_file)

    def close(self) -> None:
        """Remove the hidden file and the work folder. A wheel that has been published stays."""
        with uninterrupted():
            shutil.rmtree(self.path.with_suffix(_WORK), ignore_errors=True)
            with contextlib.suppress(OSError):
                self.file.close()
            with contextlib.suppress(OSError):
                self.path.unlink()

    def work_folder(self) -> Path:
        """For the binaries that are edited. It lies beside the draft, so that it is swept away with it."""
        folder = self.path.with_suffix(_WORK).absolute()
        folder.mkdir(0o700)
        return folder

    def sync(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())

    def publish(self, destination: Path, *, overwrite: bool = False) -> None:
        """Give the draft its name. Without ``overwrite``, a file that has that name must have the same bytes."""
        self.sync()
        if sys.platform == "win32":
            self.file.close()
        if overwrite:
            os.replace(self.path, destination)
        elif not self._claim_name(destination) and not self._is_there_already(destination):
            message = f"a different file is already at {shown(destination)}"
            raise InputError("name-taken", message, fix="Remove that file, or choose another folder with -w.")

    def _claim_name(self, destination: Path) -> bool:
        try:
            # Unlike a rename, a link fails where the name is taken, even by a run that is racing this one.
            os.link(self.path, destination)
        except OSError:
            if os.path.lexists(destination):
                return False
            os.rename(self.path, destination)
        return True

    def _is_there_already(self, destination: Path) -> bool:
        import filecmp

        # A link will not do: it may lead to the original, which is about to go.
        return stat.S_ISREG(destination.lstat().st_mode) and filecmp.cmp(self.path, destination, shallow=False)


class _WriteBehind(io.FileIO):
    """
    A file that goes to the disk while it is written, once it is large. It must be synced anyway, and on a virtual
    machine, to fill fresh memory with it can take five times as long as to write it.
    """

    _unsent = 0

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self._unsent += written
        if sys.platform == "linux" and self._unsent >= _WRITEBACK_STEP:
            self._unsent = 0
            with contextlib.suppress(OSError):
                os.posix_fadvise(self.fileno(), _KEPT_IN_CACHE, 0, os.POSIX_FADV_DONTNEED)
        return written


def sweep(folder: Path) -> None:
    """Remove what killed runs have left in a folder, whichever wheels they were writing."""
    for path in folder.glob(f"{_PREFIX}*{_DRAFT}"):
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                path.unlink()
            elif path.is_file():
                with path.open("rb") as file:
                    if _lock(file):
                        path.unlink()
    for path in folder.glob(f"{_PREFIX}*{_WORK}"):
        if not path.with_suffix(_DRAFT).exists():
            shutil.rmtree(path, ignore_errors=True)


def _locked_file(folder: Path) -> tuple[Path, BinaryIO]:
    while True:
        path = folder / f"{_PREFIX}{os.urandom(8).hex()}{_DRAFT}"
        file = io.BufferedWriter(_WriteBehind(path, "xb"), _BUFFER)
        # Another run may have swept it away before it was locked.
        if _lock(file) and path.exists():
            return path, file
        file.close()


def _lock(file: BinaryIO) -> bool:
    """False if another holds it. Windows needs no lock, as it deletes no file that is open."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as problem:
            # Some file systems have no locks. There a run may lose its draft to another, and then fails cleanly.
            return not isinstance(problem, BlockingIOError)
    return True
