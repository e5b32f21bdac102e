"""The table of checks. A rule joins it by being defined in one of these modules."""

from collections.abc import Iterator
from types import ModuleType

from wheellock.wheels.contents import Wheel
from wheellock.wheels.verify.checks import archive, extensions, layout, metadata, platform, pypi, references, size
from wheellock.wheels.verify.checks.rule import Fault, Rule

# By the name that the check has in reports.
STATIC = {
    "archive": archive,
    "metadata": metadata,
    "layout": layout,
    "references": references,
    "platform": platform,
    "extensions": extensions,
    "size": size,
    "pypi": pypi,
}


def rules_in(module: ModuleType) -> list[Rule]:
    values = (each for value in vars(module).values() for each in (value if isinstance(value, tuple) else [value]))
    return [value for value in values if isinstance(value, Rule)]


def faults_in(module: ModuleType, wheel: Wheel) -> Iterator[tuple[Rule, Fault]]:
    """A module's ``relayed`` passes on what the scan or an audit has found already."""
    if relayed := getattr(module, "relayed", None):
        yield from relayed(wheel)
    for row in rules_in(module):
        yield from ((row, fault) for fault in (row.find(wheel) if row.find else ()))
