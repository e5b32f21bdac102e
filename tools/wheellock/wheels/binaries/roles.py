"""What a binary is there for, as far as its name and its exports tell."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.binaries.pe import Pe

Native = TypeVar("Native", MachO, Pe)

_EXTENSION_NAME = re.compile(
    r"""
    .* (?: \.pyd
         | \. (?: cpython- | abi3 | pypy | graalpy ) [\w-]* \.so  # a bare .so may be any library
       )
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_NAMES_A_MACHINE = re.compile(
    r"""
    x86 | x64 | amd64 | aarch64 | i[36]86
    | arm (?! [a-z] )                   # not "armadillo"
    | (?<! \d ) (?: 32 | 64 ) (?! \d )  # not within a longer number
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_extension(member: str, facts: object) -> bool:
    """Whether Python would import the file. The wheels of some libraries for ctypes name them as if it would."""
    if isinstance(facts, Elf | MachO) and member.endswith(".so"):
        module = posixpath.basename(member).partition(".")[0]
        if any(f"{function}_{module}" in facts.python_exports for function in ("PyInit", "PyModExport")):
            return True
        if isinstance(facts, Elf) and not facts.init_functions:
            return False
    return _EXTENSION_NAME.fullmatch(member) is not None


def without_variants(
    binaries: Mapping[str, Native], needed: Iterable[str], suited: Collection[str]
) -> dict[str, Native]:
    """
    Leave out the builds for other machines that a package chooses among when it runs, such as hook_x86.dll beside
    hook_amd64.dll. Their paths say so, and nothing links them. ``suited`` are the binaries that fit the wheel's tag.
    """
    linked = {posixpath.basename(library).lower() for library in needed}
    linked -= {posixpath.basename(member).lower() for member in suited}

    def is_variant(member: str) -> bool:
        if not suited or member in suited or is_extension(member, binaries[member]):
            return False
        return bool(_NAMES_A_MACHINE.search(member)) and posixpath.basename(member).lower() not in linked

    return {member: facts for member, facts in binaries.items() if not is_variant(member)}
