import contextlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.binaries import extension, library, program, relabelled, rpath, runpath, without_sections
from wheellock.wheels.binaries.elf import VersionNeed, read_elf


def test_facts_of_an_extension():
    elf = read_elf(extension(runpath("$ORIGIN/a:/b"), value="reallocarray(NULL, 1, 1)", link=(library("libx.so.1"),)))
    assert (elf.arch, elf.kind, elf.libc) == ("x86_64", "library", "glibc")
    assert (elf.needed, elf.rpath, elf.runpath) == (("libx.so.1", "libc.so.6"), (), ("$ORIGIN/a", "/b"))
    assert VersionNeed("libc.so.6", "GLIBC_2.26", "reallocarray") in elf.versions
    assert elf.undefined == {"PyLong_FromLong", "PyModule_Create2", "reallocarray"}
    assert elf.init_functions == {"PyInit__native"}
    assert (elf.executable_stack, elf.isa_level, elf.misaligned, elf.debug_size) == (False, 1, False, 0)


def test_flags_of_the_compiler_and_linker():
    assert read_elf(extension("-Wl,-z,execstack")).executable_stack
    assert read_elf(extension("-march=x86-64-v3", "-mneeded")).isa_level == 3
    assert read_elf(extension("-g")).debug_size > 0
    assert read_elf(library("libx.so.1", rpath("/a"))).rpath == ("/a",)
    assert read_elf(library("libx.so.1")).soname == "libx.so.1"


@pytest.mark.parametrize(
    ("flag", "kind", "libc"),
    [("-pie", "executable", "glibc"), ("-static", "executable", None), ("-c", "object", None)],
)
def test_kinds(flag, kind, libc):
    elf = read_elf(program("int main(void) { return 0; }", flag))
    assert (elf.kind, elf.libc) == (kind, libc)


@pytest.mark.parametrize(("machine", "arch"), [(183, "aarch64"), (21, "ppc64le"), (243, "riscv64"), (190, None)])
def test_architectures(machine, arch):
    assert read_elf(relabelled(extension(), machine)).arch == arch


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_section_headers_are_not_needed(style):
    whole = extension(f"-Wl,--hash-style={style}", "-g", value="reallocarray(NULL, 1, 1)")
    assert read_elf(without_sections(whole)) == replace(read_elf(whole), debug_size=0, has_sections=False)


@pytest.mark.parametrize(
    ("bits", "order", "machine", "flags", "arch"),
    [
        (32, "<", 3, 0, "i686"),
        (32, "<", 40, 0x05000400, "armv7l"),
        (32, "<", 40, 0x05000200, None),
        (64, ">", 22, 0, "s390x"),
        (64, ">", 21, 0, "ppc64"),
    ],
)
def test_other_widths_and_byte_orders(bits, order, machine, flags, arch):
    word = "Q" if bits == 64 else "I"

    def segment(kind, start, size):
        fields = (kind, 6, start, start, start, size, size, 8) if bits == 64 else (kind, *[start] * 3, size, size, 6, 8)
        return struct.pack(f"{order}2I6{word}", *fields)

    identity = b"\x7fELF" + bytes([bits // 32, 1 + (order == ">")]) + bytes(10)
    head = identity + struct.pack(f"{order}2HI3{word}I6H", 3, machine, 1, 0, 64, 0, flags, 0, 0, 2, 0, 0, 0)
    dynamic = struct.pack(f"{order}6{word}", 5, 512, 1, 1, 0, 0)
    start = head.ljust(64, b"\0") + segment(1, 0, 520) + segment(2, 256, len(dynamic))
    elf = read_elf(start.ljust(256, b"\0") + dynamic.ljust(256, b"\0") + b"\0libx.so\0")
    assert (elf.arch, elf.needed) == (arch, ("libx.so",))


@pytest.mark.parametrize("length", [4, 40, 100, 5000])
def test_a_truncated_file_is_refused(length):
    with pytest.raises(ValueError, match="truncated"):
        read_elf(extension()[:length])


@given(st.lists(st.tuples(st.integers(4, 1500) | st.integers(11_700, 12_300), st.integers(0, 255)), max_size=8))
def test_corrupt_bytes_raise_nothing_but_value_error(changes):
    data = bytearray(extension())
    for position, value in changes:
        data[position] = value
    with contextlib.suppress(ValueError):
        assert read_elf(bytes(data)).kind in ("library", "executable", "object")
