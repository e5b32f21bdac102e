"""Commands and jobs that are there once for each Python, and differ too much to be edited as a list."""

import re
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import entries

_NEARBY, _LONG_COMMAND = 400, 80


def has_rungs(use: Use, *pythons: Python) -> bool:
    """Whether each of these Pythons has such a command nearby, or such a job."""
    return all(_has_like_command(use, python) or twin_keys(use, python) for python in pythons)


def is_like_next_line(use: Use, python: Python) -> bool:
    """Whether the line below is the same for this Python. Long commands need only start alike."""
    own = respelt(use.place.line, use.python, python).strip()
    below = use.place.below.partition("\n")[0].strip()
    if len(own) <= _LONG_COMMAND:
        return own == below
    start = own[:_LONG_COMMAND]
    return below.startswith(start) and str(python.minor) in start


def twin_keys(use: Use, python: Python) -> tuple[str, str] | None:
    """Keys such as linux39 and linux310, whose digits are never edited. The mention lies under the first."""
    for record, entry in pairwise(use.place.nodes):
        twin = re.sub(rf"(?<=[a-zA-Z])3{use.python.minor}(?!\d)", f"3{python.minor}", entry.name)
        is_glued = twin != entry.name and respelt(entry.name, use.python, python) == entry.name
        if is_glued and twin in entries(record):
            return entry.name, twin
    return None


def _has_like_command(use: Use, python: Python) -> bool:
    """One that starts in the same words."""
    if not is_script(use.place):
        return False
    source, start = use.place.source, use.mention.start
    nearby = (one for one in source.index.within(scope(use), python) if abs(one.start - start) < _NEARBY)
    places = (Place(source, mention) for mention in nearby)
    return any(place.before == use.place.before and place.nodes[-1].is_leaf for place in places)
