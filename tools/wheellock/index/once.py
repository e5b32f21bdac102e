"""Work that many threads may ask for, done once."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from wheellock.system.background import POLL_SECONDS
from wheellock.system.stopping import raise_if_stopping

Result = TypeVar("Result")


class Once(Generic[Result]):
    """A table of results by key. ``done`` holds those that are ready."""

    def __init__(self) -> None:
        self.done: dict[Hashable, Result] = {}
        self._failures: dict[Hashable, BaseException] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """The first caller does the work. The others wait, and get its result or its exception."""
        if key not in self.done:
            lock = self._locks.setdefault(key, threading.Lock())
            while not lock.acquire(timeout=POLL_SECONDS):
                raise_if_stopping()
            try:
                if key not in self.done and key not in self._failures:
                    self.done[key] = work()
            except BaseException as problem:
                self._failures[key] = problem
            finally:
                lock.release()
            if key in self._failures:
                raise self._failures[key]
        return self.done[key]
