"""What a lock holds, in either format."""

from pathlib import Path

import msgspec
from packaging.version import Version


class Pin(msgspec.Struct, frozen=True):
    """
    ``name`` is canonical. A pin by ``url`` has no ``version`` in a requirements file. ``hashes`` are bare sha256
    digests: others are not read. ``via`` holds package names, and inputs as in "-r requirements.in".
    """

    name: str
    version: Version | None
    hashes: frozenset[str] = frozenset()
    url: str | None = None
    marker: str | None = None
    via: tuple[str, ...] = ()
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.name} @ {self.url}" if self.url else f"{self.name}=={self.version}"


class Lock(msgspec.Struct, frozen=True):
    """``options`` are lines such as --extra-index-url. ``loose`` are the numbers of lines that are not exact pins."""

    pins: dict[str, Pin] = {}
    options: tuple[str, ...] = ()
    loose: tuple[int, ...] = ()


def is_pylock(path: Path) -> bool:
    return path.suffix == ".toml"
