"""Settings for ``release check``."""

from pathlib import Path

from wheellock.core.config.section import Section
from wheellock.core.platform import Platform


class ReleaseSettings(Section, frozen=True):
    """What the gate expects of a release."""

    platforms: tuple[Platform, ...] = ()
    allow_prereleases: tuple[str, ...] = ()
    notes: Path | None = None
