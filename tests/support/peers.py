"""Locks that pip-compile and uv make, from a small set of packages on the loopback index."""

import shlex
import subprocess
import sys

from tests.support.command import environment
from tests.support.trees import contents

_PROGRAMS = {"pip-compile": ["piptools", "compile"], "uv": ["uv"]}


def publish(index, version="1.0"):
    """One version of each package. web needs an extra, plugins an unsafe package, and terminal more on Windows."""
    index.wheel("web", version, requires=["tokens[crypto]>=1", "leaf"])
    index.wheel("tokens", version, requires=['cipher; extra == "crypto"'], headers=["Provides-Extra: crypto"])
    index.wheel("checker", version, requires=["leaf"])
    index.wheel("plugins", version, requires=["setuptools"])
    index.wheel("terminal", version, requires=['colours; sys_platform == "win32"', 'bus; sys_platform == "linux"'])
    index.wheel("compat", version, requires=['backport; python_version < "3.10"'])
    for name in ("leaf", "cipher", "colours", "bus", "backport", "newcomer", "setuptools"):
        index.wheel(name, version)


def run_peer(folder, index, command, **variables):
    """Run a command line of pip-compile or uv."""
    program, *arguments = shlex.split(command)
    settings = {"UV_PYTHON": sys.executable, "UV_INDEX_URL": index.url, "UV_NO_CACHE": "1", "PIP_NO_CACHE_DIR": "1"}
    env = environment({**settings, "PIP_TOOLS_CACHE_DIR": folder.parent / "peer-cache", **variables})
    done = subprocess.run(
        [sys.executable, "-m", *_PROGRAMS[program], *arguments], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def locks_in(root):
    return {name: data.decode() for name, data in contents(root).items() if name.endswith(".txt")}
