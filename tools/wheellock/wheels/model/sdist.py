"""A source distribution: its members and its metadata."""

import posixpath
import re
from functools import cached_property
from pathlib import Path

from packaging.utils import InvalidSdistFilename, parse_sdist_filename

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import InputError
from wheellock.wheels.model.distribution import Distribution

SDIST_SUFFIX = re.compile(r"\.(?:tar\.gz|zip)$")


class Sdist(Distribution):
    """A source distribution with one top folder and a PKG-INFO in it: InputError is raised for any other."""

    metadata_file = "PKG-INFO"

    def __init__(self, path: Path, settings: WheelSettings) -> None:
        # A run on wheels alone does without tarfile and zipfile.
        from wheellock.wheels.model.sdist_archive import read_sdist

        project, version = _name_and_version(path)
        self.folder, self.members, self._pkg_info = read_sdist(path)
        super().__init__(path, project, version, path.stat().st_size, settings)

    @cached_property
    def files(self) -> frozenset[str]:
        """The paths below the top folder."""
        names = (posixpath.normpath(member.name) for member in self.members if member.kind != "folder")
        return frozenset(name.partition("/")[2] for name in names)

    def read_metadata(self) -> bytes:
        return self._pkg_info

    def license_member(self, file: str) -> str:
        return f"{self.folder}/{file}"

    def member_sizes(self) -> dict[str, int]:
        return {posixpath.normpath(member.name): member.size for member in self.members}


def _name_and_version(path: Path) -> tuple[str, str]:
    try:
        parse_sdist_filename(path.name)
    except InvalidSdistFilename as problem:
        message = f"the file name is not an sdist's: {problem}"
        raise InputError("file-name", message, path, fix="Name it PROJECT-VERSION.tar.gz.") from None
    project, _, version = SDIST_SUFFIX.sub("", path.name).rpartition("-")
    return project, version
