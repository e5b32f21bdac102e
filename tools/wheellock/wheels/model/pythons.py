"""The CPythons that a wheel's tags admit."""

import re
from collections.abc import Iterator
from functools import cache

from packaging.tags import compatible_tags, cpython_tags

from wheellock.core.python import Python
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.wheel import Wheel

# Decades ahead, so that no list of releases is needed.
_MINORS = range(40)
_FIRST_FREE_THREADED, _FIRST_WITHOUT_PYMALLOC_FLAG = 13, 8
_OLDEST_IMPLIED = (3, 8)
_CLASSIFIER = re.compile(r"Programming Language :: Python :: 3\.(\d{1,2})")


def tagged_pythons(name: WheelName) -> list[Python]:
    """Oldest first. Empty for a wheel that is for PyPy or Python 2 alone."""
    pairs = {(tag.interpreter, tag.abi) for tag in name.tags}
    # An ABI such as cp312 is for one Python, so the rest need not be tried.
    minors = [m for m in _MINORS if any(abi.startswith(("none", "abi3", f"cp3{m}")) for _, abi in pairs)]
    pythons = [Python(3, m) for m in minors] + [Python(3, m, True) for m in minors if m >= _FIRST_FREE_THREADED]
    return [python for python in sorted(pythons) if not pairs.isdisjoint(_accepted_by(python))]


def admitted_pythons(file: Distribution) -> Iterator[Python]:
    """Those that Requires-Python allows too. An sdist has no tags, and so admits all of those."""
    tagged = tagged_pythons(file.name) if isinstance(file, Wheel) else [Python(3, minor) for minor in _MINORS]
    return (python for python in tagged if _is_allowed(python, str(file.requires_python)))


def promised_pythons(wheel: Wheel) -> list[Python]:
    """Those that it admits, but for the ones so old that a wheel with no floor cannot be taken to mean them."""
    admitted = list(admitted_pythons(wheel))
    has_floor = Python(3, 0) not in admitted
    return [python for python in admitted if has_floor or python.version >= _OLDEST_IMPLIED]


def classified_pythons(file: Distribution) -> frozenset[Python]:
    matches = map(_CLASSIFIER.fullmatch, file.metadata.get("classifiers", ()))
    return frozenset(Python(3, int(match[1])) for match in matches if match)


def excludes_every_python(wheel: Wheel) -> bool:
    return bool(tagged_pythons(wheel.name)) and not any(admitted_pythons(wheel))


def abi_of(python: Python) -> str:
    return f"{python.abi}m" if python.minor < _FIRST_WITHOUT_PYMALLOC_FLAG else python.abi


@cache
def _is_allowed(python: Python, requires_python: str) -> bool:
    from packaging.specifiers import SpecifierSet

    return python.allowed_by(SpecifierSet(requires_python))


@cache
def _accepted_by(python: Python) -> set[tuple[str, str]]:
    tags = (
        *cpython_tags(python.version, [abi_of(python)], ["any"]),
        *compatible_tags(python.version, platforms=["any"]),
    )
    return {(tag.interpreter, tag.abi) for tag in tags}
