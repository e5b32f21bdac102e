"""Names the DLLs that a failed import lacked. Windows' own message names only the extension."""

import os
import posixpath
import re
from pathlib import Path

from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.windows.dlls import is_supplied

_LOAD_FAILED = re.compile(r"DLL load failed while importing (\w+)")


def absent_dlls(scan: Scan, output: str) -> list[str]:
    """What the extensions named in ``output`` need, directly or not, and neither the wheel nor Windows has."""
    if not (modules := _LOAD_FAILED.findall(output)):
        return []
    binaries = [(posixpath.basename(member), pe) for member, pe in scan.binaries_of(Pe).items()]
    in_wheel = {name.lower(): pe for name, pe in binaries}
    pending = [pe for name, pe in binaries if name.partition(".")[0] in modules and name.lower().endswith(".pyd")]
    needed: dict[str, str] = {}
    while pending:
        for dll in pending.pop().needed:
            if dll.lower() not in needed and dll.lower() in in_wheel:
                pending.append(in_wheel[dll.lower()])
            needed.setdefault(dll.lower(), dll)
    system = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
    outside = [dll for name, dll in needed.items() if name not in in_wheel and not is_supplied(name)]
    return [dll for dll in outside if not (system / dll).exists()]
