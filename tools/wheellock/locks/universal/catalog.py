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
from wheellock.core.findings import Finding
from wheellock.index.files import File, Listing
from wheellock.index.metadata import Metadata
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.candidates.reading import MetadataReader
from wheellock.locks.resolve.request import Request


class Candidate(msgspec.Struct, frozen=True, eq=False):
    """A release that may be pinned. The catalog makes each only once, so they compare by identity."""

    name: str
    version: Version
    # Those that some environment may install. The first speaks for all, as it does in uv.
    files: Sequence[File]
    # The line of the input that names it by address.
    entry: Entry | None = None

    @property
    def url(self) -> str | None:
        return without_password(self.entry.requirement.url or "") if self.entry else None

    @property
    def pin(self) -> Pin:
        return Pin(self.name, self.version, url=self.url, editable=bool(self.entry and self.entry.editable))


class Catalog:
    """The indexes as one universal lock sees them. Safe to use from any thread."""

    def __init__(self, request: Request, old: Sequence[Pin], session: IndexSession) -> None:
        self._request, self._old = request, old
        self.index = session.client(request.policy)
        self._cutoff = parse_cutoff(request.rules.exclude_newer)
        self._reader = MetadataReader(request, self.index)
        self._candidates: dict[tuple[str, Version], Candidate | None] = {}
        self._by_address: dict[str | None, Candidate] = {}
        self.built: dict[Candidate, Metadata] = {}

    def listing(self, name: str) -> Listing:
        return self.index.project(name)

    def candidates(self, name: str, wanted: SpecifierSet | None = None) -> Iterator[Candidate]:
        """Newest first, yanked ones too."""
        for version in self.listing(name).releases:
            if (not wanted or wanted.contains(version, prereleases=True)) and (found := self.candidate(name, version)):
                yield found

    def candidate(self, name: str, version: Version) -> Candidate | None:
        if (name, version) not in self._candidates:
            listed = self.listing(name).releases.get(version, ())
            files = sorted((file for file in listed if self._is_usable(name, file)), key=_reading_order)
            self._candidates.setdefault((name, version), Candidate(name, version, files) if files else None)
        return self._candidates[name, version]

    def at_address(self, entry: Entry) -> Candidate:
        if (url := entry.requirement.url) not in self._by_address:
            [(version, files)] = self._reader.direct(entry).releases.items()
            self._by_address.setdefault(url, Candidate(entry.name, version, files, entry))
        return self._by_address[url]

    def stated(self, candidate: Candidate) -> Metadata | None:
        """For a release that may never be chosen, and so must neither be built nor stop the run."""
        with contextlib.suppress(WheellockError):
            return self.built.get(candidate) or self._read(candidate, build=False)
        return None

    def metadata(self, candidate: Candidate) -> Metadata:
        """For a chosen release, which is built if nothing else tells what it needs."""
        if metadata := self.built.get(candidate) or self._read(candidate, build=False):
            return metadata
        return self.built.setdefault(candidate, self._read(candidate, build=True) or Metadata())

    def hashes(self, candidate: Candidate, before: Pin | None) -> tuple[frozenset[str], list[Finding]]:
        if self._request.hashes is None:
            return frozenset(), []
        if before and before.hashes and not self._request.hashes.refresh:
            return before.hashes, []
        files = candidate.files if candidate.entry else self.listing(candidate.name).releases[candidate.version]
        return frozenset(self.index.downloads.sha256(file) for file in files if not self._is_too_new(file)), []

    def _read(self, candidate: Candidate, *, build: bool) -> Metadata | None:
        metadata = self._reader.stated(candidate.name, candidate.version, candidate.files[0])
        if metadata.static:
            return metadata
        return self._reader.built(candidate.name, candidate.files[0]) if build else None

    def _is_too_new(self, file: File) -> bool:
        return self._cutoff is not None and self._cutoff.excludes(file)

    def _is_usable(self, name: str, file: File) -> bool:
        if self._request.inputs.forbids(name, wheel=file.is_wheel) or self._is_too_new(file):
            return False
        return not file.is_wheel or _suits_a_python(file.tag_text, self._request.target.python.minor)


def _reading_order(file: File) -> tuple[bool, bool, str]:
    return bool(file.yanked), not file.is_wheel, file.filename


@cache
def _suits_a_python(tag_text: str, oldest_minor: int) -> bool:
    """Whether a wheel with these tags suits any Python 3 from the oldest up."""
    *_, interpreters, abi, _ = ["", "", *tag_text.split("-")]
    for interpreter in interpreters.split("."):
        if found := re.fullmatch(r"(?P<kind>[a-z]+)(?P<major>\d)(?P<minor>\d*)", interpreter):
            open_ended = found["kind"] == "py" or "abi3" in abi or not found["minor"]
            if found["major"] != "3" or not (open_ended or int(found["minor"]) >= oldest_minor):
                continue
        return True
    return False


@cache
def python_floor(requires_python: str | None) -> str:
    """A marker for the Pythons that are new enough. As in uv, an upper bound does not count."""
    try:
        specifiers = SpecifierSet(requires_python or "")
    except ValueError:
        return ""
    floors = [each for each in specifiers if each.operator in (">", ">=", "~=", "==")]
    return " and ".join(
        f"python_full_version {'>' if each.operator == '>' else '>='} '{each.version.removesuffix('.*')}'"
        for each in floors
    )
