"""What each candidate needs on one target."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial

import msgspec
from packaging.version import Version

from wheellock.core.errors import WheellockError
from wheellock.core.requirements import parse_version
from wheellock.index.client import IndexClient
from wheellock.index.files import File, allows
from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.candidates.catalog import NO_FILE, Candidates, Exclusion, meets_floor
from wheellock.locks.resolve.candidates.needs import BASE, Needs, extras_of, needs_of
from wheellock.locks.resolve.candidates.reading import MetadataReader
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.request import Dependency, Request


class Release(msgspec.Struct, frozen=True):
    """A candidate: a version, the file that the target would install, and its metadata."""

    name: str
    version: Version
    file: File
    metadata: Metadata
    # The metadata is a guess, good enough to search with: another target's wheel's, or empty.
    provisional: bool = False
    # Why the metadata is not the file's own, where that is worth a warning.
    caveat: str = ""

    @property
    def requires_python(self) -> str | None:
        return self.file.requires_python or self.metadata.requires_python

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


Learned = Mapping[tuple[str, Version], Release | Exclusion]


class Releases:
    """
    Candidates with their dependencies. Nothing is built here, and an answer never changes: what is learned
    about the chosen sdists goes into a new object, for the next search.
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.request, self.wanted = candidates, candidates.request, candidates.wanted
        self.serves_early_patches = True
        self._learned: Learned = {}
        self._unbuildable: frozenset[str] = frozenset()
        self._read: dict[tuple[str, Version], Release | Exclusion] = {}
        self._needs: dict[tuple[str, int, str], tuple[Needs, Metadata]] = {}

    def knowing(self, learned: Learned, unbuildable: frozenset[str]) -> "Releases":
        """No version of an ``unbuildable`` package is a candidate unless its dependencies are known."""
        wiser = copy.copy(self)
        wiser._learned, wiser._unbuildable = {**self._learned, **learned}, unbuildable
        return wiser

    def for_newest_patch(self) -> "Releases":
        """The same, without what only early patch releases of the Python need."""
        other = copy.copy(self)
        other.serves_early_patches = False
        return other

    def get(self, name: str, version: Version) -> Release | None:
        found = self.read(name, version)
        return found if isinstance(found, Release) else None

    def read(self, name: str, version: Version) -> Release | Exclusion:
        key = name, version
        found = self._learned.get(key) or self._read.get(key) or self._read.setdefault(key, self._first_sound(*key))
        if name in self._unbuildable and isinstance(found, Release) and found.provisional:
            return Exclusion("metadata", "was not tried, as later versions do not build")
        return found

    def prefetch(self, name: str, version: Version) -> None:
        """Only where a wheel tells: an sdist must be downloaded whole."""
        if (name, version) not in self._read and any(file.is_wheel for file in self.candidates.files(name, version)):
            self.candidates.index.ahead(partial(self.get, name, version))

    def needs(self, release: Release, extra: str = BASE) -> Needs:
        # By identity: to hash a release's metadata takes longer than all the rest. The entry keeps it alive.
        key = release.name, id(release.metadata), extra
        if (known := self._needs.get(key)) is None:
            needs = needs_of(release.name, release.metadata.requires, extra, self.request.target)
            known = self._needs[key] = needs, release.metadata
        return known[0]

    def dependencies(self, release: Release, extra: str = BASE) -> Sequence[Dependency]:
        """What the lock must have for the release, or for one extra of it."""
        needs = self.needs(release, extra)
        found: Sequence[Dependency] = needs.always
        if needs.early_patches or needs.late_patches:
            left_out = self.left_out(release, extra)
            found = [*found, *(each for each in (*needs.late_patches, *needs.early_patches) if each not in left_out)]
        if self.wanted.overrides:
            found = self.wanted.overridden([*found, *self._overridden_elsewhere(release, extra, found)])
        return found

    def all_dependencies(self, release: Release) -> list[Dependency]:
        """With every extra."""
        extras = (BASE, *sorted(extras_of(release.metadata)))
        return [dependency for extra in extras for dependency in self.dependencies(release, extra)]

    def left_out(self, release: Release, extra: str) -> list[Dependency]:
        """What only some patch releases need, and the lock does not provide for."""
        needs = self.needs(release, extra)
        disputed = {each.name for each in needs.late_patches}
        early = [
            each
            for each in needs.early_patches
            if not self.serves_early_patches or each.name in disputed or self._is_locked_without(release, each)
        ]
        late = [each for each in needs.late_patches if extra == BASE and self._is_locked_without(release, each)]
        return [*early, *late]

    def judged(self, release: Release) -> Release | Exclusion:
        """The release, unless pip would pass it over for what its metadata says."""
        metadata, python = release.metadata, self.request.target.python
        is_locked = self.candidates.is_locked(release.name, release.version)
        if not (meets_floor if is_locked else allows)(metadata.requires_python, python):
            return Exclusion("requires-python", f"needs Python {metadata.requires_python}")
        is_checked = release.file.is_wheel and not (release.provisional or is_locked)
        if is_checked and parse_version(metadata.version) != release.version:
            return Exclusion("metadata", f"says in its metadata that it is version {metadata.version}")
        return release

    def _first_sound(self, name: str, version: Version) -> Release | Exclusion:
        first = None
        for file in self.candidates.usable(name, version):
            found = self.judged(self._without_building(name, version, file))
            if isinstance(found, Release):
                return found
            first = first or found
        return first or self.candidates.exclusion(name, version) or NO_FILE

    def _without_building(self, name: str, version: Version, file: File) -> Release:
        reader = self.candidates.reader
        try:
            if not (file.is_wheel or reader.declared(name, version)) and (wheel := self._nearest_wheel(name, version)):
                return Release(name, version, file, reader.stated(name, version, wheel), provisional=True)
            metadata = reader.stated(name, version, file)
        except WheellockError:
            # The version may never be chosen. If it is, reading it again raises the error.
            metadata = Metadata(static=False)
        return Release(name, version, file, metadata, provisional=not metadata.static)

    def _nearest_wheel(self, name: str, version: Version) -> File | None:
        platforms = {"any", *self.request.target.platform.tags()}
        wheels = [file for file in self.candidates.files(name, version) if file.is_wheel]
        for_platform = [file for file in wheels if any(tag.platform in platforms for tag in file.tags)]
        return max(for_platform or wheels, key=lambda file: (file.has_metadata, file.filename), default=None)

    def _is_locked_without(self, release: Release, dependency: Dependency) -> bool:
        if not self.candidates.is_locked(release.name, release.version) or dependency.name in self.request.omitted:
            return False
        pin = self.request.before.get(dependency.name)
        return pin is None or not (pin.version is None or satisfies(pin.version, [dependency.requirement]))

    def _overridden_elsewhere(self, release: Release, extra: str, found: Sequence[Dependency]) -> list[Dependency]:
        """As in uv, an override replaces a dependency together with its marker, and so even where that is false."""
        names = {each.name for each in found}
        everywhere = needs_of(release.name, release.metadata.requires, extra, None).always
        return [each for each in everywhere if each.name in self.wanted.overrides and each.name not in names]


def releases_for(request: Request, index: IndexClient) -> Releases:
    """Their ``request`` has its inputs completed, which may take a download or a build."""
    reader = MetadataReader(request, index)
    return Releases(Candidates(reader.completed_request(request.before.values()), index, reader))
