"""Which item of a list is copied for a new Python, if any will do."""

import re

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import A_VERSION, RUNNER, traits
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Node

# Another version or a checksum, which nothing tells for the new Python.
_DETAIL = re.compile(r"\d\.\d|[0-9a-f]{16}")
_NUMBER_AT_END = re.compile(r"[:=] *\d{1,2}$")
_GLUED_DIGITS = re.compile(r"(?<![A-Za-z])([A-Za-z]++)3(\d\d?)(?!\d)")


def model_for(nearest: Use, series: Series) -> Python | None:
    """The member to copy. None if any copy would carry over what holds for one Python alone."""
    model = _plainest(nearest.python, series)
    changed = _changed_values(nearest, series, model)
    own, other = (nearest.place.source.settings(series.members[one]).keys() for one in (nearest.python, model))
    if own < other and not changed:
        # The nearest record has no more need of a setting.
        return nearest.python
    if changed and all(RUNNER.search(new) for _, new in changed) and own <= other:
        # The nearest record has moved on to a newer runner or image.
        return nearest.python
    raises_pin = any(_DETAIL.search(old) and _DETAIL.search(new) and not RUNNER.search(new) for old, new in changed)
    has_moved_on = any(RUNNER.search(new) and _same_system(old, new) for old, new in changed)
    return None if raises_pin or has_moved_on or _is_special(nearest, series, model) else model


def name_that_stays(source: Source, series: Series, model: Python) -> str | None:
    """A name such as Version312 that keeps step with the Pythons, and whose digits a copy would keep."""
    previous = Python(3, model.minor - 1)
    if not (before := series.members.get(previous)):
        return None
    unedited = (source.index.masked(*pair) for pair in ((series.members[model], model), (before, previous)))
    own, other = (set(_GLUED_DIGITS.findall(text)) for text in unedited)
    names = (name for name, minor in own if int(minor) == model.minor and (name, str(previous.minor)) in other)
    return next((f"{name}3{model.minor}" for name in sorted(names)), None)


def has_details(source: Source, item: Node, python: Python) -> bool:
    """Whether it pins another version or a checksum. That of a runner, as in ubuntu-24.04, is not one."""
    return bool(_DETAIL.search(re.sub(r"ubuntu-[\d.]+", "", source.index.masked(item, python))))


def words_of(source: Source, item: Node) -> set[str]:
    """What an item says besides its versions."""
    return {word for value in source.settings(item).values() for _, word in traits("", value)} - {A_VERSION}


def _same_system(old: str, new: str) -> bool:
    return traits("", old) == traits("", new)


def _plainest(nearest: Python, series: Series) -> Python:
    """The nearest member without a side job; where all differ, the shorter of the nearest two."""
    if nearest not in series.irregular:
        return nearest
    alike = (python for python in series.members if python.free_threaded == nearest.free_threaded)
    by_distance = sorted(alike, key=lambda python: abs(python.minor - nearest.minor))
    regular = [python for python in by_distance if python not in series.irregular]
    return regular[0] if regular else min(by_distance[:2], key=lambda python: series.members[python].length)


def _changed_values(nearest: Use, series: Series, model: Python) -> list[tuple[str, str]]:
    """The model's value and the nearest record's, wherever they differ at a key that both have."""
    own, other = (nearest.place.source.settings(series.members[python]) for python in (nearest.python, model))
    shared = ((other[key], value) for key, value in own.items() if key and key in other)
    return [(old, new) for old, new in shared if new != respelt(old, model, nearest.python)]


def _is_special(nearest: Use, series: Series, model: Python) -> bool:
    source = nearest.place.source
    if series.is_default(model, source.text):
        return True
    if not series.keyed:
        return model in series.irregular
    if series.is_irregular and all(_NUMBER_AT_END.search(source.value(one)) for one in series.members.values()):
        # Each Python has a number of its own.
        return True
    irregular = series.irregular & {model, nearest.python}
    return any(_DETAIL.search(source.index.masked(series.members[python], python)) for python in irregular)
