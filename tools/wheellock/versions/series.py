"""Siblings that differ only in the Python that they name: items of a list, lines, records, calls."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from wheellock.core.python import Python
from wheellock.versions.formats.tree import Kind, Node
from wheellock.versions.spellings import Mention, find_mentions, masked

_LAYOUT = re.compile(r"(?<=\s)#.*|[>|]-|[\s'\"]|,(?=\s*[])}])")
_AROUND_VERSION = re.compile(r"[\w.-]*+\0[\w.\0-]*|[\w.-]+")


@dataclass(eq=False)
class Series:
    """``odd`` members have details of their own, such as a side job, so they are no model for a new one."""

    parent: Node
    members: dict[Python, Node] = field(default_factory=dict)
    odd: set[Python] = field(default_factory=set)

    @property
    def longest_run(self) -> int:
        minors = {python.minor for python in self.members}
        return max(next(n for n in range(100) if minor + n not in minors) for minor in minors)


class SeriesIndex:
    def __init__(self, text: str, mentions: Sequence[Mention]) -> None:
        self._text = text
        self._mentions = [mention for mention in mentions if mention.cpython]
        self._starts = [mention.start for mention in self._mentions]
        self.among = cache(self._among)

    def within(self, node: Node, python: Python | None = None) -> list[Mention]:
        found = self._mentions[bisect_left(self._starts, node.start) : bisect_left(self._starts, node.end)]
        return [mention for mention in found if python in (None, mention.python)]

    def find(self, trail: Sequence[Node], python: Python) -> tuple[Node, Series] | None:
        """The innermost node of the trail that has such siblings."""
        for parent, item in zip(trail[-2::-1], trail[:0:-1], strict=True):
            if parent.kind is not Kind.FIXED and len(parent.children) > 1:
                series = self.among(parent).get((item, python))
                if series and len(series.members) > 1:
                    return item, series
        return None

    def _among(self, parent: Node) -> dict[tuple[Node, Python], Series]:
        by_shape: dict[str, Series] = defaultdict(lambda: Series(parent))
        found, loners = {}, []
        for item in parent.children:
            for python in sorted({mention.python for mention in self.within(item)}):
                series = found[item, python] = by_shape[_LAYOUT.sub("", self._masked(item, python))]
                series.members.setdefault(python, item)
        families = defaultdict(list)
        for series in by_shape.values():
            python, item = next(iter(series.members.items()))
            if (family := self._family(item, python)) is not None:
                (families[family] if len(series.members) > 1 else loners).append(series)
        for series in loners:
            [(python, item)] = series.members.items()
            found[item, python] = _adopt(families[self._family(item, python)], series)
        return found

    def _masked(self, item: Node, python: Python) -> str:
        return masked(self._text, item.start, item.end, self.within(item, python))

    def _family(self, item: Node, python: Python) -> tuple[str, ...] | None:
        """What an entry keyed by a version, or a record, shares with siblings that differ in their details."""
        if keyed := [mention for mention in find_mentions(item.name) if mention.python == python]:
            return None if item.name.startswith(("if ", "elif ")) else (masked(item.name, 0, len(item.name), keyed),)
        if not _fields(item):
            return None
        return ("", *(word for word in _AROUND_VERSION.findall(self._masked(item, python)) if "\0" in word))


def _fields(item: Node) -> set[str]:
    """The keys of a record of plain values. A job or a step, which holds further records, is more than a variant."""
    record = item.children[0] if len(item.children) == 1 and item.kind is Kind.FIXED else item
    flat = all(entry.name and entry.children and entry.children[-1].is_leaf for entry in record.children)
    return {entry.name for entry in record.children} if record.kind is Kind.RECORD and flat else set()


def _adopt(family: list[Series], loner: Series) -> Series:
    """Join an item with details of its own to the series that has a gap for it."""
    [(python, item)] = loner.members.items()
    keyed = bool(find_mentions(item.name))
    for series in family[-20:]:
        beside = [other for other in series.members if abs(other.minor - python.minor) == 1]
        if python in series.members or not beside:
            continue
        # Of two kinds of record, the oldest one is a job of its own, such as one for the oldest dependencies.
        irregular = len(series.odd) == len(series.members)
        if keyed or (_fields(item) == _fields(series.members[beside[0]]) if irregular else python > beside[0]):
            series.members[python] = item
            series.odd.add(python)
            return series
    loner.odd.add(python)
    family.append(loner)
    return loner
