"""The base of values that files spell as one string."""

from functools import total_ordering
from typing import Any, Self


@total_ordering
class Value:
    """Compares by its parts. Not a dataclass, which msgspec would read and write as a table."""

    def __init__(self, *parts: Any) -> None:
        self._parts, self._hash = parts, hash(parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._parts == other._parts

    def __lt__(self, other: Self) -> bool:
        return self._parts < other._parts

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"
