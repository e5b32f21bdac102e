"""The libraries of this machine, looked for where auditwheel looks."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from wheellock.wheels.binaries.elf import Elf, Libc
from wheellock.wheels.model.scan import read_binary_file

_VARIABLES = ("AUDITWHEEL_LD_LIBRARY_PATH", "LD_LIBRARY_PATH")


def find_library(
    name: str, arch: str, libc: Libc, first: Iterable[str], later: Iterable[str]
) -> tuple[str, Elf] | None:
    """The real path and the facts. ``first`` and ``later`` are folders to try before and after the variables'."""
    from_variables = [folder for variable in _VARIABLES for folder in folders_in(variable)]
    return find_in((*first, *from_variables, *later, *_system_folders(libc)), name, arch, libc)


def find_in(folders: Iterable[str], name: str, arch: str, libc: Libc) -> tuple[str, Elf] | None:
    for folder in folders:
        path = _link_target(os.path.abspath(os.path.join(folder, name)))
        elf = read_binary_file(path) if os.path.isfile(path) else None
        if isinstance(elf, Elf) and elf.arch == arch and elf.libc in (libc, None):
            return path, elf
    return None


def folders_in(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(os.pathsep)))


def _link_target(path: str) -> str:
    """Follows links to the file and keeps those of its folders: package managers know it by that path."""
    while os.path.islink(path) and os.path.exists(path):
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    tidy = os.path.normpath(path)
    return tidy if os.path.realpath(tidy) == os.path.realpath(path) else os.path.realpath(path)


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
