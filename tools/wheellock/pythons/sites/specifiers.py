"""Sets of versions such as ``>=3.9,<3.13``, as pip, Poetry and conda write them. ``packaging`` judges them."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from wheellock.core.python import Python
from wheellock.pythons.sites.spellings import Mention

_CLAUSE = re.compile(
    r"""(?P<operator>[<>=!~]=|[<>^~]) (?P<space>\ *)
    (?P<major>\d) (?:\.(?P<minor>\d+))? (?P<tail>(?:\.\d+)?(?:\.?(?:a|b|rc|dev)\d+)?(?:\.\*)?)""",
    re.VERBOSE,
)
_ANY_CLAUSE = re.sub(r"\?P<\w+>", "?:", _CLAUSE.pattern)
_CLAUSES = re.compile(rf"{_ANY_CLAUSE} (?:[ ,]+ {_ANY_CLAUSE})*", re.VERBOSE)
_LONGEST = 300
_LINES = [Python(3, minor) for minor in range(40)]


class _Clause(Struct, frozen=True):
    """One comparison. ``gap`` is what parts it from the one before."""

    gap: str
    operator: str
    space: str
    major: str
    minor: str | None
    tail: str

    def __str__(self) -> str:
        return f"{self.operator}{self.space}{self.version}"

    @property
    def version(self) -> str:
        return f"{self.major}.{self.minor}{self.tail}" if self.minor else self.major + self.tail

    @property
    def is_one_line(self) -> bool:
        """As ==3.11.*, ~=3.11.0 and Poetry's ~3.11 are."""
        return bool(self.minor) and (self.operator in ("==", "~") or (self.operator == "~=" and bool(self.tail)))

    @property
    def admitted(self) -> frozenset[Python]:
        if self.operator in ("^", "~"):
            return admitted_by(f"=={self.major}.{self.minor}.*" if self.is_one_line else f">={self.version}")
        return admitted_by(f"{self.operator}{self.version}")

    @property
    def ends_at_first_release(self) -> bool:
        """As <=3.11 does, which installers read as <=3.11.0."""
        return self.operator == "<=" and bool(self.minor) and self.tail in ("", ".0")

    def cuts_short(self, line: Python) -> bool:
        """Whether it admits the first release of this line and no later one."""
        return self.ends_at_first_release and (int(self.major), int(self.minor or 0)) == line.version

    def up_to(self, last: int) -> "_Clause":
        """An upper bound, moved so that ``last`` is the minor version of the newest line that it admits."""
        if self.ends_at_first_release:
            return replace(self.at(last + 1), operator="<")
        # A patch release says nothing of another line, unless it is a .99 that stands for all of them.
        if re.fullmatch(r"\.[1-8]\d?|\.9", self.tail):
            return replace(self.at(last + 1, ""), operator="<")
        return self.at(int(self.minor or 0) + last - max(self.admitted).minor)

    def at(self, minor: int, tail: str | None = None) -> "_Clause":
        """The same comparison with another release line. Only a tail that fits every line is kept."""
        kept = self.tail if self.tail in (".0", ".*", ".0a0", ".0.*") or self.operator.startswith("<") else ""
        return replace(self, major="3", minor=str(minor), tail=kept if tail is None else tail)


class Specifier(Struct, frozen=True, dict=True):
    """The clauses at one span of a file."""

    start: int
    end: int
    clauses: tuple[_Clause, ...]

    def __str__(self) -> str:
        return "".join(f"{clause.gap if index else ''}{clause}" for index, clause in enumerate(self.clauses))

    @cached_property
    def admitted(self) -> frozenset[Python]:
        """The lines of Python 3 of which it admits some release."""
        return frozenset(_LINES).intersection(*(clause.admitted for clause in self.clauses))

    @property
    def floor(self) -> Python | None:
        """None if it has no lower bound within Python 3."""
        oldest = min(self.admitted, default=None)
        return None if oldest == _LINES[0] else oldest

    def admits(self, python: Python) -> bool:
        return Python(*python.version) in self.admitted

    def admits_only_first_release(self, python: Python) -> bool:
        return self.admits(python) and any(clause.cuts_short(python) for clause in self.clauses)

    def including(self, python: Python) -> "Specifier":
        """One that admits this release line too, and no other that it did not."""
        line = Python(*python.version)
        clauses = [new for clause in self.clauses for new in self._widened(clause, line)]
        strays = sorted(replace(self, clauses=tuple(clauses)).admitted - self.admitted - {line})
        return replace(self, clauses=(*clauses, *(self._clause("!=", stray.minor, ".*") for stray in strays)))

    def starting_at(self, python: Python) -> "Specifier":
        """One whose floor is this release line. If it admitted only older ones, it moves as a whole."""
        if not self.admits(python):
            step = python.minor - max(self.admitted).minor
            return replace(self, clauses=tuple(one.at(int(one.minor or 0) + step) for one in self.clauses))
        if self._keeps_python_2:
            older = sorted(line for line in self.admitted if line.version < python.version)
            return replace(self, clauses=(*self.clauses, *(self._clause("!=", line.minor, ".*") for line in older)))
        clauses = []
        for clause in self.clauses:
            is_below = (int(clause.major), int(clause.minor or 0)) < python.version
            if is_below and clause.operator in (">=", ">", "^", "~="):
                operator = ">=" if clause.operator == ">" else clause.operator
                clauses.append(replace(clause.at(python.minor), operator=operator))
            elif not (is_below and clause.operator == "!="):
                clauses.append(clause)
        return replace(self, clauses=tuple(clauses))

    def ending_at(self, python: Python) -> "Specifier":
        """One whose upper bound, if it has one just above this release line, admits no later line."""
        newest = Python(3, python.minor + 1)
        clauses = (
            one.up_to(python.minor) if one.minor and one.operator[0] == "<" and max(one.admitted) == newest else one
            for one in self.clauses
        )
        return replace(self, clauses=tuple(clauses))

    @property
    def _keeps_python_2(self) -> bool:
        """As ``>=2.7, !=3.0.*, !=3.1.*`` does, whose floor cannot be raised without dropping 2.7 too."""
        return self.clauses[0].major == "2" and any(clause.operator == "!=" for clause in self.clauses)

    def _widened(self, clause: _Clause, line: Python) -> Iterator[_Clause]:
        if (line in clause.admitted and not clause.cuts_short(line)) or not clause.admitted:
            yield clause
        elif clause.is_one_line:
            own = min(clause.admitted)
            tail = clause.tail.removesuffix(".*") if own < line else ""
            yield replace(clause.at(min(own, line).minor, tail), operator=">=")
            yield self._clause("<", max(own, line).minor + 1)
        elif clause.operator.startswith("<"):
            yield clause.up_to(line.minor)
        elif clause.operator != "!=":
            yield replace(clause.at(line.minor), operator=">=" if clause.operator == ">" else clause.operator)

    def _clause(self, operator: str, minor: int, tail: str = "") -> _Clause:
        return _Clause(self.clauses[-1].gap or ",", operator, self.clauses[-1].space, "3", str(minor), tail)


def specifier_at(text: str, mention: Mention) -> Specifier | None:
    """The specifier that the mention is part of."""
    for found in _CLAUSES.finditer(text, max(mention.start - _LONGEST, 0), mention.end + _LONGEST):
        if found.start() <= mention.start < found.end():
            clauses, position = [], found.start()
            for clause in _CLAUSE.finditer(text, *found.span()):
                clauses.append(_Clause(text[position : clause.start()], **clause.groupdict()))
                position = clause.end()
            return Specifier(*found.span(), tuple(clauses))
    return None


@cache
def admitted_by(clause: str) -> frozenset[Python]:
    """The lines of Python 3 of which one comparison, such as >=3.9, admits some release."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        specifier = SpecifierSet(clause)
    except InvalidSpecifier:
        # Old projects wrote >=3.6.*, which installers of their day read without the star.
        return admitted_by(clause.removesuffix(".*")) if clause.endswith(".*") else frozenset()
    # A clause can only split a line at the release that it names.
    own = re.sub(r"^\D+|\.\*$", "", clause)
    return frozenset(
        line
        for line in _LINES
        if any(map(specifier.contains, (f"{line}.0", f"{line}.999")))
        or (own.startswith(f"{line}.") and own.count(".") == 2 and own[-3:-1] != "0a" and specifier.contains(own))
    )
