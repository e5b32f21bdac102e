"""The releases that a universal lock may pin, and what each needs in any environment."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cache

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheellock.core.addresses import without_password
from wheellock.core.errors import WheellockError
from wheellock.index.client import IndexClient
from wheellock.index.files import File, Listing
from wheellock.index.metadata import Metadata
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.locations import located
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.candidates.listings import serving_listing
from wheellock.locks.resolve.candidates.needs import BASE, extras_of, needs_of
from wheellock.locks.resolve.candidates.reading import MetadataReader
from wheellock.locks.resolve.candidates.sdists import FAULTS_OF_A_VERSION
from wheellock.locks.resolve.request import Request

_INTERPRETER_TAG = re.compile(r"(?P<implementation>[a-z]+)(?P<major>\d)(?P<minor>\d*)")


class Candidate(msgspec.Struct, frozen=True, eq=False):
    """A release that may be pinned. The catalog makes each only once, so they compare by identity."""

    name: str
    version: Version
    # Its line in a lock, with no marker, extras or hashes.
    pin: Pin
    # Where its files are listed.
    listing: Listing
    # Those that some environment may install. The first speaks for all, as it does in uv.
    files: Sequence[File]
    # The entry that gives its address, if it is not from an index.
    address: Entry | None = None

    @property
    def python_floor(self) -> str:
        return python_floor(self.files[0].requires_python)

    @property
    def is_cheap_to_read(self) -> bool:
        """Whether the index serves its metadata apart from its files."""
        return self.files[0].is_wheel and self.files[0].has_metadata

    @property
    def is_yanked(self) -> bool:
        return bool(self.files[0].yanked)


class Catalog:
    """The indexes as one universal lock sees them. Safe to use from any thread."""

    def __init__(self, request: Request, old: Sequence[Pin], index: IndexClient) -> None:
        self.request, self.index, self._old = request, index, old
        self._reader = MetadataReader(request, index)
        self._cutoff = parse_cutoff(request.rules.exclude_newer)
        self._locked: dict[str, dict[Version, Pin]] = {}
        for pin in old:
            if pin.version and not pin.url:
                self._locked.setdefault(pin.name, {})[pin.version] = pin
        self._candidates: dict[tuple[str, Version], Candidate | None] = {}
        self._prefetched: set[tuple[str, Version]] = set()
        self._by_address: dict[str | None, Candidate] = {}
        # The metadata of chosen sdists that do not state it.
        self.learned: dict[Candidate, Metadata] = {}
        # Those of them that cannot be built here, and are taken to need what the lock says.
        self.unchecked: set[Candidate] = set()

    def versions(self, name: str) -> list[Version]:
        """Newest first, then any pin that is on a later index."""
        releases = self.index.project(name).releases
        return [*releases, *(each for each in self._locked.get(name, ()) if each not in releases)]

    def candidates(self, name: str, wanted: SpecifierSet | None = None) -> Iterator[Candidate]:
        """Those of the first index, newest first, yanked ones too."""
        for version in self.index.project(name).releases:
            if (not wanted or wanted.contains(version, prereleases=True)) and (found := self.candidate(name, version)):
                yield found

    def candidate(self, name: str, version: Version) -> Candidate | None:
        if (name, version) not in self._candidates:
            self._candidates.setdefault((name, version), self._listed(name, version))
        return self._candidates[name, version]

    def at_address(self, entry: Entry) -> Candidate:
        if (url := entry.requirement.url) not in self._by_address:
            listing = self._reader.direct(entry)
            [(version, files)] = listing.releases.items()
            pin = self._spelled(Pin(entry.name, version, url=without_password(url or "")), entry)
            self._by_address.setdefault(url, Candidate(entry.name, version, pin, listing, files, entry))
        return self._by_address[url]

    def prefetch(self, name: str, version: Version, *, cheap_only: bool = False) -> None:
        """Start to read the version's metadata, and return at once."""

        def read() -> None:
            if (candidate := self.candidate(name, version)) and (candidate.is_cheap_to_read or not cheap_only):
                self.likely_metadata(candidate)

        if (name, version) not in self._prefetched:
            self._prefetched.add((name, version))
            self.index.ahead(read)

    def likely_metadata(self, candidate: Candidate) -> Metadata:
        """For a release that may never be chosen, and so must neither be built nor stop the run."""
        with contextlib.suppress(WheellockError):
            return self.learned.get(candidate) or self._stated(candidate)
        return Metadata(static=False)

    def metadata(self, candidate: Candidate) -> Metadata:
        """For a chosen release, which is built if nothing else tells what it needs."""
        metadata = self.learned.get(candidate) or self._stated(candidate)
        if not metadata.static and candidate not in self.learned:
            metadata = self.learned[candidate] = self._from_sdist(candidate, metadata)
        return metadata

    def _listed(self, name: str, version: Version) -> Candidate | None:
        locked = self._locked.get(name, {}).get(version)
        listing = serving_listing(self.index, self.index.project(name), version, locked)
        files = [file for file in listing.releases.get(version, ()) if self._is_usable(name, file, locked)]
        files.sort(key=lambda file: (bool(file.yanked), not file.is_wheel, file.filename))
        return Candidate(name, version, Pin(name, version), listing, files) if files else None

    def _is_usable(self, name: str, file: File, locked: Pin | None) -> bool:
        cutoff = self._cutoff
        if cutoff and not (locked and cutoff.is_cooldown) and cutoff.excludes(file):
            return False
        if self.request.inputs.forbids(name, wheel=file.is_wheel):
            return False
        return not file.is_wheel or _suits_a_python(file.tag_text, self.request.target.python.minor)

    def _spelled(self, pin: Pin, entry: Entry) -> Pin:
        """As whichever old line names the same place: a package may have an address for each platform."""
        inputs = self.request.inputs
        for old in self._old:
            if old.name == pin.name and old.url and (same := located(pin, [entry], [old], inputs)).url == old.url:
                return same
        return located(pin, [entry], [], inputs)

    def _stated(self, candidate: Candidate) -> Metadata:
        return self._reader.stated(candidate.name, candidate.version, candidate.files[0])

    def _from_sdist(self, candidate: Candidate, stated: Metadata) -> Metadata:
        is_locked = candidate.version in self._locked.get(candidate.name, ())
        credited = [pin for pin in self._old if candidate.name in pin.via]
        if is_locked and stated.hinted and _bears_out(candidate.name, stated, {pin.name for pin in credited}):
            return stated
        try:
            return self._reader.built(candidate.name, candidate.files[0])
        except WheellockError as problem:
            is_annotated = any(pin.via for pin in self._old)
            if not (is_locked and is_annotated and problem.finding.code in FAULTS_OF_A_VERSION):
                raise
        self.unchecked.add(candidate)
        requires = tuple(f"{pin.name}[{','.join(sorted(pin.extras))}]; {pin.marker or ''}" for pin in credited)
        return Metadata(requires=tuple(each.removesuffix("; ") for each in requires), extras=tuple(extras_of(stated)))


def _bears_out(name: str, hint: Metadata, credited: set[str]) -> bool:
    """Whether a lock credits an sdist with all that it always needed where it was packed, and with nothing new."""
    needs = [each for extra in {BASE, *extras_of(hint)} for each in needs_of(name, hint.requires, extra, None).always]
    return {each.name for each in needs if not each.marker} <= credited <= {each.name for each in needs}


@cache
def _suits_a_python(tag_text: str, oldest_minor: int) -> bool:
    """Whether a wheel with these tags suits any Python 3 from the oldest up."""
    *_, interpreters, abi, _ = ["", "", *tag_text.split("-")]
    for tag in _INTERPRETER_TAG.finditer(interpreters):
        is_open_ended = tag["implementation"] == "py" or "abi3" in abi or not tag["minor"]
        if tag["major"] == "3" and (is_open_ended or int(tag["minor"]) >= oldest_minor):
            return True
    return False


@cache
def python_floor(requires_python: str | None) -> str:
    """A marker for the Pythons that are new enough. As in uv, an upper bound does not count."""
    try:
        specifiers = SpecifierSet(requires_python or "")
    except ValueError:
        return ""
    return " and ".join(
        f"python_full_version {'>' if each.operator == '>' else '>='} '{each.version.removesuffix('.*')}'"
        for each in specifiers
        if each.operator in (">", ">=", "~=", "==")
    )
