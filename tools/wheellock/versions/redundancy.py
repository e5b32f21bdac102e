"""Whether the rest of a list says all that one item does, where their shapes alone cannot tell."""

from collections import Counter
from functools import cache
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.versions.document import Use
from wheellock.versions.formats.tree import Kind, Node, fields
from wheellock.versions.formats.words import expand_braces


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

    def is_one_of_a_kind(self, use: Use, records: Node, record: Node) -> bool:
        """Whether a record sets something that no other does, or is the only one for a value of a matrix's axis."""
        matrices = (node.children[-1] for node in use.trail if node.name == "matrix")
        own = {"name", *(node.name for node in use.trail)}
        axes = frozenset(entry.name for matrix in matrices for entry in matrix.children) - own
        return any(self._counts(records, axes)[trait] == 1 for trait in self._traits(record, axes))

    def _expand(self, parent: Node) -> set[str]:
        return {name for item in parent.children for name in expand_braces(self._text[item.start : item.end])}

    def _count_traits(self, records: Node, axes: frozenset[str]) -> Counter[tuple[str, str]]:
        return Counter(trait for record in records.children for trait in self._traits(record, axes))

    def _traits(self, record: Node, axes: frozenset[str]) -> list[tuple[str, str]]:
        return [(key, self._text[one.start : one.end] if key in axes else "") for key, one in fields(record).items()]
