"""Keeps what was slow to get between runs."""

import contextlib
import hashlib
import os
import struct
import threading
from typing import Generic, TypeVar

import msgspec
from isal.isal_zlib import crc32

from wheellock.system.cache import cache_folder

Kept = TypeVar("Kept")
# The size and the checksum of the value that follows.
_PREFIX = struct.Struct("<II")
_BINARY = getattr(os, "O_BINARY", 0)


class Store(Generic[Kept]):
    """
    A folder of the cache, with a file for each key. A value that is damaged, or cannot be written, is not there.

    An appendix after the value is read only in parts, and whoever wrote it must check those.
    """

    def __init__(self, name: str, kind: type[Kept]) -> None:
        self._folder, self._decoder = str(cache_folder(name)), msgspec.msgpack.Decoder(kind)

    def load(self, key: str) -> Kept | None:
        with contextlib.suppress(OSError, struct.error, msgspec.DecodeError), open(self._path(key), "rb") as file:
            size, checksum = _PREFIX.unpack(file.read(_PREFIX.size))
            # A damaged size must not be taken at its word.
            data = file.read(min(size, 64 << 20))
            if crc32(data, crc32(key.encode())) == checksum:
                return self._decoder.decode(data)
        return None

    def read_appendix(self, key: str, from_end: int, size: int) -> bytes:
        """Empty if the file has gone."""
        with contextlib.suppress(OSError), open(self._path(key), "rb", buffering=0) as file:
            file.seek(-from_end, os.SEEK_END)
            return file.read(size)
        return b""

    def save(self, key: str, value: Kept, appendix: bytes = b"") -> bool:
        data, path = msgspec.msgpack.encode(value), self._path(key)
        temporary = f"{path}.{os.getpid()}.{threading.get_ident()}"
        try:
            # Private: a page tells what a private index holds.
            with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY, 0o600), "wb") as file:
                file.write(_PREFIX.pack(len(data), crc32(data, crc32(key.encode()))) + data)
                file.write(appendix)
            os.replace(temporary, path)
        except OSError:
            with contextlib.suppress(OSError):
                os.remove(temporary)
            return False
        return True

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, hashlib.sha256(key.encode()).hexdigest())
