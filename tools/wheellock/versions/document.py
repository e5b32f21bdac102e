"""One file, with each Python that it mentions placed in the table of sites."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from wheellock.core.python import Python
from wheellock.core.text import TextFile
from wheellock.versions.file_kinds import PROSE, SOURCE, FileKind
from wheellock.versions.formats.tree import FormatError, Kind, Node
from wheellock.versions.formats.words import split_words
from wheellock.versions.naming import Subject, subject_of
from wheellock.versions.series import Series, SeriesIndex
from wheellock.versions.sites import COMMENT, NOT_A_PYTHON, OTHER_INTERPRETER, SITES, UNSURE, Context, Role, Site
from wheellock.versions.spellings import Mention, find_mentions, search_mentions

# How much of a line, to either side, can say what a version means.
_REACH = 300
_NEAR, _CUES = 150, ("python", "version", "requires")
# How many consecutive versions show that a list is of Pythons, by what its name says.
_CONVINCING_RUN = {Subject.LIKELY: 2, Subject.UNKNOWN: 2, Subject.OTHER: 4}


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
    def __init__(self, name: str, file: TextFile, kind: FileKind, extra_sites: Sequence[Site] = ()) -> None:
        self.name, self.file, self.kind, self.text = name, file, kind, file.text
        self._sites = (*extra_sites, *SITES)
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

    def candidates(self, pythons: Sequence[Python]) -> list[Mention]:
        """The mentions of these release lines, or of any, that may be of a Python. The file is not parsed for this."""
        if self.kind.parse and self.kind is not PROSE:
            versions = {python.version for python in pythons}
            return [mention for mention in self.mentions if not versions or mention.python.version in versions]
        # Most numbers in code and prose are no version at all.
        found = (
            (one, self.text[max(one.start - _NEAR, 0) : one.start].lower())
            for one in search_mentions(self.text, pythons)
        )
        return [mention for mention, lead in found if mention.named or any(word in lead for word in _CUES)]

    def uses(self, *pythons: Python) -> Iterator[Use]:
        for use in map(self._use, self.candidates(pythons)):
            if use.site is not NOT_A_PYTHON or (use.mention.joint == "." and self.kind not in (SOURCE, PROSE)):
                yield use

    def line_of(self, mention: Mention) -> int:
        return bisect_right(self._line_starts, mention.start)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def _speaks_of_python(self) -> bool:
        return "python" in (self.name + self.text).lower()

    def _split(self, leaf: Node) -> Node:
        def is_item(word: Node) -> bool:
            return bool(self.index.within(word)) or self.text[word.start : word.end].strip("\"'").startswith(
                ("pypy", "pp3")
            )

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
        is_python = mention.named or self._is_python(mention, context, nodes, series)
        if self.kind.parse and not leaf.is_leaf:
            return place(COMMENT if is_python else NOT_A_PYTHON)
        candidates = (site for site in self._sites if is_python or (site.certain and mention.joint))
        site = next((site for site in candidates if site.matches(context)), None)
        if not site:
            in_ci = self.kind.name == "yaml" and self._speaks_of_python
            return place(UNSURE if in_ci and self._is_bare(mention, leaf) else NOT_A_PYTHON)
        return place(site, item, series) if is_python or site.role is not Role.LABEL else place(site)

    def _is_bare(self, mention: Mention, leaf: Node) -> bool:
        return self.text[leaf.start : leaf.end].strip("'\"") == mention.python.dotted

    def _context(self, mention: Mention, trail: Sequence[Node]) -> Context:
        before = self.text[max(mention.start - _REACH, 0) : mention.start].rpartition("\n")[2]
        after, _, below = self.text[mention.end : mention.end + 2 * _REACH].replace("\r", "").partition("\n")
        keys = ".".join(node.name[:_REACH] for node in trail if node.name)
        line = before + self.text[mention.start : mention.end] + after
        return Context(self.kind.name, self.name, keys, before, after, line, below)

    def _subject(self, mention: Mention, context: Context, nodes: Sequence[Node]) -> Subject:
        leaf, file_name = nodes[-1], self.name.rpartition("/")[2]
        if not leaf.is_leaf:
            return subject_of([context.before])
        # In a list of arguments, the item before may be the option that this one is the value of.
        has_key = nodes[-2].kind is Kind.FIXED and nodes[-2].name
        if file_name.startswith(".python-") or (not has_key and subject_of([context.before]) is Subject.PYTHON):
            return Subject.PYTHON
        lead = self.text[max(leaf.start, mention.start - _REACH) : mention.start]
        return subject_of([lead, *(node.name[:_REACH] for node in nodes[-2::-1])])

    def _is_python(self, mention: Mention, context: Context, nodes: Sequence[Node], series: Series | None) -> bool:
        subject = self._subject(mention, context, nodes)
        if subject is Subject.PYTHON:
            return True
        if self.kind in (SOURCE, PROSE):
            nearby = self.text[max(mention.start - _NEAR, 0) : mention.start].lower()
            return bool(series and series.longest_run > 2 and "python" in nearby and not mention.patch)
        if subject is Subject.OTHER and not self._is_bare(mention, nodes[-1]):
            return False
        if series and series.longest_run >= max(_CONVINCING_RUN[subject], 0 if mention.joint else 3):
            return not mention.patch or self._speaks_of_python
        return subject is Subject.LIKELY and bool(mention.joint) and not mention.patch and self._speaks_of_python
