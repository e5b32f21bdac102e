"""Threads that nothing waits for at the end, so that a silent server cannot hold up Ctrl-C or the exit."""

import _thread
import contextlib
import queue
import threading
from collections.abc import Callable
from typing import TypeVar

from wheellock.core.errors import CannotRunError
from wheellock.system.stopping import raise_if_stopping

Result = TypeVar("Result")
# How often a wait looks up to see whether the run has been interrupted.
POLL_SECONDS = 0.05
_LONGEST_GOODBYE = 0.2


class RunOverError(CannotRunError):
    """Ends work that was still going on in the background when the session closed."""

    def __init__(self) -> None:
        super().__init__("index-down", "the run is over")


class Background:
    """A pool of at most ``size`` daemon threads, started as work piles up."""

    def __init__(self, size: int) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        # `with` on the condition itself runs Python code, where an interrupt could leave the lock held.
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._size, self._threads, self._unfinished = size, 0, 0
        self._closed = False

    def submit(self, work: Callable[[], object]) -> None:
        """A failure is dropped: whoever does need the result asks for it, and gets the error then."""

        def attempt() -> None:
            with contextlib.suppress(BaseException):
                if not self._closed:
                    work()

        self._enqueue(attempt)

    def run(self, work: Callable[[], Result]) -> Result:
        """Have the work done in the pool, and wait for it."""
        outcome: queue.SimpleQueue[Result | BaseException] = queue.SimpleQueue()

        def report() -> None:
            try:
                outcome.put(RunOverError() if self._closed else work())
            except BaseException as problem:
                outcome.put(problem)

        if not self._enqueue(report):
            raise RunOverError
        while True:
            raise_if_stopping()
            try:
                result = outcome.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            return result

    def close(self) -> None:
        """Drop what has not begun, and give the rest a moment to leave its files tidy."""
        with self._lock:
            self._closed = True
            self._changed.wait_for(lambda: not self._unfinished, _LONGEST_GOODBYE)
            for _ in range(self._threads):
                self._jobs.put(None)

    def _enqueue(self, job: Callable[[], None]) -> bool:
        with self._lock:
            if self._closed:
                return False
            self._unfinished += 1
            self._jobs.put(job)
            needs_thread = self._threads < min(self._unfinished, self._size)
            if needs_thread:
                self._threads += 1
        if needs_thread:
            # Thread.start would wait for the new thread to get the GIL, which can take longer than the job.
            _thread.start_new_thread(self._serve, ())
        return True

    def _serve(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # It may hold a whole page.
            with self._lock:
                self._unfinished -= 1
                if not self._unfinished:
                    self._changed.notify()
