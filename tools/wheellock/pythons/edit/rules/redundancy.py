"""Whether the rest of a list says all that one item does, where their shapes alone cannot tell."""

import re
from functools import cache, partial
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.pythons.edit.rules.old_pins import exact_releases
from wheellock.pythons.sites.jobs import A_VERSION, LABEL_KEY, RUNNER, Job, Settings, Trait, traits
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import find_mentions, respelt
from wheellock.pythons.syntax.tree import Kind, Node, fields, items, outwards
from wheellock.pythons.syntax.words import expand_braces

# numpy==1.21 may make a job the only one with the oldest dependencies.
_PIN = re.compile(r"\b(?!python)[a-zA-Z][\w-]*(?:[=~]=|<=?)\d[\d.]*")
_LATER_RUNGS = 3
_OLDEST = frozenset({"oldest", "oldestdeps", "lowest", "minimum", "mindeps"})


class Redundancy:
    """Comparisons between the items of one file."""

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._environments = cache(partial(_expand, source))
        self._records_for = cache(partial(_find_records, source))
        self._settings = cache(partial(_read_settings, source))

    def covered_environment(self, use: Use, successor: Python) -> tuple[Node, Node] | None:
        """The list and the item, if moving it would repeat others: py39-django42 beside py310-django{42,50}."""
        pairs = pairwise(use.trail)
        found = next(((outer, inner) for outer, inner in pairs if outer.kind in (Kind.LIST, Kind.BLOCK)), None)
        if not found or not (spelt := use.mention.spell(successor)):
            return None
        moved = self._text[found[1].start : use.mention.start] + spelt + self._text[use.mention.end : found[1].end]
        return found if self._environments(found[0]).issuperset(expand_braces(moved)) else None

    def is_covered(self, series: Series, python: Python, successor: Python) -> bool:
        """Whether a member does nothing that another does not, though one of the two has details of its own."""
        item = series.members[python]
        others = [other for other in series.members.values() if other is not item]
        if not _record(item):
            return python not in series.irregular or any(self._words(item) <= self._words(other) for other in others)
        if series.irregular.isdisjoint({python, successor}):
            return True
        # A record that is not named after its Python can move, so only the successor's make it needless.
        rivals = others if series.keyed else self._records_for(series.parent, successor)
        own = self._settings(item, series.keyed)
        if any(own <= self._settings(rival, series.keyed) for rival in rivals):
            return True
        # Its pins are no reason to keep it if the successor has such a record, and tests the oldest releases itself.
        kinds = [Job.of(self._source.settings(rival)).kind for rival in self._records_for(series.parent, successor)]
        tests_oldest = any(word in _OLDEST for kind in kinds for _, word in kind)
        return tests_oldest and Job.of(self._source.settings(item)).kind in kinds

    def lowest_rung(self, use: Use, successor: Python) -> tuple[Node, Node, list[str]] | None:
        """
        The list, the record and the keys of its pins, if each Python has such a record with its own oldest releases.

        That is so if each of the next three has one, and the pins rise from the dropped Python's on.
        """
        pairs = outwards(use.place.nodes)
        found = next(((outer, inner) for outer, inner in pairs if outer.kind is Kind.LIST and fields(inner)), None)
        if not found or not use.site.binding:
            return None
        rungs = [self._source.settings(found[1])]
        for later in (Python(3, successor.minor + step) for step in range(_LATER_RUNGS)):
            records = map(self._source.settings, self._records_for(found[0], later))
            if not (rung := next((one for one in records if _has_later_pins(rungs[-1], one)), None)):
                return None
            rungs.append(rung)
        first, second, *_, last = map(exact_releases, rungs)
        raised = [key for key in first if first[key] < second[key] < last[key]]
        return (*found, raised) if raised else None

    def numbered_row(self, use: Use, successor: Python) -> tuple[Node, Node] | None:
        """The list and the row, such as ["1", "cp39-*"], if the next is the successor's twin but for its number."""
        found = next((pair for pair in outwards(use.place.nodes) if pair[0].kind is Kind.LIST and items(pair[1])), None)
        if not found or not use.site.binding or found[1] is found[0].children[-1]:
            return None
        rows, row = found
        number, *own = (respelt(value, use.python, successor) for value in self._source.settings(row).values())
        following = list(self._source.settings(rows.children[rows.index_at(row.start) + 1]).values())
        return found if re.fullmatch(r"\d", number) and following == [str(int(number) + 1), *own] else None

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
        text = " ".join(map(self._source.value, leaves))
        return (traits("", text) - {("", A_VERSION)}) | {("pin", pin) for pin in _PIN.findall(text)}


def _has_later_pins(older: Settings, newer: Settings) -> bool:
    """Whether the records are of one kind, and the newer pins the same releases or later ones."""
    before, after = exact_releases(older), exact_releases(newer)
    is_alike = before.keys() == after.keys() and Job.of(older).kind == Job.of(newer).kind
    return is_alike and all(before[key] <= after[key] for key in before)


def _expand(source: Source, parent: Node) -> set[str]:
    return {name for item in parent.children for name in expand_braces(source.text[item.start : item.end])}


def _find_records(source: Source, records: Node, python: Python) -> list[Node]:
    indexes = source.index, source.index_of_others
    return [record for record in records.children if any(index.within(record, python) for index in indexes)]


def _read_settings(source: Source, record: Node, keyed: bool) -> set[Trait]:
    """Each key with its value, less what only follows from the Python."""
    settings: set[Trait] = set()
    for key, node in _record(record).items():
        value = source.value(node)
        names_python = any(not mention.is_later_release for mention in find_mentions(value))
        # An old Python often needs an old runner, which is no reason to keep its job.
        if names_python or RUNNER.search(value):
            settings |= traits(key, value) - {(key, A_VERSION)}
        elif not (keyed and LABEL_KEY.fullmatch(key)):
            settings.add((key, value))
    return settings


def _record(item: Node) -> dict[str, Node]:
    """The fields of a flat record, which may be the value of an entry."""
    return fields(item) or (fields(item.children[-1]) if item.name and item.children else {})
