"""What wheels and sdists have in common: a name, a version and core metadata."""

import contextlib
import re
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import InputError

# These take longer to import than a small wheel takes to rename, which does without them.
if TYPE_CHECKING:
    from packaging.metadata import RawMetadata
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

_FIELDS_WITH_VERSIONS = ("version", "requires_python", "requires_dist", "provides_dist", "obsoletes_dist")
# Python refuses to convert a number that is far longer.
_OVERLONG_NUMBER = re.compile(r"\d{101}")


class Distribution(ABC):
    """A file that an index takes. ``project`` is canonical, and ``version`` is as the file name spells it."""

    # The name of the file that holds the core metadata.
    metadata_file: str
    # The folder that holds that file, which is named for the project and its version.
    folder: str

    def __init__(self, path: Path, project: str, version: str, size: int, settings: WheelSettings) -> None:
        self.path, self.version, self.size, self.settings = path, version, size, settings
        self.project = canonicalize_name(project)

    @abstractmethod
    def read_metadata(self) -> bytes: ...

    @abstractmethod
    def license_member(self, file: str) -> str:
        """Where a License-File belongs in the archive."""

    @abstractmethod
    def member_sizes(self) -> dict[str, int]:
        """By name. In a wheel these are the packed sizes; an sdist is compressed as a whole."""

    def is_same_release(self, other: "Distribution") -> bool:
        return self.project == other.project and Version(self.version) == Version(other.version)

    @cached_property
    def metadata(self) -> "RawMetadata":
        """As at an upload, an empty field is no field, and nor is the UNKNOWN that distutils wrote for one."""
        stated = {key: text for key, text in self.raw_metadata.items() if text not in ("", "UNKNOWN")}
        return cast("RawMetadata", stated)

    @property
    def raw_metadata(self) -> "RawMetadata":
        return self._fields[0]

    @property
    def unparsed_metadata(self) -> dict[str, list[str]]:
        return self._fields[1]

    @cached_property
    def _fields(self) -> "tuple[RawMetadata, dict[str, list[str]]]":
        from packaging.metadata import parse_email

        fields, unparsed = parse_email(self.read_metadata())
        if _OVERLONG_NUMBER.search(str([fields.get(name) for name in _FIELDS_WITH_VERSIONS])):
            message = f"{self.metadata_file} has a version with a number of over 100 digits"
            raise InputError("too-large", message, self.path, fix="Check how the build wrote it.")
        return fields, unparsed

    @cached_property
    def extras(self) -> frozenset[str]:
        return frozenset(map(canonicalize_name, self.metadata.get("provides_extra", ())))

    @cached_property
    def requirements(self) -> "list[Requirement]":
        """The valid lines of Requires-Dist."""
        from packaging.requirements import InvalidRequirement, Requirement

        found = []
        for line in self.metadata.get("requires_dist", ()):
            with contextlib.suppress(InvalidRequirement, RecursionError):
                found.append(Requirement(line))
        return found

    @property
    def has_standard_license_files(self) -> bool:
        """Before Metadata-Version 2.4, each backend had its own idea of License-File."""
        return self.metadata.get("metadata_version") not in (None, "1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "2.3")

    @property
    def has_dependencies(self) -> bool:
        """Whether anything is installed with it when no extra is asked for."""
        return not all(map(is_optional, self.requirements))

    @cached_property
    def requires_python(self) -> "SpecifierSet":
        """Empty where the field is absent or invalid."""
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            return SpecifierSet(self.metadata.get("requires_python", ""))
        except InvalidSpecifier:
            return SpecifierSet()


def is_optional(requirement: "Requirement") -> bool:
    return "extra ==" in str(requirement.marker)
