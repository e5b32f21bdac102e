"""What uv is shown: for each release, an empty wheel with its true metadata. So uv downloads and builds nothing."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.index.gateway import ServedFile
from wheellock.index.metadata import Metadata
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.candidates.catalog import meets_floor, needs_later_patch
from wheellock.locks.resolve.search.standins import stand_in_wheel
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Candidate, Catalog

_VERSIONS_AHEAD = 12
_ADDRESS = re.compile(
    r"""
    ^ (?P<name_and_extras>[^;@]*)
    @ \s* \S+? (?= ;?\s | $)      # a semicolon starts the marker only beside a space
    """,
    re.VERBOSE,
)


class Shortlist(msgspec.Struct, frozen=True):
    """The versions that uv is expected to try. A name that is not here is listed in full."""

    versions: Mapping[str, Collection[Version]] = {}
    # Whether the other versions are left out, and not listed by their numbers alone.
    is_enough: bool = False


class UniversalStandIns:
    """
    The gateway's back end for one run of uv. An sdist that only a build can tell about shows what it hints at, until it
    has been chosen and built.

    To read the files of every version would cost more than all the rest, so one that is not on the shortlist is listed
    as if nothing were against it. ``misled`` tells afterwards whether that mattered.
    """

    def __init__(self, catalog: Catalog, rules: UniversalRules, shortlist: Shortlist) -> None:
        self._catalog, self._rules, self._shortlist = catalog, rules, shortlist
        self._listed: dict[str, Candidate] = {}
        self._tried_unread: dict[tuple[str, Version], Candidate | None] = {}

    def files(self, name: str) -> list[ServedFile]:
        catalog, likely = self._catalog, self._shortlist.versions.get(name)
        versions = likely if likely and self._shortlist.is_enough else catalog.versions(name)
        # uv forks where `2.0+cpu` has wheels for fewer platforms than `2.0`.
        real_tags = self._rules.needs_wheel_tags or any(version.local for version in versions)
        served = []
        for version in versions:
            if likely is not None and version not in likely and not real_tags:
                served.append(ServedFile(_filename(name, version)))
            elif candidate := catalog.candidate(name, version):
                served += self._served(candidate, real_tags=real_tags)
        return served

    def metadata(self, name: str, filename: str) -> bytes:
        if candidate := self._listed.get(filename):
            return self._metadata(candidate)
        version = Version(filename.split("-")[1])
        self._read_ahead(name, version)
        candidate = self._tried_unread[name, version] = self._catalog.candidate(name, version)
        return self._metadata(candidate) if candidate else Metadata(name, str(version)).render()

    def content(self, name: str, filename: str) -> bytes:
        return stand_in_wheel(filename, self.metadata(name, filename))

    def misled(self, solved: Sequence[Pin]) -> bool:
        """Whether uv chose a version that it must not, or tried one whose Requires-Python would have made it fork."""
        chosen, oldest = {(pin.name, pin.version) for pin in solved}, self._catalog.request.target.python
        for release, candidate in self._tried_unread.copy().items():
            if candidate is None or candidate.is_yanked:
                if release in chosen:
                    return True
                continue
            requires_python = candidate.files[0].requires_python
            if not meets_floor(requires_python, oldest) or needs_later_patch(requires_python, oldest):
                return True
        return False

    def widened(self) -> Shortlist:
        """The shortlist for another run, which lists in full each package that uv had to search through."""
        searched = {name for name, _ in self._tried_unread.copy()}
        return Shortlist({name: each for name, each in self._shortlist.versions.items() if name not in searched})

    def write(self, candidate: Candidate, folder: Path) -> Path:
        """For a release that the input names by address, which uv is given by the address of this wheel."""
        folder.mkdir()
        path = folder / _filename(candidate.name, candidate.version)
        path.write_bytes(stand_in_wheel(path.name, self._metadata(candidate)))
        return path

    def _read_ahead(self, name: str, version: Version) -> None:
        """uv is backtracking, and would wait for one older version after another."""
        versions = self._catalog.versions(name)
        after = versions.index(version) + 1
        for older in versions[after : after + _VERSIONS_AHEAD]:
            self._catalog.prefetch(name, older, cheap_only=True)

    def _served(self, candidate: Candidate, *, real_tags: bool) -> Iterator[ServedFile]:
        first, filenames = candidate.files[0], [_filename(candidate.name, candidate.version)]
        if real_tags and all(file.is_wheel for file in candidate.files):
            filenames = [file.filename for file in candidate.files]
        # uv reads ahead through dozens of versions that have PEP 658 metadata, so theirs must be cheap to get.
        has_metadata = candidate.is_cheap_to_read
        for filename in filenames:
            self._listed[filename] = candidate
            yield ServedFile(filename, first.requires_python, has_metadata, yanked=candidate.is_yanked)

    def _metadata(self, candidate: Candidate) -> bytes:
        metadata = self._catalog.likely_metadata(candidate)
        # A dependency by URL is met by the input's own line for it, or refused later: uv must not fetch it.
        requires = tuple(_ADDRESS.sub(r"\g<name_and_extras>", each) for each in metadata.requires)
        return replace(metadata, name=candidate.name, version=str(candidate.version), requires=requires).render()


def _filename(name: str, version: Version) -> str:
    return f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
