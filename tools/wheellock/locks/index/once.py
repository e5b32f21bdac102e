"""Work that many threads may ask for, done once."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Once(Generic[Result]):
    def __init__(self) -> None:
        self._results: dict[Hashable, Future[Result]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """The first caller does the work. The others wait, and get its result or its exception."""
        if (future := self._results.get(key)) is None:
            mine: Future[Result] = Future()
            with self._lock:
                future = self._results.setdefault(key, mine)
            if future is mine:
                try:
                    future.set_result(work())
                except BaseException as problem:
                    future.set_exception(problem)
        return future.result()
