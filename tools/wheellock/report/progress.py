"""Progress on stderr: a spinner on a terminal, and in a log one line for each piece of work that takes a while."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from wheellock.core.progress import Progress
from wheellock.report.cleaning import printable

_TICK_SECONDS = 0.25
_WORTH_LOGGING_SECONDS = 1.0


class StderrProgress(Progress):
    """A thread that shows the running tasks. Quick commands end before its first tick, and so show nothing."""

    def __init__(self) -> None:
        self._running: dict[object, tuple[str, float]] = {}
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._spin if sys.stderr.isatty() else self._log, daemon=True)
        self._thread.start()

    @contextlib.contextmanager
    def task(self, label: str) -> Iterator[None]:
        key = object()
        self._running[key] = (label, time.monotonic())
        try:
            yield
        finally:
            del self._running[key]

    def say(self, message: str) -> None:
        sys.stderr.write(f"{_one_line(message)}\n")

    def close(self) -> None:
        self._finished.set()
        self._thread.join()

    def _ticks(self) -> Iterator[dict[object, tuple[str, float]]]:
        while not self._finished.wait(_TICK_SECONDS):
            now = time.monotonic()
            yield {key: (label, now - started) for key, (label, started) in self._running.copy().items()}

    def _log(self) -> None:
        logged = set()
        for running in self._ticks():
            for key, (label, seconds) in running.items():
                if seconds >= _WORTH_LOGGING_SECONDS and key not in logged:
                    logged.add(key)
                    self.say(f"{label} ...")

    def _spin(self) -> None:
        spinner = None
        for running in self._ticks():
            if spinner is None:
                from wheellock.report.spinner import Spinner

                spinner = Spinner()
            spinner.show("\n".join(f"{_one_line(label)} ({seconds:.0f} s)" for label, seconds in running.values()))
        if spinner:
            spinner.stop()


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")
