"""Settings for ``python add``, ``drop`` and ``check``."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from wheellock.core.config.section import Section


class ExtraSite(Section, frozen=True):
    """A place that names Pythons in a way that wheellock does not recognise by itself."""

    files: Annotated[str, Meta(description="The files, as a pattern in the syntax of .gitignore.")]
    match: Annotated[
        str, Meta(description="A regular expression for the line, or for a key that the version lies under.")
    ] = ""
    kind: Annotated[
        Literal["list", "pin", "floor"],
        Meta(description="A list names every Python, a pin names one or a sample, and a floor names the oldest."),
    ] = "list"

    def __post_init__(self) -> None:
        try:
            re.compile(self.match)
        except re.error as problem:
            raise ValueError(f"match is not a regular expression: {problem}") from None


class SiteSettings(Section, frozen=True):
    """Where the repository names its Pythons."""

    exclude: Annotated[
        tuple[str, ...], Meta(description="Files never to edit or check, as patterns in the syntax of .gitignore.")
    ] = ()
    extra: Annotated[tuple[ExtraSite, ...], Meta(description="Further places to edit and check.")] = ()
