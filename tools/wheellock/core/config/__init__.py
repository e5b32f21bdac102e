"""The project's settings: ``[tool.wheellock]`` in pyproject.toml, or wheellock.toml."""

from pathlib import Path
from typing import Annotated

import msgspec

from wheellock.core.config.audit import AuditSettings
from wheellock.core.config.indexes import IndexSettings
from wheellock.core.config.locks import LockFamily, ResolverName
from wheellock.core.config.pythons import SiteSettings
from wheellock.core.config.release import ReleaseSettings
from wheellock.core.config.section import Section
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.platform import Platform
from wheellock.core.python import Python


class Settings(Section, frozen=True):
    """Settings for wheellock."""

    pythons: Annotated[tuple[Python, ...], msgspec.Meta(description="The Pythons that the project supports.")] = ()
    platforms: Annotated[
        tuple[Platform, ...],
        msgspec.Meta(description="The platforms to lock for, and that a release needs wheels for."),
    ] = ()
    lock: tuple[LockFamily, ...] = ()
    nightlies: Annotated[
        dict[str, str], msgspec.Meta(description='Each nightly package and its stable successor, or "" for none.')
    ] = {}
    resolver: Annotated[ResolverName, msgspec.Meta(description="The program that chooses versions.")] = "uv"
    exclude_newer: Annotated[
        str | None, msgspec.Meta(description="Lock only files uploaded by this date or time, such as 2025-01-31.")
    ] = None
    dependencies: Annotated[
        dict[str, tuple[str, ...]],
        msgspec.Meta(description='For "name" or "name==1.0", what its sdist depends on, so that it need not be built.'),
    ] = {}
    index: IndexSettings = msgspec.field(default_factory=IndexSettings)
    wheels: WheelSettings = msgspec.field(default_factory=WheelSettings)
    sites: SiteSettings = SiteSettings()
    audit: AuditSettings = msgspec.field(default_factory=AuditSettings)
    release: ReleaseSettings = ReleaseSettings()


class Config(msgspec.Struct, frozen=True):
    """``root`` is the folder of the settings file, or the working folder where ``file`` is None."""

    root: Path
    file: Path | None = None
    settings: Settings = msgspec.field(default_factory=Settings)
