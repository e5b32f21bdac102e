"""The one place where wheellock starts other programs."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.system.stopping import raise_if_stopping, stopping

_LARGEST_OUTPUT = 64 << 20
_FIRST_WINDOWS_ERROR = 0xC0000000
_WINDOWS_CRASHES = {
    0xC0000005: "STATUS_ACCESS_VIOLATION",
    0xC000001D: "STATUS_ILLEGAL_INSTRUCTION",
    0xC0000094: "STATUS_INTEGER_DIVIDE_BY_ZERO",
    0xC00000FD: "STATUS_STACK_OVERFLOW",
    0xC0000135: "STATUS_DLL_NOT_FOUND",
    0xC0000139: "STATUS_ENTRYPOINT_NOT_FOUND",
    0xC0000142: "STATUS_DLL_INIT_FAILED",
    0xC0000374: "STATUS_HEAP_CORRUPTION",
    0xC0000409: "STATUS_STACK_BUFFER_OVERRUN",
}
_children: set["_Child"] = set()
_children_lock = threading.Lock()


class Completed(msgspec.Struct, frozen=True):
    """How a program ended, and what it wrote. A negative ``status`` is the signal that ended it."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def ending(self) -> str | None:
        """The name of the crash that ended the program, such as SIGSEGV or STATUS_ACCESS_VIOLATION; else None."""
        if self.status < 0:
            return next((each.name for each in signal.Signals if each == -self.status), f"signal {-self.status}")
        if self.status >= _FIRST_WINDOWS_ERROR:
            return _WINDOWS_CRASHES.get(self.status, f"exception 0x{self.status:08X}")
        return None

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (self.stdout.strip(), self.stderr.strip())))


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    temporary_in: Path | None = None,
) -> Completed:
    """
    Run to the end with no shell and no input. The processes and temporary files that it leaves go with it. Those files
    lie below ``temporary_in``, for a caller that sweeps that folder after a kill.
    """
    started = time.monotonic()
    # Files, not pipes: a grandchild that keeps a pipe open would hold us up.
    with (
        tempfile.TemporaryFile(dir=temporary_in) as out,
        tempfile.TemporaryFile(dir=temporary_in) as err,
        tempfile.TemporaryDirectory(prefix="wheellock-", dir=temporary_in, ignore_cleanup_errors=True) as scratch,
    ):
        env = {**(os.environ if env is None else env), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)}
        child = _start(command, cwd, env, out, err)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            child.kill()

        # A timer, because wait(timeout) polls and would add up to 50 ms to each run.
        timer = threading.Timer(timeout or 0, expire)
        try:
            if timeout is not None:
                timer.start()
            child.process.wait()
        finally:
            timer.cancel()
            child.kill()
            child.process.wait()
            with _children_lock:
                _children.discard(child)
        raise_if_stopping()
        seconds = time.monotonic() - started
        return Completed(child.process.returncode, _tail(out), _tail(err), seconds, expired.is_set())


def stop_children() -> None:
    stopping.set()
    with _children_lock:
        for child in _children:
            child.kill()


class _Child:
    """A running program, in a group of its own with whatever it starts."""

    def __init__(
        self, command: Sequence[str | Path], cwd: Path | None, env: Mapping[str, str], out: IO[bytes], err: IO[bytes]
    ) -> None:
        start = partial(subprocess.Popen, command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        if sys.platform == "win32":
            from wheellock.system.windows_jobs import CREATE_SUSPENDED, JobObject

            self.process = start(creationflags=CREATE_SUSPENDED)
            self._job = JobObject(self.process.pid)
        else:
            self.process = start(start_new_session=True)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._job.terminate()
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)


def _start(
    command: Sequence[str | Path], cwd: Path | None, env: Mapping[str, str], out: IO[bytes], err: IO[bytes]
) -> _Child:
    with _children_lock:
        raise_if_stopping()
        try:
            child = _Child(command, cwd, env, out, err)
        except OSError as problem:
            message = f"cannot start {command[0]}: {problem.strerror}"
            raise CannotRunError("cannot-start", message, fix="Check that it is installed and can be run.") from None
        _children.add(child)
        return child


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _LARGEST_OUTPUT, 0))
    return file.read().decode(errors="replace").replace("\r\n", "\n")
