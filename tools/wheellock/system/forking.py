"""Pure Python work on two cores. Threads cannot share it, and a new interpreter takes longer to start than it saves."""

import contextlib
import mmap
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Generic, NoReturn, TypeVar

from wheellock.system.parallel import cpu_count
from wheellock.system.signals import uninterrupted

Result = TypeVar("Result")
# Fewer tasks are done sooner than a process is copied.
_FEW_TASKS = 40
_PATIENCE_SECONDS, _POLL_SECONDS = 2, 0.001


def run_from_both_ends(tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """
    The results in order. This process starts with the first task, and a copy of it with the last, until they meet.

    The copy is never waited for: what it has not finished is done here, so errors are raised here too. A task must
    give all that it finds in its result, which must be picklable.
    """
    if len(tasks) <= _FEW_TASKS or not _can_be_helped():
        return [task() for task in tasks]
    results: list[Result] = []
    with _helper_for(tasks[:0:-1]) as helper:
        while len(results) + helper.done < len(tasks):
            results.append(tasks[len(results)]())
        return results + helper.results(len(tasks) - len(results))[::-1]


@contextlib.contextmanager
def meanwhile(task: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """A copy of this process starts on the task. Gives a call for its result, which does it here if the copy fails."""
    if not _can_be_helped():
        yield task
        return
    with _helper_for([task]) as helper:

        def result() -> Result:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while helper.is_working and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            return helper.results(1)[0] if helper.done else task()

        yield result


def _can_be_helped() -> bool:
    """Only Linux can copy a process safely."""
    return sys.platform == "linux" and cpu_count() > 1


class _Helper(Generic[Result]):
    """A copy of this process, which does some tasks in order. ``flags`` is memory that the two share."""

    def __init__(self, flags: mmap.mmap, record: IO[bytes]) -> None:
        # One byte for each task that is done, then one that stays zero, and one for having ended.
        self._flags, self._record, self._process = flags, record, 0

    @property
    def done(self) -> int:
        return self._flags.find(b"\0", 0)

    @property
    def is_working(self) -> bool:
        return bool(self._process) and not self._flags[-1]

    def start(self, tasks: Sequence[Callable[[], Result]]) -> None:
        """Does nothing if the system has no room for another process."""
        # Python warns that the copy may hang on a lock of another thread. If it does, it only fails to help.
        with contextlib.suppress(OSError), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process = os.fork() or self._work(tasks)

    def results(self, count: int) -> list[Result]:
        self.stop()
        self._record.seek(0)
        return [pickle.load(self._record) for _ in range(count)]

    def stop(self) -> None:
        # Where SIGCHLD is ignored, the system has reaped a helper that is done.
        with uninterrupted(), contextlib.suppress(ProcessLookupError, ChildProcessError):
            process, self._process = self._process, 0
            if process:
                os.kill(process, signal.SIGKILL)
                os.waitpid(process, 0)

    def _work(self, tasks: Sequence[Callable[[], Result]]) -> NoReturn:
        try:
            for index, task in enumerate(tasks):
                pickle.dump(task(), self._record)
                self._record.flush()
                self._flags[index] = True
        finally:
            self._flags[-1] = True
            os._exit(0)


@contextlib.contextmanager
def _helper_for(tasks: Sequence[Callable[[], Result]]) -> Iterator[_Helper[Result]]:
    with mmap.mmap(-1, len(tasks) + 2) as flags, open(os.memfd_create("results"), "w+b") as record:
        helper: _Helper[Result] = _Helper(flags, record)
        try:
            with uninterrupted():
                helper.start(tasks)
            yield helper
        finally:
            helper.stop()
