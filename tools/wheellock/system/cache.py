"""The folder for things that are slow to get and safe to delete."""

import atexit
import contextlib
import os
import stat
import sys
from functools import cache
from pathlib import Path


def cache_folder(*parts: str) -> Path:
    """It exists and can be written: if the user's cannot, a temporary one stands in."""
    root = os.environ.get("WHEELLOCK_CACHE_DIR")
    if not root:
        from platformdirs import user_cache_dir

        root = user_cache_dir("wheellock", appauthor=False)
    folder = Path(root, *parts).absolute()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK | os.X_OK):
            return folder
    folder = _temporary_root().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _temporary_root() -> Path:
    """The same for all of a user's runs, so that they share locks, unless somebody else has taken its name."""
    import shutil
    import tempfile

    if sys.platform != "win32":
        shared = Path(tempfile.gettempdir(), f"wheellock-cache-{os.getuid()}")
        with contextlib.suppress(OSError):
            shared.mkdir(mode=0o700, exist_ok=True)
            status = shared.lstat()
            if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
                return shared
    private = tempfile.mkdtemp(prefix="wheellock-cache-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)
