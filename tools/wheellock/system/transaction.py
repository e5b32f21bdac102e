"""
Applies a plan to the disk, all or nothing.

New contents are staged beside their files, then renamed into place. A journal in the project's root lets the next
run finish the job after a kill: it discards what was only being staged, and completes what was being renamed.
"""

import contextlib
import hashlib
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.core.findings import Finding, note
from wheellock.core.plan import Change, Plan
from wheellock.core.wording import count
from wheellock.system.cache import cache_folder

STAGING_JOURNAL = ".wheellock-staging"
COMMIT_JOURNAL = ".wheellock-commit"


class _Entry(msgspec.Struct, frozen=True):
    path: str
    old_digest: str | None
    remove: bool


def apply_plan(plan: Plan, root: Path) -> None:
    if not plan:
        return
    # Writing to a link's destination keeps the link; removing takes the link itself.
    changes = {
        Path(os.path.realpath(change.path)) if change.new is not None else change.path: change for change in plan
    }
    with _exclusive(root):
        _settle(root)
        for path, change in list(changes.items()):
            current = _content(path)
            if current == change.new:  # Another run got there first.
                del changes[path]
            elif current != change.old:
                message = "the file changed while wheellock was working, so nothing was written"
                raise CannotRunError("changed-meanwhile", message, change.path, fix="Run the command again.")
        _write(changes, root)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write results, such as reports, over whatever is there."""
    plan = Plan()
    for path, content in contents.items():
        plan.add(Change(path, _content(path), content))
    apply_plan(plan, next(folder for folder in next(iter(contents)).parents if folder.is_dir()))


def recover(root: Path) -> list[Finding]:
    """Tidy up after a run that was killed while it wrote, and say so."""
    if not (root / STAGING_JOURNAL).exists() and not (root / COMMIT_JOURNAL).exists():
        return []
    with _exclusive(root):
        outcome = _settle(root)
    return [note("recovered", f"an earlier run was killed while it wrote; {outcome}")] if outcome else []


def _write(changes: dict[Path, Change], root: Path) -> None:
    entries = [_Entry(os.path.relpath(path, root), _digest(c.old), c.new is None) for path, c in changes.items()]
    made_folders: list[Path] = []
    path = root
    try:
        _write_synced(root / STAGING_JOURNAL, msgspec.json.encode(entries), 0o666)
        for path, change in changes.items():
            made_folders += [folder for folder in reversed(path.parents) if not folder.exists()]
            _stage(path, change.new, change.executable)
        with _uninterrupted():
            os.replace(root / STAGING_JOURNAL, root / COMMIT_JOURNAL)
            _commit(changes, root)
    except OSError as problem:
        raise _unwritable(problem, path) from None
    finally:
        with _uninterrupted():
            _settle(root)
            for folder in reversed(made_folders):
                with contextlib.suppress(OSError):
                    folder.rmdir()


def _commit(changes: dict[Path, Change], root: Path) -> None:
    done: list[Path] = []
    # Removals go last: a failed rename is then undone from files whose modes are still there to copy.
    for path in sorted(changes, key=lambda path: changes[path].new is None):
        try:
            _put_in_place(path, remove=changes[path].new is None)
        except OSError as problem:
            os.replace(root / COMMIT_JOURNAL, root / STAGING_JOURNAL)
            for written in done:
                _stage(written, changes[written].old, executable=False)
                _put_in_place(written, remove=changes[written].old is None)
            raise _unwritable(problem, path) from None
        done.append(path)
    for folder in {path.parent for path in changes}:
        sync_folder(folder)


def _settle(root: Path) -> str | None:
    for name in (COMMIT_JOURNAL, STAGING_JOURNAL):
        journal = root / name
        if (data := _content(journal)) is None:
            continue
        try:
            entries = msgspec.json.decode(data, type=list[_Entry])
        except msgspec.DecodeError:
            entries = []  # Cut short while it was written, and so before anything was staged.
        for entry in entries:
            path = root / entry.path
            due = name == COMMIT_JOURNAL and (entry.remove or _staged(path).exists())
            if due and _digest(_content(path)) == entry.old_digest:
                _put_in_place(path, remove=entry.remove)
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                _staged(path).unlink()
        journal.unlink()
        done = "are now complete" if name == COMMIT_JOURNAL else "were discarded"
        return f"its changes to {count(len(entries), 'file')} {done}"
    return None


def _stage(path: Path, content: bytes | None, executable: bool) -> None:
    if content is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        _write_synced(_staged(path), content, 0o600)
        _staged(path).chmod(stat.S_IMODE(path.stat().st_mode))
    else:
        _write_synced(_staged(path), content, 0o777 if executable else 0o666)


def _put_in_place(path: Path, *, remove: bool) -> None:
    if remove:
        path.unlink(missing_ok=True)
    else:
        os.replace(_staged(path), path)


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.wheellock-new")


def _write_synced(path: Path, content: bytes, mode: int) -> None:
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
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


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _unwritable(problem: OSError, path: Path) -> CannotRunError:
    message = f"cannot write: {problem.strerror}; no file was changed"
    return CannotRunError("cannot-write", message, path, fix="Check the free space and permissions, then run it again.")


@contextlib.contextmanager
def _exclusive(root: Path) -> Iterator[None]:
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    with FileLock(cache_folder("writers") / name):
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM, *([] if sys.platform == "win32" else [signal.SIGHUP])]
    handlers = {number: signal.signal(number, lambda number, _: held.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
