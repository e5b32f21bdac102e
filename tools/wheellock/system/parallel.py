"""Work side by side, in threads."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from wheellock.system.background import POLL_SECONDS
from wheellock.system.signals import uninterrupted

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")


def cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_parallel(function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None) -> list[Result]:
    """Results in the order of the items. An interrupt ends the child processes and waits for the workers to tidy up."""
    pending = list(items)
    if len(pending) < 2:
        return [function(item) for item in pending]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        try:
            # An interrupt inside the pool could leave one of its locks held.
            with uninterrupted():
                futures = [pool.submit(function, item) for item in pending]
            return [_awaited(future) for future in futures]
        except KeyboardInterrupt:
            from wheellock.system.process import stop_children

            stop_children()
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def _awaited(future: Future[Result]) -> Result:
    """A signal that comes just before a wait begins does not end it, so no wait is long."""
    from concurrent.futures import wait

    while not future.done():
        wait([future], POLL_SECONDS)
    return future.result()
