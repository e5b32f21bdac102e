"""Virtual environments made with uv: throwaway ones for checks, and cached ones that hold a tool."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.system.cache import cache_folder
from wheellock.system.interpreters import Interpreter
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv


class Environment(msgspec.Struct, frozen=True):
    """A virtual environment on the disk."""

    root: Path

    @property
    def scripts(self) -> Path:
        return self.root / ("Scripts" if sys.platform == "win32" else "bin")

    @property
    def python(self) -> Path:
        return self.scripts / ("python.exe" if sys.platform == "win32" else "python")

    def install(self, arguments: Sequence[str | Path]) -> Completed:
        """``uv pip install`` of local files. Whatever comes from an index goes through ``index.installer``."""
        return run_uv(["pip", "install", "--python", self.python, "--no-index", *arguments])

    def check(self) -> Completed:
        """Whether every installed package has the dependencies that it declares."""
        return run_uv(["pip", "check", "--python", self.python])


def create_environment(interpreter: Interpreter, root: Path) -> Environment:
    done = run_uv(["venv", "--no-project", "--python", interpreter.path, root])
    if not done.ok:
        message = f"cannot make a virtual environment with {interpreter.path}: {done.output}"
        raise CannotRunError("environment", message, fix="Check that this Python runs, and the free disk space.")
    return Environment(root)


def cached_environment(
    interpreter: Interpreter, requirements: Sequence[str], install: Callable[[Environment], Completed]
) -> Environment:
    """An environment that holds ``requirements``, made once for all runs, threads and processes."""
    from filelock import FileLock

    key = "\0".join([os.path.realpath(interpreter.path), str(interpreter.patch), *requirements])
    root = cache_folder("environments") / hashlib.sha256(os.fsencode(key)).hexdigest()[:16]
    environment, complete = Environment(root), root / "complete"
    with FileLock(root.with_suffix(".lock")):
        if not (complete.exists() and environment.python.exists()):
            shutil.rmtree(root, ignore_errors=True)
            done = install(create_environment(interpreter, root))
            if not done.ok:
                message = f"cannot install {' '.join(requirements)} for Python {interpreter.python}: {done.output}"
                raise CannotRunError("environment", message, fix="Check that the index in pip's settings has them.")
            complete.touch()
    return environment
