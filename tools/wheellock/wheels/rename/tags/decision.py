"""What a wheel's binaries call for."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from wheellock.core.wording import listing
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.tolerated_libraries import with_tolerance
from wheellock.wheels.rename.bundling.backend import BundlingBackend, Dependencies


class TagDecision(msgspec.Struct, frozen=True):
    """The tags that a wheel is to have, and the work that makes them true."""

    platforms: tuple[str, ...]
    earned_tag: str | None
    # Any that is not tolerable refuses the wheel.
    problems: list[WheelProblem] = []
    backend: BundlingBackend | None = None


def dropped_tags(tags: Iterable[str], causes: Sequence[WheelProblem]) -> WheelProblem:
    reason = f": {causes[0].message}" if causes else ""
    return WheelProblem("tag-dropped", None, f"dropped {listing(tags)} as false{reason}", tolerable=True)


def left_after_bundling(
    wheel: AuditedWheel, faults: Iterable[WheelProblem], dependencies: Dependencies
) -> Iterator[WheelProblem]:
    """The faults that a macOS or Windows audit finds and the search could not mend, then those of the search."""
    mended = {(link.file, link.name.lower()) for link in dependencies.links}
    excluded = set(map(str.lower, dependencies.excluded))
    unsuitable = {name.lower(): reason for name, reason in dependencies.unsuitable.items()}

    def is_left(fault: WheelProblem) -> bool:
        library = (fault.library or "").lower()
        return (fault.member, library) not in mended and library not in excluded

    for problem in (*with_tolerance(wheel, filter(is_left, faults)), *dependencies.problems):
        reason = unsuitable.get((problem.library or "").lower())
        is_explained = reason and problem.code in ("library-missing", "msvc-runtime")
        yield replace(problem, message=f"{problem.message}; {reason}") if is_explained else problem
