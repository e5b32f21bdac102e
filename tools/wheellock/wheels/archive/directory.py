"""Reads the structure of a zip file, strictly, without unpacking anything."""

import os
import re
import struct
from collections import Counter
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, error
from wheellock.core.sizes import human_size
from wheellock.wheels.archive import records
from wheellock.wheels.archive.records import Member

MOST_MEMBERS = 300_000
LARGEST_DIRECTORY = 128 << 20
LARGEST_UNPACKED = 64 << 30
# No real wheel is both this large and this compressible.
LARGEST_AT_ANY_RATIO, HIGHEST_RATIO = 8 << 30, 50

# What PyPI refuses in an archive that can still be read. Packing it again mends all but the first two.
DUPLICATE, CONTROL_CHARACTER = "zip-duplicate", "zip-control-character"
FLAWS = {
    DUPLICATE: "{} is in the archive more than once",
    CONTROL_CHARACTER: "the name {!r} holds a control character",
    "zip-name-encoding": "the name {} is not stored and marked as UTF-8",
    "zip-data-descriptor": "{} has a data descriptor, as when a zip is written to a pipe",
    "zip-header-mismatch": "the local header of {} disagrees with the central directory",
    "zip-comment": "{} has a zip comment",
    "zip-extra-field": "{} has a repeated or malformed extra field",
    "zip-stray-bytes": "there are stray bytes {}",
    "zip-end-record": "the zip's end record has {}",
}
REPACK = "Pack the wheel again, for example with `wheel unpack` and `wheel pack`."

# A name that starts at the root or with a drive letter, or is empty.
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:|$")
# A name that has ".." as one of its parts. C code would take a NUL for its end.
_CLIMBS = re.compile(r"(?:^|[/\\])\.\.(?:[/\\\0]|$)")
_CONTROL = re.compile(r"[\0-\x1f\x7f]")


def damaged(path: Path, cause: str) -> InputError:
    message = f"the zip archive is damaged: {cause}"
    return InputError("zip-damaged", message, path, fix="Copy, download or build the wheel again.")


def read_directory(path: Path, file: BinaryIO) -> tuple[dict[str, Member], list[Finding]]:
    """The members by name, in the order of their data, and one finding for each kind of flaw."""
    reader = _DirectoryReader(path, file)
    try:
        return reader.members(), reader.findings()
    except struct.error:
        raise damaged(path, "a record is truncated") from None


class _DirectoryReader:
    """Reads the records of one zip file, and keeps count of their flaws."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file = path, file
        self.first_flaws: dict[str, str] = {}
        self.flaw_counts: Counter[str] = Counter()

    def members(self) -> dict[str, Member]:
        count, start, end, shift = self._end_records()
        listed = sorted(self._central_records(start, end, shift), key=attrgetter("offset"))
        if count not in (len(listed), records.FULL_16):
            self._flaw("zip-end-record", f"a count of {count:,} for {len(listed):,} members")
        unpacked = sum(member.size for member in listed)
        limit = min(LARGEST_UNPACKED, max(LARGEST_AT_ANY_RATIO, HIGHEST_RATIO * end))
        if unpacked > limit:
            raise self._too_large(f"unpacks to {human_size(unpacked)}", f"{human_size(limit)} for a file of its size")
        members: dict[str, Member] = {}
        if (listed[0].offset if listed else start) > 0:
            self._flaw("zip-stray-bytes", "before the first member")
        for index, member in enumerate(listed, 1):
            self._check_local_record(member, listed[index].offset if index < len(listed) else start)
            if member.name in members:
                self._flaw(DUPLICATE, member.name)
            members[member.name] = member
        return members

    def findings(self) -> list[Finding]:
        found = []
        for code, subject in self.first_flaws.items():
            more = f" (and {others:,} more)" if (others := self.flaw_counts[code] - 1) else ""
            found.append(error(code, FLAWS[code].format(subject) + more, self.path, fix=REPACK))
        return found

    def _end_records(self) -> tuple[int, int, int, int]:
        """The count of members, where the directory starts and ends, and the length of anything put in front."""
        length = self.file.seek(0, os.SEEK_END)
        tail_start = self.file.seek(max(0, length - records.END.size - records.FULL_16))
        tail = self.file.read()
        found = tail.rfind(records.END_SIGNATURE, 0, len(tail) - records.END.size + len(records.END_SIGNATURE))
        if found < 0:
            raise damaged(self.path, "it has no end record, so it is truncated or is not a zip file")
        *_, count, size, offset, comment_length = records.END.unpack_from(tail, found)
        end = tail_start + found
        if end + records.END.size + comment_length != length:
            self._flaw("zip-stray-bytes", "trailing after the end of the archive")
        if end >= records.LOCATOR.size + records.END64.size:
            signature, _, stated, _ = self._record(records.LOCATOR, end - records.LOCATOR.size)
            if signature == records.LOCATOR_SIGNATURE:
                end, count, size, offset = self._zip64_end(end - records.LOCATOR.size - records.END64.size, stated)
        if count > MOST_MEMBERS:
            raise self._too_large(f"has {count:,} members", f"{MOST_MEMBERS:,}")
        if size > LARGEST_DIRECTORY:
            raise self._too_large(f"lists its members in {human_size(size)}", human_size(LARGEST_DIRECTORY))
        if size + offset > end:
            raise damaged(self.path, "its central directory is not where the end record says")
        return count, end - size, end, end - size - offset

    def _zip64_end(self, usual: int, stated: int) -> tuple[int, int, int, int]:
        for position in (usual, min(usual, stated)):
            signature, *_, count, size, offset = self._record(records.END64, position)
            if signature == records.END64_SIGNATURE:
                if stated != usual:
                    self._flaw("zip-end-record", "ZIP64 extensible data or a wrong offset")
                return position, count, size, offset
        raise damaged(self.path, "its ZIP64 end record is missing")

    def _central_records(self, start: int, end: int, shift: int) -> Iterator[Member]:
        read = self.file.read
        # Most members have the same time and mode; sharing the numbers saves a tenth of all memory.
        shared = cache(int)
        position = self.file.seek(start)
        for _ in range(MOST_MEMBERS + 1):
            if position >= end:
                return
            fields = records.CENTRAL.unpack(read(records.CENTRAL.size))
            signature, _, system, _, flags, method, time, crc, packed_size, size = fields[:10]
            name_length, extras_length, comment_length, _, _, attributes, offset = fields[10:]
            if signature != records.CENTRAL_SIGNATURE:
                raise damaged(self.path, "its central directory is corrupt")
            name = self._checked_name(read(name_length), flags)
            if extras_length:
                size, packed_size, offset = self._widened(name, read(extras_length), size, packed_size, offset)
            if comment_length and read(comment_length):
                self._flaw("zip-comment", name)
            if flags & records.ENCRYPTED_FLAG or method not in (records.STORED, records.DEFLATED):
                how = "encrypted" if flags & records.ENCRYPTED_FLAG else f"packed with compression method {method}"
                raise InputError("zip-method", f"{name} is {how}", self.path, fix="Pack it with plain deflate.")
            position += records.CENTRAL.size + name_length + extras_length + comment_length
            yield Member(name, size, packed_size, crc, method, shared(time), system, shared(attributes), offset + shift)
        raise self._too_large("has too many members", f"{MOST_MEMBERS:,}")

    def _checked_name(self, raw: bytes, flags: int) -> str:
        name = _decoded(raw)
        is_marked_utf8 = flags & records.UTF8_FLAG and name.encode() == raw
        if not (raw.isascii() or is_marked_utf8):
            self._flaw("zip-name-encoding", name)
        if _ABSOLUTE.match(name) or (".." in name and _CLIMBS.search(name)):
            message = f"the member {name!r} has an unsafe path, which leads outside the folder it is unpacked in"
            raise InputError("unsafe-path", message, self.path, fix="Do not install it. Build the wheel again.")
        if _CONTROL.search(name):
            self._flaw(CONTROL_CHARACTER, name)
        return name

    def _check_local_record(self, member: Member, next_offset: int) -> None:
        name = member.name
        if member.offset + records.LOCAL.size > next_offset:
            raise damaged(self.path, f"{name} overlaps what follows it")
        fields = self._record(records.LOCAL, member.offset)
        signature, _, flags, method, _, crc, packed_size, size, name_length, extras_length = fields
        if signature != records.LOCAL_SIGNATURE or _decoded(self.file.read(name_length)) != name:
            raise damaged(self.path, f"the local header of {name} is missing or has another name")
        if extras_length:
            size, packed_size = self._widened(name, self.file.read(extras_length), size, packed_size)
        gap = next_offset - (member.offset + records.LOCAL.size + name_length + extras_length + member.packed_size)
        if gap < 0:
            raise damaged(self.path, f"{name} overlaps what follows it")
        if flags & records.DESCRIPTOR_FLAG:
            self._flaw("zip-data-descriptor", name)
        elif (method, crc, packed_size, size) != (member.method, member.crc, member.packed_size, member.size):
            self._flaw("zip-header-mismatch", name)
        elif gap:
            self._flaw("zip-stray-bytes", f"after {name}")

    def _widened(self, name: str, extras: bytes, *values: int) -> tuple[int, ...]:
        """The values, with each full one taken from the ZIP64 extra field."""
        fields: dict[int, bytes] = {}
        while len(extras) >= records.EXTRA.size:
            kind, length = records.EXTRA.unpack_from(extras)
            end = records.EXTRA.size + length
            body, extras = extras[records.EXTRA.size : end], extras[end:]
            is_ambiguous = kind in fields and kind in (records.ZIP64_EXTRA, records.UNICODE_PATH_EXTRA)
            if len(body) < length or is_ambiguous:
                self._flaw("zip-extra-field", name)
            fields.setdefault(kind, body)
        if extras:
            self._flaw("zip-extra-field", name)
        if records.ZIP64_EXTRA not in fields:
            return values
        if len(fields[records.ZIP64_EXTRA]) not in (0, 8, 16, 24, 28):
            self._flaw("zip-extra-field", name)
        wide = iter(struct.unpack_from(f"<{values.count(records.FULL_32)}Q", fields[records.ZIP64_EXTRA]))
        return tuple(next(wide) if value == records.FULL_32 else value for value in values)

    def _record(self, layout: struct.Struct, position: int) -> tuple[Any, ...]:
        self.file.seek(position)
        return layout.unpack(self.file.read(layout.size))

    def _flaw(self, code: str, subject: str) -> None:
        self.first_flaws.setdefault(code, subject)
        self.flaw_counts[code] += 1

    def _too_large(self, what: str, limit: str) -> InputError:
        message = f"the archive {what}, which is over the limit of {limit}"
        return InputError("too-large", message, self.path, fix="Check that it is a wheel, or split the project.")


def _decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("cp437")
