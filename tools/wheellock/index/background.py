"""Threads for work that is done ahead of need, and that nothing waits for."""

import contextlib
import queue
import threading
from collections.abc import Callable

# Also about the most connections that one server gets.
_THREADS = 48
_LONGEST_GOODBYE = 0.2


class Background:
    """A pool of daemon threads, started as work piles up. Failures are dropped."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._changed = threading.Condition(threading.Lock())
        self._threads = self._unfinished = 0
        self._closed = False

    def submit(self, work: Callable[[], object]) -> None:
        with self._changed:
            if self._closed:
                return
            self._unfinished += 1
            self._jobs.put(work)
            needs_thread = self._threads < min(self._unfinished, _THREADS)
            self._threads += needs_thread
        if needs_thread:
            threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        """Drop what has not begun, and give the rest a moment to leave its files tidy."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._unfinished, _LONGEST_GOODBYE)
            for _ in range(self._threads):
                self._jobs.put(None)

    def _serve(self) -> None:
        while work := self._jobs.get():
            # Whoever does need the result asks for it, and gets the error then.
            with contextlib.suppress(BaseException):
                if not self._closed:
                    work()
            with self._changed:
                self._unfinished -= 1
                if not self._unfinished:
                    self._changed.notify()
