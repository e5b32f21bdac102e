"""A scanned wheel: what it installs, and what it says of itself."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from wheellock.core.config.wheels import WheelSettings
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.entry_points import EntryPoint, parse_entry_points
from wheellock.wheels.model.installed import Installation
from wheellock.wheels.model.scan import Scan

if TYPE_CHECKING:
    from email.message import Message


class Wheel(Installation, Distribution):
    """A wheel with a whole dist-info folder: InputError is raised for any other. The checks find the other faults."""

    metadata_file = "METADATA"

    def __init__(self, scan: Scan, settings: WheelSettings) -> None:
        Installation.__init__(self, scan)
        Distribution.__init__(self, scan.path, scan.name.project, scan.name.version, scan.size, settings)
        self.name, self.folder = scan.name, self.dist_info

    def read_metadata(self) -> bytes:
        return self.scan.read(f"{self.dist_info}/METADATA")

    def license_member(self, file: str) -> str:
        return f"{self.dist_info}/licenses/{file}"

    def member_sizes(self) -> dict[str, int]:
        return {name: member.packed_size for name, member in self.scan.members.items()}

    @cached_property
    def headers(self) -> "Message":
        """WHEEL, as installers parse it."""
        from email.parser import HeaderParser

        return HeaderParser().parsestr(self.scan.read(f"{self.dist_info}/WHEEL").decode(errors="replace"))

    def header(self, name: str) -> str:
        return str(self.headers.get(name, "")).strip()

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
