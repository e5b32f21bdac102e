"""
Applies a plan to the disk, all or nothing.

New contents are staged beside their files, then put in place. A journal in the project's root lets the next command
that writes finish the job after a kill: it discards what was only being staged, and completes what was being placed.
"""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.core.findings import Finding, note, warning
from wheellock.core.paths import relative
from wheellock.core.plan import Change, Plan
from wheellock.core.wording import count, few
from wheellock.system.cache import cache_folder
from wheellock.system.signals import uninterrupted

STAGING_JOURNAL = ".wheellock-staging"
COMMIT_JOURNAL = ".wheellock-commit"
_LARGEST_JOURNAL = 16 << 20


class _Step(msgspec.Struct, frozen=True):
    """What is to happen to one file."""

    path: str
    old_digest: str | None
    remove: bool


class _Journal(msgspec.Struct, frozen=True):
    """The steps of one write. ``stamp`` is the journal file's own inode and time, which no clone or copy has."""

    stamp: tuple[int, int]
    steps: list[_Step]


def apply_plan(plan: Plan, root: Path) -> None:
    if not plan:
        return
    # Writing to a link's destination keeps the link; removing takes the link itself.
    changes = {_real(change.path) if change.new is not None else _real_parent(change.path): change for change in plan}
    with _exclusive(root):
        _replay_journals(_real(root))
        for path, change in list(changes.items()):
            current = _content(path)
            if current == change.new:  # Another run got there first.
                del changes[path]
            elif current != change.old:
                message = "the file changed while wheellock was working, so nothing was written"
                raise CannotRunError("changed-meanwhile", message, change.path, fix="Run the command again.")
        _write(changes, _real(root))


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write results, such as reports, over whatever is there. They can be made again, so there is no journal."""
    _write({_real(path): Change(path, _content(path), content) for path, content in contents.items()}, None)


def recover(root: Path) -> list[Finding]:
    """For a command that is about to write: tidy up after a run that was killed while it wrote, and say so."""
    if not _journals(root):
        return []
    with _exclusive(root):
        return _replay_journals(_real(root))


def waiting_journals(root: Path) -> list[Finding]:
    """For a command that must write nothing: say what ``recover`` would deal with."""
    if not _journals(root):
        return []
    with _exclusive(root):  # A run that is writing right now was not killed.
        return [_waiting(path) for path in _journals(root)]


def _waiting(path: Path) -> Finding:
    if _own_journal(path) is None:
        message = "this journal was not written in this folder, so it will never be replayed"
        return warning("foreign-journal", message, path, fix="Delete it.")
    state = "only some of its changes are made" if path.name == COMMIT_JOURNAL else "none of its changes is made"
    message = f"an earlier run was killed while it wrote, and {state}"
    return warning("unfinished-write", message, path, fix="Run that command again: it tidies up first.")


def _write(changes: dict[Path, Change], root: Path | None) -> None:
    """With no ``root`` there is no journal."""
    made_folders: list[Path] = []
    path = root
    try:
        if root:
            _write_journal(root, changes)
        for path, change in changes.items():
            if change.new is not None:
                made_folders += [folder for folder in reversed(path.parents) if not folder.exists()]
                _stage(path, change.new, change.executable)
        with uninterrupted():
            if root:
                os.replace(root / STAGING_JOURNAL, root / COMMIT_JOURNAL)
            _commit(changes, root)
    except OSError as problem:
        raise _unwritable(problem, path) from None
    finally:
        with uninterrupted():
            _discard(map(_staged, changes))
            _discard(_journals(root) if root else [])
            for folder in reversed(made_folders):
                with contextlib.suppress(OSError):
                    folder.rmdir()


def _commit(changes: dict[Path, Change], root: Path | None) -> None:
    # Removals go last: a failed rename is then undone from files whose modes are still there to copy.
    for path in sorted(changes, key=lambda path: changes[path].new is None):
        try:
            _put_in_place(path, remove=changes[path].new is None)
        except OSError as problem:
            if root:
                os.replace(root / COMMIT_JOURNAL, root / STAGING_JOURNAL)
            _undo(changes)
            raise _unwritable(problem, path) from None
    for folder in {path.parent for path in changes}:
        sync_folder(folder)


def _undo(changes: dict[Path, Change]) -> None:
    _discard(map(_staged, changes))  # The disk may be full.
    for path, change in changes.items():
        if change.old is None:
            path.unlink(missing_ok=True)
        elif _content(path) != change.old:
            _stage(path, change.old, executable=False)
            _put_in_place(path, remove=False)


def _journals(root: Path) -> list[Path]:
    return [root / name for name in (COMMIT_JOURNAL, STAGING_JOURNAL) if os.path.lexists(root / name)]


def _write_journal(root: Path, changes: dict[Path, Change]) -> None:
    steps = [_Step(relative(path, root), _digest(change.old), change.new is None) for path, change in changes.items()]
    journal = root / STAGING_JOURNAL
    journal.touch()
    created = journal.stat()
    _overwrite(journal, msgspec.json.encode(_Journal(_stamp(created), steps)))
    os.utime(journal, ns=(created.st_atime_ns, created.st_mtime_ns))


def _own_journal(path: Path) -> _Journal | None:
    """None for a file that came from elsewhere, and could name any file."""
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_JOURNAL:
        return None
    try:
        journal = msgspec.json.decode(path.read_bytes(), type=_Journal)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return journal if journal.stamp == _stamp(status) else None


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns


def _replay_journals(root: Path) -> list[Finding]:
    findings: list[Finding] = []
    for path in _journals(root):
        if journal := _own_journal(path):
            findings += _replay(journal, root, committed=path.name == COMMIT_JOURNAL)
        else:
            message = "this journal was cut short or not written in this folder; it was removed, and not replayed"
            findings.append(warning("foreign-journal", message, path))
        path.unlink()
    return findings


def _replay(journal: _Journal, root: Path, *, committed: bool) -> Iterator[Finding]:
    steps = {_real_parent(root / step.path): step for step in journal.steps}
    inside = {path: step for path, step in steps.items() if root in path.parents}
    for path, step in inside.items():
        if committed and _is_due(path, step):
            _put_in_place(path, remove=step.remove)
    _discard(map(_staged, inside))
    outcome = f"its changes to {count(len(inside), 'file')} {'are now complete' if committed else 'were discarded'}"
    yield note("recovered", f"an earlier run was killed while it wrote; {outcome}")
    if outside := [path for path in steps if path not in inside]:
        message = f"that run was also writing outside the project, which is left as it is: {few(outside)}"
        yield warning("unfinished-write", message, fix="Check each, and delete any .wheellock-new file beside it.")


def _is_due(path: Path, step: _Step) -> bool:
    """False for a step that is done, and for a file that someone has changed since."""
    if step.remove:
        return _digest(_content(path)) == step.old_digest
    new, current = _content(_staged(path)), _content(path)
    if new is None or path.is_symlink():
        return False
    half_written = current is not None and _must_overwrite(path) and new.startswith(current)
    return half_written or _digest(current) == step.old_digest


def _stage(path: Path, content: bytes, executable: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = _staged(path)
    if not path.exists():
        _create(staged, content, 0o777 if executable else 0o666)
        return
    _create(staged, content, 0o600)
    old = path.stat()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # Only root may give a file away.
            os.chown(staged, old.st_uid, old.st_gid)
    staged.chmod(stat.S_IMODE(old.st_mode))


def _must_overwrite(path: Path) -> bool:
    """Whether renaming the staged file over this one would lose its owner or its hard links."""
    if not os.access(path, os.W_OK):
        return False
    old, new = path.stat(), _staged(path).stat()
    return old.st_nlink > 1 or (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid)


def _put_in_place(path: Path, *, remove: bool) -> None:
    if remove:
        path.unlink(missing_ok=True)
    elif _must_overwrite(path):
        _overwrite(path, _staged(path).read_bytes())
        _staged(path).unlink()
    else:
        os.replace(_staged(path), path)


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.wheellock-new")


def _discard(paths: Iterable[Path]) -> None:
    """Whatever cannot be removed is only litter, and must not hide how the write went."""
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def _create(path: Path, content: bytes, mode: int) -> None:
    path.unlink(missing_ok=True)
    path.touch(mode, exist_ok=False)
    _overwrite(path, content)


def _overwrite(path: Path, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make renames in the folder survive a power cut, where the file system offers that."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _real_parent(path: Path) -> Path:
    """With every link followed but the file's own."""
    return _real(path.parent) / path.name


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _digest(content: bytes | None) -> str | None:
    import hashlib

    return None if content is None else hashlib.sha256(content).hexdigest()


def _unwritable(problem: OSError, path: Path | None) -> CannotRunError:
    message = f"cannot write: {problem.strerror}; no file was changed"
    return CannotRunError("cannot-write", message, path, fix="Check the free space and permissions, then run it again.")


@contextlib.contextmanager
def _exclusive(root: Path) -> Iterator[None]:
    """One writer at a time. The folder itself is locked where that works, so that no home folder is needed."""
    with contextlib.ExitStack() as held:
        if not _lock_folder(root, held):
            import hashlib

            from filelock import FileLock

            name = hashlib.sha256(os.fsencode(_real(root))).hexdigest()[:16]
            held.enter_context(FileLock(cache_folder("writers") / name))
        yield


def _lock_folder(folder: Path, held: contextlib.ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:  # NFS locks only what is open for writing.
        return False
    return True
