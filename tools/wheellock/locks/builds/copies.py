"""Source code in a scratch folder, where a build may write whatever it likes."""

import contextlib
import hashlib
import os
import shutil
import sys
import tarfile
from pathlib import Path

from wheellock.core.errors import InputError
from wheellock.core.sizes import human_size
from wheellock.locks.builds.backend import check
from wheellock.locks.builds.repositories import without_repository
from wheellock.system.git import list_files
from wheellock.system.process import Completed, run

LARGEST_TREE = 4 << 30
# Left by earlier builds. An egg-info would be read in place of the project's own files.
_LEFTOVERS = (".egg-info", "__pycache__")


def unpack(archive: Path, folder: Path) -> Path:
    """In a process of its own: among busy threads, its thousands of small writes would each wait their turn."""
    with open(archive, "rb") as stream:
        is_zip = stream.read(2) == b"PK"
    safely = ["--filter", "data"] if hasattr(tarfile, "data_filter") else []  # From Python 3.11.4.
    program = ["zipfile"] if is_zip else ["tarfile", *safely]
    check(run([sys.executable, "-I", "-S", "-m", *program, "--extract", archive, folder]))
    contents = list(folder.glob("*"))
    return contents[0] if len(contents) == 1 and contents[0].is_dir() else folder


class LocalTree:
    """A project's folder on this disk: its tracked and unignored files, and its place in a git repository."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._top = next((each for each in (self._folder, *self._folder.parents) if (each / ".git").exists()), None)
        self._files = _files_of(self._folder)

    def state(self) -> str:
        """Changes with any file, and with the commit. Locks are left out, or each one written would cost a build."""
        files = [(name, each.st_size, each.st_mtime_ns) for name, each in self._files.items() if not _may_be_lock(name)]
        described = _git("describe", "--always", "--tags", cwd=self._folder).stdout if self._top else ""
        return hashlib.sha256(ascii((self._folder, described, files)).encode()).hexdigest()

    def copy(self, scratch: Path) -> Path:
        """Gives the project's folder in the copy."""
        if sum(each.st_size for each in self._files.values()) > LARGEST_TREE:
            message = f"the project must be copied to be built, and is over the limit of {human_size(LARGEST_TREE)}"
            raise InputError("too-large", message, self._folder, fix="List its data in .gitignore.")
        top = self._top or self._folder
        top_copy = scratch / top.name
        # A backend may work out the version from git, and must not write to the real repository in doing so.
        if self._top and _git("clone", "--quiet", "--shared", "--no-checkout", "--", top, top_copy).ok:
            _git("reset", "--quiet", cwd=top_copy)
        copy = top_copy / self._folder.relative_to(top)
        for name in self._files:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self._folder / name, copy / name)
        for above in self._folder.relative_to(top).parents:
            _link_neighbours(top / above, top_copy / above)
        return copy


def _files_of(folder: Path) -> dict[str, os.stat_result]:
    files = {}
    for name in list_files(folder):
        path = folder / name
        if any(part.endswith(_LEFTOVERS) for part in name.split("/")):
            continue
        if path.is_file():
            files[name] = path.stat()
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):  # A submodule, or a link.
            inner = _files_of(path) if not path.is_symlink() else _linked_files(path)
            files |= {f"{name.rstrip('/')}/{each}": status for each, status in inner.items()}
    return files


def _linked_files(folder: Path) -> dict[str, os.stat_result]:
    """Further links to folders are not followed, as they could lead in a circle."""
    return {name: (folder / name).stat() for name in list_files(folder.resolve()) if (folder / name).is_file()}


def _may_be_lock(name: str) -> bool:
    return name.endswith((".txt", ".lock")) or name.rpartition("/")[2].startswith("pylock.")


def _link_neighbours(folder: Path, copy: Path) -> None:
    """A project inside a larger repository may read what is above it, such as ../README.md."""
    for path in folder.iterdir():
        if path.name == ".git" or (copy / path.name).exists():
            continue
        with contextlib.suppress(OSError):  # Windows lets few users make links.
            if path.is_file() and path.stat().st_size < 1 << 20:
                shutil.copy2(path, copy / path.name)
            else:
                (copy / path.name).symlink_to(path, path.is_dir())


def _git(*arguments: str | Path, cwd: Path | None = None) -> Completed:
    if not shutil.which("git"):
        return Completed(1, "", "", 0, False)
    return run(["git", "-c", "core.fsmonitor=false", *arguments], cwd=cwd, env=without_repository(os.environ))
