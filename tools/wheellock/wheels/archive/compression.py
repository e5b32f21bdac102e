"""Compresses a member's new content. The bytes depend on the content alone, not on the machine or its cores."""

from collections.abc import Sequence
from mmap import mmap

import msgspec
from isal import isal_zlib

from wheellock.system.parallel import map_parallel
from wheellock.system.stopping import raise_if_stopping

# libdeflate reaches zlib-ng's size in two thirds of the time, but takes a member whole, on one core. ISA-L is faster
# than either, but its output is a tenth larger, and differs between processors.
LARGEST_AT_ONCE = 32 << 20
# Both are within 3% of the size that zlib's default gives.
_LIBDEFLATE_LEVEL, _ZLIB_NG_LEVEL = 4, 5
_BLOCK, _WINDOW = 1 << 20, 1 << 15


class Deflated(msgspec.Struct, frozen=True):
    """Compressed content, with the size and CRC that it has once inflated."""

    size: int
    crc: int
    blocks: Sequence[bytes | bytearray]


def deflate(content: bytes | mmap) -> Deflated:
    blocks = [_at_once(content)] if len(content) <= LARGEST_AT_ONCE else _in_blocks(content)
    return Deflated(len(content), isal_zlib.crc32(content), blocks)


def _at_once(content: bytes | mmap) -> bytearray:
    from deflate import deflate_compress

    return deflate_compress(content, _LIBDEFLATE_LEVEL)


def _in_blocks(content: bytes | mmap) -> list[bytes]:
    """Side by side, as pigz does it: each block starts with the window that the one before has left."""
    from zlib_ng import zlib_ng

    def block(start: int) -> bytes:
        raise_if_stopping()
        window = content[max(0, start - _WINDOW) : start]
        deflater = zlib_ng.compressobj(_ZLIB_NG_LEVEL, wbits=-zlib_ng.MAX_WBITS, zdict=window)
        ending = zlib_ng.Z_FINISH if start + _BLOCK >= len(content) else zlib_ng.Z_SYNC_FLUSH
        return deflater.compress(content[start : start + _BLOCK]) + deflater.flush(ending)

    return map_parallel(block, range(0, len(content), _BLOCK))
