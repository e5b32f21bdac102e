"""Renames the imports of a PE file with delvewheel, which also clears DependentLoadFlags and drops Authenticode."""

import gc
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pefile

# What `delvewheel replace-needed` calls. As a process, it would take longer for each file than the edit does.
from delvewheel._dll_utils import replace_needed

from wheellock.wheels.binaries.pe import forwarders
from wheellock.wheels.rename.bundling.backend import CannotBundleError

_CERTIFICATES = 4
_SYMBOL_SIZE = 18
_LARGEST_FILE_ALIGNMENT = 1 << 16
_DWORD = struct.Struct("<I")


def rename_dlls(
    file: str, original: Path, result: Path, imports: Mapping[str, str], forwards: Mapping[str, str]
) -> bool:
    """
    The two mappings give new names by the old, in lower case. ``file`` is for messages. Returns whether the file had a
    signature, which no edit leaves valid.
    """
    data = bytearray(original.read_bytes())
    image = pefile.PE(data=data, fast_load=True)
    checksum_at = image.OPTIONAL_HEADER.get_field_absolute_offset("CheckSum")
    symbols_at = image.FILE_HEADER.get_field_absolute_offset("PointerToSymbolTable")
    _rename_forwarders(image, data, forwards)
    was_signed = _cut_certificates(image, data)
    symbols = _cut_symbols(image, data)
    # pefile would add the sum up word by word, which takes seconds for a large DLL.
    _DWORD.pack_into(data, checksum_at, 0)
    result.write_bytes(data)

    _replace_needed(file, result, imports, image.OPTIONAL_HEADER)

    if symbols or image.OPTIONAL_HEADER.CheckSum:
        data = bytearray(result.read_bytes())
        if symbols:
            _DWORD.pack_into(data, symbols_at, len(data))
            data += symbols
        if image.OPTIONAL_HEADER.CheckSum:
            _DWORD.pack_into(data, checksum_at, _checksum(data))
        result.write_bytes(data)
    return was_signed


def _rename_forwarders(image: Any, data: bytearray, names: Mapping[str, str]) -> None:
    """delvewheel knows only imports. These texts cannot move out of the export directory, so the new names must fit."""
    for forwarder in list(forwarders(image)):
        if name := names.get(forwarder.dll):
            length = len(forwarder.module) + 1 + len(forwarder.function)
            text = name.removesuffix(".dll").encode() + b"." + forwarder.function
            data[forwarder.offset : forwarder.offset + length] = text.ljust(length, b"\0")


def _replace_needed(file: str, path: Path, names: Mapping[str, str], header: Any) -> None:
    # pefile collects garbage whenever it closes a file. This hides from it all the objects that there are so far.
    gc.freeze()
    try:
        if not 0 < header.FileAlignment <= min(header.SectionAlignment, _LARGEST_FILE_ALIGNMENT):
            raise ValueError("its alignment is not valid")
        replace_needed(str(path), list(names), dict(names), strip=False, direct=True)
    except RuntimeError:
        message = f"{file} has no room for longer DLL names, and has data after its last section that may not be moved"
        fix = "Remove that data. Or have the build put the DLLs that it needs in the wheel: those keep their names."
        raise CannotBundleError("no-header-room", message, fix) from None
    except (pefile.PEFormatError, AttributeError, LookupError, ValueError, struct.error) as problem:
        message = f"{file} cannot be edited: {problem}"
        raise CannotBundleError("cannot-bundle", message, "Link it again, and let no other tool change it.") from None
    finally:
        gc.unfreeze()


def _cut_certificates(image: Any, data: bytearray) -> bool:
    folders = image.OPTIONAL_HEADER.DATA_DIRECTORY
    if len(folders) <= _CERTIFICATES or not folders[_CERTIFICATES].Size:
        return False
    start, size = folders[_CERTIFICATES].VirtualAddress, folders[_CERTIFICATES].Size
    struct.pack_into("<2I", data, folders[_CERTIFICATES].get_file_offset(), 0, 0)
    if start >= _end_of_sections(image) and start + size == len(data):
        del data[start:]
    return True


def _cut_symbols(image: Any, data: bytearray) -> bytes:
    """
    Take off the symbol table that MinGW leaves after the last section, where a new section would have to go. One
    field points to it, so it can be put back anywhere. Other data there may be found by its offset, and stays.
    """
    start = image.FILE_HEADER.PointerToSymbolTable
    strings = start + _SYMBOL_SIZE * image.FILE_HEADER.NumberOfSymbols
    end = strings + int.from_bytes(data[strings : strings + 4], "little")
    if start != _end_of_sections(image) or data[end:].strip(b"\0"):
        return b""
    symbols = bytes(data[start:end])
    del data[start:]
    return symbols


def _end_of_sections(image: Any) -> int:
    return int(max(section.PointerToRawData + section.SizeOfRawData for section in image.sections))


def _checksum(data: bytearray) -> int:
    """The sum of the 16-bit words with the carries added back in, which is a remainder, plus the length."""
    return (int.from_bytes(data, "little") % 0xFFFF or 0xFFFF) + len(data)
