"""Chooses the Python that a wheel is tried under."""

from collections.abc import Sequence
from functools import cache

from packaging.tags import platform_tags

from wheellock.core.errors import CannotRunError
from wheellock.core.python import Python
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get, own_interpreter
from wheellock.wheels.model.pythons import admitted_pythons
from wheellock.wheels.model.wheel import Wheel

# Each search takes a moment, and a pure wheel admits dozens of Pythons that do not exist yet.
_MOST_SEARCHES = 12


def runs_here(wheel: Wheel) -> bool:
    return any(tag.platform in _host_tags() for tag in wheel.name.tags)


def choose_interpreter(wheel: Wheel, preferred: Sequence[Python]) -> Interpreter:
    """Where the wheel admits several: one of the project's Pythons, and the nearest to wheellock's own."""
    own = own_interpreter().python
    admitted = list(admitted_pythons(wheel))
    admitted.sort(
        key=lambda python: (
            python not in preferred,
            python.free_threaded != own.free_threaded,
            abs(python.minor - own.minor),
        )
    )
    for python in admitted[:_MOST_SEARCHES]:
        found = find_interpreter(python)
        if found and wheel.requires_python.contains(f"{python.dotted}.{found.patch}"):
            return found
    instead = "Pass --static to do without the live checks."
    if not admitted:
        message = f"live checks need CPython 3, and the wheel is for {'.'.join(wheel.name.pythons)}"
        raise CannotRunError("no-interpreter", message, fix=instead)
    bound = f" that satisfies {wheel.requires_python}" if find_interpreter(admitted[0]) else ""
    message = f"no Python {admitted[0]}{bound} was found to install the wheel under"
    raise CannotRunError("no-interpreter", message, fix=f"{how_to_get(admitted[0])} {instead}")


@cache
def _host_tags() -> frozenset[str]:
    return frozenset(("any", *platform_tags()))
