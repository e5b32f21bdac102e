"""Reads what the Windows loader would from a DLL or a program."""

import re
import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any

import msgspec

PE_MAGIC = b"MZ"
PYTHON_DLL = re.compile(r"python3\d*t?(_d)?\.dll", re.IGNORECASE)

_MACHINES = {0x14C: "x86", 0x8664: "amd64", 0xAA64: "arm64", 0x1C4: "arm", 0x200: "ia64"}
_EXPORTS, _IMPORTS, _LOAD_CONFIG, _DELAY_IMPORTS, _DOTNET = 0, 1, 10, 13, 14
# Where DependentLoadFlags lies in the load configuration, by the magic number of a 32-bit or a 64-bit file.
_LOAD_FLAGS_AT = {0x10B: 54, 0x20B: 78}
# Of the export directory: how many functions there are, and where their addresses lie.
_EXPORT_DIRECTORY = struct.Struct("<20xI4xI")
# Ordinals have 16 bits.
_MOST_EXPORTS = 1 << 16
_LONGEST_FORWARDER = 1 << 13


class Pe(msgspec.Struct, frozen=True):
    """
    A Windows DLL or program. ``needed`` must be there for it to load; ``delay_needed`` are loaded at the first call.
    ``forwards_to`` are the DLLs that hold some of its exports, each with the length of its shortest spelling there.
    ``dependent_load_flags``, unless 0, replace the folders in which Windows would look for the DLLs that it needs.
    """

    machine: str
    is_executable: bool
    needed: tuple[str, ...]
    python_imports: frozenset[str]
    delay_needed: tuple[str, ...]
    dependent_load_flags: int
    linker_version: tuple[int, int]
    forwards_to: dict[str, int] = {}
    # A DLL has no search path and goes by its file's name. The names of its exports are not read.
    search_path: tuple[str, ...] = ()
    own_names: tuple[str, ...] = ()
    python_exports: frozenset[str] = frozenset()

    @property
    def machines(self) -> frozenset[str]:
        return frozenset([self.machine])


class Forwarder(msgspec.Struct, frozen=True):
    """An export that another DLL holds. The text MODULE.FUNCTION is at ``offset`` in the file."""

    offset: int
    module: bytes
    function: bytes

    @property
    def dll(self) -> str:
        """In lower case, with the suffix that the loader would add."""
        name = self.module.decode(errors="replace").lower()
        return name if name.endswith((".dll", ".drv", ".exe", ".pyd", ".sys")) else f"{name}.dll"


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
    image.parse_data_directories([_IMPORTS, _DELAY_IMPORTS], import_dllnames_only=True)
    tables = {
        entry.dll.decode(errors="replace"): entry.struct for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())
    }
    # An extension that is written in C++/CLI has machine code as well.
    if _directory(image, _DOTNET) and not any(map(PYTHON_DLL.fullmatch, tables)):
        return None
    if any(section.PointerToRawData + section.SizeOfRawData > size for section in image.sections):
        raise ValueError("it is cut short")
    symbols = (
        symbol.name
        for dll, table in tables.items()
        if PYTHON_DLL.fullmatch(dll)
        for symbol in image.parse_imports(table.OriginalFirstThunk, table.FirstThunk, table.ForwarderChain)
    )
    machine = image.FILE_HEADER.Machine
    delayed = getattr(image, "DIRECTORY_ENTRY_DELAY_IMPORT", ())
    flags_at = _load_flags_offset(image)
    longest_first = sorted(forwarders(image), key=lambda each: len(each.module), reverse=True)
    return Pe(
        machine=_MACHINES.get(machine, f"machine {machine:#x}"),
        is_executable=not image.FILE_HEADER.IMAGE_FILE_DLL,
        needed=tuple(tables),
        python_imports=frozenset(name.decode(errors="replace") for name in symbols if name),
        delay_needed=tuple(entry.dll.decode(errors="replace") for entry in delayed),
        dependent_load_flags=0 if flags_at is None else image.get_word_from_offset(flags_at),
        linker_version=(image.OPTIONAL_HEADER.MajorLinkerVersion, image.OPTIONAL_HEADER.MinorLinkerVersion),
        forwards_to={each.dll: len(each.module) for each in longest_first},
    )


def forwarders(image: Any) -> Iterator[Forwarder]:
    """An export is forwarded if its address lies within the export directory. pefile would read every name too."""
    if not (directory := _directory(image, _EXPORTS)):
        return
    count, table_at = _EXPORT_DIRECTORY.unpack(image.get_data(directory.start, _EXPORT_DIRECTORY.size))
    table = image.get_data(table_at, 4 * min(count, _MOST_EXPORTS)) if count else b""
    for address in sorted({address for (address,) in struct.iter_unpack("<I", table) if address in directory}):
        module, _, function = image.get_string_at_rva(address, _LONGEST_FORWARDER).rpartition(b".")
        if module:
            yield Forwarder(image.get_offset_from_rva(address), module, function)


def _directory(image: Any, number: int) -> range | None:
    """The addresses of one of the tables that the header lists."""
    directories = image.OPTIONAL_HEADER.DATA_DIRECTORY
    if number >= len(directories) or not (start := directories[number].VirtualAddress):
        return None
    return range(start, start + max(directories[number].Size, 1))


def _load_flags_offset(image: Any) -> int | None:
    """Where in the file DependentLoadFlags is, if the load configuration is long enough to hold it."""
    if not (configuration := _directory(image, _LOAD_CONFIG)):
        return None
    address = configuration.start
    field = _LOAD_FLAGS_AT[image.OPTIONAL_HEADER.Magic]
    length = image.get_dword_at_rva(address) or 0
    return int(image.get_offset_from_rva(address + field)) if length >= field + 2 else None
