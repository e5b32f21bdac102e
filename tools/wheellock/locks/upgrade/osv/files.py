"""Which files of a database hold records, and whether they have changed."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

_SUFFIXES = (".json", ".yaml", ".yml")
# A file's size, modification time and change time. A copy can keep the first two.
Stamp = tuple[int, int, int]


def may_hold_records(parts: Sequence[str]) -> bool:
    """By the parts of a path. Hidden files are a checkout's own, such as its workflows."""
    return bool(parts) and parts[-1].lower().endswith(_SUFFIXES) and not any(part.startswith(".") for part in parts)


def record_files(path: Path) -> dict[str, Stamp]:
    """Those in a folder, by their paths relative to it; or else the file itself."""
    files: dict[str, Stamp] = {}
    if path.is_dir():
        _add_folder(files, str(path), "", set())
    else:
        files[path.name] = _stamp(path.stat())
    return files


def fingerprint(files: dict[str, Stamp]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(files)) + msgspec.msgpack.encode([*files.values()])).hexdigest()


def _add_folder(files: dict[str, Stamp], folder: str, prefix: str, seen: set[str]) -> None:
    # A link may lead back to a folder above it.
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                continue
            if entry.is_dir():
                _add_folder(files, entry.path, f"{prefix}{name}/", seen)
            elif name.lower().endswith(_SUFFIXES):
                files[prefix + name] = _stamp(entry.stat())


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
