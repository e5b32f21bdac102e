"""Finds an installed CPython of a given release line."""

import os
import re
import sys
import sysconfig
from functools import cache
from pathlib import Path

import msgspec

from wheellock.core.python import Python
from wheellock.system.cache import cache_folder

_PROGRAM = re.compile(r"python3\.(?P<minor>\d+)(?P<free_threaded>t?)")


class Interpreter(msgspec.Struct, frozen=True):
    """An installed CPython."""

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


@cache
def installed_pythons() -> frozenset[Python]:
    """The release lines that ``find_interpreter`` may find. Asking it for each that might exist would take seconds."""
    if sys.platform == "win32":
        from python_discovery import DiskCache, iter_interpreters

        found = iter_interpreters("cpython", cache=DiskCache(cache_folder("interpreters")))
        return frozenset(Python(*each.version_info[:2], bool(each.free_threaded)) for each in found)
    # Elsewhere every installation has a program that is named for its version.
    uv_folder = os.environ.get("UV_PYTHON_INSTALL_DIR") or _data_folder() / "uv" / "python"
    managed = (folder / "bin" for parent in (_pyenv_versions(), Path(uv_folder)) for folder in parent.glob("*"))
    names = (path.name for folder in (*managed, *map(Path, os.get_exec_path())) for path in folder.glob("python3.*"))
    matches = filter(None, map(_PROGRAM.fullmatch, names))
    return frozenset(Python(3, int(match["minor"]), bool(match["free_threaded"])) for match in matches)


def how_to_get(python: Python) -> str:
    return f"Install Python {python}, for example with `uv python install {python}` or pyenv, and put it on PATH."


def _pyenv_candidates(python: Python) -> list[str]:
    # Discovery misses the versions behind inactive shims.
    found = _pyenv_versions().glob(f"{python.dotted}*/bin/python{python}")
    return sorted(map(str, found), key=lambda path: (len(path), path), reverse=True)


def _pyenv_versions() -> Path:
    return Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"), "versions")


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"))
