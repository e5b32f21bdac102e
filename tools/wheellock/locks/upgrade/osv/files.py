"""Which files of a database hold records, and whether they have changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

_SUFFIXES = (".json", ".yaml", ".yml")


def may_hold_records(parts: Sequence[str]) -> bool:
    """By the parts of a path. Hidden files are a checkout's own, such as its workflows."""
    return bool(parts) and parts[-1].lower().endswith(_SUFFIXES) and not any(part.startswith(".") for part in parts)


def record_files(folder: Path) -> dict[str, os.stat_result]:
    """By their paths relative to the folder."""
    return dict(_walk(str(folder), "", set()))


def fingerprint(files: dict[str, os.stat_result]) -> str:
    """The change time is in it, since a copy can keep the size and the modification time."""
    facts = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in files.values()]
    return hashlib.sha256(os.fsencode("\0".join(files)) + msgspec.msgpack.encode(facts)).hexdigest()


def _walk(folder: str, prefix: str, seen: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    # A link may lead back to a folder above it.
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name.startswith("."):
                continue
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{name}/", seen)
            elif name.lower().endswith(_SUFFIXES):
                yield prefix + name, entry.stat()
