"""Keeps what was slow to get between runs."""

import contextlib
import hashlib
import os
import tempfile
from typing import Generic, TypeVar

import msgspec

from wheellock.system.cache import cache_folder

Kept = TypeVar("Kept")


class Store(Generic[Kept]):
    """A value that is damaged, or cannot be written, is simply not there next time."""

    def __init__(self, name: str, kind: type[Kept]) -> None:
        self._folder, self._kind = cache_folder(name), kind

    def load(self, key: str) -> Kept | None:
        with contextlib.suppress(OSError, msgspec.DecodeError), open(self._path(key), "rb") as file:
            return msgspec.msgpack.decode(file.read(), type=self._kind)
        return None

    def save(self, key: str, value: Kept) -> None:
        with contextlib.suppress(OSError):
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(msgspec.msgpack.encode(value))
            os.replace(file.name, self._path(key))

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, hashlib.sha256(key.encode()).hexdigest())
