"""The wheels hold what their packages have in the project's own files."""

from collections.abc import Iterator, Sequence
from functools import partial

from wheellock.commands.release.model import NotApplicable, ProjectRelease
from wheellock.core.findings import Finding, warning
from wheellock.core.wording import few
from wheellock.wheels.model.omissions import common_omissions, paths_once_installed
from wheellock.wheels.model.sdist import Sdist
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import Rule
from wheellock.wheels.verify.checks.sdist import DATA_NOT_PACKED, MODULE_NOT_PACKED
from wheellock.wheels.verify.waivers import Waived

_LISTED = 8


def not_packed(release: ProjectRelease) -> Iterator[Finding | Waived]:
    """A backend that overlooks a file leaves it out of the sdist too, and a new file was in no earlier release."""
    wheels = [file.wheel for file in release.wheels if file.wheel]
    paths = [paths_in_checkout(release, wheel) for wheel in wheels]
    if not wheels:
        raise NotApplicable("the folder has no wheel to compare")
    # What the sdist has is reported by `verify`.
    paths = [each - paths_in_sdists(release, wheel) for wheel, each in zip(wheels, paths, strict=True)]
    modules, data_files = common_omissions(wheels, paths)
    yield from release.one_finding(modules, partial(_finding, release, MODULE_NOT_PACKED))
    yield from release.one_finding(data_files, partial(_finding, release, DATA_NOT_PACKED))


def paths_in_checkout(release: ProjectRelease, wheel: Wheel) -> set[str]:
    return paths_once_installed(release.project_files, wheel)


def paths_in_sdists(release: ProjectRelease, wheel: Wheel) -> set[str]:
    sdists = (file.contents for file in release.files if isinstance(file.contents, Sdist))
    return {path for sdist in sdists for path in paths_once_installed(sdist.files, wheel)}


def _finding(release: ProjectRelease, rule: Rule, names: Sequence[str]) -> Finding:
    message = f"the project has {few(names, _LISTED)}, and no wheel of {release.name} does"
    return warning(rule.code, message, release.files[0].path.parent, fix=rule.fix)
