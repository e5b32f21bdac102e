"""Tells worker threads that the run has been interrupted."""

import threading

# Set while an interrupt unwinds; long loops in worker threads should look at it.
stopping = threading.Event()


def raise_if_stopping() -> None:
    if stopping.is_set():
        raise KeyboardInterrupt
