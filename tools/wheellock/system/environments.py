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
from wheellock.system.pip_settings import PipSettings
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv


class Environment(msgspec.Struct, frozen=True):
    root: Path

    @property
    def scripts(self) -> Path:
        return self.root / ("Scripts" if sys.platform == "win32" else "bin")

    @property
    def python(self) -> Path:
        return self.scripts / ("python.exe" if sys.platform == "win32" else "python")

    def install(self, arguments: Sequence[str | Path], index: PipSettings | None = None) -> Completed:
        """``uv pip install`` of local files. Whatever comes from an index goes through ``index.installer``."""
        index = index or PipSettings(no_index=True)
        options = ["--no-index"] * index.no_index
        return run_uv(["pip", "install", "--python", self.python, *options, *arguments], env=uv_variables(index))

    def check(self) -> Completed:
        """Whether every installed package has the dependencies that it declares."""
        return run_uv(["pip", "check", "--python", self.python])


def create_environment(interpreter: Interpreter, root: Path) -> Environment:
    done = run_uv(["venv", "--no-project", "--cache-dir", cache_folder("uv"), "--python", interpreter.path, root])
    if not done.ok:
        message = f"cannot make a virtual environment with {interpreter.path}: {done.output}"
        raise CannotRunError("environment", message, fix="Check that this Python runs, and the free disk space.")
    return Environment(root)


def cached_environment(
    interpreter: Interpreter, requirements: Sequence[str], install: Callable[[Environment], Completed] | PipSettings
) -> Environment:
    """An environment that holds ``requirements``, made once for all runs, threads and processes."""
    from filelock import FileLock

    key = "\0".join([os.path.realpath(interpreter.path), str(interpreter.patch), *requirements])
    root = cache_folder("environments") / hashlib.sha256(os.fsencode(key)).hexdigest()[:16]
    environment, complete = Environment(root), root / "complete"
    with FileLock(root.with_suffix(".lock")):
        if not (complete.exists() and environment.python.exists()):
            shutil.rmtree(root, ignore_errors=True)
            create_environment(interpreter, root)
            done = install(environment) if callable(install) else environment.install(requirements, install)
            if not done.ok:
                message = f"cannot install {' '.join(requirements)} for Python {interpreter.python}: {done.output}"
                raise CannotRunError("environment", message, fix="Check that the index in pip's settings has them.")
            complete.touch()
    return environment


def uv_variables(index: PipSettings) -> dict[str, str]:
    """pip's settings as uv reads them. Variables, because any user can see a password on a command line."""
    # A package comes from the first index that has it, so that a refusal never lets a public one take its place.
    # A local folder cannot refuse, and often holds just a few versions: there uv may go on, as pip would.
    local = index.extra_index_urls and not any(url.startswith("http") for url in index.extra_index_urls)
    variables = {
        "UV_CACHE_DIR": str(cache_folder("uv")),
        "UV_INDEX_URL": index.index_url,
        "UV_EXTRA_INDEX_URL": " ".join(index.extra_index_urls),
        "UV_INDEX_STRATEGY": "unsafe-first-match" if local else None,
        "UV_FIND_LINKS": ",".join(filter(_exists, index.find_links)),
        "UV_INSECURE_HOST": " ".join(index.trusted_hosts),
        "SSL_CERT_FILE": index.cert,
        "SSL_CLIENT_CERT": index.client_cert,
        "HTTP_PROXY": index.proxy,
        "HTTPS_PROXY": index.proxy,
        "UV_HTTP_RETRIES": None if index.retries is None else str(index.retries),
        "UV_HTTP_TIMEOUT": str(index.timeout) if index.timeout else None,
    }
    return {name: value for name, value in variables.items() if value}


def _exists(location: str) -> bool:
    """pip passes over a missing folder of links, where uv would stop."""
    return "://" in location or os.path.exists(location)
