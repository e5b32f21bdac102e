"""Reads a lock of either format, whichever tool wrote it."""

from pathlib import Path

from wheellock.core.text import TextFile, read_text
from wheellock.locks.formats.model import Lock, is_pylock
from wheellock.locks.formats.requirements import LockDocument, parse_document
from wheellock.locks.inputs.lines import refuse_merge_markers


def read_lock(path: Path) -> Lock:
    return parse_lock(read_text(path))


def parse_lock(file: TextFile) -> Lock:
    if not is_pylock(file.path):
        return parse_requirements(file).lock
    from wheellock.locks.formats.pylock import parse_pylock

    _refuse_unfinished_merge(file)
    return parse_pylock(file)


def parse_requirements(file: TextFile) -> LockDocument:
    _refuse_unfinished_merge(file)
    return parse_document(file.text, file.path)


def _refuse_unfinished_merge(file: TextFile) -> None:
    fix = (
        f"Take one side whole, with `git checkout --ours {file.path.name}` or `--theirs`, "
        "then run `wheellock lock` to bring it in line with the merged input."
    )
    refuse_merge_markers(file, fix)
