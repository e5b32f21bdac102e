"""The name of a wheel file."""

from pathlib import Path

import msgspec
from packaging.tags import Tag, parse_tag
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from wheellock.core.errors import InputError


class WheelName(msgspec.Struct, frozen=True):
    """Each part as the file spells it, which may not be its normal form."""

    project: str
    version: str
    build: str | None
    pythons: tuple[str, ...]
    abis: tuple[str, ...]
    platforms: tuple[str, ...]

    @classmethod
    def of(cls, path: Path) -> "WheelName":
        try:
            parse_wheel_filename(path.name)
        except InvalidWheelFilename as problem:
            fix = "Name it PROJECT-VERSION-PYTHON-ABI-PLATFORM.whl."
            raise InputError("file-name", f"the file name is not a wheel's: {problem}", path, fix=fix) from None
        project, version, *build, pythons, abis, platforms = path.name.removesuffix(".whl").split("-")
        tags = (tuple(part.split(".")) for part in (pythons, abis, platforms))
        return cls(project, version, build[0] if build else None, *tags)

    @property
    def tags(self) -> frozenset[Tag]:
        return parse_tag(self._compressed_tags)

    @property
    def _compressed_tags(self) -> str:
        return "-".join(".".join(part) for part in (self.pythons, self.abis, self.platforms))

    def __str__(self) -> str:
        return "-".join(filter(None, (self.project, self.version, self.build, self._compressed_tags))) + ".whl"
