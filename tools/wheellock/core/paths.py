"""Paths as files of the project spell them."""

import os
from pathlib import Path


def normal(path: Path) -> Path:
    """With no "..", and no link followed."""
    return Path(os.path.normpath(path))


def relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On another Windows drive.
        return path.as_posix()
