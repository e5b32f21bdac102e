"""Byte counts as people write them."""

import re

_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d+)?)\s*([kmgt]?)(i?)(b?)\s*", re.IGNORECASE | re.ASCII)


class Size(int):
    """A number of bytes."""

    @classmethod
    def parse(cls, text: str) -> "Size":
        """MB is decimal; MiB is binary, and so is a bare M, as in ``find -size``."""
        match = _SIZE.fullmatch(text)
        if not match:
            raise ValueError(f"{text!r} is not a size such as 240MiB, 100MB or 4096")
        number, prefix, binary, unit = match.groups()
        base = 1000 if unit and not binary else 1024
        return cls(float(number) * base ** _POWERS[prefix.lower()])


def human_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"
