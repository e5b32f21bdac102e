"""Every Python and platform has a wheel."""

from collections.abc import Iterator, Sequence
from functools import partial

from wheellock.commands.release.model import ANY, Place, ProjectRelease
from wheellock.core.findings import Finding, error, warning
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.report import Table
from wheellock.core.wording import listing
from wheellock.wheels.verify.waivers import Waived

# The first release that python.org has an installer of for the platform.
_FIRST_PYTHON = {Platform("windows", "aarch64"): Python(3, 11), Platform("macos", "aarch64"): Python(3, 8)}


def missing_wheels(release: ProjectRelease) -> Iterator[Finding | Waived]:
    pythons = release.required_pythons()
    for place in _places(release):
        missing = [each for each in pythons if _is_expected(release, each, place) and not _abi(release, each, place)]
        yield from release.one_finding(missing, partial(_missing, release, place))
    known = sorted({*pythons, *release.tested_pythons})
    for file in release.wheels:
        if file.pythons and file.pythons.isdisjoint(known):
            message = f"the wheel is for none of the project's Pythons ({listing(known)})"
            yield warning("wheel-unexpected", message, file.path, fix="Leave it out, or add its Python.")


def grid(release: ProjectRelease) -> Table | None:
    """None where one pure wheel serves all, or there is nothing to serve."""

    def cell(python: Python, place: Place) -> str:
        return _abi(release, python, place) or ("MISSING" if _is_expected(release, python, place) else "-")

    rows = [[str(place), *(cell(python, place) for python in release.pythons)] for place in _places(release)]
    if {each for _, *cells in rows for each in cells} <= {"pure"}:
        return None
    title = "Wheels" if len(release.siblings) == 1 else f"Wheels of {release.name}"
    return Table(title, ["platform", *map(str, release.pythons)], rows)


def _missing(release: ProjectRelease, place: Place, pythons: Sequence[Python]) -> Finding:
    message = f"{release.name} has no wheel for Python {listing(pythons)}"
    if isinstance(place, Platform):
        fix = "Build the missing wheels. If you ship none for this Python and platform, list it in `release.absent`."
    else:
        fix = "Build the missing wheels. If you ship none, pass --ignore wheel-missing."
    if place != ANY:
        message += f" on {place}"
    return error("wheel-missing", message, release.files[0].path.parent, fix=fix)


def _places(release: ProjectRelease) -> list[Place]:
    settings = release.settings
    if named := settings.release.platforms or settings.platforms:
        return list(named)
    present = {place for file in release.wheels for place in file.places} - {ANY}
    return sorted(present, key=str) or [ANY]


def _is_expected(release: ProjectRelease, python: Python, place: Place) -> bool:
    if not isinstance(place, Platform):
        return True
    absent = (pythons for each, pythons in release.settings.release.absent_pythons if each in (place, place.family))
    is_too_old = python < _FIRST_PYTHON.get(place.family, python)
    return not (is_too_old or any(python in pythons for pythons in absent))


def _abi(release: ProjectRelease, python: Python, place: Place) -> str | None:
    """What kind of wheel serves the cell: cp312, abi3 or pure."""
    wheels = [file.wheel for file in release.wheels if file.wheel and file.serves(python, place)]
    best = min(wheels, key=lambda wheel: wheel.name.abis == ("none",), default=None)
    if best is None:
        return None
    return "pure" if ANY in best.name.platforms else ".".join(best.name.abis)
