"""The libraries of this machine, looked for where auditwheel looks."""

import glob
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from wheellock.wheels.binaries.elf import ELF_MAGIC, Elf, Libc, read_elf

_VARIABLES = ("AUDITWHEEL_LD_LIBRARY_PATH", "LD_LIBRARY_PATH")


def find_library(
    name: str, arch: str, libc: Libc, first: Iterable[str], later: Iterable[str]
) -> tuple[str, Elf] | None:
    """The real path and the facts. ``first`` and ``later`` are folders to try before and after the variables'."""
    from_variables = [folder for name in _VARIABLES for folder in os.environ.get(name, "").split(":") if folder]
    for folder in (*first, *from_variables, *later, *_system_folders(libc)):
        path = _link_target(os.path.abspath(os.path.join(folder, name)))
        if (elf := _facts(path)) and elf.arch == arch and elf.libc in (libc, None):
            return path, elf
    return None


def _link_target(path: str) -> str:
    """Follows links to the file and keeps those of its folders: package managers know it by that path."""
    while os.path.islink(path) and os.path.exists(path):
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    tidy = os.path.normpath(path)
    return tidy if os.path.realpath(tidy) == os.path.realpath(path) else os.path.realpath(path)


@cache
def _facts(path: str) -> Elf | None:
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return read_elf(mapped) if mapped[:4] == ELF_MAGIC else None
    except (OSError, ValueError):
        return None


@cache
def _system_folders(libc: Libc) -> list[str]:
    if libc == "glibc":
        return [*_configured_folders("/etc/ld.so.conf", set()), "/lib", "/lib64", "/usr/lib", "/usr/lib64"]
    configured = [folder for path in Path("/etc").glob("ld-musl-*.path") for folder in re.split("[:\n]", _text(path))]
    return list(filter(None, configured)) or ["/lib", "/usr/local/lib", "/usr/lib"]


def _configured_folders(config: str, seen: set[str]) -> Iterator[str]:
    seen.add(os.path.realpath(config))
    for line in _text(Path(config)).splitlines():
        match line.partition("#")[0].split():
            case ["include", *patterns]:
                for pattern in patterns:
                    for included in sorted(glob.glob(os.path.join(os.path.dirname(config), pattern))):
                        if os.path.realpath(included) not in seen:
                            yield from _configured_folders(included, seen)
            case [folder]:
                yield folder


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
