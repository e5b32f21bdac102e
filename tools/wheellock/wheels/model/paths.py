"""Turns the files and folders of a command line into wheels."""

import os
from collections.abc import Iterable
from pathlib import Path

from wheellock.core.errors import InputError, UsageError


def find_wheels(paths: Iterable[Path]) -> list[Path]:
    """Each wheel once. A folder stands for the wheels directly in it."""
    found: dict[tuple[str, str], Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError("not-found", "there is no such file or folder", path, fix="Check the path.")
        wheels = [each for each in sorted(path.glob("*.whl")) if not each.is_dir()] if path.is_dir() else [path]
        if not wheels:
            raise InputError("no-wheels", "the folder holds no wheel", path, fix="Build the wheels, or check the path.")
        for wheel in wheels:
            found.setdefault((os.path.realpath(wheel.parent), wheel.name), wheel)
    return list(found.values())
