"""Work side by side, in threads."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from wheellock.system.process import stop_children

Item = TypeVar("Item")
Result = TypeVar("Result")


def cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_parallel(function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None) -> list[Result]:
    """Results in the order of the items. An interrupt ends the child processes and waits for the workers to tidy up."""
    pending = list(items)
    if len(pending) < 2:
        return [function(item) for item in pending]
    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        try:
            return list(pool.map(function, pending))
        except KeyboardInterrupt:
            stop_children()
            pool.shutdown(cancel_futures=True)
            raise
