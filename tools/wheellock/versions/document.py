"""One file, with each Python that it mentions placed in the table of sites."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from wheellock.core.python import Python
from wheellock.core.text import TextFile
from wheellock.versions.file_kinds import FileKind
from wheellock.versions.formats.tree import Kind, Node
from wheellock.versions.formats.words import split_words
from wheellock.versions.naming import Subject, subject_of
from wheellock.versions.series import Series, SeriesIndex
from wheellock.versions.sites import COMMENT, NOT_A_PYTHON, OTHER_INTERPRETER, SITES, Context, Role, Site
from wheellock.versions.spellings import Mention, find_mentions

# How much of a line, to either side, can say what a version means.
_REACH = 300
# How many consecutive versions show that a list is of Pythons, by what its name says.
_CONVINCING_RUN = {Subject.LIKELY: 2, Subject.UNKNOWN: 2, Subject.OTHER: 4}


@dataclass(eq=False, frozen=True)
class Use:
    """A mention in its place. ``item`` is the node of the trail that is a member of ``series``."""

    mention: Mention
    site: Site
    line: int
    context: Context
    trail: Sequence[Node]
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
    """Raises ``FormatError`` for a file that is not in the format of its kind."""

    def __init__(self, name: str, file: TextFile, kind: FileKind, extra_sites: Sequence[Site] = ()) -> None:
        self.name, self.file, self.kind, self.text = name, file, kind, file.text
        self.root = kind.parse(self.text) if kind.parse else Node(Kind.FIXED, 0, len(self.text))
        self._sites = (*extra_sites, *SITES)
        self._words = cache(self._split)
        self._place = cache(self._use)

    @cached_property
    def mentions(self) -> list[Mention]:
        return find_mentions(self.text)

    @cached_property
    def index(self) -> SeriesIndex:
        return SeriesIndex(self.text, self.mentions)

    def uses(self, *pythons: Python) -> Iterator[Use]:
        """Those of the given release lines, free-threaded or not; without any, all."""
        versions = {python.version for python in pythons}
        for mention in self.mentions if self.kind.parse else self._mentions_by_line(pythons):
            if not versions or mention.python.version in versions:
                use = self._place(mention)
                # Most numbers in code and prose are no version at all.
                if use.site is not NOT_A_PYTHON or (mention.joint == "." and self.kind.name not in ("source", "prose")):
                    yield use

    def _mentions_by_line(self, pythons: Sequence[Python]) -> Iterator[Mention]:
        """Source code is large, and matters only where a line speaks of Python."""
        end = 0
        for hit in re.finditer("|".join(rf"3(?:[._]|, ?|){python.minor}(?!\d)" for python in pythons), self.text):
            if hit.start() >= end and re.search(
                r"py|cp3|version|[=>]=", self.text[max(hit.start() - 60, 0) : hit.end()].lower()
            ):
                found = find_mentions(self.text, hit.start(), hit.end() + 20)[:1]
                end = found[0].end if found else end
                yield from found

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

        return split_words(self.text, leaf.start, leaf.end, is_item)

    def _use(self, mention: Mention) -> Use:
        line = bisect_right(self._line_starts, mention.start)
        trail = self.root.trail(mention.start)
        context, leaf = self._context(mention, trail), trail[-1]
        if not mention.cpython:
            return Use(mention, OTHER_INTERPRETER, line, context, trail)
        if leaf.is_leaf:
            trail += self._words(leaf).trail(mention.start)
        item, series = self.index.find(trail, mention.python) or (None, None)
        is_python = mention.named or self._is_python(mention, context, trail, leaf, series)
        if self.kind.parse and not leaf.is_leaf:
            return Use(mention, COMMENT if is_python else NOT_A_PYTHON, line, context, trail)
        candidates = (site for site in self._sites if is_python or (site.certain and mention.joint))
        site = next((site for site in candidates if site.matches(context)), NOT_A_PYTHON)
        if site.role is Role.LABEL and not is_python:
            item = series = None
        return Use(mention, site, line, context, trail, item, series)

    def _context(self, mention: Mention, trail: Sequence[Node]) -> Context:
        before = self.text[max(mention.start - _REACH, 0) : mention.start].rpartition("\n")[2]
        after, _, below = self.text[mention.end : mention.end + 2 * _REACH].replace("\r", "").partition("\n")
        keys = ".".join(node.name[:_REACH] for node in trail if node.name)
        line = before + self.text[mention.start : mention.end] + after
        return Context(self.kind.name, self.name, keys, before, after, line, below)

    def _is_python(
        self, mention: Mention, context: Context, trail: Sequence[Node], leaf: Node, series: Series | None
    ) -> bool:
        lead = self.text[max(leaf.start, mention.start - _REACH) : mention.start] if leaf.is_leaf else context.before
        names = [node.name[:_REACH] for node in reversed(trail) if node.name and not node.is_leaf]
        file_name = [self.name.rpartition("/")[2]] if self.name.rpartition("/")[2].startswith(".python-") else []
        subject = subject_of([lead, *names, *file_name])
        if Subject.PYTHON in (subject, subject_of([context.before])):
            return True
        if self.kind.name in ("prose", "source"):
            nearby = self.text[max(mention.start - _REACH // 2, 0) : mention.start].lower()
            return bool(series and series.longest_run > 2 and "python" in nearby and not mention.patch)
        bare = self.text[leaf.start : leaf.end].strip("'\"") == mention.python.dotted
        if subject is Subject.OTHER and not bare:
            return False
        if series and series.longest_run >= max(_CONVINCING_RUN[subject], 0 if mention.joint else 3):
            return not mention.patch or self._speaks_of_python
        return subject is Subject.LIKELY and bool(mention.joint) and not mention.patch and self._speaks_of_python
