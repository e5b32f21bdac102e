"""The ways from the lines of an input to one package, through the graph of a lock."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.requirements import plain
from wheellock.locks.resolve.request import Package

# A dense graph has more paths than anyone could read, or than could be listed.
MOST_PATHS = 1000
_MOST_STEPS = 100 * MOST_PATHS


class DependencyPath(msgspec.Struct, frozen=True):
    """A line of an input, and the requirements that lead from it to a package."""

    file: Path | None
    line: int | None
    # The line's own package first. Only the last step has its versions, so that locks which differ on the way agree.
    steps: tuple[str, ...]


def paths_to(name: str, packages: Mapping[str, Package]) -> tuple[list[DependencyPath], bool]:
    """Shortest first, and whether that is all of them."""
    paths: dict[DependencyPath, None] = {}
    # Each is a package, the extra of it that the trail starts from, the trail, and what the trail has passed.
    pending = deque([(name, "", tuple[str, ...](), frozenset({(name, "")}))])
    for _ in range(_MOST_STEPS):
        if not pending or len(paths) >= MOST_PATHS:
            break
        current, extra, trail, passed = pending.popleft()
        paths |= dict.fromkeys(_from_input(packages[current], extra, trail))
        for each in packages[current].required_by:
            origin = each.dependant, each.extra
            if origin not in passed and _brings(each.requirement, extra):
                pending.append((*origin, (_step(each.requirement, extra, trail), *trail), passed | {origin}))
    return list(paths), not pending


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
