"""The CPythons that a wheel's tags admit."""

from collections.abc import Iterator
from functools import cache

from packaging.tags import compatible_tags, cpython_tags

from wheellock.core.python import Python
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.wheel import Wheel

# Decades ahead, so that no list of releases is needed.
_MINORS = range(40)
_FIRST_FREE_THREADED, _FIRST_WITHOUT_PYMALLOC_FLAG = 13, 8


def tagged_pythons(name: WheelName) -> list[Python]:
    """Oldest first. Empty for a wheel that is for PyPy or Python 2 alone."""
    pairs = {(tag.interpreter, tag.abi) for tag in name.tags}
    # An ABI such as cp312 is for one Python, so the rest need not be tried.
    minors = [m for m in _MINORS if any(abi.startswith(("none", "abi3", f"cp3{m}")) for _, abi in pairs)]
    pythons = [Python(3, m) for m in minors] + [Python(3, m, True) for m in minors if m >= _FIRST_FREE_THREADED]
    return [python for python in sorted(pythons) if not pairs.isdisjoint(_accepted_by(python))]


def admitted_pythons(wheel: Wheel) -> Iterator[Python]:
    """Those that Requires-Python allows too."""
    return (python for python in tagged_pythons(wheel.name) if python.allowed_by(wheel.requires_python))


def excludes_every_python(wheel: Wheel) -> bool:
    return bool(tagged_pythons(wheel.name)) and not any(admitted_pythons(wheel))


def abi_of(python: Python) -> str:
    return f"{python.abi}m" if python.minor < _FIRST_WITHOUT_PYMALLOC_FLAG else python.abi


@cache
def _accepted_by(python: Python) -> set[tuple[str, str]]:
    tags = (
        *cpython_tags(python.version, [abi_of(python)], ["any"]),
        *compatible_tags(python.version, platforms=["any"]),
    )
    return {(tag.interpreter, tag.abi) for tag in tags}
