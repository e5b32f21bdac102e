"""What each manylinux and musllinux tag allows, from the data files of the installed auditwheel."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.core.platform import Platform
from wheellock.wheels.binaries.elf import Libc

_FAMILIES: dict[Libc, str] = {"glibc": "manylinux", "musl": "musllinux"}
_GLIBC_VERSION = re.compile(r"GLIBC_(\d+)\.(\d+)(?:\.\d+)?")
_LINUX_TAG = re.compile(r"(?:linux|manylinux\d+|(?:many|musl)linux_\d+_\d+)_.+")


class _PolicyEntry(msgspec.Struct):
    """An entry of one of auditwheel's policy files."""

    name: str
    aliases: list[str]
    priority: int
    symbol_versions: dict[str, dict[str, frozenset[str]]]
    lib_whitelist: frozenset[str]
    blacklist: dict[str, frozenset[str]]


class Policy(msgspec.Struct, frozen=True):
    """
    What one Linux platform tag allows.

    ``tags`` are the PEP 600 spelling, then any older ones. ``forbidden`` holds symbols by library.
    """

    tags: tuple[str, ...]
    libc: Libc
    arch: str
    level: tuple[int, ...]
    libraries: frozenset[str]
    versions: dict[str, frozenset[str]]
    forbidden: dict[str, frozenset[str]]
    listed: bool = True

    @property
    def tag(self) -> str:
        return self.tags[0]

    def allows_version(self, version: str) -> bool:
        if not self.listed and (glibc := _GLIBC_VERSION.fullmatch(version)):
            return (int(glibc[1]), int(glibc[2])) <= self.level
        prefix, _, number = version.partition("_")
        return prefix not in self.versions or number in self.versions[prefix]


def linux_platform(tag: str) -> Platform | None:
    """None for the tag of another system, or of an architecture that has no policy."""
    try:
        platform = Platform.parse(tag) if _LINUX_TAG.fullmatch(tag) else None
    except ValueError:
        return None
    return platform if platform and policies("glibc", platform.arch) else None


def libc_of(platform: Platform) -> Libc | None:
    if not platform.level:
        return None
    return "musl" if platform.system == "musllinux" else "glibc"


@cache
def policies(libc: Libc, arch: str) -> tuple[Policy, ...]:
    """The most portable first."""
    return tuple(
        Policy(
            tags=tuple(f"{name}_{arch}" for name in (entry.name, *entry.aliases)),
            libc=libc,
            arch=arch,
            level=tuple(map(int, entry.name.split("_")[1:])),
            libraries=entry.lib_whitelist,
            versions=entry.symbol_versions[arch],
            forbidden=entry.blacklist,
        )
        for entry in _entries(libc)
        if arch in entry.symbol_versions
    )


def policy_for(tag: str) -> Policy | None:
    """A level that the data skips, such as manylinux_2_30, has the rules of the one below and its own glibc."""
    platform = linux_platform(tag)
    libc = platform and libc_of(platform)
    if not (platform and libc and (known := policies(libc, platform.arch))):
        return None
    below = next((policy for policy in reversed(known) if policy.level <= platform.level), known[0])
    if below.level == platform.level:
        return below
    return msgspec.structs.replace(below, tags=(str(platform),), level=platform.level, listed=False)


@cache
def _entries(libc: Libc) -> list[_PolicyEntry]:
    # Found, not imported: auditwheel's imports take longer than a small wheel does.
    package = find_spec("auditwheel")
    try:
        folder = Path(package.origin if package and package.origin else "auditwheel").parent
        entries = msgspec.json.decode(
            (folder / "policy" / f"{_FAMILIES[libc]}-policy.json").read_bytes(), type=list[_PolicyEntry]
        )
    except (OSError, msgspec.DecodeError) as problem:
        message = f"cannot read auditwheel's {_FAMILIES[libc]} policy: {problem}"
        raise CannotRunError("no-policy", message, fix="Install wheellock again, with its dependencies.") from None
    return sorted(entries, key=lambda entry: -entry.priority)
