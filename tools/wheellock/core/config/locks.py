"""Settings for ``lock``."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.platform import Platform
from wheellock.core.python import Python

ResolverName = Literal["uv", "pip-tools"]
ResolutionMode = Literal["highest", "lowest-direct", "lowest"]
HeaderStyle = Literal["wheellock", "pip-compile", "none"]
# The keys of a family, beside its source and output, that name files.
PATH_KEYS = ("constraints", "override", "build_constraint")


class LockFamily(Section, frozen=True):
    """One set of inputs, and the locks made from it."""

    source: Annotated[
        str | tuple[str, ...], Meta(description="Requirements files, pyproject.toml, setup.cfg or setup.py.")
    ] = "requirements.in"
    output: Annotated[
        str,
        Meta(
            description="The lock's name, with {python} (3_13), {python_dotted} (3.13), "
            "{python_compact} (313) and {platform}. "
            "A * here and in `source` makes a family of each input. A name like pylock.NAME.toml selects PEP 751."
        ),
    ] = "requirements_lock_{python}.txt"
    pythons: Annotated[tuple[Python, ...], Meta(description="This family's Pythons, if not the project's.")] = ()
    platforms: Annotated[tuple[Platform, ...], Meta(description="This family's platforms, if not the project's.")] = ()
    constraints: Annotated[
        tuple[str, ...],
        Meta(description="Constraints files. With {python} and {platform} they can name an earlier family's locks."),
    ] = ()
    extras: Annotated[tuple[str, ...], Meta(description="Extras to take from a pyproject.toml source.")] = ()
    groups: Annotated[tuple[str, ...], Meta(description="Dependency groups to take from pyproject.toml.")] = ()
    all_extras: Annotated[bool, Meta(description="Take every extra of the source.")] = False
    override: Annotated[
        str | tuple[str, ...], Meta(description="Files of requirements that replace all others on the same packages.")
    ] = ()
    build_constraint: Annotated[
        str | tuple[str, ...], Meta(description="Constraints files for what a build backend needs.")
    ] = ()
    resolution: Annotated[ResolutionMode, Meta(description="Which of the versions that fit to prefer.")] = "highest"
    exclude_newer: Annotated[str | None, Meta(description="This family's cutoff, if not the project's.")] = None
    universal: Annotated[
        bool | None, Meta(description="One lock for every platform, and every Python from the family's oldest up.")
    ] = None
    hashes: Annotated[bool | None, Meta(description="Whether pins have hashes. A new lock has them.")] = None
    strip_extras: Annotated[bool | None, Meta(description="Whether pins lose their extras. A new lock keeps them.")] = (
        None
    )
    omit: Annotated[tuple[str, ...], Meta(description="Packages that are resolved, but left out of the lock.")] = ()
    header: Annotated[
        HeaderStyle | None,
        Meta(description="The opening comment. A lock keeps its own, and a new one gets wheellock's."),
    ] = None
    command: Annotated[str | None, Meta(description="What the header says to run; placeholders as in output.")] = None

    @property
    def sources(self) -> tuple[str, ...]:
        return _listed(self.source)

    @property
    def overrides(self) -> tuple[str, ...]:
        return _listed(self.override)

    @property
    def build_constraints(self) -> tuple[str, ...]:
        return _listed(self.build_constraint)

    @property
    def is_per_python(self) -> bool:
        """Whether each Python has a lock of its own."""
        return "{python" in self.output

    def changed(self, keys: Mapping[str, object]) -> "LockFamily":
        return msgspec.structs.replace(self, **keys)

    def describes(self, family: "LockFamily") -> bool:
        """Whether this table of the settings is the one for that family. A * in it stands for any name."""
        ours, theirs = ((each.output, *each.sources) for each in (self, family))
        return len(ours) == len(theirs) and all(map(_matches, ours, theirs))


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(re.escape(os.path.normpath(pattern)).replace(r"\*", ".+"), os.path.normpath(name)))


def _listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value
