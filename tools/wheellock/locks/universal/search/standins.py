"""What uv is shown: for each release, an empty wheel with its true metadata. So uv downloads and builds nothing."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from wheellock.index.gateway import ServedFile
from wheellock.locks.resolve.search.standins import stand_in_wheel
from wheellock.locks.universal.search.catalog import Candidate, Catalog

# The only versions to show, for some names.
Shortlist = Mapping[str, Collection[Version]]

_ADDRESS = re.compile(
    r"""
    ^ (?P<name_and_extras>[^;@]*)
    @ \s* \S+? (?= ;?\s | $)      # a semicolon starts the marker only beside a space
    """,
    re.VERBOSE,
)


class UniversalStandIns:
    """
    The gateway's back end for one run of uv. An sdist that only a build can tell about shows what it hints at, until it
    has been chosen and built. With ``real_tags``, uv is told which platforms have wheels.
    """

    def __init__(self, catalog: Catalog, shortlist: Shortlist, *, real_tags: bool) -> None:
        self._catalog, self._shortlist, self._real_tags = catalog, shortlist, real_tags
        self._listed: dict[str, Candidate] = {}

    def files(self, name: str) -> list[ServedFile]:
        if name in self._shortlist:
            candidates = list(filter(None, (self._catalog.candidate(name, each) for each in self._shortlist[name])))
        else:
            candidates = list(self._catalog.candidates(name))
        # uv forks where `2.0+cpu` has wheels for fewer platforms than `2.0`.
        real_tags = self._real_tags or any(candidate.version.local for candidate in candidates)
        served = []
        for candidate in candidates:
            first = candidate.files[0]
            # uv reads ahead through dozens of versions that have PEP 658 metadata, so theirs must be cheap to get.
            is_cheap = first.is_wheel and first.has_metadata
            has_real_tags = real_tags and all(file.is_wheel for file in candidate.files)
            for filename in [file.filename for file in candidate.files] if has_real_tags else [_filename(candidate)]:
                self._listed[filename] = candidate
                served.append(ServedFile(filename, first.requires_python, is_cheap, yanked=candidate.is_yanked))
        return served

    def metadata(self, name: str, filename: str) -> bytes:
        return self._metadata(self._listed[filename])

    def content(self, name: str, filename: str) -> bytes:
        return stand_in_wheel(filename, self.metadata(name, filename))

    def write(self, candidate: Candidate, folder: Path) -> Path:
        """For a release that the input names by address, which uv is given by the address of this wheel."""
        folder.mkdir()
        path = folder / _filename(candidate)
        path.write_bytes(stand_in_wheel(path.name, self._metadata(candidate)))
        return path

    def _metadata(self, candidate: Candidate) -> bytes:
        metadata = self._catalog.likely_metadata(candidate)
        # A dependency by URL is met by the input's own line for it, or refused later: uv must not fetch it.
        requires = tuple(_ADDRESS.sub(r"\g<name_and_extras>", each) for each in metadata.requires)
        return replace(metadata, name=candidate.name, version=str(candidate.version), requires=requires).render()


def _filename(candidate: Candidate) -> str:
    return f"{candidate.name.replace('-', '_')}-{candidate.version}-py3-none-any.whl"
