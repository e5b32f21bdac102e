"""The ways from the lines of an input to one package, through the graph of a lock."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.requirements import plain
from wheellock.locks.resolve.request import Package

# A dense graph has more paths than could be listed. This many are kept from each package to each direct dependant.
MOST_ROUTES = 100


class DependencyPath(msgspec.Struct, frozen=True):
    """A line of an input, and the requirements that lead from it to a package."""

    file: Path | None
    line: int | None
    # The line's own package first. Only the last step has its versions, so that locks which differ on the way agree.
    steps: tuple[str, ...]


class _Trail(NamedTuple):
    """A path under way, which is followed backwards from the package."""

    # Each a package, and the extra of it that leads on.
    passed: tuple[tuple[str, str], ...]
    steps: tuple[str, ...]


def paths_to(name: str, packages: Mapping[str, Package]) -> tuple[list[DependencyPath], bool]:
    """Shortest first, and whether that is all of them."""
    paths: dict[DependencyPath, None] = {}
    visits: Counter[tuple[object, ...]] = Counter()
    pending = deque([_Trail(((name, ""),), ())])
    while pending:
        passed, trail = pending.popleft()
        current, extra = passed[-1]
        paths |= dict.fromkeys(_from_input(packages[current], extra, trail))
        for each in packages[current].required_by:
            origin = each.dependant, each.extra
            if origin in passed or not _brings(each.requirement, extra):
                continue
            route = origin, passed[1] if len(passed) > 1 else origin
            visits[route] += 1
            if visits[route] <= MOST_ROUTES:
                pending.append(_Trail((*passed, origin), (_step(each.requirement, extra, trail), *trail)))
    return list(paths), max(visits.values(), default=0) <= MOST_ROUTES


def _from_input(package: Package, extra: str, trail: tuple[str, ...]) -> Iterator[DependencyPath]:
    for entry in package.entries:
        if not (entry.constraint or entry.override) and _brings(entry.requirement, extra):
            yield DependencyPath(entry.path, entry.line, (_step(entry.requirement, extra, trail), *trail))


def _brings(requirement: Requirement, extra: str) -> bool:
    return not extra or any(canonicalize_name(each) == extra for each in requirement.extras)


def _step(requirement: Requirement, extra: str, trail: tuple[str, ...]) -> str:
    name = canonicalize_name(requirement.name)
    if not trail:
        return name + plain(requirement).removeprefix(requirement.name)
    return f"{name}[{extra}]" if extra else name
