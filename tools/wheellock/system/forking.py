"""Pure Python work on two cores. Threads cannot share it, and a new interpreter takes longer to start than it saves."""

import contextlib
import mmap
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import IO, NoReturn, TypeVar

from wheellock.system.parallel import cpu_count
from wheellock.system.signals import uninterrupted

Result = TypeVar("Result")
# Fewer tasks are done sooner than a process is copied.
_FEW_TASKS = 40


def run_from_both_ends(tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """
    The results in order. This process starts with the first task, and a copy of it with the last, until they meet.

    The copy is never waited for: what it has not finished is done here, so errors are raised here too. A task must
    give all that it finds in its result, which must be picklable. Only Linux can copy a process safely.
    """
    if sys.platform != "linux" or len(tasks) <= _FEW_TASKS or cpu_count() < 2:
        return [task() for task in tasks]
    results: list[Result] = []
    with mmap.mmap(-1, len(tasks)) as is_done, open(os.memfd_create("results"), "w+b") as record:
        helper = 0
        try:
            with uninterrupted():
                helper = _start_helper(tasks, is_done, record)
            while len(results) < len(tasks) and not is_done[len(results)]:
                results.append(tasks[len(results)]())
        finally:
            if helper:
                _stop(helper)
        record.seek(0)
        from_the_end = [pickle.load(record) for _ in tasks[len(results) :]]
    return results + from_the_end[::-1]


def _start_helper(tasks: Sequence[Callable[[], object]], is_done: mmap.mmap, record: IO[bytes]) -> int:
    """Its process number, or 0 if the system has no room for another."""
    try:
        # Python warns that the copy may hang on a lock of another thread. If it does, it only fails to help.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            helper = os.fork()
    except OSError:
        return 0
    return helper or _help(tasks, is_done, record)


def _help(tasks: Sequence[Callable[[], object]], is_done: mmap.mmap, record: IO[bytes]) -> NoReturn:
    try:
        for index in reversed(range(1, len(tasks))):
            pickle.dump(tasks[index](), record)
            record.flush()
            is_done[index] = True
    finally:
        os._exit(0)


def _stop(helper: int) -> None:
    # Where SIGCHLD is ignored, the system has reaped a helper that is done.
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.kill(helper, signal.SIGKILL)
        os.waitpid(helper, 0)
