"""Settings for ``lock``."""

from typing import Annotated, Literal

from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.platform import Platform
from wheellock.core.python import Python

ResolverName = Literal["uv", "pip-tools"]
ResolutionMode = Literal["highest", "lowest-direct", "lowest"]
HeaderStyle = Literal["wheellock", "pip-compile", "none"]


class LockFamily(Section, frozen=True):
    """One set of inputs, and the locks made from it."""

    source: Annotated[str | tuple[str, ...], Meta(description="Requirements files, or a pyproject.toml.")] = (
        "requirements.in"
    )
    output: Annotated[
        str,
        Meta(
            description="The lock's name, with {python} (3_13), {python_dotted} (3.13), "
            "{python_compact} (313) and {platform}. A name like pylock.*.toml selects PEP 751."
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
    header: Annotated[
        HeaderStyle, Meta(description="The opening comment. Only wheellock's has the digest that spares a resolve.")
    ] = "wheellock"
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


def _listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value
