"""Which lists gain an item when a Python is added. Pins and samples do not."""

import re
import sys
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.edit.rules.followers import exclusion, scope
from wheellock.pythons.edit.rules.models import has_details, words_of
from wheellock.pythons.edit.rules.selectors import covers_whole_python
from wheellock.pythons.recognizers.builders.cibuildwheel import BUILD
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import Kind, Node, entries, items, outwards

LISTS = (Role.LIST, Role.CHOICE, Role.CASE, Role.LABEL)
_OTHER_INTERPRETER = re.compile(r"(pypy|graalpy)-?\d+\.")


class Growth:
    """A project's gain of ``python``. It gets what its ``neighbour`` has: the nearest of the ``others``."""

    def __init__(self, python: Python, supported: Sequence[Python], is_second: bool) -> None:
        """``is_second`` means that the project is known to have had one Python, so that a list of one is no pin."""
        self.python, self._is_second = python, is_second
        self.others = [other for other in supported if other != python]
        below = [other for other in self.others if other < python]
        self.upwards = bool(below) or not self.others
        previous = Python(python.major, python.minor - 1)
        self.neighbour = max(below, key=self._closeness) if below else min(self.others, default=previous)

    def lists_to_extend(self, uses: Sequence[Use]) -> list[tuple[Use, Series]]:
        """Each with its mention of the Python that is nearest to the new one."""
        first_threaded = not any(python.free_threaded for python in (*self.others, *(use.python for use in uses)))
        return [(use, series) for use in uses if (series := self._series_to_extend(use, first_threaded))]

    def inner(self, python: Python) -> Python:
        """The one on its other side from the new Python."""
        return Python(3, python.minor + (-1 if self.upwards else 1), python.free_threaded)

    def _closeness(self, other: Python) -> tuple[bool, Python]:
        return other.free_threaded == self.python.free_threaded, other

    def _series_to_extend(self, use: Use, first_threaded: bool) -> Series | None:
        is_twin_of_first = first_threaded and self.python.free_threaded and use.python.version == self.python.version
        if is_twin_of_first and (trail := exclusion(use)) and trail[-2].kind is Kind.LIST:
            # What cannot run on 3.14 cannot run on 3.14t either.
            return Series(trail[-2], {use.python: trail[-1]})
        if use.python == self.neighbour and self.upwards and (trail := _exclusion_of_old_release(use, self.python)):
            return Series(trail[-2], {use.python: trail[-1]})
        if use.site.role not in LISTS:
            return use.series if self._is_run_of_exceptions(use) else None
        if self._is_only_free_threaded(use) and (series := _plain_item(use)):
            return series
        series = use.series
        if not series and use.python == self.neighbour:
            series = self._list_of_one(use) or _selector_after_braces(use)
        if not series or self.python in series.members or use.python != self._nearest_member(series):
            return None
        # A line that its file repeats further down is copied once.
        if use.item and use.item is not series.members[use.python]:
            return None
        if use.python.free_threaded != self.python.free_threaded:
            # Projects seldom run tox's whole list on a second build. They name that environment in CI.
            takes_first = self.python.free_threaded and first_threaded and not use.site.environments
            if not (use.site.threading and (use.site.declares or takes_first)):
                return None
        return series if use.site.role is Role.LIST or not use.series or self._is_run(use, series) else None

    def _is_run_of_exceptions(self, use: Use) -> bool:
        """A platform that is left out for the neighbour, and for the Python before it, is left out for the new one."""
        is_partial = use.site.role is Role.EXCLUSION or (use.site.selectors and not covers_whole_python(use))
        if not is_partial or not use.series or self.python in use.series.members or not self.upwards:
            return False
        is_nearest = use.python == self.neighbour == self._nearest_member(use.series)
        is_same_build = use.python.free_threaded == self.python.free_threaded
        return is_nearest and is_same_build and self._is_run(use, use.series) and not use.series.irregular

    def _is_only_free_threaded(self, use: Use) -> bool:
        """As py313t may be, among the environments of a project that gains 3.14t."""
        is_previous = self.python.free_threaded and use.python == Python(3, self.python.minor - 1, True)
        return is_previous and use.site.binding and not use.series

    def _nearest_member(self, series: Series) -> Python | None:
        if self.upwards:
            return max((other for other in series.members if other < self.python), key=self._closeness, default=None)
        return min((other for other in series.members if other > self.python), default=None)

    def _is_run(self, use: Use, series: Series) -> bool:
        """Whether the member has its own neighbour beside it, or the series names all of the project's Pythons."""
        versions = {python.version for python in series.members}
        is_end = self.python > max(series.members) or self.python < min(series.members)
        is_whole = is_end and bool(self.others) and versions >= {python.version for python in self.others}
        return self.inner(use.python).version in versions or is_whole

    def _list_of_one(self, use: Use) -> Series | None:
        """A list with no sibling to show that it is one: the project has one Python, or PyPy is all else it names."""
        alone = self._is_second or use.site.declares
        for parent, item in outwards(use.trail):
            if use.site.role is Role.LIST:
                keyed = parent.kind is Kind.RECORD and find_mentions(item.name)
                found = alone and (keyed or parent.kind in (Kind.LIST, Kind.BLOCK))
            elif parent.kind is Kind.RECORD or not use.site.binding:
                break
            elif alone and use.site.environments:
                found = parent.kind is Kind.LIST or use.place.source.kind.name == "ini"
            else:
                rest = (use.place.source.text[one.start : one.end] for one in parent.children if one is not item)
                # maturin needs one CPython for an abi3 wheel, and a second would build the same file again.
                builds_wheel = "maturin" in use.place.source.text[scope(use).start : scope(use).end]
                is_plain = parent.kind is Kind.LIST and (alone or (len(parent.children) > 1 and not builds_wheel))
                found = is_plain and all(map(_OTHER_INTERPRETER.search, rest))
            if found:
                return Series(parent, {use.python: item})
        return None


def _exclusion_of_old_release(use: Use, python: Python) -> Sequence[Node]:
    """Its trail, if it keeps a package's release from the neighbour. One too old for that is too old for the next."""
    trail, source = exclusion(use), use.place.source
    if not trail or trail[-2].kind is not Kind.LIST or use.python.free_threaded != python.free_threaded:
        return ()
    others = {key: value for key, value in source.settings(trail[-1]).items() if value != str(use.python)}
    if len(others) != 1 or source.index.within(trail[-2], python):
        return ()
    ((key, value),) = others.items()
    axis = [source.value(item) for item in items(entries(trail[-4]).get(key))]
    is_release = re.fullmatch(r"[=~]*\d+\.[\d.*]+", value)
    return trail if is_release and value in axis and _release(value) < max(map(_release, axis)) else ()


def _release(value: str) -> list[int]:
    """A word such as latest comes after any number."""
    return [int(part) for part in re.findall(r"\d{1,9}", value)] or [sys.maxsize]


def _selector_after_braces(use: Use) -> Series | None:
    """As cp310* is in ``cp3[789]* cp310*``: the Python before it is there, in another shape."""
    if use.site is not BUILD or use.mention.braced or not covers_whole_python(use):
        return None
    for parent, item in outwards(use.trail):
        if parent.kind is Kind.LIST:
            named = {one.python.minor for one in use.place.source.index.within(parent) if one.braced}
            is_last = max(one.python for one in use.place.source.index.within(parent)) == use.python
            return Series(parent, {use.python: item}) if use.python.minor - 1 in named and is_last else None
    return None


def _plain_item(use: Use) -> Series | None:
    """The item as a series of its own, if it holds no other version and its list has no later one like it."""
    source = use.place.source
    if use.site.spaced:
        word = Node(Kind.TEXT, use.mention.start, use.mention.end)
        return Series(Node(Kind.LIST, word.start, word.end, [word], separator=" "), {use.python: word})
    for parent, item in outwards(use.trail):
        if parent.kind in (Kind.LIST, Kind.BLOCK) and (len(parent.children) > 1 or use.site.axis):
            has_later = any(one.python.free_threaded and one.python > use.python for one in source.index.within(parent))
            is_record = bool(entries(item)) and use.place.under(r"\bmatrix\.")
            is_plain = not words_of(source, item) or (is_record and not has_details(source, item, use.python))
            return Series(parent, {use.python: item}) if is_plain and not has_later else None
    return None
