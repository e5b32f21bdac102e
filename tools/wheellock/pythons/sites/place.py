"""Where a version stands in its file, and what a recognizer made of it."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.pythons.sites.evidence import REACH, Evidence
from wheellock.pythons.sites.model import Site
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source, searcher
from wheellock.pythons.sites.specifiers import Specifier, specifier_at
from wheellock.pythons.sites.spellings import Mention
from wheellock.pythons.syntax.lines import command_before
from wheellock.pythons.syntax.tree import Kind, Node

_NOT_IN_NAMES = re.compile(r"[^\w.-]")
_AFTER_PYPY = r"pypy3? (versions? )?(3\.\d+(,|,? and|,? or| to| through| ?-)? ?)*$"


class Place:
    """
    The surroundings of one mention. The methods that take a pattern search for it, whatever the case.

    ``nodes`` are those that hold the mention, from the outside in. ``keys`` are their keys, sections or callees, and
    ``path`` is those joined by dots. ``before`` and ``after`` are its line up to and past the digits.
    """

    def __init__(self, source: Source, mention: Mention) -> None:
        self.source, self.mention, text = source, mention, source.text
        self.nodes = source.root.trail(mention.start)
        self.keys = [node.name[:REACH] for node in self.nodes if node.name]
        # A job may be called matrix, and a line of a script may read one. Neither is a matrix.
        keys = (key.replace("matrix.", "matrix_") if " " in key else key for key in self.keys)
        self.path = ".".join(keys).replace("jobs.matrix.", "jobs.job.")
        self.before = text[max(mention.start - REACH, 0) : mention.start].rpartition("\n")[2]
        self.after, _, self.below = text[mention.end : mention.end + 2 * REACH].replace("\r", "").partition("\n")
        self.line = self.before + text[mention.start : mention.end] + self.after

    def under(self, pattern: str) -> bool:
        return bool(searcher(pattern)(self.path))

    def follows(self, pattern: str) -> bool:
        return bool(searcher(pattern)(self.before))

    def precedes(self, pattern: str) -> bool:
        return bool(searcher(pattern)(self.after))

    def in_line(self, pattern: str) -> bool:
        return bool(searcher(pattern)(self.line))

    def covering(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The match in its line that holds the start of the mention."""
        return next((one for one in pattern.finditer(self.line) if one.start() <= len(self.before) < one.end()), None)

    @property
    def key(self) -> str:
        return self.keys[-1] if self.keys else ""

    @cached_property
    def field(self) -> str:
        """The key whose value holds the mention. Within a text of several lines, ``key`` may be a line above."""
        keys = [inner.name for outer, inner in pairwise(self.nodes) if outer.kind is Kind.RECORD and inner.name]
        return keys[-1] if keys else ""

    @cached_property
    def command(self) -> str:
        """``before``, and the lines above that it continues."""
        return command_before(self.source.text, self.mention.start)

    @cached_property
    def trail(self) -> Sequence[Node]:
        """``nodes``, and then the lists within the line or string."""
        return self.source.trail_within(self.nodes, self.mention.start)

    @cached_property
    def membership(self) -> tuple[Node, Series] | tuple[None, None]:
        """The item that holds the mention and has siblings for other Pythons, with their series."""
        return self.source.index_for(self.mention).find(self.trail, self.mention) or (None, None)

    @property
    def run(self) -> int:
        """How many consecutive versions its series has."""
        series = self.membership[1]
        return series.longest_run if series else 0

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.source, self.mention, self.nodes)

    @property
    def is_python(self) -> bool:
        """Whether its spelling, its key or the use that is made of it shows the number to be a Python's."""
        return self.mention.named or self.evidence.shows_python

    @property
    def is_in_phrase_of_pypy(self) -> bool:
        """As each version of "PyPy 3.9, 3.10 and 3.11" is."""
        return "pypy" in self.before.lower() and self.follows(_AFTER_PYPY)

    @cached_property
    def specifier(self) -> Specifier | None:
        return specifier_at(self.source.text, self.mention)

    def word(self, python: Python | None = None) -> str:
        """The name that the mention is part of, such as unit-39, or the same name for another Python."""
        return self.between(_NOT_IN_NAMES, python)

    def between(self, boundary: re.Pattern[str], python: Python | None = None) -> str:
        """The part of its line that the mention lies in, where ``boundary`` parts the line."""
        lead, rest = boundary.split(self.before)[-1], boundary.split(self.after)[0]
        digits = self.mention.spell(python) if python else self.source.text[self.mention.start : self.mention.end]
        return f"{lead}{digits}{rest}"


class Use(Struct, eq=False, frozen=True):
    """A mention with its site. ``item`` is the node of its trail that is a member of ``series``."""

    place: Place
    site: Site
    item: Node | None = None
    series: Series | None = None

    @property
    def mention(self) -> Mention:
        return self.place.mention

    @property
    def python(self) -> Python:
        return self.place.mention.python

    @property
    def trail(self) -> Sequence[Node]:
        return self.place.trail

    @property
    def line(self) -> int:
        return self.place.source.line_at(self.mention.start)

    @property
    def is_exclusive(self) -> bool:
        """Whether a ceiling leaves out the Python that it names."""
        return (
            self.site.exclusive or self.place.before.rstrip().endswith("<") or self.place.follows(r"\brange\(\d+, *$")
        )
