"""Streams the members of a zip file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip_lib, isal_zlib

from wheellock.system.stopping import raise_if_stopping
from wheellock.wheels.archive import records
from wheellock.wheels.archive.directory import damaged
from wheellock.wheels.archive.records import Member

CHUNK = 1 << 20
# Its stub calls the class an instance.
_CorruptDataError = cast(type[Exception], igzip_lib.IsalError)


def packed_chunks(file: BinaryIO, member: Member) -> Iterator[bytes]:
    """The member's bytes as they lie in the archive."""
    _seek_to_data(file, member)
    for left in range(member.packed_size, 0, -CHUNK):
        raise_if_stopping()
        chunk = file.read(min(left, CHUNK))
        if len(chunk) < min(left, CHUNK):
            raise _damaged(file, member, "is truncated")
        yield chunk


def whole(file: BinaryIO, member: Member) -> bytes:
    """The member's content, checked. Most members are small, and one call to the inflater does for them."""
    if member.method == records.DEFLATED and member.packed_size <= CHUNK:
        raise_if_stopping()
        _seek_to_data(file, member)
        inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
        try:
            content = inflater.decompress(file.read(member.packed_size), member.size + 1)
        except _CorruptDataError:
            content = b""
        if inflater.eof and (len(content), isal_zlib.crc32(content)) == (member.size, member.crc):
            return content
    # This way also tells what is wrong with a member.
    return b"".join(chunks(file, member))


def chunks(
    file: BinaryIO, member: Member, relay: Callable[[Iterator[bytes]], Iterator[bytes]] = iter
) -> Iterator[bytes]:
    """
    The member's content, checked against its size as it comes and against its CRC at the end. It passes through
    ``relay`` before it is checked, which may leave the inflating to another thread.
    """
    size = crc = 0
    # Some writers give an empty member the method "deflated" and no data.
    inflate = member.method == records.DEFLATED and member.packed_size
    for chunk in relay(_inflated(file, member) if inflate else packed_chunks(file, member)):
        size += len(chunk)
        if size > member.size:
            break
        crc = isal_zlib.crc32(chunk, crc)
        yield chunk
    if size != member.size:
        raise _damaged(file, member, "does not have the size that its header states")
    if crc != member.crc:
        raise _damaged(file, member, "fails its CRC check")


def _seek_to_data(file: BinaryIO, member: Member) -> None:
    file.seek(member.offset)
    header = file.read(records.LOCAL.size)
    if len(header) < records.LOCAL.size:
        raise _damaged(file, member, "is truncated")
    name_length, extras_length = records.LOCAL.unpack(header)[-2:]
    file.read(name_length + extras_length)


def _inflated(file: BinaryIO, member: Member) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
    try:
        for packed in packed_chunks(file, member):
            yield inflater.decompress(packed, CHUNK)
            while not (inflater.eof or inflater.needs_input):
                yield inflater.decompress(b"", CHUNK)
            if inflater.eof:
                return
        # The inflater can hold back output after it has taken the last of its input.
        while not inflater.eof and (rest := inflater.decompress(b"", CHUNK)):
            yield rest
    except _CorruptDataError:
        pass
    if not inflater.eof:
        raise _damaged(file, member, "has corrupt compressed data, so its CRC cannot match")


def _damaged(file: BinaryIO, member: Member, cause: str) -> Exception:
    return damaged(Path(file.name), f"{member.name} {cause}")
