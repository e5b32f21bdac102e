"""The release against what the index already holds."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.version import Version

from wheellock.commands.release.model import ANY, Dist, NotApplicable, Release, places_of
from wheellock.core.findings import Finding, error, warning
from wheellock.core.python import Python
from wheellock.core.sizes import human_size
from wheellock.core.wording import count, few
from wheellock.index.client import IndexClient
from wheellock.index.files import File, allows
from wheellock.index.metadata import reading
from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.pythons import tagged_pythons

_SIZE_JUMP_RATIO, _SMALLEST_SIZE_JUMP = 1.5, 16 << 10
_INTENDED = "If that is meant, say so in the release notes."


def already_published(release: Release, index: IndexClient) -> Iterator[Finding]:
    project = index.project(release.name)
    published: dict[str, list[File]] = {}
    for source in (project, *project.shadowed):
        for file in (
            file for version in {each.version for each in release.files} for file in source.releases.get(version, ())
        ):
            published.setdefault(file.filename.lower(), []).append(file)
    for ours in release.files:
        if any(index.downloads.sha256(file) != ours.sha256 for file in published.get(ours.path.name.lower(), ())):
            message = "a file of this name is already published with other bytes, and a name can never be used again"
            yield error("already-published", message, ours.path, fix="Raise the version, or give it a build number.")


def against_previous(release: Release, index: IndexClient) -> Iterator[Finding]:
    version, files = _previous(release, index)
    folder = release.files[0].path.parent
    lost: dict[str, Sequence[object]] = {"Python": _lost_pythons(release, files)}
    lost["platform"] = _lost_places(release, files)
    pairs = [(ours, theirs) for ours in release.wheels if (theirs := _counterpart(ours, files))]
    if pairs:
        lost["top-level package"] = _lost_packages(*pairs[0], index)
    for kind, names in lost.items():
        if names:
            message = f"{release.name} {version} had {count(len(names), kind)} that this release lacks: {few(names, 8)}"
            yield warning(f"{kind.split()[-1].lower()}-lost", message, folder, fix=_INTENDED)
    for ours, theirs in pairs:
        before = theirs.size or _measured(theirs, index)
        smaller, larger = sorted((before, ours.size))
        if larger > smaller * _SIZE_JUMP_RATIO and larger - smaller > _SMALLEST_SIZE_JUMP:
            message = f"the size went from {human_size(before)} in {version} to {human_size(ours.size)}"
            yield warning("size-jump", message, ours.path, fix="Check that nothing was packed or left out by mistake.")


def _previous(release: Release, index: IndexClient) -> tuple[Version, list[File]]:
    earlier = {
        version: wheels
        for version, files in index.project(release.name).releases.items()
        if version < release.version and (wheels := [file for file in files if file.tags and not file.yanked])
    }
    if not earlier:
        raise NotApplicable("the index has no earlier release with wheels")
    version = max(earlier, key=lambda each: (not each.is_prerelease, each))
    return version, earlier[version]


def _name(file: File) -> WheelName:
    return WheelName.of(Path(file.filename))


def _lost_pythons(release: Release, files: Sequence[File]) -> list[Python]:
    now = {python for file in release.wheels for python in file.pythons}
    before = [[each for each in tagged_pythons(_name(file)) if allows(file.requires_python, each)] for file in files]
    # Pure and abi3 wheels admit Pythons that do not exist yet, and free-threaded ones that nobody promised.
    named = {*release.pythons, *(pythons[0] for pythons in before if pythons)}
    newest = max(named, default=Python(3, 0))
    had = {
        each for pythons in before for each in pythons if each in named or (each < newest and not each.free_threaded)
    }
    return sorted(had - now)


def _lost_places(release: Release, files: Sequence[File]) -> list[str]:
    now = {place for file in release.wheels for place in file.places}
    had = places_of(tag.platform for file in files for tag in file.tags)
    return [] if ANY in now else sorted(map(str, had - now))


def _counterpart(ours: Dist, files: Sequence[File]) -> File | None:
    """The earlier wheel for the same platform and, if there is one, the same Python."""
    abis = set(ours.wheel.name.abis if ours.wheel else ())
    alike = [file for file in files if places_of(tag.platform for tag in file.tags) == ours.places]
    return max(alike, key=lambda file: any(tag.abi in abis for tag in file.tags), default=None)


def _lost_packages(ours: Dist, theirs: File, index: IndexClient) -> list[str]:
    with reading(theirs.filename), index.downloads.parts(theirs) as stream, zipfile.ZipFile(stream) as archive:
        return sorted(_top_level(archive.namelist()) - _top_level(ours.wheel.files if ours.wheel else ()))


def _top_level(members: Iterable[str]) -> set[str]:
    paths = (installed_path(name) for name in members if name.endswith((".py", ".so", ".pyd")))
    names = (path.partition("/")[0] if "/" in path else path.partition(".")[0] for path in paths)
    return set(filter(str.isidentifier, names))


def _measured(file: File, index: IndexClient) -> int:
    with index.downloads.parts(file) as stream:
        return stream.seek(0, io.SEEK_END)
