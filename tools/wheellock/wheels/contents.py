"""A scanned wheel as the checks see it: what it installs, its binaries, and what it says of itself."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, cast

from packaging.utils import canonicalize_name

from wheellock.core.config.wheels import WheelSettings
from wheellock.wheels.model.entry_points import EntryPoint, parse_entry_points
from wheellock.wheels.model.installed import Installation
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.audits import AUDITS, Audit, Code, System, loadable, system_of, tied_system

# These take longer to import than a small wheel takes to rename, which does without them.
if TYPE_CHECKING:
    from email.message import Message

    from packaging.metadata import RawMetadata
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet


class Wheel(Installation):
    """Raises InputError without a whole dist-info folder. Other faults are left for the checks to find."""

    def __init__(self, scan: Scan, settings: WheelSettings) -> None:
        super().__init__(scan)
        self.settings, self.path, self.name = settings, scan.path, scan.name
        self.project = canonicalize_name(scan.name.project)

    @cached_property
    def code(self) -> dict[str, Code]:
        return loadable(self.scan)

    @cached_property
    def system(self) -> System | None:
        return tied_system(self.name.platforms, self.code) if self.has_known_platform else None

    @property
    def has_known_platform(self) -> bool:
        return any(tag == "any" or system_of(tag) for tag in self.name.platforms)

    @cached_property
    def audit(self) -> Audit | None:
        return AUDITS[self.system](self.scan, self.settings.exclude) if self.system else None

    @property
    def earned_tag(self) -> str | None:
        """None where no one tag fits the binaries, or they are for a system that wheellock does not judge."""
        if self.audit:
            return self.audit.earned_tag
        return "any" if self.has_known_platform else None

    @cached_property
    def headers(self) -> "Message":
        """WHEEL, as installers parse it."""
        from email.parser import HeaderParser

        return HeaderParser().parsestr(self.scan.read(f"{self.dist_info}/WHEEL").decode(errors="replace"))

    def header(self, name: str) -> str:
        return str(self.headers.get(name, "")).strip()

    @cached_property
    def metadata(self) -> "RawMetadata":
        """As at an upload, an empty field is no field, and nor is the UNKNOWN that distutils wrote for one."""
        return cast("RawMetadata", {key: text for key, text in self._fields[0].items() if text not in ("", "UNKNOWN")})

    @property
    def unparsed_metadata(self) -> dict[str, list[str]]:
        return self._fields[1]

    @cached_property
    def _fields(self) -> "tuple[RawMetadata, dict[str, list[str]]]":
        from packaging.metadata import parse_email

        return parse_email(self.scan.read(f"{self.dist_info}/METADATA"))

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
        """Whether anything is installed with the wheel when no extra is asked for."""
        return not all(map(is_optional, self.requirements))

    @cached_property
    def requires_python(self) -> "SpecifierSet":
        """Empty where the field is absent or invalid."""
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            return SpecifierSet(self.metadata.get("requires_python", ""))
        except InvalidSpecifier:
            return SpecifierSet()

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        """Empty where the file cannot be read."""
        try:
            return list(self.read_entry_points())
        except ValueError:
            return []

    def read_entry_points(self) -> Iterator[EntryPoint]:
        """Raises ValueError unless the file is INI in UTF-8."""
        member = f"{self.dist_info}/entry_points.txt"
        return parse_entry_points(self.scan.read(member) if member in self.scan.members else b"")


def is_optional(requirement: "Requirement") -> bool:
    return "extra ==" in str(requirement.marker)
