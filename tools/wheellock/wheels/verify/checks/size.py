"""The size of the file."""

import heapq
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wheellock.core.sizes import human_size
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

_PYPI_DEFAULT = 100 << 20
_LISTED_MEMBERS = 5


@rule(
    "size-limit",
    ERROR,
    "The file is larger than `--max-size`, or than its pattern's `max-size` in the settings.",
    "Strip or leave out the largest members, or raise the limit.",
)
def own_limit(file: Distribution) -> Iterator[WheelProblem]:
    if (limit := _limit(file)) is not None and file.size > limit:
        yield _over(file, f"the size limit of {human_size(limit)}", limit)


@rule(
    "size-pypi",
    WARNING,
    "No limit is set, and the file is larger than PyPI's default of 100 MiB.",
    "Make it smaller, or ask PyPI for a higher limit and put that in max-size.",
)
def pypi_limit(file: Distribution) -> Iterator[WheelProblem]:
    if file.settings.pypi and _limit(file) is None and file.size > _PYPI_DEFAULT:
        yield _over(file, f"PyPI's default size limit of {human_size(_PYPI_DEFAULT)}", _PYPI_DEFAULT)


def _limit(file: Distribution) -> int | None:
    limits = sorted(file.settings.max_size.items(), key=lambda item: item[0] == "*")
    return next((limit for pattern, limit in limits if fnmatchcase(file.path.name.lower(), pattern.lower())), None)


def _over(file: Distribution, what: str, limit: int) -> WheelProblem:
    largest = heapq.nlargest(_LISTED_MEMBERS, file.member_sizes().items(), key=lambda item: item[1])
    rows = "".join(f"\n{human_size(size):>10}  {name}" for name, size in largest)
    size, excess = human_size(file.size), human_size(file.size - limit)
    return defect(f"at {size}, the file is {excess} over {what}; its largest members are:{rows}")
