"""Runs programs under the Wine that `.ci/windows install` sets up."""

import os
import subprocess
import tempfile
from pathlib import Path

TOOLS = Path(os.environ.get("WINDOWS_TOOLS") or Path.home() / ".cache/wheellock-windows")
WINE, WINDOWS_PYTHON = TOOLS / "debian/usr/lib/wine/wine64", TOOLS / "python"
_VARIABLES = {
    "WINEPREFIX": str(TOOLS / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "winedbg.exe=d;ucrtbase=n,b",
}


def run_under_wine(*command, cwd):
    """All that it prints. That goes to a file, as Wine's server would keep a pipe open."""
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        subprocess.run([WINE, *command], cwd=cwd, env=os.environ | _VARIABLES, timeout=300, **streams)
        output.seek(0)
        return output.read().decode(errors="replace").strip()
