"""Reads a lock of any format, whichever tool wrote it."""

from collections.abc import Callable
from pathlib import Path

from wheellock.core.paths import normal
from wheellock.core.text import TextFile, read_text
from wheellock.locks.formats.model import NATIVE_LOCKS, Lock, is_pylock
from wheellock.locks.formats.requirements import LockDocument, parse_document
from wheellock.locks.inputs.lines import refuse_merge_markers


def read_lock(path: Path) -> Lock:
    return parse_lock(read_text(path))


def parse_lock(file: TextFile) -> Lock:
    if file.path.name in NATIVE_LOCKS:
        from wheellock.locks.formats.native import parse_native

        return parse_native(file)
    if not is_pylock(file.path):
        return parse_requirements(file).lock
    from wheellock.locks.formats.pylock import parse_pylock

    _refuse_unfinished_merge(file)
    return parse_pylock(file)


def included_locks(path: Path, lock: Lock, read: Callable[[Path], TextFile] = read_text) -> dict[Path, Lock]:
    """The locks that the one at ``path`` brings in with -r lines, at any depth."""
    locks: dict[Path, Lock] = {}
    pending = [normal(path.parent / name) for name in lock.includes]
    for each in pending:
        if each not in locks and each != path:
            locks[each] = parse_lock(read(each))
            pending += [normal(each.parent / name) for name in locks[each].includes]
    return locks


def parse_requirements(file: TextFile) -> LockDocument:
    _refuse_unfinished_merge(file)
    return parse_document(file.text, file.path)


def _refuse_unfinished_merge(file: TextFile) -> None:
    fix = (
        f"Take one side whole, with `git checkout --ours {file.path.name}` or `--theirs`, "
        "then run `wheellock lock` to bring it in line with the merged input."
    )
    refuse_merge_markers(file, fix)
