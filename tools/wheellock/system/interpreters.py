"""Finds an installed CPython of a given release line."""

import os
import sys
import sysconfig
from functools import cache
from pathlib import Path

import msgspec

from wheellock.core.python import Python
from wheellock.system.cache import cache_folder


class Interpreter(msgspec.Struct, frozen=True):
    path: Path
    python: Python
    patch: int


def own_interpreter() -> Interpreter:
    major, minor, patch = sys.version_info[:3]
    python = Python(major, minor, bool(sysconfig.get_config_var("Py_GIL_DISABLED")))
    return Interpreter(Path(sys.executable), python, patch)


@cache
def find_interpreter(python: Python) -> Interpreter | None:
    """Look at wheellock's own Python, then pyenv's, then PATH and uv's. Nothing is downloaded."""
    own = own_interpreter()
    if own.python == python:
        return own
    from python_discovery import DiskCache, get_interpreter

    found = get_interpreter(
        f"cpython{python}",
        try_first_with=_pyenv_candidates(python),
        cache=DiskCache(cache_folder("interpreters")),
        predicate=lambda info: bool(info.free_threaded) == python.free_threaded,
    )
    if found is None:
        return None
    return Interpreter(Path(found.system_executable or found.executable), python, found.version_info.micro)


def how_to_get(python: Python) -> str:
    return f"Install Python {python}, for example with `uv python install {python}` or pyenv, and put it on PATH."


def _pyenv_candidates(python: Python) -> list[str]:
    # Discovery misses the versions behind inactive shims.
    versions = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"), "versions")
    found = versions.glob(f"{python.dotted}*/bin/python{python}")
    return sorted(map(str, found), key=lambda path: (len(path), path), reverse=True)
