"""Settings for ``rename`` and ``verify``."""

from pathlib import Path

from wheellock.core.config.section import Section
from wheellock.core.sizes import Size


class WheelSettings(Section, frozen=True):
    """How wheels are tagged and checked."""

    plat: str | None = None
    exclude: tuple[str, ...] = ()
    max_size: dict[str, Size] = {}
    bats: tuple[Path, ...] = ()
