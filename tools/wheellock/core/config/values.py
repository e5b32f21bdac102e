"""The types that a setting spells as a string."""

from collections.abc import Callable
from pathlib import Path

from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.sizes import Size

PARSERS: dict[type, Callable[[str], object]] = {Python: Python.parse, Platform: Platform.parse, Size: Size.parse}


def convert_value(root: Path, kind: type, value: object) -> object:
    if kind is Size and type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        hint = " (unquoted, 3.10 would be the number 3.1)" if isinstance(value, float) else ""
        raise ValueError(f"Expected a string in quotes, got {value!r}{hint}")
    return root / value if kind is Path else PARSERS[kind](value)
