"""The folder for things that are slow to get and safe to delete."""

import os
from pathlib import Path


def cache_folder(*parts: str) -> Path:
    root = os.environ.get("WHEELLOCK_CACHE_DIR")
    if not root:
        from platformdirs import user_cache_dir

        root = user_cache_dir("wheellock", appauthor=False)
    folder = Path(root, *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
