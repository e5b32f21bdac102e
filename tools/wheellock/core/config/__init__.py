"""The project's settings: ``[tool.wheellock]`` in pyproject.toml, or wheellock.toml."""

from pathlib import Path

import msgspec

from wheellock.core.config.locks import IndexSettings, LockFamily
from wheellock.core.config.release import ReleaseSettings
from wheellock.core.config.section import Section
from wheellock.core.config.versions import SiteSettings
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.platform import Platform
from wheellock.core.python import Python


class Settings(Section, frozen=True):
    """Settings for wheellock."""

    pythons: tuple[Python, ...] = ()
    platforms: tuple[Platform, ...] = ()
    lock: tuple[LockFamily, ...] = ()
    nightlies: dict[str, str] = {}
    index: IndexSettings = IndexSettings()
    wheels: WheelSettings = msgspec.field(default_factory=WheelSettings)
    sites: SiteSettings = SiteSettings()
    release: ReleaseSettings = ReleaseSettings()


class Config(msgspec.Struct, frozen=True):
    """``root`` is the folder of the settings file, or the working folder where ``file`` is None."""

    root: Path
    file: Path | None = None
    settings: Settings = msgspec.field(default_factory=Settings)
