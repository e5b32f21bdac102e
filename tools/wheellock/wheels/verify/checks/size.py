"""The size of the file."""

import heapq
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wheellock.core.sizes import human_size
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

_PYPI_DEFAULT = 100 << 20
_LISTED_MEMBERS = 5


@rule(
    "size-limit",
    ERROR,
    "The wheel is larger than `--max-size`, or than its pattern's `max-size` in the settings.",
    "Strip or leave out the largest members, or raise the limit.",
)
def own_limit(wheel: Wheel) -> Iterator[WheelProblem]:
    if (limit := _limit(wheel)) is not None and wheel.scan.size > limit:
        yield _over(wheel, f"the size limit of {human_size(limit)}", limit)


@rule(
    "size-pypi",
    WARNING,
    "No limit is set, and the wheel is larger than PyPI's default of 100 MiB.",
    "Make it smaller, or ask PyPI for a higher limit and put that in max-size.",
)
def pypi_limit(wheel: Wheel) -> Iterator[WheelProblem]:
    if wheel.settings.pypi and _limit(wheel) is None and wheel.scan.size > _PYPI_DEFAULT:
        yield _over(wheel, f"PyPI's default size limit of {human_size(_PYPI_DEFAULT)}", _PYPI_DEFAULT)


def _limit(wheel: Wheel) -> int | None:
    limits = sorted(wheel.settings.max_size.items(), key=lambda item: item[0] == "*")
    return next((limit for pattern, limit in limits if fnmatchcase(wheel.path.name.lower(), pattern.lower())), None)


def _over(wheel: Wheel, what: str, limit: int) -> WheelProblem:
    largest = heapq.nlargest(_LISTED_MEMBERS, wheel.scan.members.values(), key=lambda member: member.packed_size)
    rows = "".join(f"\n{human_size(member.packed_size):>10}  {member.name}" for member in largest)
    size, excess = human_size(wheel.scan.size), human_size(wheel.scan.size - limit)
    return defect(f"at {size}, the wheel is {excess} over {what}; its largest members, packed, are:{rows}")
