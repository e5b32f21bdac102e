"""Settings for ``rename`` and ``verify``."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.sizes import Size


class WheelSettings(Section, frozen=True):
    """How wheels are tagged and checked."""

    plat: Annotated[str | None, Meta(description="The platform tag that `rename` gives Linux wheels.")] = None
    exclude: Annotated[
        tuple[str, ...], Meta(description="Patterns for libraries that users supply, such as `libcuda.so.*`.")
    ] = ()
    max_size: Annotated[
        dict[str, Size], Meta(description="Size limits by file-name pattern. The first match counts, and `*` is last.")
    ] = {}
    pypi: Annotated[bool, Meta(description="Apply PyPI's upload rules. Turn it off for a private index.")] = True
    ignore: Annotated[
        tuple[str, ...],
        Meta(description="Findings to leave out, as `CODE` or `CODE:PATTERN`. A pattern matches a member or a wheel."),
    ] = ()
    imports: Annotated[
        tuple[str, ...], Meta(description="Modules to import. The default is each top-level package.")
    ] = ()
    extras: Annotated[tuple[str, ...], Meta(description="Extras to install and import with, one after another.")] = ()
    snippets: Annotated[tuple[str, ...], Meta(description="Python code to run once the wheel is installed.")] = ()
    timeout: Annotated[float, Meta(gt=0, le=1e6, description="Seconds for each import, script or snippet.")] = 120
    bats: Annotated[tuple[Path, ...], Meta(description="bats suites, as files or folders, to run on each wheel.")] = ()
    bats_program: Annotated[Path | None, Meta(description="The bats program. The default is the one on PATH.")] = None
    bats_timeout: Annotated[float, Meta(gt=0, le=1e6, description="Seconds for each bats suite.")] = 1800
