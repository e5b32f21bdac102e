"""Whether the oldest Python that a wheel promises can read its modules. Ruff parses them, and nothing is run."""

import re
import sysconfig
from collections.abc import Iterator

from wheellock.core.python import Python
from wheellock.wheels.model.imports import always_imported, chosen_by_version, is_for_developers
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.pythons import promised_pythons
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, defect, rule

# The grammars that every supported release of ruff has.
_OLDEST_GRAMMAR, _NEWEST_GRAMMAR = Python(3, 7), Python(3, 14)
_FOR_NEWER_PYTHON = re.compile(r"Cannot use .* Python 3\.\d+")
_PRIVATE_OR_VERSIONED = re.compile(r"(?:^|/)_(?!_init__|_main__)|py_?3|3_?\d\d?\b")

# Finding ruff reads these, and before Python 3.12 a thread that asks while another loads them gets None.
sysconfig.get_config_vars()


@rule(
    "syntax-too-new",
    ERROR,
    "A module or script has syntax that the oldest Python of the tags and Requires-Python cannot read. A warning for a "
    "module that the package does not always load, if it is private or seems to be for newer Pythons only.",
    "Raise requires-python, or write it so that the older Python can read it.",
)
def new_syntax(wheel: Wheel) -> Iterator[WheelProblem]:
    pythons = _versions(wheel)
    return _too_new_for(pythons[0], wheel) if len(pythons) > 1 else iter(())


def syntax_of_oldest_build(wheel: Wheel) -> list[WheelProblem]:
    """
    Where each Python has its own wheel they share their source, so the one for the oldest speaks for all. Such wheels
    are large, and parsing would double the time of --static, so this runs with the live checks.
    """
    pythons = _versions(wheel)
    if len(pythons) != 1 or Python(3, pythons[0].minor - 1).allowed_by(wheel.requires_python):
        return []
    return list(map(new_syntax.adopt, _too_new_for(pythons[0], wheel)))


def _versions(wheel: Wheel) -> list[Python]:
    return sorted({Python(*python.version) for python in promised_pythons(wheel)})


def _too_new_for(python: Python, wheel: Wheel) -> Iterator[WheelProblem]:
    if python > _NEWEST_GRAMMAR:
        return
    from wheellock.wheels.verify.checks.ruff import first_syntax_errors

    oldest = max(python, _OLDEST_GRAMMAR)
    if not (faults := first_syntax_errors(_sources(wheel), oldest)):
        return
    needed = {*map(wheel.modules.get, always_imported(wheel)), *wheel.python_scripts}
    optional = set(map(wheel.modules.get, chosen_by_version(wheel)))
    promise = f"Requires-Python {wheel.requires_python}" if wheel.requires_python else "a wheel with no Requires-Python"
    for member, fault in sorted(faults.items()):
        place, cause = f"{member}, line {fault.location.row}", fault.message[:1].lower() + fault.message[1:]
        if _FOR_NEWER_PYTHON.match(fault.message):
            may_be_meant = member not in needed and (member in optional or _PRIVATE_OR_VERSIONED.search(member))
            yield defect(f"{place}: {cause}, and {promise} admits {oldest}", member, tolerable=bool(may_be_meant))
        # Any other broken module is likely a template, or one for Python 2 that only Python 2 imports.
        elif member in needed:
            yield defect(f"{place}: no Python 3 can read this: {cause}", member)


def _sources(wheel: Wheel) -> Iterator[tuple[str, bytes]]:
    """The members that users may load, with their source."""
    for module, source in wheel.sources():
        if source and not is_for_developers(module.partition(".")[2]):
            yield wheel.modules[module], source
    yield from wheel.python_scripts.items()
