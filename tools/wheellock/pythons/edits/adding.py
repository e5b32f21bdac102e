"""What adding a Python does to one file: lists grow, bounds widen, and pins stay."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.edits.revision import EDITED, LEFT, LOOK, Revision
from wheellock.pythons.sites.document import Use
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.sites.table import BRANCH, CLASSIFIERS, SETTINGS, TOX
from wheellock.pythons.syntax.tree import Kind, Node

_LISTS = (Role.LIST, Role.CHOICE, Role.CASE, Role.LABEL)
# Another version or a checksum, which nothing tells for the new Python.
_DETAIL = re.compile(r"\d\.\d|[0-9a-f]{16}")
_OTHER_INTERPRETER = re.compile(r"(pypy|graalpy)-?\d+\.")


class Addition:
    def __init__(self, python: Python, supported: Sequence[Python]) -> None:
        self.python = python
        self.others = [other for other in supported if other != python]
        below = [other for other in self.others if other < python]
        self.upwards = bool(below) or not self.others
        previous = Python(python.major, python.minor - 1)
        self.neighbour = max(below, key=self._closeness) if below else min(self.others, default=previous)
        # Sites may be ahead of the Pythons that the project declares.
        self.concerns = sorted({python, self.neighbour, *([previous] if self.upwards else [])})

    def revise(self, revision: Revision) -> None:
        uses = list(revision.document.uses(*self.concerns))
        first_threaded = not any(python.free_threaded for python in (*self.others, *(use.python for use in uses)))
        due = [(use, series) for use in uses if (series := self._series_to_extend(revision, use, first_threaded))]
        anchors = {series.members[use.python] for use, series in due}
        for use, series in due:
            if not revision.is_cloned(use):
                self._extend(revision, use, series, anchors)
        for use in uses:
            if use not in revision.verdicts:
                self._settle(revision, use)

    def _closeness(self, other: Python) -> tuple[bool, Python]:
        return other.free_threaded == self.python.free_threaded, other

    def _series_to_extend(self, revision: Revision, use: Use, first_threaded: bool) -> Series | None:
        series = use.series or self._list_of_one(revision, use) if use.site.role in _LISTS else None
        if not series or self.python in series.members:
            return None
        if not use.series and use.python != self.neighbour:
            return None
        side = [other for other in series.members if (other < self.python) == self.upwards]
        if not side or use.python != (max(side, key=self._closeness) if self.upwards else min(side)):
            return None
        if use.python.free_threaded != self.python.free_threaded:
            welcome = use.site.name == SETTINGS or (self.python.free_threaded and first_threaded and use.site.threading)
            if not welcome:
                return None
        return series if use.site.role is Role.LIST or not use.series or self._is_run(use, series) else None

    def _is_run(self, use: Use, series: Series) -> bool:
        versions = {python.version for python in series.members}
        inner = (use.python.major, use.python.minor + (-1 if self.upwards else 1))
        is_end = self.python > max(series.members) or self.python < min(series.members)
        whole = is_end and bool(self.others) and versions >= {python.version for python in self.others}
        return inner in versions or whole

    def _list_of_one(self, revision: Revision, use: Use) -> Series | None:
        """A list with no sibling to show that it is one: the project has one Python, or PyPy is all else it names."""
        alone = len({python.version for python in self.others}) == 1 or use.site.name in (SETTINGS, CLASSIFIERS)
        for parent, item in zip(use.trail[-2::-1], use.trail[:0:-1], strict=True):
            if use.site.role is Role.LIST:
                keyed = parent.kind is Kind.RECORD and find_mentions(item.name)
                found = alone and (keyed or parent.kind in (Kind.LIST, Kind.BLOCK))
            elif parent.kind is Kind.RECORD or not use.site.binding:
                break
            elif alone and use.site.name == TOX:
                found = parent.kind is Kind.LIST or use.context.kind == "ini"
            else:
                rest = (revision.document.text[one.start : one.end] for one in parent.children if one is not item)
                is_plain = parent.kind is Kind.LIST and (alone or len(parent.children) > 1)
                found = is_plain and all(map(_OTHER_INTERPRETER.search, rest))
            if found:
                return Series(parent, {use.python: item})
        return None

    def _extend(self, revision: Revision, use: Use, series: Series, anchors: set[Node]) -> None:
        model = self._model(use, series)
        if series.keyed:
            odd = series.odd & {model, use.python}
            is_special = any(_DETAIL.search(revision.document.index.masked(series.members[one], one)) for one in odd)
        else:
            is_special = model in series.odd
        if is_special or series.is_default(model, revision.document.text):
            revision.say(use, LOOK, f"{use.site.name}: each Python has details of its own here, so add {self.python}")
            return
        regular = sorted(python for python in series.members if python.free_threaded == use.python.free_threaded)
        span = regular if len(regular) > 1 else sorted(series.members)
        before = (series.members[span[0]].start > series.members[span[-1]].start) == self.upwards
        revision.clone(use, series, model, self.python, self._place(use, series, anchors, before), before)

    def _model(self, use: Use, series: Series) -> Python:
        """The nearest member without a side job; where all differ, the plainer of the nearest two."""
        if use.python not in series.odd:
            return use.python
        alike = (python for python in series.members if python.free_threaded == use.python.free_threaded)
        nearest = sorted(alike, key=lambda python: abs(python.minor - use.python.minor))
        regular = [python for python in nearest if python not in series.odd]
        return regular[0] if regular else min(nearest[:2], key=lambda python: series.members[python].length)

    def _place(self, use: Use, series: Series, anchors: set[Node], before: bool) -> Node:
        """Past the anchor's free-threaded twin, and past the rest of a group of lines that is cloned as a whole."""
        siblings, step = series.parent.children, -1 if before else 1
        index = series.parent.index_at(series.members[use.python].start)
        low, high = sorted((use.python.version, self.python.version))
        near = (python for python in series.members if (python < self.python) == self.upwards)
        passed = {series.members[python] for python in near if low <= python.version <= high}
        if len(series.members) > 1 and siblings[(index - step) % len(siblings)] not in series.members.values():
            passed |= anchors
        while 0 <= index + step < len(siblings) and siblings[index + step] in passed:
            index += step
        return siblings[index]

    def _settle(self, revision: Revision, use: Use) -> None:
        role, name, python = use.site.role, use.site.name, Python(*self.python.version)
        if revision.is_cloned(use):
            revision.say(use, EDITED, f"{name}: added {self.python}")
        elif role is Role.CEILING and use.is_exclusive and use.python == python:
            revision.move(use, Python(python.major, python.minor + 1))
        elif (
            role is Role.CEILING and not use.is_exclusive and use.python < self.python and not self.python.free_threaded
        ):
            revision.move(use, python)
        elif role is Role.FLOOR and not self.upwards and use.python.version == self.neighbour.version:
            revision.move(use, python, ".0" * (use.mention.patch == ".0"))
        elif use.python == self.python:
            self._settle_existing(revision, use)
        elif use.python.version != python.version or self.python.free_threaded:
            self._settle_neighbour(revision, use)

    def _settle_existing(self, revision: Revision, use: Use) -> None:
        name, role = use.site.name, use.site.role
        if use.mention.preview and role in _LISTS:
            twins = revision.document.index.within(use.series.parent, use.python) if use.series else []
            if use.series and use.python not in use.series.odd and all(twin.preview for twin in twins):
                revision.move(use, self.python)
                revision.say(use, EDITED, f"{name}: the preview became {self.python}")
            else:
                revision.say(use, LOOK, f"{name}: this still asks for a preview of {self.python}")
        elif role in (Role.EXCLUSION, Role.SKIP):
            revision.say(use, LOOK, f"{name}: this still leaves out {self.python}")
        else:
            revision.say(use, LEFT, f"{name}: names {self.python} already" if role in _LISTS else name)

    def _settle_neighbour(self, revision: Revision, use: Use) -> None:
        name, role = use.site.name, use.site.role
        if use.python.version != self.neighbour.version or (use.series and self.python in use.series.members):
            return
        if role in (Role.EXCLUSION, Role.SKIP) or name == BRANCH:
            revision.say(use, LOOK, f"{name}: {use.python} is a special case here, and {self.python} may be one too")
        elif use.python.free_threaded != self.python.free_threaded and role in _LISTS:
            revision.say(use, LEFT, f"{name}: {use.python} is another build, with a line of support of its own")
        elif role is Role.CHOICE and use.series and use.python == max(use.series.members):
            revision.say(use, LOOK, f"{name}: a sample that ends at {use.python}, which is no longer the newest")
        elif role in (Role.LIST, Role.CHOICE):
            revision.say(use, LEFT, f"{name}: a pin or a sample, which stays at {use.python}")
        else:
            revision.say(use, LEFT, name)
