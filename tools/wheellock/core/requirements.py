"""Requirements, versions and markers, parsed once however often they are met."""

from functools import lru_cache

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from wheellock.core.target import Target

# Under the 4,300 digits at which int() gives up, so that every version in a requirement can be compared.
LONGEST_REQUIREMENT = 4096


@lru_cache(maxsize=1 << 16)
def parse_requirement(text: str) -> Requirement:
    """Raises ValueError. The result is shared, so it must not be changed."""
    if len(text) > LONGEST_REQUIREMENT:
        raise ValueError(f"it is longer than the limit of {LONGEST_REQUIREMENT} characters")
    try:
        requirement = Requirement(text)
    except InvalidRequirement as problem:
        raise ValueError(str(problem).partition("\n")[0]) from None
    except RecursionError:
        raise ValueError("its marker is nested too deeply") from None
    # packaging reads one as an escape, and may then write a marker that it cannot read back.
    if requirement.marker and "\\" in text.rpartition(";")[2]:
        raise ValueError("its marker holds a backslash")
    return requirement


@lru_cache(maxsize=1 << 16)
def parse_version(text: str) -> Version | None:
    try:
        return Version(text)
    except ValueError:
        return None


def holds(marker: Marker | None, markers: dict[str, str], extra: str = "") -> bool:
    try:
        return marker is None or marker.evaluate({**markers, "extra": extra})
    except (UndefinedComparison, UndefinedEnvironmentName):
        return False


_parse_marker = lru_cache(maxsize=1 << 12)(Marker)


@lru_cache(maxsize=1 << 16)
def marker_holds(marker: str | None, target: Target) -> bool:
    return not marker or holds(_parse_marker(marker), target.markers())


def only_where(requirement: Requirement, marker: Marker | None) -> Requirement:
    if marker is None:
        return requirement
    own = requirement.marker
    return parse_requirement(f"{str(requirement).removesuffix(f'; {own}')} ; {marker & own if own else marker}")


def plain(requirement: Requirement) -> str:
    """The name, extras and versions, with no marker or URL."""
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}{requirement.specifier}"
