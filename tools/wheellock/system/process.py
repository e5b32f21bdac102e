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
from pathlib import Path
from typing import IO

import msgspec

from wheellock.core.errors import CannotRunError

_LARGEST_OUTPUT = 64 << 20
_children: set["subprocess.Popen[bytes]"] = set()
_children_lock = threading.Lock()
# Set while an interrupt unwinds; long loops in worker threads should look at it.
stopping = threading.Event()


class Completed(msgspec.Struct, frozen=True):
    """A negative ``status`` is the signal that ended the program."""

    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (self.stdout.strip(), self.stderr.strip())))


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Completed:
    """Run to the end with no shell and no input. The processes and temporary files that it leaves go with it."""
    started = time.monotonic()
    # Files, not pipes: a grandchild that keeps a pipe open would hold us up.
    with (
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as scratch,
    ):
        env = {**(os.environ if env is None else env), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)}
        child = _start(command, cwd, env, out, err)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(child)

        # A timer, because wait(timeout) polls and would add up to 50 ms to each run.
        timer = threading.Timer(timeout or 0, expire)
        try:
            if timeout is not None:
                timer.start()
            child.wait()
        finally:
            timer.cancel()
            _kill(child)
            child.wait()
            with _children_lock:
                _children.discard(child)
        raise_if_stopping()
        return Completed(child.returncode, _tail(out), _tail(err), time.monotonic() - started, expired.is_set())


def raise_if_stopping() -> None:
    if stopping.is_set():
        raise KeyboardInterrupt


def stop_children() -> None:
    stopping.set()
    with _children_lock:
        for child in _children:
            _kill(child)


def _start(
    command: Sequence[str | Path], cwd: Path | None, env: Mapping[str, str], out: IO[bytes], err: IO[bytes]
) -> "subprocess.Popen[bytes]":
    with _children_lock:
        raise_if_stopping()
        try:
            child = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
        except OSError as problem:
            message = f"cannot start {command[0]}: {problem.strerror}"
            raise CannotRunError("cannot-start", message, fix="Check that it is installed and can be run.") from None
        _children.add(child)
        return child


def _kill(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _LARGEST_OUTPUT, 0))
    return file.read().decode(errors="replace")
