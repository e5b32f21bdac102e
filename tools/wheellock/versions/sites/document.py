"""One file, with each Python that it mentions placed in the table of sites."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.core.text import TextFile
from wheellock.versions.file_kinds import PROSE, SOURCE, FileKind
from wheellock.versions.formats.tree import FormatError, Kind, Node, innermost_record
from wheellock.versions.formats.words import split_words
from wheellock.versions.sites.model import Context, Role, Site
from wheellock.versions.sites.naming import Subject, subject_of
from wheellock.versions.sites.series import Series, SeriesIndex
from wheellock.versions.sites.spellings import Mention, find_mentions, numeric_tests, search_mentions
from wheellock.versions.sites.table import COMMENT, NOT_A_PYTHON, OTHER_INTERPRETER, SITES, UNSURE

# How much of a line, to either side, can say what a version means.
_REACH = 300
# How far before and after a number in code or prose to look for a word that makes it a version.
_NEAR, _TRAILING, _CUES = 150, 20, ("python", "version", "requires")
_MOST_AXES = 20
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
    def __init__(self, name: str, file: TextFile, kind: FileKind, extra_sites: Sequence[Site], numeric: bool) -> None:
        self.name, self.file, self.kind, self.text = name, file, kind, file.text
        self._sites, self._numeric = (*extra_sites, *SITES), numeric
        self.candidates, self._words = cache(self._candidates), cache(self._split)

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

    def _candidates(self, *pythons: Python) -> list[Mention]:
        """The mentions of these release lines, or of any, that may be of a Python. The file is not parsed for this."""
        is_free_text = not self.kind.parse or self.kind is PROSE
        spelt = filter(self._has_cue, search_mentions(self.text, pythons)) if is_free_text else self.mentions
        versions = {python.version for python in pythons}
        found = (*spelt, *numeric_tests(self.text)) if self._numeric else spelt
        return [one for one in found if not versions or one.python.version in versions]

    def _has_cue(self, mention: Mention) -> bool:
        """Most numbers in code and prose are no version at all."""
        if mention.named or (self.kind is PROSE and mention.joint == "."):
            return True
        nearby = self.text[max(mention.start - _NEAR, 0) : mention.end + _TRAILING].lower()
        return any(word in nearby for word in _CUES)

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
    def _speaks_of_python(self) -> bool:
        return "python" in (self.name + self.text).lower()

    @cached_property
    def _job_names(self) -> set[str]:
        """Jobs such as test-3.12 that run the Python of their name. Other jobs refer to them by that name."""
        names = set()
        for mention in self.mentions if self.kind.name == "yaml" else ():
            for job, key in pairwise(self.root.trail(mention.start)[-2:]):
                is_repeated = job.name and key is job.children[0] and len(self.index.within(job, mention.python)) > 1
                if is_repeated and "python" in self.text[job.start : job.end].lower():
                    names.add(job.name)
        return names

    def _split(self, leaf: Node) -> Node:
        def is_item(word: Node) -> bool:
            return bool(self.index.within(word)) or self._unquoted(word).startswith(("pypy", "pp3"))

        return split_words(self.text, leaf.start, leaf.end, is_item)

    def _use(self, mention: Mention) -> Use:
        nodes = self.root.trail(mention.start)
        leaf, context = nodes[-1], self._context(mention, nodes)
        trail = [*nodes, *self._words(leaf).trail(mention.start)] if leaf.is_leaf else nodes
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

    def _unquoted(self, node: Node) -> str:
        return self.text[node.start : min(node.end, node.start + _REACH)].strip("'\"")

    def _is_bare(self, mention: Mention, leaf: Node) -> bool:
        return self._unquoted(leaf) == mention.python.dotted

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
        if subject is Subject.PYTHON or self._unquoted(nodes[-1]) in self._job_names:
            return True
        if self.kind in (SOURCE, PROSE):
            nearby = self.text[max(mention.start - _NEAR, 0) : mention.start].lower()
            return bool(series and series.longest_run > 2 and "python" in nearby and not mention.patch)
        if subject is Subject.OTHER and (not self._is_bare(mention, nodes[-1]) or _is_beside_pythons(nodes)):
            return False
        if series and series.longest_run >= max(_CONVINCING_RUN[subject], 0 if mention.joint else 3):
            return not mention.patch or self._speaks_of_python
        return subject is Subject.LIKELY and bool(mention.joint) and not mention.patch and self._speaks_of_python


def _is_beside_pythons(nodes: Sequence[Node]) -> bool:
    """Whether another axis of the same matrix holds the Pythons."""
    record = innermost_record(nodes)
    return bool(record and any(subject_of([entry.name]) is Subject.PYTHON for entry in record.children[:_MOST_AXES]))
