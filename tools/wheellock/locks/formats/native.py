"""The versions in the lock files of uv, Poetry, PDM, Pipenv and pixi, which a project's first lock starts from."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.requirements import marker_holds, parse_version
from wheellock.core.target import Target
from wheellock.core.text import TextFile, read_text
from wheellock.core.toml import parse_toml
from wheellock.locks.formats.model import Pin

NATIVE_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "Pipfile.lock")


class _Entry(msgspec.Struct, rename="kebab"):
    """A package in one of these files. uv, Poetry and PDM each have their own key for where it applies."""

    name: str = ""
    version: str = ""
    resolution_markers: list[str] = []
    markers: str | dict[str, str] = ""
    marker: str = ""

    def applies_to(self, target: Target) -> bool:
        by_group = self.markers.values() if isinstance(self.markers, dict) else [self.markers]
        markers = list(filter(None, [*self.resolution_markers, *by_group, self.marker]))
        with contextlib.suppress(ValueError):
            return not markers or any(marker_holds(marker, target) for marker in markers)
        return True


def native_lock(folder: Path) -> Path | None:
    return next((folder / name for name in NATIVE_LOCKS if (folder / name).is_file()), None)


def native_pins(path: Path, target: Target) -> dict[str, Pin]:
    """Where the file has several versions of a package: one whose markers hold on the target, and then the newest."""
    try:
        entries = list(_entries(read_text(path)))
    except (msgspec.MsgspecError, ValueError, AttributeError, RecursionError) as problem:
        fix = "Have its own tool write it again."
        raise InputError("invalid-lock", f"cannot read the versions in it: {problem}", path, fix=fix) from None
    ranked = sorted(
        (entry.applies_to(target), version, canonicalize_name(entry.name))
        for entry in entries
        if (version := parse_version(entry.version.removeprefix("==")))
    )
    return {name: Pin(name, version) for _, version, name in ranked}


def _entries(file: TextFile) -> Iterator[_Entry]:
    if file.path.name == "Pipfile.lock":
        sections = msgspec.json.decode(file.text)
        for key in sections.keys() - {"_meta"}:
            for name, facts in sections[key].items():
                yield msgspec.convert({**facts, "name": name}, _Entry)
    elif file.path.name == "pixi.lock":
        import yaml

        try:
            # Every scalar as text, so that 1.10 stays a version.
            packages = yaml.load(file.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)).get("packages", [])
        except yaml.YAMLError as problem:
            raise ValueError(str(problem).partition("\n")[0]) from None
        yield from (_Entry(*_pixi_release(package)) for package in packages)
    else:
        yield from msgspec.convert(parse_toml(file).get("package", []), list[_Entry])


def _pixi_release(package: dict[str, str]) -> tuple[str, str]:
    if "name" in package:
        return package["name"], package.get("version", "")
    # A conda package is known by its file: NAME-VERSION-BUILD.conda.
    name, version, *_ = [*package.get("conda", "").rpartition("/")[2].rsplit("-", 2), ""]
    return name, version
