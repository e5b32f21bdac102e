"""Keeps what was slow to get between runs."""

import contextlib
import hashlib
import os
import struct
import threading
from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec
from isal.isal_zlib import crc32

from wheellock.system.cache import cache_folder

Kept = TypeVar("Kept")
# The size and the checksum of the value that follows.
_PREFIX = struct.Struct("<II")
_USUAL_SIZE = 16 << 10
_LARGEST_VALUE = 1 << 30
_WRITE_SIZE = 1 << 20
_BINARY = getattr(os, "O_BINARY", 0)


class Store(Generic[Kept]):
    """
    A folder of the cache, with a file for each key. A value that is damaged, or cannot be written, is not there.

    An appendix after the value is read only in parts, and whoever wrote it must check those.
    """

    def __init__(self, name: str, kind: type[Kept]) -> None:
        self._folder, self._decoder = str(cache_folder(name)), msgspec.msgpack.Decoder(kind)

    def load(self, key: str) -> Kept | None:
        with contextlib.suppress(struct.error, msgspec.DecodeError):
            start = self._read(key, 0, _USUAL_SIZE)
            size, checksum = _PREFIX.unpack_from(start)
            data = start[_PREFIX.size : _PREFIX.size + size]
            if len(data) < size <= _LARGEST_VALUE:
                data = self._read(key, _PREFIX.size, size)
            if crc32(data, crc32(key.encode())) == checksum:
                return self._decoder.decode(data)
        return None

    def read_appendix(self, key: str, from_end: int, size: int) -> bytes:
        """Empty if the file has gone."""
        return self._read(key, -from_end, size)

    def save(self, key: str, value: Kept, appendix: Sequence[bytes] = ()) -> bool:
        data, path = msgspec.msgpack.encode(value), self._path(key)
        data = _PREFIX.pack(len(data), crc32(data, crc32(key.encode()))) + data
        # A small value is written in place, which halves the cost: one that is read half written fails its checksum.
        is_small = len(data) < _USUAL_SIZE and not appendix
        written = path if is_small else f"{path}.{os.getpid()}.{threading.get_ident()}"
        try:
            # Private: a page tells what a private index holds.
            descriptor = os.open(written, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY, 0o600)
            with open(descriptor, "wb", buffering=0 if is_small else _WRITE_SIZE) as file:
                file.writelines((data, *appendix))
            if not is_small:
                os.replace(written, path)
        except OSError:
            with contextlib.suppress(OSError):
                os.remove(written)
            return False
        return True

    def _read(self, key: str, position: int, size: int) -> bytes:
        """Without a file object, whose extra system calls would each hand the GIL to another thread."""
        with contextlib.suppress(OSError):
            descriptor = os.open(self._path(key), os.O_RDONLY | _BINARY)
            try:
                if position:
                    os.lseek(descriptor, position, os.SEEK_SET if position > 0 else os.SEEK_END)
                return os.read(descriptor, size)
            finally:
                os.close(descriptor)
        return b""

    def _path(self, key: str) -> str:
        return f"{self._folder}{os.sep}{hashlib.sha256(key.encode()).hexdigest()}"
