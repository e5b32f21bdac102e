"""Threads that nothing waits for, so that a silent server cannot hold up Ctrl-C or the exit."""

import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from wheellock.core.errors import CannotRunError
from wheellock.system.process import raise_if_stopping, stopping

Result = TypeVar("Result")
_Mailbox = queue.SimpleQueue[Any]


class Workers:
    """An interrupt, or ``close``, ends every wait at once and abandons the work."""

    def __init__(self, most: int) -> None:
        self._most, self._started = most, 0
        self._jobs: queue.SimpleQueue[tuple[Callable[[], object], _Mailbox] | None] = queue.SimpleQueue()
        self._waiting: set[_Mailbox] = set()
        self._lock, self._over = threading.Lock(), threading.Event()
        threading.Thread(target=self._close_on_interrupt, daemon=True).start()

    def run(self, work: Callable[[], Result]) -> Result:
        mailbox = _Mailbox()
        with self._lock:
            self.pause(0)
            self._waiting.add(mailbox)
            self._jobs.put((work, mailbox))
            if self._started < min(len(self._waiting), self._most):
                self._started += 1
                threading.Thread(target=self._serve, daemon=True).start()
        outcome: Result | BaseException = mailbox.get()
        self._waiting.discard(mailbox)
        self.pause(0)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def pause(self, seconds: float) -> None:
        if seconds:
            self._over.wait(seconds)
        raise_if_stopping()
        if self._over.is_set():
            raise CannotRunError("index-down", "the run is over")

    def close(self) -> None:
        with self._lock:
            self._over.set()
            for mailbox in (*self._waiting, *[self._jobs] * self._started):
                mailbox.put(None)

    def _serve(self) -> None:
        while (job := self._jobs.get()) and not self._over.is_set():
            work, mailbox = job
            try:
                mailbox.put(work())
            except BaseException as problem:
                mailbox.put(problem)

    def _close_on_interrupt(self) -> None:
        stopping.wait()
        self.close()
