"""Siblings that differ only in the Python that they name: items of a list, lines, records, calls."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.pythons.sites.spellings import Mention, find_mentions, masked
from wheellock.pythons.syntax.tree import Kind, Node, fields, outwards

# What two siblings may differ in and still be alike: comments, block scalars, anchors, spaces, quotes, a last comma.
_LAYOUT = re.compile(r"(?<=\s)#.*|[>|]-|&[\w.\0-]+(?=\s)|[\s'\"]|,(?=\s*[])}])")
# Items that stand for their Python whatever else they hold: tox's py312{,-extra}, and a toolchain of rules_python.
_STANDS_FOR = re.compile(r"""(py3\d+)(?:\{,[^{}]*\})?|python\.toolchain\([^()]*(python_version = "3\.\d+")[^()]*\)""")
_DEFAULT = re.compile(r"\bis_default\s*=\s*True\b")
_ANCHOR = re.compile(r"(?:^|[-:,\[{]\s+)&([\w.-]+)\s")
_GLUED = re.compile(r"3(?<=[A-Za-z]3)(\d\d?)(?!\d)")
_WORD = re.compile(r"[\w.\0-]+")
# Keeps the work linear in a list of thousands of unlike records.
_MOST_TRIED = 20


class Series(Struct, eq=False):
    """
    One item for each of several Pythons, all children of ``parent``. In a ``keyed`` series each is named after its own.
    ``irregular`` members have details of their own, such as a side job, and make a poor model for a new one.
    """

    parent: Node
    members: dict[Python, Node] = {}
    irregular: set[Python] = set()
    keyed: bool = False

    @property
    def is_irregular(self) -> bool:
        return len(self.irregular) == len(self.members)

    @property
    def is_convincing(self) -> bool:
        """Two unlike records may stand side by side by chance."""
        return len(self.members) > (2 if self.is_irregular and not self.keyed else 1)

    def adopt(self, python: Python, item: Node) -> "Series":
        self.members[python] = item
        self.irregular.add(python)
        return self

    def is_default(self, python: Python, text: str) -> bool:
        """Whether the member is the one toolchain that rules_python uses unless told otherwise."""
        return bool(_DEFAULT.search(text, self.members[python].start, self.members[python].end))

    def anchors(self, python: Python, text: str) -> list[str]:
        """The names by which the rest of a YAML file may refer to the member, or to its parts."""
        return _ANCHOR.findall(text[self.members[python].start : self.members[python].end])

    @property
    def longest_run(self) -> int:
        minors = {python.minor for python in self.members}
        return max(next(length for length in count() if start + length not in minors) for start in minors)


class SeriesIndex:
    """Mentions of one interpreter in one file, by position, and the series that they form."""

    def __init__(self, text: str, mentions: Sequence[Mention]) -> None:
        self._text = text
        self._mentions = list(mentions)
        self._starts = [mention.start for mention in self._mentions]
        self._series: dict[Node, dict[tuple[Node, Python], Series]] = {}

    def within(self, node: Node, python: Python | None = None) -> list[Mention]:
        found = self._mentions[bisect_left(self._starts, node.start) : bisect_left(self._starts, node.end)]
        return [mention for mention in found if mention.python == python] if python else found

    def find(self, trail: Sequence[Node], mention: Mention) -> tuple[Node, Series] | None:
        """The innermost node of the mention's trail that has such siblings."""
        for parent, item in outwards(trail):
            if parent.kind is not Kind.FIXED and len(parent.children) > 1:
                if parent not in self._series:
                    self._series[parent] = self._among(parent)
                series = self._series[parent].get((item, mention.python))
                if series and series.is_convincing:
                    return item, series
        return None

    def masked(self, item: Node, python: Python) -> str:
        return masked(self._text, item.start, item.end, self.within(item, python))

    def _among(self, parent: Node) -> dict[tuple[Node, Python], Series]:
        by_shape: dict[str, Series] = defaultdict(lambda: Series(parent))
        found = {}
        names = Counter(item.name for item in parent.children)
        # An item with a name of its own, and no version in it, has no twin.
        items = [item for item in parent.children if not item.name or names[item.name] > 1 or "3" in item.name]
        if sum(1 for item in items if self.within(item)) < 2:
            return {}
        for item in items:
            for python in sorted({mention.python for mention in self.within(item)}):
                series = found[item, python] = by_shape[self._shape(item, python)]
                series.members.setdefault(python, item)
        families: dict[tuple[str, ...], list[Series]] = defaultdict(list)
        relabelled: dict[tuple[str, ...], Series] = {}
        for series in sorted(by_shape.values(), key=lambda series: len(series.members) == 1):
            python, item = next(iter(series.members.items()))
            alike = relabelled.setdefault(self._without_label(item, python), series) if fields(item) else series
            if len(series.members) == 1 and len(alike.members) > 1 and python not in alike.members:
                found[item, python] = alike.adopt(python, item)
            elif key := self._key(item, python):
                found[item, python] = _join(families[key,], series, keyed=True)
            elif fields(item):
                found[item, python] = _join(families["", *self._versioned_words(item, python)], series, keyed=False)
        return found

    def _shape(self, item: Node, python: Python) -> str:
        """In a record, digits that end a word and keep step with the Python, as in Miniconda39, are masked too."""
        text = self.masked(item, python)
        if fields(item):
            text = _GLUED.sub(lambda digits: "\0" if digits[1] == str(python.minor) else digits[0], text)
        return _LAYOUT.sub("", text)

    def _without_label(self, record: Node, python: Python) -> tuple[str, ...]:
        values = ((name, self.masked(value, python)) for name, value in fields(record).items() if name != "name")
        return tuple(f"{name}: {_LAYOUT.sub('', value)}" for name, value in values)

    def _versioned_words(self, record: Node, python: Python) -> Iterator[str]:
        """The words of a record that hold its Python, each with its key."""
        for name, value in fields(record).items():
            yield from (f"{name}: {word}" for word in _WORD.findall(self.masked(value, python)) if "\0" in word)

    def _key(self, item: Node, python: Python) -> str | None:
        """The name of an entry or a record, with a placeholder, if it is named after the Python."""
        label = fields(item).get("name")
        name = self._text[label.start : label.end].strip("'\"") if label else item.name
        if known := _STANDS_FOR.fullmatch(self._text, item.start, item.end):
            name = known[1] or known[2]
        mentions = [mention for mention in find_mentions(name) if mention.python == python]
        return masked(name, 0, len(name), mentions) if mentions and " " not in item.name else None


def _join(family: list[Series], new: Series, keyed: bool) -> Series:
    """An item with details of its own joins the series of its family that has a gap for it."""
    if len(new.members) == 1:
        ((python, item),) = new.members.items()
        for series in family[-_MOST_TRIED:]:
            if _has_gap_for(series, python, item, keyed):
                return series.adopt(python, item)
        new.irregular.add(python)
    new.keyed = keyed
    family.append(new)
    return new


def _has_gap_for(series: Series, python: Python, item: Node, keyed: bool) -> bool:
    beside = min((other for other in series.members if abs(other.minor - python.minor) == 1), default=None)
    # One item that names two Pythons is no list of them.
    if python in series.members or not beside or item in series.members.values():
        return False
    if keyed:
        return True
    if series.is_irregular:
        return fields(item).keys() == fields(series.members[beside]).keys()
    # A record below a regular series is a job of its own, such as one for the oldest dependencies.
    return python > beside
