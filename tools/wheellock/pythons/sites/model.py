"""What a site is: patterns for the surroundings of a version, and the role that the version plays there."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple


class Role(Enum):
    LIST = auto()  # Names every Python.
    CHOICE = auto()  # A list where it has siblings for consecutive Pythons, else a pin or a sample.
    CASE = auto()  # Like a choice, but what it says of one Python need not hold for the next: never moved.
    FLOOR = auto()
    CEILING = auto()
    LABEL = auto()  # Moves if a pin in its file does.
    CONDITION = auto()  # Moves if the pins of its job do.
    EXCLUSION = auto()  # Follows the axis of its matrix.
    SKIP = auto()  # Looks like a list, and means the opposite.
    GATE = auto()  # Compares the running Python with a version: never edited, but a drop may decide it for good.
    LOOK = auto()  # Only a person can tell.
    KEEP = auto()


class Context(NamedTuple):
    """Where a version stands."""

    kind: str  # The name of the file's kind, such as yaml.
    file: str
    keys: str  # The keys, sections or callees that it lies under, joined by dots.
    before: str  # Its line, up to the digits.
    after: str  # Its line, past the digits.
    line: str
    below: str  # The next few lines.


@dataclass(frozen=True, eq=False)
class Site:
    """Each pattern must be found in the field of ``Context`` that has its name, whatever the case."""

    name: str
    role: Role
    kind: str = ""
    file: str = ""
    keys: str = ""
    before: str = ""
    after: str = ""
    line: str = ""
    below: str = ""
    certain: bool = False  # It applies even if no word nearby says that the number is a Python's.
    binding: bool = False  # Disagreeing with the project's Pythons fails a check.
    threading: str = ""  # The suffix for a project's first free-threaded Python, if this site can take one.

    def matches(self, context: Context) -> bool:
        return all(_search(pattern)(context[index]) for index, pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[tuple[int, str]]:
        return [(index, pattern) for index, field in enumerate(Context._fields) if (pattern := getattr(self, field))]


@cache
def _search(pattern: str) -> Callable[[str], object]:
    """Compiled on first use, as a run needs few of the table's patterns."""
    return re.compile(pattern, re.IGNORECASE).search
