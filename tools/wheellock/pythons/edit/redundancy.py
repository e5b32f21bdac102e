"""Whether the rest of a list says all that one item does, where their shapes alone cannot tell."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import A_VERSION, LABEL_KEY, Trait, traits
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import Kind, Node, fields
from wheellock.pythons.syntax.words import expand_braces

# An old Python often needs an old runner, which is no reason to keep its job.
_RUNNER = re.compile(r"ubuntu|macos|windows|manylinux|xenial|bionic|focal|jammy|noble|visual studio", re.IGNORECASE)


class Redundancy:
    """Comparisons between the items of one file."""

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._environments = cache(self._expand)
        self._settings_of_others = cache(self._gather_settings)

    def covered_environment(self, use: Use, successor: Python) -> tuple[Node, Node] | None:
        """The list and the item, if moving it would repeat others: py39-django42 beside py310-django{42,50}."""
        pairs = pairwise(use.trail)
        found = next(((outer, inner) for outer, inner in pairs if outer.kind in (Kind.LIST, Kind.BLOCK)), None)
        if not found or not (spelt := use.mention.spell(successor)):
            return None
        moved = self._text[found[1].start : use.mention.start] + spelt + self._text[use.mention.end : found[1].end]
        return found if self._environments(found[0]).issuperset(expand_braces(moved)) else None

    def is_covered(self, series: Series, python: Python) -> bool:
        """Whether a member with details of its own still does nothing that those of other Pythons do not."""
        item = series.members[python]
        record = _record(item)
        if not record:
            others = (other for other in series.members.values() if other is not item)
            return any(self._words(item) <= self._words(other) for other in others)
        known = self._settings_of_others(series.parent, python)
        return all(
            one in known
            for one in self._settings(record)
            if not (series.keyed and LABEL_KEY.fullmatch(one[0].rstrip(":")))
        )

    def outdoes(self, use: Use, successor: Python) -> bool:
        """Whether the item runs its successor's environments and more, as ``3.9: py39, lint`` may."""
        series, item = use.series, use.item
        if not series or not item or not series.keyed or use.site.role is not Role.CHOICE:
            return False
        other = series.members.get(successor)
        if not other or (item.children and not fields(item.children[-1])):
            return False
        is_longer_list = self._commas(item) > self._commas(other) and _record(item).keys() == _record(other).keys()
        return is_longer_list and self._words(item) > self._words(other)

    def _commas(self, node: Node) -> int:
        return self._text.count(",", node.start, node.end)

    def _words(self, item: Node) -> frozenset[Trait]:
        leaves = [leaf for _, leaf in item.leaves()] or [item]
        return traits("", " ".join(map(self._source.value, leaves))) - {("", A_VERSION)}

    def _expand(self, parent: Node) -> set[str]:
        return {name for item in parent.children for name in expand_braces(self._text[item.start : item.end])}

    def _gather_settings(self, records: Node, python: Python) -> set[Trait]:
        others = (record for record in records.children if not self._is_for(record, python))
        return {setting for record in others for setting in self._settings(_record(record))}

    def _is_for(self, record: Node, python: Python) -> bool:
        mentions = find_mentions(self._text[record.start : record.end])
        return any(mention.python == python and not mention.is_later_release for mention in mentions)

    def _settings(self, record: dict[str, Node]) -> Iterator[Trait]:
        """Each key with its value, less what only follows from the Python."""
        for key, node in record.items():
            value = self._source.value(node)
            names_python = any(not mention.is_later_release for mention in find_mentions(value))
            is_runner = _RUNNER.search(value)
            yield from traits(f"{key}:", value) if names_python or is_runner else [(key, value)]


def _record(item: Node) -> dict[str, Node]:
    """The fields of a flat record, which may be the value of an entry."""
    return fields(item) or (fields(item.children[-1]) if item.name and item.children else {})
