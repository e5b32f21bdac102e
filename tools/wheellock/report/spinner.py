"""The spinner on a terminal. rich is slow to import, so this module is loaded only once a command takes a while."""

from rich.console import Console
from rich.status import Status
from rich.text import Text


class Spinner:
    """The work in progress, on one or more lines of stderr that are redrawn."""

    def __init__(self) -> None:
        self._status = Status("", console=Console(stderr=True))
        self._status.start()

    def show(self, text: str) -> None:
        self._status.update(Text(text, no_wrap=True, overflow="ellipsis"))

    def stop(self) -> None:
        self._status.stop()
