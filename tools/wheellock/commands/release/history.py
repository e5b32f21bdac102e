"""The release against what the index already holds."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from wheellock.commands.release.checkout import paths_in_checkout, paths_in_sdists
from wheellock.commands.release.model import ANY, NotApplicable, ProjectRelease, ReleaseFile, places_of
from wheellock.core.findings import Finding, error, warning
from wheellock.core.python import Python
from wheellock.core.sizes import human_size
from wheellock.core.wording import count, few
from wheellock.index.archives import reading
from wheellock.index.client import IndexClient
from wheellock.index.files import File, allows
from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.imports import is_stray
from wheellock.wheels.model.omissions import Omissions
from wheellock.wheels.model.pythons import tagged_pythons
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.waivers import Waived

_SIZE_JUMP_RATIO, _SMALLEST_SIZE_JUMP = 1.5, 16 << 10
_OPEN_FOR = timedelta(days=14)
_LISTED_LOSSES = 8
_LOSSES = {
    "python-lost": "Python",
    "platform-lost": "platform",
    "package-lost": "top-level package",
    "module-lost": "public module",
    "data-lost": "data file",
}


def already_published(release: ProjectRelease, index: IndexClient) -> Iterator[Finding]:
    published = _published(release, index)
    for ours in release.files:
        namesakes = [file for file in published if file.filename.lower() == ours.path.name.lower()]
        if any(index.downloads.sha256(file) != ours.sha256 for file in namesakes):
            message = "a file of this name is already published with other bytes, and a name can never be used again"
            yield error("already-published", message, ours.path, fix="Raise the version, or give it a build number.")
        elif release.settings.wheels.pypi and not namesakes:
            yield from _refusals_of_new(ours, published)


def against_previous(release: ProjectRelease, index: IndexClient) -> Iterator[Finding | Waived]:
    version, files = _previous(release, index)
    # A release may be uploaded in parts.
    published = [file for file in _published(release, index) if file.tags]
    pairs = [(ours, theirs) for ours in release.wheels if (theirs := _counterpart(ours, files))]
    lost: dict[str, Sequence[object]] = {
        "python-lost": _lost_pythons(release, published, files, index),
        "platform-lost": _lost_places(release, published, files),
    }
    ours, theirs = pairs[0] if pairs else (release.wheels[0], files[0])
    if ours.wheel:
        lost |= _lost_contents(release, ours.wheel, theirs, index)
    for code, items in lost.items():
        yield from release.one_finding(items, partial(_loss, release, version, code))
    for ours, theirs in pairs:
        before, now = theirs.size or _measured(theirs, index), ours.contents.size
        smaller, larger = sorted((before, now))
        if larger > smaller * _SIZE_JUMP_RATIO and larger - smaller > _SMALLEST_SIZE_JUMP:
            message = f"the size went from {human_size(before)} in {version} to {human_size(now)}"
            fix = "Check that nothing was packed or left out by mistake."
            yield replace(warning("size-jump", message, ours.path, fix=fix), cause="grew" if now > before else "shrank")


def _published(release: ProjectRelease, index: IndexClient) -> list[File]:
    """The files that the indexes have of this very version."""
    project, versions = index.project(release.name), {file.version for file in release.files}
    listings = (project, *project.shadowed)
    return [file for listing in listings for version in versions for file in listing.releases.get(version, ())]


def _refusals_of_new(ours: ReleaseFile, published: Sequence[File]) -> Iterator[Finding]:
    """Why PyPI would not add a file to a release that it has."""
    times = list(filter(None, map(_upload_time, published)))
    if times and (age := datetime.now(UTC) - min(times)) > _OPEN_FOR:
        message = (
            f"{ours.version} was published {age.days} days ago, and PyPI takes new files for {_OPEN_FOR.days} days"
        )
        yield error("release-closed", message, ours.path, fix="Raise the version.")
    elif not ours.wheel and (sdist := next((file for file in published if not file.is_wheel), None)):
        message = f"{sdist.filename} is published already, and PyPI takes one sdist for each release"
        yield error("already-published", message, ours.path, fix="Raise the version.")


def _upload_time(file: File) -> datetime | None:
    try:
        time = datetime.fromisoformat(file.upload_time or "")
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _previous(release: ProjectRelease, index: IndexClient) -> tuple[Version, list[File]]:
    if not release.wheels:
        raise NotApplicable("the folder has no wheel to compare")
    releases = index.project(release.name).releases
    earlier = (version for version in releases if version < release.version)
    for version in sorted(earlier, key=lambda each: (not each.is_prerelease, each), reverse=True):
        if wheels := [file for file in releases[version] if file.tags and not file.yanked]:
            return version, wheels
    raise NotApplicable("the index has no earlier release with wheels")


def _loss(release: ProjectRelease, previous: Version, code: str, items: Sequence[object]) -> Finding:
    message = f"{previous} had {count(len(items), _LOSSES[code])} that this release lacks: {few(items, _LISTED_LOSSES)}"
    if len(release.siblings) > 1:
        message = f"{release.name} {message}"
    fix = f"If that is meant, say so in the release notes, and pass --ignore {code}."
    return warning(code, message, release.files[0].path.parent, fix=fix)


def _lost_pythons(
    release: ProjectRelease, published: Sequence[File], previous: Sequence[File], index: IndexClient
) -> list[Python]:
    now = {python for file in release.wheels for python in file.pythons}
    now.update(python for file in published for python in _admitted(file, file.requires_python))
    # An index's page need not give Requires-Python. The metadata does, and it is the same for a whole release.
    stated = next(filter(None, (file.requires_python for file in previous)), None)
    requires_python = stated or str(index.metadata(previous[0]).requires_python or "")
    before = [_admitted(file, file.requires_python or requires_python) for file in previous]
    # Pure and abi3 wheels admit Pythons that do not exist yet, and free-threaded ones that nobody promised. One with no
    # floor admits 3.0, and says nothing of where its support began.
    floors = {pythons[0] for pythons in before if pythons and pythons[0] != Python(3, 0)}
    named = {*release.pythons, *floors}
    if not named:
        return []
    oldest, newest = min(named), max(named)
    admitted = {python for pythons in before for python in pythons}
    between = {each for each in admitted if oldest < each < newest and not each.free_threaded}
    had = between | (admitted & named)
    return sorted(had - now)


def _admitted(file: File, requires_python: str | None) -> list[Python]:
    return [each for each in tagged_pythons(WheelName.of(Path(file.filename))) if allows(requires_python, each)]


def _lost_places(release: ProjectRelease, published: Sequence[File], previous: Sequence[File]) -> list[str]:
    now = {place for file in release.wheels for place in file.places}
    now |= places_of(tag.platform for file in published for tag in file.tags)
    had = places_of(tag.platform for file in previous for tag in file.tags)
    return [] if ANY in now else sorted(map(str, had - now))


def _counterpart(ours: ReleaseFile, files: Sequence[File]) -> File | None:
    """The earlier wheel for the same platform and, if there is one, the same Python."""
    abis = set(ours.wheel.name.abis if ours.wheel else ())
    alike = [file for file in files if places_of(tag.platform for tag in file.tags) == ours.places]
    return max(alike, key=lambda file: any(tag.abi in abis for tag in file.tags), default=None)


def _lost_contents(
    release: ProjectRelease, wheel: Wheel, theirs: File, index: IndexClient
) -> dict[str, Sequence[object]]:
    with reading(theirs.filename), index.downloads.parts(theirs) as stream, zipfile.ZipFile(stream) as archive:
        paths = {installed_path(name) for name in archive.namelist() if not name.endswith("/")}
    paths = {path for path in paths if path.partition("/")[0].removesuffix(".py").isidentifier()}
    # What the sdist or the project still has is reported as not packed.
    paths -= paths_in_sdists(release, wheel) | paths_in_checkout(release, wheel)
    omissions = Omissions(wheel, paths)
    modules = [name for name in omissions.modules if not is_stray(wheel, name.partition(".")[0])]
    return {
        "package-lost": [name for name in modules if "." not in name],
        "module-lost": [name for name in modules if "." in name and "._" not in name],
        "data-lost": omissions.data_files(),
    }


def _measured(file: File, index: IndexClient) -> int:
    with index.downloads.parts(file) as stream:
        return stream.seek(0, io.SEEK_END)
