"""The lock files of uv, Poetry, PDM, Pipenv and pixi. They are audited, and a project's first lock starts from them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_remote
from wheellock.core.errors import InputError
from wheellock.core.requirements import marker_holds, parse_version
from wheellock.core.target import Target
from wheellock.core.text import TextFile, read_text
from wheellock.core.toml import parse_toml
from wheellock.index.policy import NamedIndexes, is_default_index
from wheellock.locks.formats.model import NATIVE_LOCKS, Lock, Pin

# The keys under which these tools give a package's own repository, address or path.
_PLACES = ("git", "url", "path", "directory", "editable", "virtual")


class _HashedFile(msgspec.Struct):
    """A wheel or an sdist of a package."""

    hash: str = ""


class _Entry(msgspec.Struct, rename="kebab"):
    """A package in one of these files, with the keys of all the tools."""

    name: str = ""
    version: str = ""
    # Where it applies.
    resolution_markers: list[str] = []
    markers: str | dict[str, str] = ""
    marker: str = ""
    # Where it comes from.
    source: dict[str, object] = {}
    git: str = ""
    url: str = ""
    path: str = ""
    file: str = ""
    # Its hashes.
    sdist: _HashedFile | None = None
    wheels: list[_HashedFile] = []
    files: list[_HashedFile] = []
    hashes: list[str] = []

    @property
    def index(self) -> str:
        """Empty where the file does not say. Poetry calls an index a "legacy" source."""
        return str(self.source.get("url" if self.source.get("type") == "legacy" else "registry", ""))

    @property
    def place(self) -> str | None:
        """The repository, address or path of a package that is from no index."""
        places = (*map(self.source.get, _PLACES), self.git, self.url, self.path, self.file)
        return None if self.index else next((str(each) for each in places if each), None)

    @property
    def digests(self) -> frozenset[str]:
        files = filter(None, (self.sdist, *self.wheels, *self.files))
        hashes = (*self.hashes, *(file.hash for file in files))
        return frozenset(each.removeprefix("sha256:") for each in hashes if each.startswith("sha256:"))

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
    ranked = sorted(
        (entry.applies_to(target), version, canonicalize_name(entry.name))
        for entry in _read_entries(read_text(path))
        if (version := parse_version(entry.version.removeprefix("==")))
    )
    return {name: Pin(name, version) for _, version, name in ranked}


def parse_native(file: TextFile) -> Lock:
    """Every package but the project itself, with no markers."""
    entries = [entry for entry in _read_entries(file) if entry.place != "."]
    pins = []
    for entry in entries:
        version = parse_version(entry.version.removeprefix("=="))
        pins.append(Pin(canonicalize_name(entry.name), version, entry.digests, entry.place))
    return Lock(tuple(pins))


def native_indexes(path: Path) -> NamedIndexes:
    """
    Each package is tied to the index that the lock took it from, so that no other index learns a private name.

    If all come from one index, that is the main one.
    """
    entries = [entry for entry in _read_entries(read_text(path)) if not entry.place]
    public = {entry.name for entry in entries if not entry.index or is_default_index(entry.index)}
    ties = {
        canonicalize_name(each.name): each.index
        for each in entries
        if each.name not in public and is_remote(each.index)
    }
    indexes = set(ties.values())
    main = indexes.pop() if len(indexes) == 1 and not public else None
    return NamedIndexes(index_url=main, ties=tuple(ties.items()))


def _read_entries(file: TextFile) -> list[_Entry]:
    try:
        return list(_entries(file))
    except (msgspec.MsgspecError, ValueError, TypeError, AttributeError, RecursionError) as problem:
        fix = f"Have {NATIVE_LOCKS[file.path.name]} write it again."
        raise InputError("invalid-lock", f"cannot read the versions in it: {problem}", file.path, fix=fix) from None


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
        yield from (msgspec.convert(_pixi_release(package), _Entry) for package in packages)
    else:
        yield from msgspec.convert(parse_toml(file).get("package", []), list[_Entry])


def _pixi_release(package: dict[str, str]) -> dict[str, str]:
    if "name" in package:
        return {"name": package["name"], "version": package.get("version", "")}
    # A conda package is known by its file: NAME-VERSION-BUILD.conda.
    name, version, *_ = [*package.get("conda", "").rpartition("/")[2].rsplit("-", 2), ""]
    return {"name": name, "version": version}
