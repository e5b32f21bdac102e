"""What a lock holds, in either format."""

from pathlib import Path

import msgspec
from packaging.version import Version

from wheellock.core.target import Target

# The locks that project managers keep in formats of their own, each with its tool. They are read, and never written.
NATIVE_LOCKS = {
    "uv.lock": "uv",
    "poetry.lock": "Poetry",
    "pdm.lock": "PDM",
    "pixi.lock": "pixi",
    "Pipfile.lock": "Pipenv",
}


class Pin(msgspec.Struct, frozen=True):
    """One requirement of a lock. A lock for several targets may pin a name more than once, under different markers."""

    # Canonical. Empty for a bare path or address that does not tell it.
    name: str
    # None for a pin by ``url`` in a requirements file.
    version: Version | None
    # Bare sha256 digests: others are not read.
    hashes: frozenset[str] = frozenset()
    url: str | None = None
    # As the lock spells it.
    marker: str | None = None
    # Package names, and inputs as in "-r requirements.in".
    via: tuple[str, ...] = ()
    line: int | None = None
    extras: frozenset[str] = frozenset()
    editable: bool = False
    # For a pin by path or address: the whole requirement but its marker, where that is not `name @ url`.
    spelling: str | None = None

    def __str__(self) -> str:
        return f"{self.name} @ {self.url}" if self.url else f"{self.name}=={self.version}"


class Lock(msgspec.Struct, frozen=True):
    """The contents of a lock file."""

    pins: tuple[Pin, ...] = ()
    # Lines such as --extra-index-url.
    options: tuple[str, ...] = ()
    # The numbers of lines that are not exact pins.
    loose: tuple[int, ...] = ()
    # Other locks that it brings in with -r, as spelled.
    includes: tuple[str, ...] = ()
    # The packages that a closing comment says were left out.
    omitted: frozenset[str] = frozenset()

    def pins_for(self, target: Target) -> dict[str, Pin]:
        """What the target installs, by name."""
        from wheellock.core.requirements import marker_holds

        return {pin.name: pin for pin in self.pins if not pin.marker or marker_holds(pin.marker, target)}

    @property
    def names(self) -> set[str]:
        return {pin.name for pin in self.pins}


def is_pylock(path: Path) -> bool:
    return path.suffix == ".toml"
