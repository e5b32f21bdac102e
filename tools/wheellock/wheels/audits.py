"""Which operating system a tag or a binary is for, and the audit that judges it."""

from typing import Literal

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.linux.audit import LinuxAudit
from wheellock.wheels.macos.audit import MacosAudit
from wheellock.wheels.windows.audit import WindowsAudit

System = Literal["Linux", "macOS", "Windows"]
Audit = LinuxAudit | MacosAudit | WindowsAudit

AUDITS: dict[System, type[Audit]] = {"Linux": LinuxAudit, "macOS": MacosAudit, "Windows": WindowsAudit}
FORMATS: dict[System, str] = {"Linux": "ELF", "macOS": "Mach-O", "Windows": "PE"}
_TAG_PREFIXES: dict[System, tuple[str, ...]] = {
    "Linux": ("linux_", "manylinux", "musllinux"),
    "macOS": ("macosx_",),
    "Windows": ("win",),
}


def system_of(tag: str) -> System | None:
    """None for ``any``, and for the systems whose binaries wheellock does not judge, such as Android."""
    return next((system for system, prefixes in _TAG_PREFIXES.items() if tag.startswith(prefixes)), None)


def system_that_loads(facts: object) -> System | None:
    """None for what is only data to the system: an object file, GPU code, a damaged file."""
    if isinstance(facts, Elf):
        return "Linux" if facts.is_loadable else None
    return "macOS" if isinstance(facts, MachO) else "Windows" if isinstance(facts, Pe) else None
