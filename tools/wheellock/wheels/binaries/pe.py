"""Reads what the Windows loader would from a DLL or a program."""

import re
from mmap import mmap
from typing import Any

import msgspec

PE_MAGIC = b"MZ"
PYTHON_DLL = re.compile(r"python3\d*t?(_d)?\.dll", re.IGNORECASE)

_MACHINES = {0x14C: "x86", 0x8664: "amd64", 0xAA64: "arm64", 0x1C4: "arm", 0x200: "ia64"}
_IMPORTS, _LOAD_CONFIG, _DELAY_IMPORTS, _DOTNET = 1, 10, 13, 14
# Where DependentLoadFlags lies in the load configuration, by the magic number of a 32-bit or a 64-bit file.
_LOAD_FLAGS_AT = {0x10B: 54, 0x20B: 78}


class Pe(msgspec.Struct, frozen=True):
    """
    A Windows DLL or program. ``needed`` must be there for it to load; ``delay_needed`` are loaded at the first call.
    ``dependent_load_flags``, unless 0, replace the folders in which Windows would look for the DLLs that it needs.
    """

    machine: str
    is_executable: bool
    needed: tuple[str, ...]
    python_imports: frozenset[str]
    delay_needed: tuple[str, ...]
    dependent_load_flags: int
    linker_version: tuple[int, int]
    # A DLL has no search path and goes by its file's name. Its exports are not read.
    search_path: tuple[str, ...] = ()
    own_names: tuple[str, ...] = ()
    python_exports: frozenset[str] = frozenset()

    @property
    def machines(self) -> frozenset[str]:
        return frozenset([self.machine])


def read_pe(buffer: bytes | mmap) -> Pe | None:
    """None for what holds no machine code: other data that starts with MZ, .NET. ValueError for a damaged file."""
    header = int.from_bytes(buffer[0x3C:0x40], "little")
    if buffer[header : header + 4] != b"PE\0\0":
        return None
    import pefile

    try:
        return _describe(pefile.PE(data=buffer, fast_load=True), len(buffer))
    # On damaged headers pefile raises more kinds of error than its own.
    except Exception as problem:
        raise ValueError(f"the PE file is damaged: {problem}") from None


def _describe(image: Any, size: int) -> Pe | None:
    folders = image.OPTIONAL_HEADER.DATA_DIRECTORY
    if len(folders) > _DOTNET and folders[_DOTNET].VirtualAddress:
        return None
    if any(section.PointerToRawData + section.SizeOfRawData > size for section in image.sections):
        raise ValueError("it is cut short")
    image.parse_data_directories([_IMPORTS, _DELAY_IMPORTS], import_dllnames_only=True)
    tables = {
        entry.dll.decode(errors="replace"): entry.struct for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())
    }
    symbols = (
        symbol.name
        for dll, table in tables.items()
        if PYTHON_DLL.fullmatch(dll)
        for symbol in image.parse_imports(table.OriginalFirstThunk, table.FirstThunk, table.ForwarderChain)
    )
    machine = image.FILE_HEADER.Machine
    delayed = getattr(image, "DIRECTORY_ENTRY_DELAY_IMPORT", ())
    flags_at = load_flags_offset(image)
    return Pe(
        machine=_MACHINES.get(machine, f"machine {machine:#x}"),
        is_executable=not image.FILE_HEADER.IMAGE_FILE_DLL,
        needed=tuple(tables),
        python_imports=frozenset(name.decode(errors="replace") for name in symbols if name),
        delay_needed=tuple(entry.dll.decode(errors="replace") for entry in delayed),
        dependent_load_flags=0 if flags_at is None else image.get_word_from_offset(flags_at),
        linker_version=(image.OPTIONAL_HEADER.MajorLinkerVersion, image.OPTIONAL_HEADER.MinorLinkerVersion),
    )


def load_flags_offset(image: Any) -> int | None:
    """Where in the file DependentLoadFlags is, if the load configuration is long enough to hold it."""
    folders = image.OPTIONAL_HEADER.DATA_DIRECTORY
    if len(folders) <= _LOAD_CONFIG or not (address := folders[_LOAD_CONFIG].VirtualAddress):
        return None
    field = _LOAD_FLAGS_AT[image.OPTIONAL_HEADER.Magic]
    length = image.get_dword_at_rva(address) or 0
    return int(image.get_offset_from_rva(address + field)) if length >= field + 2 else None
