"""Small pieces of English for messages."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], conjunction: str = "and") -> str:
    *most, last = [str(item) for item in items] or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def few(items: Sequence[object], most: int = 4) -> str:
    return listing(items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"])


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    nearest = get_close_matches(word.lower(), list(choices), n=1)
    return f"Did you mean {nearest[0]}?" if nearest else None


def shown(path: Path) -> str:
    """A path as the user would type it: relative where it lies below the working folder."""
    absolute = os.path.abspath(path)
    return absolute.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")
