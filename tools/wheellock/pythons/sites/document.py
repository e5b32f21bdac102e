"""One file, with each Python that it mentions placed in the table of sites."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from wheellock.core.python import Python
from wheellock.core.text import TextFile
from wheellock.pythons.file_kinds import PROSE, SOURCE, FileKind
from wheellock.pythons.sites.evidence import REACH, Evidence, has_cue
from wheellock.pythons.sites.model import Context, Role, Site
from wheellock.pythons.sites.series import Series, SeriesIndex
from wheellock.pythons.sites.spellings import Mention, find_mentions, numeric_tests, search_mentions
from wheellock.pythons.sites.table import COMMENT, NOT_A_PYTHON, OTHER_INTERPRETER, SITES, UNSURE
from wheellock.pythons.syntax.tree import FormatError, Kind, Node
from wheellock.pythons.syntax.words import split_words


@dataclass(eq=False, frozen=True)
class Use:
    """A mention in its place. ``item`` is the node of the trail that is a member of ``series``."""

    mention: Mention
    line: int
    context: Context
    trail: Sequence[Node]
    site: Site
    item: Node | None = None
    series: Series | None = None

    @property
    def python(self) -> Python:
        return self.mention.python

    @property
    def is_exclusive(self) -> bool:
        """Whether a ceiling leaves out the Python that it names."""
        return self.context.before.rstrip().endswith("<")


class Document:
    """With ``numeric``, tests such as PY_VERSION_HEX < 0x030A0000 count as mentions too."""

    def __init__(self, name: str, file: TextFile, kind: FileKind, extra_sites: Sequence[Site], numeric: bool) -> None:
        self.name, self.file, self.kind, self.text = name, file, kind, file.text
        self._sites, self._numeric = (*extra_sites, *SITES), numeric
        self._candidates: dict[tuple[Python, ...], list[Mention]] = {}
        self._words: dict[Node, Node] = {}

    @cached_property
    def root(self) -> Node:
        """Raises ``FormatError`` for a file that is not in the format of its kind."""
        if not self.kind.parse:
            return Node(Kind.FIXED, 0, len(self.text))
        if "\r" in self.text and "\n" not in self.text:
            raise FormatError("its lines end in CR alone, not in LF or CRLF")
        return self.kind.parse(self.text)

    @cached_property
    def mentions(self) -> list[Mention]:
        return find_mentions(self.text)

    @cached_property
    def index(self) -> SeriesIndex:
        return SeriesIndex(self.text, self.mentions)

    def candidates(self, *pythons: Python) -> list[Mention]:
        """The mentions of these release lines, or of any, that may be of a Python. The file is not parsed for this."""
        if pythons not in self._candidates:
            self._candidates[pythons] = self._search(pythons)
        return self._candidates[pythons]

    def _search(self, pythons: Sequence[Python]) -> list[Mention]:
        if self.kind.parse and self.kind is not PROSE:
            spelt = self.mentions
        else:
            spelt = [one for one in search_mentions(self.text, pythons) if has_cue(self.text, self.kind, one)]
        versions = {python.version for python in pythons}
        found = (*spelt, *numeric_tests(self.text)) if self._numeric else spelt
        return [one for one in found if not versions or one.python.version in versions]

    def uses(self, *pythons: Python) -> Iterator[Use]:
        for use in map(self._use, self.candidates(*pythons)):
            if use.site is not NOT_A_PYTHON or (use.mention.joint == "." and self.kind is not SOURCE):
                yield use

    def line_of(self, mention: Mention) -> int:
        return bisect_right(self._line_starts, mention.start)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, re.finditer("\n", self.text))]

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.name, self.kind, self.text, self.root, self.index)

    def _split(self, leaf: Node) -> Node:
        def is_item(word: Node) -> bool:
            return bool(self.index.within(word)) or self._evidence.unquoted(word).startswith(("pypy", "pp3"))

        if leaf not in self._words:
            self._words[leaf] = split_words(self.text, leaf.start, leaf.end, is_item)
        return self._words[leaf]

    def _use(self, mention: Mention) -> Use:
        nodes = self.root.trail(mention.start)
        leaf, context = nodes[-1], self._context(mention, nodes)
        trail = [*nodes, *self._split(leaf).trail(mention.start)] if leaf.is_leaf else nodes
        place = partial(Use, mention, self.line_of(mention), context, trail)
        if not mention.cpython:
            return place(OTHER_INTERPRETER)
        item, series = self.index.find(trail, mention.python) or (None, None)
        is_python = mention.named or self._evidence.shows_python(mention, nodes, context.before, series)
        if self.kind.parse and not leaf.is_leaf:
            return place(COMMENT if is_python else NOT_A_PYTHON)
        candidates = (site for site in self._sites if is_python or (site.certain and mention.joint))
        site = next((site for site in candidates if site.matches(context)), None)
        if not site:
            return place(UNSURE if self._evidence.leaves_doubt(mention, nodes) else NOT_A_PYTHON)
        return place(site, item, series) if is_python or site.role is not Role.LABEL else place(site)

    def _context(self, mention: Mention, trail: Sequence[Node]) -> Context:
        before = self.text[max(mention.start - REACH, 0) : mention.start].rpartition("\n")[2]
        after, _, below = self.text[mention.end : mention.end + 2 * REACH].replace("\r", "").partition("\n")
        keys = ".".join(node.name[:REACH] for node in trail if node.name)
        line = before + self.text[mention.start : mention.end] + after
        return Context(self.kind.name, self.name, keys, before, after, line, below)
