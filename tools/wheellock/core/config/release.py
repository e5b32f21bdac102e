"""Settings for ``release check``."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.platform import Platform


class ReleaseSettings(Section, frozen=True):
    """What the gate expects of a release."""

    platforms: Annotated[
        tuple[Platform, ...], Meta(description="The platforms that need wheels, if not those that are locked for.")
    ] = ()
    allow_prereleases: Annotated[
        tuple[str, ...], Meta(description="Packages whose pre-releases a final version may depend on.")
    ] = ()
    notes: Annotated[Path | None, Meta(description="Release notes, which must have a section for the version.")] = None
