"""Keeps what was slow to get between runs."""

import contextlib
import hashlib
import os
import threading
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
            path = self._path(key)
            # Private: a page may list addresses that hold a token.
            with open(f"{path}.{os.getpid()}.{threading.get_ident()}", "wb", opener=_private) as file:
                file.write(msgspec.msgpack.encode(value))
            os.replace(file.name, path)

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, hashlib.sha256(key.encode()).hexdigest())


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
