"""Runs the uv that is installed with wheellock, untouched by the user's own uv settings."""

import os
import sysconfig
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from wheellock.core.secrets import is_credential
from wheellock.system.cache import cache_folder
from wheellock.system.process import Completed, run

_AMBIENT_PREFIXES = ("UV_", "PIP_", "PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX", "FORCE_COLOR", "CLICOLOR_FORCE")

# Before Python 3.12 these load on first use, and a second thread that asks meanwhile, as to find uv, gets None.
sysconfig.get_config_vars()


def clean_environment() -> dict[str, str]:
    """
    The variables for a child that may run other people's code: a build backend, an import, a test suite.

    It has no credential of an index, and nothing that would steer uv, pip or Python. CFLAGS and the like stay.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_AMBIENT_PREFIXES) and not is_credential(name, value)
    }
    return kept | {"NO_COLOR": "1", "PYTHONUTF8": "1", "NETRC": os.devnull}


@cache
def uv_program() -> str:
    from uv import find_uv_bin

    return find_uv_bin()


def run_uv(
    arguments: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Completed:
    """``env`` adds to the clean environment. uv reads no settings file unless ``--config-file`` names one."""
    fixed = {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}
    fixed["UV_CACHE_DIR"] = str(cache_folder("uv"))  # The user's own may be in a home that cannot be written.
    if "--config-file" not in arguments:
        fixed["UV_NO_CONFIG"] = "1"
    return run([uv_program(), *arguments], cwd=cwd, env=clean_environment() | fixed | dict(env or {}), timeout=timeout)
