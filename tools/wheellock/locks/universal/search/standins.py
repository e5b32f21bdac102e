"""What uv is shown: for each release, an empty wheel with its true metadata. So uv downloads and builds nothing."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.index.files import allows
from wheellock.index.gateway import ServedFile
from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.search.standins import stand_in_wheel
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Candidate, Catalog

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
    as if nothing were against it. If uv then tries it, and that was untrue, its name goes in ``misrepresented``.
    """

    def __init__(self, catalog: Catalog, rules: UniversalRules, shortlist: Shortlist) -> None:
        self._catalog, self._rules, self._shortlist = catalog, rules, shortlist
        self._listed: dict[str, Candidate] = {}
        self.misrepresented: set[str] = set()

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
        candidate, oldest = self._catalog.candidate(name, version), self._catalog.request.target.python
        if not candidate or candidate.is_yanked or not allows(candidate.files[0].requires_python, oldest, 0):
            self.misrepresented.add(name)
        return self._metadata(candidate) if candidate else Metadata(name, str(version)).render()

    def content(self, name: str, filename: str) -> bytes:
        return stand_in_wheel(filename, self.metadata(name, filename))

    def write(self, candidate: Candidate, folder: Path) -> Path:
        """For a release that the input names by address, which uv is given by the address of this wheel."""
        folder.mkdir()
        path = folder / _filename(candidate.name, candidate.version)
        path.write_bytes(stand_in_wheel(path.name, self._metadata(candidate)))
        return path

    def _served(self, candidate: Candidate, *, real_tags: bool) -> Iterator[ServedFile]:
        first, filenames = candidate.files[0], [_filename(candidate.name, candidate.version)]
        if real_tags and all(file.is_wheel for file in candidate.files):
            filenames = [file.filename for file in candidate.files]
        # uv reads ahead through dozens of versions that have PEP 658 metadata, so theirs must be cheap to get.
        has_metadata = first.is_wheel and first.has_metadata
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
