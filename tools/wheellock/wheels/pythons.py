"""The CPythons that a wheel's tags admit."""

from collections.abc import Iterator
from functools import cache

from packaging.tags import compatible_tags, cpython_tags

from wheellock.core.python import Python
from wheellock.wheels.contents import Wheel
from wheellock.wheels.filename import WheelName

# Decades ahead, so that no list of releases is needed.
_MINORS = range(40)
_FIRST_FREE_THREADED, _FIRST_WITHOUT_PYMALLOC_FLAG = 13, 8


def tagged_pythons(name: WheelName) -> list[Python]:
    """Oldest first. Empty for a wheel that is for PyPy or Python 2 alone."""
    pairs = {(tag.interpreter, tag.abi) for tag in name.tags}
    return [python for python, accepted in _accepted_tags() if not pairs.isdisjoint(accepted)]


def admitted_pythons(wheel: Wheel) -> Iterator[Python]:
    """Those that Requires-Python allows too."""
    return (python for python in tagged_pythons(wheel.name) if python.allowed_by(wheel.requires_python))


def excludes_every_python(wheel: Wheel) -> bool:
    return bool(tagged_pythons(wheel.name)) and not any(admitted_pythons(wheel))


def abi_of(python: Python) -> str:
    return python.abi + "m" * (python.minor < _FIRST_WITHOUT_PYMALLOC_FLAG)


@cache
def _accepted_tags() -> list[tuple[Python, set[tuple[str, str]]]]:
    pythons = [Python(3, minor) for minor in _MINORS] + [Python(3, m, True) for m in _MINORS[_FIRST_FREE_THREADED:]]
    return [(python, _accepted_by(python)) for python in sorted(pythons)]


def _accepted_by(python: Python) -> set[tuple[str, str]]:
    tags = (
        *cpython_tags(python.version, [abi_of(python)], ["any"]),
        *compatible_tags(python.version, platforms=["any"]),
    )
    return {(tag.interpreter, tag.abi) for tag in tags}
