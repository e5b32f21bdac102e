"""A CPython release line, such as 3.12 or 3.13t."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Final

from wheellock.core.value import Value

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_SPELLING = re.compile(r"(?:python|py|cp)?(\d)[._]?(\d{1,2})(t|[-_]ft|-nogil)?", re.IGNORECASE | re.ASCII)
_FIRST_FREE_THREADED = (3, 13)
_PATCH_LEVELS = range(100)


class Python(Value):
    """One release line of CPython, with or without the GIL."""

    def __init__(self, major: int, minor: int, free_threaded: bool = False) -> None:
        super().__init__(major, minor, free_threaded)
        self.major: Final = major
        self.minor: Final = minor
        self.free_threaded: Final = free_threaded

    @classmethod
    def parse(cls, text: str) -> "Python":
        """Read 3.13, 3.13t, and their spellings in file names and tags: 3_13_ft, 3.13-ft, py313, cp313t."""
        match = _SPELLING.fullmatch(text.strip())
        if not match or match[1] != "3":
            raise ValueError(f'{text!r} is not a Python version such as "3.12" or "3.13t"')
        python = cls(int(match[1]), int(match[2]), bool(match[3]))
        if python.free_threaded and python.version < _FIRST_FREE_THREADED:
            raise ValueError(f"there is no free-threaded build of Python {python.dotted}")
        return python

    def __str__(self) -> str:
        return self.dotted + "t" * self.free_threaded

    @property
    def version(self) -> tuple[int, int]:
        return self.major, self.minor

    @property
    def dotted(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def slug(self) -> str:
        """The spelling in the name of a lock: 3_13 or 3_13_ft."""
        return f"{self.major}_{self.minor}" + "_ft" * self.free_threaded

    @property
    def abi(self) -> str:
        return f"cp{self.major}{self.minor}" + "t" * self.free_threaded

    def nearest(self, others: Iterable["Python"]) -> "Python | None":
        """The one most like this: of the same build if there is one, then the closest, then the older."""
        return min(
            others,
            key=lambda other: (other.free_threaded != self.free_threaded, abs(other.minor - self.minor), other),
            default=None,
        )

    def allowed_by(self, requires_python: "SpecifierSet") -> bool:
        """Whether any release of this line satisfies the specifier."""
        return any(requires_python.contains(f"{self.dotted}.{patch}") for patch in _PATCH_LEVELS)
