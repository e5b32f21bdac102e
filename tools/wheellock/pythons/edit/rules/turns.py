"""Steps that are repeated for each Python, as a loop would, though only some of them name it."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.syntax.tree import Node


def turn_of(use: Use, series: Series, other: Python) -> Sequence[Node]:
    """
    The siblings that make up the turn of the mention's Python, if that of ``other`` is next to it and just like it.

    Nothing if each of them names the Python, as they then come and go one by one.
    """
    if not _is_of_steps(use, series) or other not in series.members or use.python not in series.members:
        return ()
    siblings, index = series.parent.children, use.place.source.index
    own = series.parent.index_at(series.members[use.python].start)
    shift = series.parent.index_at(series.members[other].start) - own

    def has_twin(position: int) -> bool:
        if not (0 <= position < len(siblings) and 0 <= position + shift < len(siblings)):
            return False
        one, twin = index.masked(siblings[position], use.python), index.masked(siblings[position + shift], other)
        return one.split() == twin.split()

    # A turn starts with the step that chooses its Python, if it can.
    for start in range(own, own - abs(shift), -1):
        if all(map(has_twin, range(start, start + abs(shift)))):
            turn = siblings[start : start + abs(shift)]
            return () if all(index.within(node, use.python) for node in turn) else turn
    return ()


def has_steps_between(use: Use, series: Series, other: Python) -> bool:
    """Whether the two Pythons' steps are parted by one that names no Python, and so runs on whichever was set up."""
    if not _is_of_steps(use, series) or other not in series.members:
        return False
    first, last = sorted(series.parent.index_at(series.members[one].start) for one in (use.python, other))
    source, (step, *between) = use.place.source, series.parent.children[first:last]
    is_setup = re.search("setup-python|UsePythonVersion", source.text[step.start : step.end])
    return bool(is_setup) and not all(map(source.index.within, between))


def _is_of_steps(use: Use, series: Series) -> bool:
    return any(node.name == "steps" and node.children[-1] is series.parent for node in use.place.nodes)
