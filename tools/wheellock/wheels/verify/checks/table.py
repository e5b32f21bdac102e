"""The table of checks. A rule joins it by being defined in one of these modules."""

from collections.abc import Iterator
from types import ModuleType

from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.verify.checks import archive, extensions, layout, metadata, platform, pypi, references, size
from wheellock.wheels.verify.checks.rule import StaticRule, rules_in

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


def problems_in(module: ModuleType, file: Distribution) -> Iterator[WheelProblem]:
    """A module's ``relayed`` passes on what the scan or an audit has found already."""
    if relayed := getattr(module, "relayed", None):
        yield from relayed(file)
    for row in rules_in(module):
        if isinstance(row, StaticRule):
            yield from row.problems(file)
