"""Chooses the Pythons that a file is tried under."""

from collections.abc import Sequence
from functools import cache

import msgspec
from packaging.tags import platform_tags

from wheellock.core.errors import CannotRunError
from wheellock.core.python import Python
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get, installed_pythons, own_interpreter
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.pythons import admitted_pythons, classified_pythons, promised_pythons
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.live.context import ProjectDependencies

# uv makes no environment with an older one.
_OLDEST_USABLE = (3, 7)


class OtherPythons(msgspec.Struct, frozen=True):
    """Besides a wheel's main Python: the oldest and newest at hand, and those that it promises and that go untried."""

    ends: Sequence[Interpreter]
    untried: Sequence[Python]


def runs_here(wheel: Wheel) -> bool:
    return any(tag.platform in _host_tags() for tag in wheel.name.tags)


def main_interpreter(file: Distribution, project: ProjectDependencies) -> Interpreter:
    """Where the file admits several: one that has a lock, else one of the project's; the nearest to wheellock's."""
    own = own_interpreter().python

    def remoteness(python: Python) -> tuple[int, ...]:
        unknown = (python not in project.locked_pythons, python not in project.pythons)
        return (*unknown, python.free_threaded != own.free_threaded, abs(python.minor - own.minor))

    admitted = sorted(admitted_pythons(file), key=remoteness)
    if found := next(filter(None, (_at_hand(file, python) for python in admitted)), None):
        return found
    bound = f" that satisfies {file.requires_python}" if find_interpreter(admitted[0]) else ""
    fix = f"{how_to_get(admitted[0])} Pass --static to do without the live checks."
    raise CannotRunError("no-interpreter", f"no Python {admitted[0]}{bound} was found to install it under", fix=fix)


def other_pythons(wheel: Wheel, main: Python, preferred: Sequence[Python]) -> OtherPythons:
    promised = [python for python in promised_pythons(wheel) if python.free_threaded == main.free_threaded]
    if len(promised) < 2:
        return OtherPythons((), ())
    ends = (next(filter(None, (_at_hand(wheel, each) for each in order)), None) for order in (promised, promised[::-1]))
    tried = {each.python: each for each in ends if each and each.python != main}
    # Such a wheel also admits Pythons that do not exist yet.
    newest = max([main, *tried, *preferred, *classified_pythons(wheel)])
    untried = [each for each in promised if each.version <= newest.version and each != main and each not in tried]
    return OtherPythons(list(tried.values()), untried)


def _at_hand(file: Distribution, python: Python) -> Interpreter | None:
    is_installed = python == own_interpreter().python or python in installed_pythons()
    found = find_interpreter(python) if is_installed and python.version >= _OLDEST_USABLE else None
    return found if found and file.requires_python.contains(f"{python.dotted}.{found.patch}") else None


@cache
def _host_tags() -> frozenset[str]:
    return frozenset(("any", *platform_tags()))
