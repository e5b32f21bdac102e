"""Reads what dyld would from a macOS binary. macholib wants a file name, and loads every section into memory."""

import re
import struct
from collections.abc import Iterator
from mmap import mmap

import msgspec

from wheellock.wheels.binaries.signature import Signature, check_signature

# By magic number: the byte order, and whether addresses have 64 bits.
_THIN = {
    b"\xcf\xfa\xed\xfe": ("<", True),
    b"\xce\xfa\xed\xfe": ("<", False),
    b"\xfe\xed\xfa\xcf": (">", True),
    b"\xfe\xed\xfa\xce": (">", False),
}
# By magic number: a row of the table of slices, as offset, size and log2 of the alignment.
_FAT = {b"\xca\xfe\xba\xbe": struct.Struct(">8xIII"), b"\xca\xfe\xba\xbf": struct.Struct(">8xQQI4x")}
MACHO_MAGICS = (*_THIN, *_FAT)

# A Java class has the magic number of a fat file, then its version (45 or more) where the count of slices would be.
_FIRST_JAVA_VERSION = 45
_ARCHITECTURES = {7: "i386", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64", 18: "ppc", 0x1000012: "ppc64"}
_MH_EXECUTE, _MH_DYLIB, _MH_BUNDLE = 2, 6, 8
_LC_SYMTAB, _LC_DYSYMTAB, _LC_ID_DYLIB, _LC_RPATH = 0x2, 0xB, 0xD, 0x8000001C
_LC_VERSION_MIN_MACOSX, _LC_VERSION_MIN_IPHONEOS, _LC_BUILD_VERSION = 0x24, 0x25, 0x32
# Plain, re-exported and upward libraries. A weak or a lazy one may be absent.
_LC_REQUIRED_DYLIBS = (0xC, 0x8000001F, 0x80000023)
_LC_LOAD_WEAK_DYLIB, _LC_CODE_SIGNATURE = 0x80000018, 0x1D
_LC_SEGMENTS = (0x1, 0x19)
_PLATFORM_MACOS = 1
_N_WEAK_REF = 0x40
_LONGEST_NAME = 4096
# lipo allows 15.
_LARGEST_ALIGNMENT = 20
_PYTHON_PREFIXES = (b"_Py", b"__Py")


class Slice(msgspec.Struct, frozen=True):
    """
    The code for one architecture. ``minimum_os`` is () where the file does not say. ``weakly_needed`` are the
    libraries that it loads if they are there, and runs without.
    """

    arch: str
    is_executable: bool
    for_macos: bool
    minimum_os: tuple[int, ...]
    install_name: str | None
    needed: tuple[str, ...]
    rpaths: tuple[str, ...]
    python_imports: frozenset[str]
    python_exports: frozenset[str]
    weakly_needed: tuple[str, ...]
    signature: Signature
    has_segments: bool

    def with_origin(self, path: str) -> str:
        """The path as ELF would spell it."""
        return re.sub(r"^@(?:loader|executable)_path" if self.is_executable else "^@loader_path", "$ORIGIN", path)


class MachO(msgspec.Struct, frozen=True):
    """A macOS binary. The properties sum up its slices, under the names that Elf and Pe have for the same facts."""

    slices: tuple[Slice, ...]

    @property
    def machines(self) -> frozenset[str]:
        return frozenset(each.arch for each in self.slices)

    @property
    def is_executable(self) -> bool:
        return any(each.is_executable for each in self.slices)

    @property
    def own_names(self) -> tuple[str, ...]:
        return tuple(each.install_name for each in self.slices if each.install_name)

    @property
    def needed(self) -> tuple[str, ...]:
        return tuple(library for each in self.slices for library in each.needed)

    @property
    def search_path(self) -> tuple[str, ...]:
        return tuple(each.with_origin(path) for each in self.slices for path in each.rpaths)

    @property
    def python_imports(self) -> frozenset[str]:
        return frozenset().union(*(each.python_imports for each in self.slices))

    @property
    def python_exports(self) -> frozenset[str]:
        return frozenset().union(*(each.python_exports for each in self.slices))


def read_macho(buffer: bytes | mmap) -> MachO | None:
    """None for what is never loaded: a Java class, an object file, a static library. ValueError for a damaged file."""
    try:
        slices = tuple(filter(None, (_read_slice(buffer, start) for start in _slice_offsets(buffer))))
    except (struct.error, OverflowError):
        raise ValueError("the Mach-O file is cut short or its tables are damaged") from None
    return MachO(slices) if slices else None


def _slice_offsets(buffer: bytes | mmap) -> Iterator[int]:
    row = _FAT.get(buffer[:4])
    if row is None:
        yield 0
    elif len(buffer) >= 8 and (number := int.from_bytes(buffer[4:8])) < _FIRST_JAVA_VERSION:
        for index in range(number):
            offset, size, alignment = row.unpack_from(buffer, 8 + index * row.size)
            if offset + size > len(buffer):
                raise ValueError("a slice of the Mach-O file runs past its end")
            if alignment > _LARGEST_ALIGNMENT:
                raise ValueError("the table of slices of the Mach-O file is damaged")
            yield offset


def _read_slice(buffer: bytes | mmap, start: int) -> Slice | None:
    if (layout := _THIN.get(buffer[start : start + 4])) is None:
        return None
    order, wide = layout
    cpu, kind, number = struct.unpack_from(f"{order}4xI4xII", buffer, start)
    if kind not in (_MH_EXECUTE, _MH_DYLIB, _MH_BUNDLE):
        return None
    commands = _LoadCommands(buffer, order, start + (32 if wide else 28), number)
    # A library for both macOS and Mac Catalyst has a command for each.
    builds = {fields[0]: fields[1] for fields in commands.fields("II", _LC_BUILD_VERSION)}
    for fields in commands.fields("I", _LC_VERSION_MIN_MACOSX):
        builds[_PLATFORM_MACOS] = fields[0]
    version = builds.get(_PLATFORM_MACOS)
    for_other_system = bool(builds or commands.fields("I", _LC_VERSION_MIN_IPHONEOS))
    signatures = commands.fields("II", _LC_CODE_SIGNATURE)
    imports, exports = _python_symbols(commands, start, wide)
    return Slice(
        arch=_ARCHITECTURES.get(cpu, f"cpu {cpu:#x}"),
        is_executable=kind == _MH_EXECUTE,
        for_macos=version is not None or not for_other_system,
        minimum_os=() if version is None else (version >> 16, version >> 8 & 0xFF),
        install_name=next(iter(commands.names(_LC_ID_DYLIB)), None),
        needed=commands.names(*_LC_REQUIRED_DYLIBS),
        rpaths=commands.names(_LC_RPATH),
        python_imports=imports,
        python_exports=exports,
        weakly_needed=commands.names(_LC_LOAD_WEAK_DYLIB),
        signature=check_signature(buffer, start, *signatures[0]) if signatures else "absent",
        has_segments=any(commands.fields("", command) for command in _LC_SEGMENTS),
    )


class _LoadCommands:
    """The load commands of one slice."""

    def __init__(self, buffer: bytes | mmap, order: str, offset: int, number: int) -> None:
        self.buffer, self.order = buffer, order
        self._places: list[tuple[int, int]] = []
        for _ in range(number):
            command, size = struct.unpack_from(f"{order}II", buffer, offset)
            if size < 8:
                raise ValueError("a load command of the Mach-O file has no size")
            self._places.append((command, offset))
            offset += size

    def fields(self, layout: str, wanted: int) -> list[tuple[int, ...]]:
        offsets = (offset for command, offset in self._places if command == wanted)
        return [struct.unpack_from(f"{self.order}8x{layout}", self.buffer, offset) for offset in offsets]

    def names(self, *wanted: int) -> tuple[str, ...]:
        offsets = (offset for command, offset in self._places if command in wanted)
        return tuple(self.text(at + struct.unpack_from(f"{self.order}8xI", self.buffer, at)[0]) for at in offsets)

    def text(self, offset: int) -> str:
        return self.buffer[offset : offset + _LONGEST_NAME].partition(b"\0")[0].decode(errors="replace")


def _python_symbols(commands: _LoadCommands, start: int, wide: bool) -> tuple[frozenset[str], frozenset[str]]:
    """The names of Python's C API that the slice needs, and those that it defines."""
    tables, ranges = commands.fields("4I", _LC_SYMTAB), commands.fields("8x4I", _LC_DYSYMTAB)
    if not tables or not ranges:
        return frozenset(), frozenset()
    symbols, _, strings, strings_size = tables[0]
    first_defined, defined, first_undefined, undefined = ranges[0]
    buffer, row = commands.buffer, struct.Struct(f"{commands.order}I2xH{8 if wide else 4}x")
    if start + strings + strings_size > len(buffer):
        raise ValueError("the Mach-O file is cut short")

    def names(first: int, number: int) -> frozenset[str]:
        begin = start + symbols + first * row.size
        rows = row.iter_unpack(buffer[begin : begin + number * row.size])
        places = (start + strings + name for name, flags in rows if not flags & _N_WEAK_REF)
        return frozenset(commands.text(at + 1) for at in places if buffer[at : at + 4].startswith(_PYTHON_PREFIXES))

    return names(first_undefined, undefined), names(first_defined, defined)
