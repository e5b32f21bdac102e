"""Which operating system a tag or a binary is for, and the audit that judges it."""

from collections.abc import Iterable, Mapping
from typing import Literal

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.scan import Scan, Unreadable
from wheellock.wheels.platforms.linux.audit import LinuxAudit
from wheellock.wheels.platforms.macos.audit import MacosAudit
from wheellock.wheels.platforms.windows.audit import WindowsAudit

System = Literal["Linux", "macOS", "Windows"]
Audit = LinuxAudit | MacosAudit | WindowsAudit
Code = Elf | MachO | Pe

AUDITS: dict[System, type[Audit]] = {"Linux": LinuxAudit, "macOS": MacosAudit, "Windows": WindowsAudit}
FORMATS: dict[System, str] = {"Linux": "ELF", "macOS": "Mach-O", "Windows": "PE"}
_LOADED_BY: dict[type[Code], System] = {Elf: "Linux", MachO: "macOS", Pe: "Windows"}
_TAG_PREFIXES: dict[System, tuple[str, ...]] = {
    "Linux": ("linux_", "manylinux", "musllinux"),
    "macOS": ("macosx_",),
    "Windows": ("win",),
}


def system_of(tag: str) -> System | None:
    """None for ``any``, and for the systems whose binaries wheellock does not judge, such as Android."""
    return next((system for system, prefixes in _TAG_PREFIXES.items() if tag.startswith(prefixes)), None)


def system_that_loads(facts: Code) -> System:
    return _LOADED_BY[type(facts)]


def loadable(scan: Scan) -> dict[str, Code]:
    """Without what is only data to every system: object files, GPU code, damaged files."""
    whole = {name: facts for name, facts in scan.binaries.items() if not isinstance(facts, Unreadable)}
    return {name: facts for name, facts in whole.items() if not isinstance(facts, Elf) or facts.is_loadable}


def tied_system(tags: Iterable[str], code: Mapping[str, Code]) -> System | None:
    """The system that the binaries tie a wheel to. Its tags decide only among those that it has binaries for."""
    present, claimed = set(map(system_that_loads, code.values())), list(map(system_of, tags))
    if borne_out := [system for system in claimed if system in present]:
        return borne_out[0]
    # Pure packages carry .exe files to make launchers from, or a library for each system or machine to choose among.
    tied = [facts for name, facts in code.items() if not name.lower().endswith(".exe")]
    systems = set(map(system_that_loads, tied))
    if len(systems) == 1 and (any(claimed) or frozenset.intersection(*(facts.machines for facts in tied))):
        return systems.pop()
    return None
