"""The facts of an ELF file, found as the loader finds them: through the program headers."""

import struct
from collections.abc import Iterator, Sequence
from mmap import mmap
from typing import Any, Literal, NamedTuple

import msgspec

Libc = Literal["glibc", "musl"]
Kind = Literal["library", "executable", "object"]

ELF_MAGIC = b"\x7fELF"

# By machine, bits and byte order.
_ARCHITECTURES = {
    (3, 32, "<"): "i686",
    (21, 64, "<"): "ppc64le",
    (21, 64, ">"): "ppc64",
    (22, 64, ">"): "s390x",
    (40, 32, "<"): "armv7l",
    (62, 64, "<"): "x86_64",
    (183, 64, "<"): "aarch64",
    (243, 64, "<"): "riscv64",
    (258, 64, "<"): "loongarch64",
}
_ARM_ABI_MASK, _ARM_EABI5_HARD_FLOAT = 0xFF000400, 0x05000400
_ET_EXEC, _ET_DYN = 2, 3
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP, _PT_NOTE, _PT_GNU_STACK = 1, 2, 3, 4, 0x6474E551
_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SONAME, _DT_RPATH, _DT_RUNPATH = 1, 4, 5, 6, 10, 14, 15, 29
_DT_GNU_HASH, _DT_VERSYM, _DT_FLAGS_1, _DT_VERNEED = 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFB, 0x6FFFFFFE
_SHT_NOBITS, _SHT_DYNSYM = 8, 11
_PF_X, _PF_W, _STB_WEAK, _DF_1_PIE = 1, 2, 2, 0x08000000
_NT_GNU_PROPERTY, _X86_ISA_NEEDED = 5, 0xC0008002
_TABLE_SEGMENTS = (_PT_DYNAMIC, _PT_INTERP, _PT_NOTE)
_PAGE, _LONGEST_SECTION_HEADER = 4096, 64
# Far above any real file; they bound the work that a corrupt one can ask for.
_MOST_ENTRIES, _LONGEST_STRING, _LARGEST_NOTES = 1 << 14, 1 << 16, 1 << 16
_MOST_NOTE_SEGMENTS = 16


class VersionNeed(msgspec.Struct, frozen=True):
    """A version such as GLIBC_2.17 that ``library`` must supply. ``symbol`` is one of those that ask for it."""

    library: str
    version: str
    symbol: str | None


class Elf(msgspec.Struct, frozen=True):
    """
    A Linux library, program or object file.

    ``arch`` is None where no wheel tag names the machine, as for GPU code. ``undefined`` leaves out weak symbols and
    those of C++. ``python_exports`` are the defined symbols that start with Py or _Py. ``isa_level`` is the N of
    x86-64-vN. ``runpath``, when there is one, has emptied ``rpath``, as it does for the loader.
    """

    arch: str | None
    kind: Kind
    interpreter: str | None
    soname: str | None
    needed: tuple[str, ...]
    rpath: tuple[str, ...]
    runpath: tuple[str, ...]
    versions: tuple[VersionNeed, ...]
    undefined: frozenset[str]
    python_exports: frozenset[str]
    executable_stack: bool
    isa_level: int
    misaligned: bool
    debug_size: int
    has_sections: bool

    @property
    def init_functions(self) -> frozenset[str]:
        return frozenset(name for name in self.python_exports if name.startswith(("PyInit", "PyModExport")))

    @property
    def python_imports(self) -> frozenset[str]:
        return frozenset(name for name in self.undefined if name.startswith(("Py", "_Py")))

    @property
    def machines(self) -> frozenset[str]:
        return frozenset([self.arch or "unknown"])

    @property
    def own_names(self) -> tuple[str, ...]:
        return (self.soname,) if self.soname else ()

    @property
    def search_path(self) -> tuple[str, ...]:
        return (*self.rpath, *self.runpath)

    @property
    def is_executable(self) -> bool:
        return self.kind == "executable"

    @property
    def is_loadable(self) -> bool:
        """Object files and GPU code are only data to the system."""
        return self.kind != "object" and bool(self.arch or self.init_functions)

    @property
    def libc(self) -> Libc | None:
        for name in (*self.needed, (self.interpreter or "").rpartition("/")[2]):
            if name.startswith(("libc.musl-", "ld-musl-")):
                return "musl"
            if name.startswith(("libc.so.6", "ld-linux", "ld64.so.")):
                return "glibc"
        return None


class _Segment(NamedTuple):
    """A program header."""

    type: int
    flags: int
    offset: int
    address: int
    size: int
    alignment: int


class _Section(NamedTuple):
    """A section header."""

    name: int
    type: int
    address: int
    offset: int
    size: int


class ReadInGapError(Exception):
    """The facts of an ELF file lie in a part of it that was not stored."""


def read_elf(buffer: bytes | mmap, gaps: Sequence[range] = ()) -> Elf:
    """Raises ValueError for a file that is truncated or corrupt, and ReadInGapError if it needs any of ``gaps``."""
    try:
        return _ElfReader(buffer, gaps).facts()
    except (struct.error, LookupError, OverflowError):
        raise ValueError("its ELF tables are truncated or corrupt") from None


def table_ranges(head: bytes, size: int) -> tuple[list[range], int]:
    """From the start of a file alone: the parts that may hold tables, and the end of all that is loaded."""
    try:
        headers = _ElfHeaders(head, ())
    except (struct.error, LookupError, OverflowError):
        return [range(size)], 0
    # patchelf moves the tables that it makes longer to a new, writable segment.
    segments = [each for each in headers.segments if each.type in _TABLE_SEGMENTS or each.flags & _PF_W]
    ranges = [range(each.offset, each.offset + each.size) for each in segments]
    ranges.append(range(headers.sections_at, headers.sections_at + headers.section_count * _LONGEST_SECTION_HEADER))
    return ranges, max((each.offset + each.size for each in headers.segments), default=0)


class _ElfHeaders:
    """The file header and the program headers, with the means to read the rest."""

    def __init__(self, buffer: bytes | mmap, gaps: Sequence[range]) -> None:
        self.buffer, self.gaps = buffer, gaps
        self.bits = {1: 32, 2: 64}[buffer[4]]
        self.order = {1: "<", 2: ">"}[buffer[5]]
        self.type, self.machine, _, _, segments_at, self.sections_at, self.flags = self._unpack("HHIWWWI", 16)
        _, segment_count, _, self.section_count, self.names_section = self._unpack("5H", 42 if self.bits == 32 else 54)
        self.segments = list(self._segments(segments_at, segment_count))

    def _segments(self, start: int, count: int) -> Iterator[_Segment]:
        if self.bits == 64:
            yield from map(_Segment._make, self._table("2I2Q8xQ8xQ", start, count))
        else:
            for kind, offset, address, size, flags, alignment in self._table("3I4xI4x2I", start, count):
                yield _Segment(kind, flags, offset, address, size, alignment)

    def _table(self, layout: str, start: int, count: int) -> Iterator[tuple[Any, ...]]:
        entry = struct.Struct(self._format(layout))
        end, step = start + count * entry.size, _MOST_ENTRIES * entry.size
        if count and end > len(self.buffer):
            raise struct.error
        self._require(start, end)
        for position in range(start, end, step):
            yield from entry.iter_unpack(self.buffer[position : min(position + step, end)])

    def _unpack(self, layout: str, position: int) -> tuple[Any, ...]:
        layout = self._format(layout)
        self._require(position, position + struct.calcsize(layout))
        return struct.unpack_from(layout, self.buffer, position)

    def _format(self, layout: str) -> str:
        """W stands for a word of the file's own width."""
        return self.order + layout.replace("W", "Q" if self.bits == 64 else "I")

    def _require(self, start: int, end: int) -> None:
        for gap in self.gaps:
            if start < gap.stop and gap.start < end:
                raise ReadInGapError


class _ElfReader(_ElfHeaders):
    """Gathers the facts of one file."""

    def __init__(self, buffer: bytes | mmap, gaps: Sequence[range]) -> None:
        super().__init__(buffer, gaps)
        self.loads = [segment for segment in self.segments if segment.type == _PT_LOAD]
        self.sections = self._sections(self.sections_at, self.section_count)
        self.entries = list(self._dynamic_entries())
        self.dynamic = dict(self.entries)
        self.strings_at = self._offset(self.dynamic[_DT_STRTAB]) if _DT_STRTAB in self.dynamic else 0

    def facts(self) -> Elf:
        undefined, python_exports, symbol_by_version = self._symbols()
        interpreter = self._segment(_PT_INTERP)
        runpath = self._search_path(_DT_RUNPATH)
        return Elf(
            arch=self._arch(),
            kind=self._kind(),
            interpreter=self._string(interpreter.offset) if interpreter else None,
            soname=self._name(self.dynamic[_DT_SONAME]) if _DT_SONAME in self.dynamic else None,
            needed=tuple(self._name(value) for tag, value in self.entries if tag == _DT_NEEDED),
            rpath=() if _DT_RUNPATH in self.dynamic else self._search_path(_DT_RPATH),
            runpath=runpath,
            versions=tuple(self._versions(symbol_by_version)),
            undefined=frozenset(undefined),
            python_exports=frozenset(python_exports),
            executable_stack=self._executable_stack(),
            isa_level=self._isa_level(),
            misaligned=any((load.address - load.offset) % max(load.alignment, _PAGE) for load in self.loads),
            debug_size=self._debug_size(),
            has_sections=bool(self.sections),
        )

    def _arch(self) -> str | None:
        arch = _ARCHITECTURES.get((self.machine, self.bits, self.order))
        return None if arch == "armv7l" and self.flags & _ARM_ABI_MASK != _ARM_EABI5_HARD_FLOAT else arch

    def _kind(self) -> Kind:
        if self.type == _ET_EXEC or self.dynamic.get(_DT_FLAGS_1, 0) & _DF_1_PIE:
            return "executable"
        if self.type != _ET_DYN or not self.dynamic:
            return "object"
        return "executable" if self._segment(_PT_INTERP) and _DT_SONAME not in self.dynamic else "library"

    def _executable_stack(self) -> bool:
        stacks = [segment for segment in self.segments if segment.type == _PT_GNU_STACK]
        if stacks:
            return bool(stacks[-1].flags & _PF_X)
        return bool(self.loads) and self._arch() in ("x86_64", "i686")  # There, to say nothing is to ask for one.

    def _isa_level(self) -> int:
        marker = struct.pack("<2I", _X86_ISA_NEEDED, 4)
        if self._arch() != "x86_64":
            return 1
        for kind, body in self._notes():
            if kind == _NT_GNU_PROPERTY and (found := body.find(marker)) >= 0:
                return max(1, int.from_bytes(body[found + 8 : found + 12], "little").bit_length())
        return 1

    def _notes(self) -> Iterator[tuple[int, bytes]]:
        for segment in [segment for segment in self.segments if segment.type == _PT_NOTE][:_MOST_NOTE_SEGMENTS]:
            position, step = segment.offset, 8 if segment.alignment == 8 else 4
            end = min(segment.offset + min(segment.size, _LARGEST_NOTES), len(self.buffer))
            # patchelf can leave a note segment over bytes that are no longer notes.
            while position + 12 <= end:
                name_length, length, kind = self._unpack("3I", position)
                body = position + _rounded_up(12 + name_length, step)
                yield kind, self.buffer[body : body + min(length, _LARGEST_NOTES)]
                position = body + _rounded_up(length, step)

    def _debug_size(self) -> int:
        if self.names_section >= len(self.sections):
            return 0
        names_at = self.sections[self.names_section].offset
        self._require(names_at, names_at + self.sections[self.names_section].size)

        def is_debug(section: _Section) -> bool:
            start = names_at + section.name
            return self.buffer[start : start + 8].startswith((b".debug_", b".zdebug_"))

        return sum(section.size for section in self.sections if section.type != _SHT_NOBITS and is_debug(section))

    def _symbols(self) -> tuple[set[str], set[str], dict[int, str]]:
        """Undefined symbols, Python's exports, and a symbol for each version index."""
        undefined: set[str] = set()
        exports: set[str] = set()
        by_version: dict[int, str] = {}
        if _DT_SYMTAB not in self.dynamic:
            return undefined, exports, by_version
        versions_at = self._offset(self.dynamic[_DT_VERSYM]) if _DT_VERSYM in self.dynamic else None
        python_names = set(self._python_names())
        layout = "IBxH16x" if self.bits == 64 else "I8xBxH"
        symbols = self._table(layout, self._offset(self.dynamic[_DT_SYMTAB]), self._symbol_count(layout))
        for index, (name_at, info, section) in enumerate(symbols):
            if section:
                if name_at in python_names:
                    exports.add(self._name(name_at))
            elif name_at:
                name = self._name(name_at)
                if info >> 4 != _STB_WEAK and not name.startswith("_Z"):
                    undefined.add(name)
                if versions_at is not None:
                    by_version.setdefault(self._unpack("H", versions_at + 2 * index)[0] & 0x7FFF, name)
        return undefined, exports, by_version

    def _python_names(self) -> Iterator[int]:
        """Where names that start with Py or _Py could begin. Searching the strings once beats reading each name."""
        found, end = self.strings_at, self.strings_at + self.dynamic.get(_DT_STRSZ, 0)
        self._require(found, end)
        while (found := self.buffer.find(b"Py", found + 1, end)) >= 0:
            yield found - self.strings_at
            if self.buffer[found - 1] == ord("_"):
                yield found - self.strings_at - 1

    def _symbol_count(self, layout: str) -> int:
        table, entry_size = self.dynamic[_DT_SYMTAB], struct.calcsize(self._format(layout))
        for section in self.sections:
            if section.type == _SHT_DYNSYM and section.address == table:
                return section.size // entry_size
        if _DT_HASH in self.dynamic:
            header = "2Q" if self._arch() == "s390x" else "2I"
            _, chain_count = self._unpack(header, self._offset(self.dynamic[_DT_HASH]))
            return int(chain_count)
        # The GNU hash table knows only defined symbols. With none, the strings are taken to follow the symbols.
        return self._gnu_hash_count() or max(0, self.dynamic[_DT_STRTAB] - table) // entry_size

    def _gnu_hash_count(self) -> int:
        table = self._offset(self.dynamic[_DT_GNU_HASH])
        bucket_count, first_hashed, filter_words, _ = self._unpack("4I", table)
        buckets = table + 16 + filter_words * self.bits // 8
        last: int = max(self._table("I", buckets, bucket_count), default=(0,))[0]
        if not last:
            return 0
        # The lowest bit marks the last symbol of a bucket's chain.
        while not self._unpack("I", buckets + 4 * (bucket_count + last - first_hashed))[0] & 1:
            last += 1
        return last + 1

    def _versions(self, symbol_by_version: dict[int, str]) -> Iterator[VersionNeed]:
        if _DT_VERNEED not in self.dynamic:
            return
        seen = 0
        for position, (library, first, _) in self._chain("4x3I", self._offset(self.dynamic[_DT_VERNEED])):
            for _, (index, version, _) in self._chain("6xH2I", position + first):
                if (seen := seen + 1) > _MOST_ENTRIES:
                    raise ValueError("its table of symbol versions is corrupt")
                yield VersionNeed(self._name(library), self._name(version), symbol_by_version.get(index & 0x7FFF))

    def _chain(self, layout: str, position: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Records whose last field is the distance to the next."""
        while True:
            yield position, (fields := self._unpack(layout, position))
            if not fields[-1]:
                return
            position += fields[-1]

    def _sections(self, start: int, count: int) -> list[_Section]:
        layout = "2I8x3Q24x" if self.bits == 64 else "2I4x3I16x"
        try:
            return list(map(_Section._make, self._table(layout, start, count if start else 0)))
        except struct.error:
            return []  # The loader does without them.

    def _dynamic_entries(self) -> Iterator[tuple[int, int]]:
        if any(load.offset + load.size > len(self.buffer) for load in self.loads if load.size):
            raise ValueError("it is truncated")
        if segment := self._segment(_PT_DYNAMIC):
            for tag, value in self._table("WW", segment.offset, min(segment.size * 4 // self.bits, _MOST_ENTRIES)):
                if not tag:
                    return
                yield tag, value

    def _search_path(self, tag: int) -> tuple[str, ...]:
        text = self._name(self.dynamic[tag]) if tag in self.dynamic else ""
        return tuple(text.split(":")) if text else ()

    def _segment(self, kind: int) -> _Segment | None:
        return next((segment for segment in self.segments if segment.type == kind and segment.size), None)

    def _offset(self, address: int) -> int:
        # Where segments overlap, as some that patchelf writes do, the last one mapped wins.
        for load in reversed(self.loads):
            if load.address <= address < load.address + load.size:
                return address - load.address + load.offset
        raise ValueError("one of its ELF tables lies outside what is loaded")

    def _name(self, index: int) -> str:
        return self._string(self.strings_at + index)

    def _string(self, start: int) -> str:
        end = self.buffer.find(b"\0", start, start + _LONGEST_STRING)
        if end < 0:
            raise ValueError("one of its ELF strings has no end")
        self._require(start, end + 1)
        return self.buffer[start:end].decode(errors="replace")


def _rounded_up(number: int, step: int) -> int:
    return number + -number % step
