"""Settings for ``rename`` and ``verify``."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section
from wheellock.core.sizes import Size


class Waiver(Section, frozen=True):
    """A finding to accept. As a string it is `CODE`, `CODE:PATTERN` or `CODE:PATTERN # reason`."""

    code: Annotated[str, Meta(description="The code of the finding.")]
    pattern: Annotated[
        str, Meta(description="A glob for what the finding is about: a file, a member, a library or a name.")
    ] = "*"
    reason: Annotated[str | None, Meta(description="Why it is accepted. Reports and the manifest show it.")] = None

    @classmethod
    def of(cls, entry: "str | Waiver") -> "Waiver":
        if isinstance(entry, Waiver):
            return cls(entry.code.lower(), entry.pattern, entry.reason)
        waiver, _, reason = entry.partition(" #")
        code, _, pattern = waiver.partition(":")
        return cls(code.strip().lower(), pattern.strip() or "*", reason.strip() or None)

    def __str__(self) -> str:
        return self.code if self.pattern == "*" else f"{self.code}:{self.pattern}"


class WheelSettings(Section, frozen=True):
    """How wheels are tagged and checked."""

    plat: Annotated[
        str | tuple[str, ...] | None,
        Meta(
            description="The platform tag that `rename` gives Linux wheels, or a list with one for each architecture."
        ),
    ] = None
    lib_dirs: Annotated[
        tuple[Path, ...], Meta(description="Folders that `rename` searches first for libraries to bundle.")
    ] = ()
    exclude: Annotated[
        tuple[str, ...], Meta(description="Patterns for libraries that users supply, such as `libcuda.so.*`.")
    ] = ()
    max_size: Annotated[
        dict[str, Size], Meta(description="Size limits by file-name pattern. The first match counts, and `*` is last.")
    ] = {}
    pypi: Annotated[bool, Meta(description="Apply PyPI's upload rules. Turn it off for a private index.")] = True
    ignore: Annotated[
        tuple[str | Waiver, ...], Meta(description="Findings of `verify` to accept. The gate accepts them too.")
    ] = ()
    imports: Annotated[
        tuple[str, ...], Meta(description="Modules to import. The default is each top-level package.")
    ] = ()
    extras: Annotated[tuple[str, ...], Meta(description="Extras to install and import with, one after another.")] = ()
    snippets: Annotated[tuple[str, ...], Meta(description="Python code to run once the wheel is installed.")] = ()
    timeout: Annotated[float, Meta(gt=0, le=1e6, description="Seconds for each import, script or snippet.")] = 120
    build_timeout: Annotated[float, Meta(gt=0, le=1e6, description="Seconds for building each sdist.")] = 3600
    bats: Annotated[tuple[Path, ...], Meta(description="bats suites, as files or folders, to run on each wheel.")] = ()
    bats_program: Annotated[Path | None, Meta(description="The bats program. The default is the one on PATH.")] = None
    bats_timeout: Annotated[float, Meta(gt=0, le=1e6, description="Seconds for each bats suite.")] = 1800

    @property
    def plats(self) -> tuple[str, ...]:
        return (self.plat,) if isinstance(self.plat, str) else self.plat or ()

    @property
    def waivers(self) -> list[Waiver]:
        return list(map(Waiver.of, self.ignore))
