"""How long work says what it is doing."""

from contextlib import AbstractContextManager, nullcontext


class Progress:
    """Shows nothing; the command line passes a subclass that does. Safe to use from any thread."""

    def task(self, label: str) -> AbstractContextManager[None]:
        """Mark work, such as "resolving for 3.12", as under way for the length of a ``with`` block."""
        return nullcontext()

    def say(self, message: str) -> None:
        """Mention something that is no part of the result, such as the index in use."""
