"""Every Python and platform has a wheel."""

from collections.abc import Iterator

from wheellock.commands.release.model import ANY, Place, Release
from wheellock.core.findings import Finding, error, warning
from wheellock.core.python import Python
from wheellock.core.report import Table
from wheellock.core.wording import listing


def missing_wheels(release: Release) -> Iterator[Finding]:
    pythons, folder = release.required_pythons(), release.files[0].path.parent
    for place in _places(release):
        if missing := [python for python in pythons if not _serving_abi(release, python, place)]:
            message = f"{release.name} has no wheel for Python {listing(missing)} on {place}"
            yield error("wheel-missing", message, folder, fix="Build it now: a release soon stops taking new files.")
    for file in release.wheels:
        if file.pythons and file.pythons.isdisjoint(pythons):
            message = f"the wheel is for none of the project's Pythons ({listing(pythons)})"
            yield warning("wheel-unexpected", message, file.path, fix="Leave it out, or add its Python.")


def grid(release: Release) -> Table:
    rows = [
        [str(place), *(_serving_abi(release, python, place) or "MISSING" for python in release.pythons)]
        for place in _places(release)
    ]
    return Table(f"Wheels of {release.name} {release.version}", ["platform", *map(str, release.pythons)], rows)


def _places(release: Release) -> list[Place]:
    settings = release.config.settings
    present = {place for file in release.wheels for place in file.places} - {ANY}
    return [*(settings.release.platforms or settings.platforms or sorted(present, key=str) or [ANY])]


def _serving_abi(release: Release, python: Python, place: Place) -> str | None:
    """What kind of wheel serves the cell: cp312, abi3 or pure."""
    wheels = [file.wheel for file in release.wheels if file.wheel and file.serves(python, place)]
    best = min(wheels, key=lambda wheel: wheel.name.abis == ("none",), default=None)
    return None if best is None else "pure" if ANY in best.name.platforms else ".".join(best.name.abis)
