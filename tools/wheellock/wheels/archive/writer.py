"""Writes a zip file that PyPI accepts, from members that are compressed already."""

import hashlib
import struct
import time
from collections.abc import Iterable
from typing import BinaryIO

import msgspec

from wheellock.wheels.archive import records
from wheellock.wheels.archive.compression import Deflated
from wheellock.wheels.archive.records import FULL_16, FULL_32, Member

_PLAIN_VERSION, _ZIP64_VERSION = 20, 45
_YEAR_1980, _YEAR_2108 = 315532800, 4354819200


def dos_time(seconds: int) -> int:
    """In UTC, and moved into the years that a zip file can hold."""
    year, month, day, hour, minute, second = time.gmtime(min(max(seconds, _YEAR_1980), _YEAR_2108 - 1))[:6]
    return (year - 1980) << 25 | month << 21 | day << 16 | hour << 11 | minute << 5 | second // 2


class ZipWriter:
    """Writes straight through, with no data descriptor, comment or extra field but ZIP64's."""

    def __init__(self, file: BinaryIO, *, hash_file: bool = True) -> None:
        self._file = file
        self._digest = hashlib.sha256() if hash_file else None
        self._directory = bytearray()
        self.size = 0
        self.members: dict[str, Member] = {}

    def add(self, member: Member, packed: Iterable[bytes | bytearray]) -> None:
        method = member.method if member.packed_size else records.STORED
        self.members[member.name] = member = msgspec.structs.replace(member, method=method, offset=self.size)
        name, extra = member.name.encode(), _zip64_extra(*_wide_sizes(member))
        fields = _shared_fields(member)
        self._write(records.LOCAL.pack(records.LOCAL_SIGNATURE, *fields, len(name), len(extra)) + name + extra)
        self._directory += _central_record(member, name, fields)
        for chunk in packed:
            self._write(chunk)

    def add_deflated(self, member: Member, content: Deflated) -> None:
        """Add other content under the member's name, time and mode."""
        sizes = {"size": content.size, "packed_size": sum(map(len, content.blocks))}
        self.add(msgspec.structs.replace(member, method=records.DEFLATED, crc=content.crc, **sizes), content.blocks)

    def finish(self) -> str:
        """Write the directory, and return the SHA-256 of the whole file, which is empty without ``hash_file``."""
        start = self.size
        self._write(self._directory)
        count, size = len(self.members), self.size - start
        if count >= FULL_16 or max(start, size) >= FULL_32:
            versions, rest = (_ZIP64_VERSION, _ZIP64_VERSION), records.END64.size - 12
            self._write(records.END64.pack(records.END64_SIGNATURE, rest, *versions, 0, 0, count, count, size, start))
            self._write(records.LOCATOR.pack(records.LOCATOR_SIGNATURE, 0, start + size, 1))
        narrow = (min(count, FULL_16), min(count, FULL_16), min(size, FULL_32), min(start, FULL_32))
        self._write(records.END.pack(records.END_SIGNATURE, 0, 0, *narrow, 0))
        return self._digest.hexdigest() if self._digest else ""

    def _write(self, data: bytes | bytearray) -> None:
        self.size += self._file.write(data)
        if self._digest:
            self._digest.update(data)


def _central_record(member: Member, name: bytes, fields: tuple[int, ...]) -> bytes:
    wide_offset = (member.offset,) if member.offset >= FULL_32 else ()
    extra = _zip64_extra(*_wide_sizes(member), *wide_offset)
    rest = (len(name), len(extra), 0, 0, 0, member.attributes, min(member.offset, FULL_32))
    return records.CENTRAL.pack(records.CENTRAL_SIGNATURE, fields[0], member.system, *fields, *rest) + name + extra


def _shared_fields(member: Member) -> tuple[int, ...]:
    """From the version needed to the size: the part that local and central headers have in common."""
    wide = _wide_sizes(member)
    version = _ZIP64_VERSION if wide or member.offset >= FULL_32 else _PLAIN_VERSION
    flags = 0 if member.name.isascii() else records.UTF8_FLAG
    sizes = (FULL_32, FULL_32) if wide else (member.packed_size, member.size)
    return version, flags, member.method, member.time, member.crc, *sizes


def _wide_sizes(member: Member) -> tuple[int, ...]:
    return (member.size, member.packed_size) if member.size >= FULL_32 or member.packed_size >= FULL_32 else ()


def _zip64_extra(*values: int) -> bytes:
    return struct.pack(f"<2H{len(values)}Q", records.ZIP64_EXTRA, 8 * len(values), *values) if values else b""
