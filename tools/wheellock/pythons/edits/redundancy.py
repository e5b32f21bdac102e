"""Whether the rest of a list says all that one item does, where their shapes alone cannot tell."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.pythons.sites.document import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import Kind, Node, fields
from wheellock.pythons.syntax.words import expand_braces

# An old Python often needs an old runner, which is no reason to keep its job.
_RUNNERS = ("os", "runs-on", "runner", "dist")


class Redundancy:
    def __init__(self, text: str) -> None:
        self._text = text
        self._environments = cache(self._expand)
        self._counts = cache(self._count_traits)

    def covered_environment(self, use: Use, successor: Python) -> tuple[Node, Node] | None:
        """The list and the item, if moving it would repeat others: py39-django42 beside py310-django{42,50}."""
        pairs = pairwise(use.trail)
        found = next(((outer, inner) for outer, inner in pairs if outer.kind in (Kind.LIST, Kind.BLOCK)), None)
        if not found or not (spelt := use.mention.spell(successor)):
            return None
        moved = self._text[found[1].start : use.mention.start] + spelt + self._text[use.mention.end : found[1].end]
        return found if self._environments(found[0]).issuperset(expand_braces(moved)) else None

    def is_one_of_a_kind(self, series: Series, record: Node) -> bool:
        """Whether a record sets what no other does. Where records are named after their Python, only keys count."""
        counts = self._counts(series.parent, series.keyed)
        return any(counts[trait] == 1 for trait in self._traits(record, series.keyed))

    def _expand(self, parent: Node) -> set[str]:
        return {name for item in parent.children for name in expand_braces(self._text[item.start : item.end])}

    def _count_traits(self, records: Node, keyed: bool) -> Counter[tuple[str, str]]:
        return Counter(trait for record in records.children for trait in self._traits(record, keyed))

    def _traits(self, record: Node, keyed: bool) -> Iterator[tuple[str, str]]:
        for key, node in fields(record).items():
            value = self._text[node.start : node.end]
            yield key, "" if keyed or key in _RUNNERS or find_mentions(value) else value
