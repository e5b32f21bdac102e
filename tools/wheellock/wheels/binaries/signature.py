"""Compares the code signature of a Mach-O slice with the pages that it signs, as macOS does when it maps them."""

import hashlib
import struct
from mmap import mmap
from typing import Literal

Signature = Literal["absent", "valid", "stale"]

_EMBEDDED_SIGNATURE, _CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
# The first code directory, and the alternatives that hold the same pages under other hashes.
_DIRECTORY_SLOTS = (0, *range(0x1000, 0x1005))
_ENTITLEMENT_SLOTS = (5, 7)
_AD_HOC = 0x2
# By hash type, from the one that macOS likes least to the one that it likes best. Type 3 is cut to 20 bytes.
_HASHES = {1: hashlib.sha1, 3: hashlib.sha256, 2: hashlib.sha256, 4: hashlib.sha384}
# magic, where the hashes start, how many pages, how many bytes are signed, hash size and type, log2 of the page size
_DIRECTORY = struct.Struct(">I12xI8xIIBBxB")
_MOST_BLOBS = 64
# Real pages are 4 or 16 KiB. The floor bounds the work that a corrupt file can ask for.
_SMALLEST_PAGE = 1 << 10


def check_signature(buffer: bytes | mmap, start: int, offset: int, size: int) -> Signature:
    """The slice begins at ``start``. Its signature has ``size`` bytes, and lies ``offset`` bytes into it."""
    signature = buffer[start + offset : start + offset + size]
    if len(signature) < size:
        raise ValueError("the Mach-O file is cut short")
    try:
        directory = max(_code_directories(signature), key=_preference)
        return "valid" if _pages_match(buffer, start, offset, directory) else "stale"
    except (struct.error, ValueError):
        return "stale"


def has_entitlements(signature: bytes) -> bool:
    try:
        return any(slot in _ENTITLEMENT_SLOTS for slot, _ in _blobs(signature))
    except (struct.error, ValueError):
        return False


def has_certificate(signature: bytes) -> bool:
    """Whether someone signed it, with a Developer ID for example. An ad hoc signature has only the hashes."""
    try:
        return any(not int.from_bytes(directory[12:16]) & _AD_HOC for directory in _code_directories(signature))
    except (struct.error, ValueError):
        return False


def _code_directories(signature: bytes) -> list[bytes]:
    return [signature[place:] for slot, place in _blobs(signature) if slot in _DIRECTORY_SLOTS]


def _blobs(signature: bytes) -> list[tuple[int, int]]:
    """The slot and the offset of each part of a signature."""
    magic, _, count = struct.unpack_from(">3I", signature)
    if magic != _EMBEDDED_SIGNATURE or count > _MOST_BLOBS:
        raise ValueError("not a signature")
    return [struct.unpack_from(">2I", signature, 12 + 8 * index) for index in range(count)]


def _preference(directory: bytes) -> int:
    *_, hash_type, _ = _DIRECTORY.unpack_from(directory)
    return list(_HASHES).index(hash_type)


def _pages_match(buffer: bytes | mmap, start: int, length: int, directory: bytes) -> bool:
    magic, hashes_at, pages, signed, hash_size, hash_type, page_bits = _DIRECTORY.unpack_from(directory)
    page_size = 1 << page_bits if page_bits else max(length, _SMALLEST_PAGE)
    if magic != _CODE_DIRECTORY or page_size < _SMALLEST_PAGE or not hash_size:
        return False
    places, hasher = range(0, length, page_size), _HASHES[hash_type]
    if signed != length or pages != len(places):
        return False
    with memoryview(buffer) as whole, whole[start : start + length] as code:
        actual = b"".join([hasher(code[place : place + page_size]).digest()[:hash_size] for place in places])
    return actual == directory[hashes_at : hashes_at + pages * hash_size]
