"""Settings for ``release check``."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.config.wheels import Waiver
from wheellock.core.platform import Platform
from wheellock.core.python import Python


class ReleaseSettings(Section, frozen=True):
    """What the gate expects of a release."""

    platforms: Annotated[
        tuple[Platform, ...], Meta(description="The platforms that need wheels, if not those that are locked for.")
    ] = ()
    allow_prereleases: Annotated[
        tuple[str, ...], Meta(description="Packages whose pre-releases a final version may depend on.")
    ] = ()
    absent: Annotated[
        dict[str, tuple[Python, ...]],
        Meta(description='Pythons that need no wheel on one platform, such as `{ windows-amd64 = ["3.14t"] }`.'),
    ] = {}
    ignore: Annotated[tuple[str | Waiver, ...], Meta(description="Findings of the gate to accept, of any code.")] = ()
    notes: Annotated[Path | None, Meta(description="Release notes, which must have a section for the version.")] = None

    def __post_init__(self) -> None:
        for name in self.absent:
            Platform.parse(name)

    @property
    def absent_pythons(self) -> list[tuple[Platform, tuple[Python, ...]]]:
        return [(Platform.parse(name), pythons) for name, pythons in self.absent.items()]
