"""Turns the files and folders of a command line into wheels and sdists."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from wheellock.core.errors import InputError, UsageError

_WHEELS = ("*.whl",)
# With a version, so that docs.tar.gz beside them is left alone.
_SDISTS = ("*-[0-9]*.tar.gz", "*-[0-9]*.zip")


def find_wheels(paths: Iterable[Path]) -> list[Path]:
    """Each wheel once. A folder stands for the wheels directly in it."""
    return _find(paths, _WHEELS, "wheel")


def find_distributions(paths: Iterable[Path]) -> list[Path]:
    """As ``find_wheels``, with each folder's sdists after its wheels."""
    return _find(paths, _WHEELS + _SDISTS, "wheel or sdist")


def _find(paths: Iterable[Path], patterns: Sequence[str], kind: str) -> list[Path]:
    found: dict[tuple[str, str], Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError("not-found", "there is no such file or folder", path, fix="Check the path.")
        files = [path]
        if path.is_dir():
            files = [each for pattern in patterns for each in sorted(path.glob(pattern)) if not each.is_dir()]
        if not files:
            raise InputError("no-wheels", f"the folder holds no {kind}", path, fix="Build them, or check the path.")
        for file in files:
            found.setdefault((os.path.realpath(file.parent), file.name), file)
    return list(found.values())
