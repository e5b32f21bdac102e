import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.foreign import fat, macho, pe
from wheellock.wheels.binaries.macho import read_macho
from wheellock.wheels.binaries.pe import read_pe

NAMES = st.lists(st.from_regex(r"[a-z][a-z0-9_]{0,20}\.dll", fullmatch=True), max_size=6, unique=True)
UNIVERSAL = fat(
    macho("x86_64", (10, 9), needs=["@rpath/liba.dylib"], weak=["/opt/libb.dylib"], rpaths=["@loader_path"]),
    macho("arm64", (12, 3), imports=["PyList_New", "_Py_Dealloc", "malloc"], exports=["PyInit_m", "helper"]),
)


def test_each_slice_of_a_fat_file_is_read():
    intel, arm = read_macho(UNIVERSAL).slices
    assert (intel.arch, intel.minimum_os, intel.needed) == ("x86_64", (10, 9), ("@rpath/liba.dylib",))
    assert (intel.rpaths, intel.weakly_needed) == (("@loader_path",), ("/opt/libb.dylib",))
    assert (arm.arch, arm.minimum_os) == ("arm64", (12, 3))
    assert (arm.python_imports, arm.python_exports) == ({"PyList_New", "_Py_Dealloc"}, {"PyInit_m"})


def test_a_signature_is_compared_with_every_page():
    whole = macho(code=bytes(10_000) + b"last")
    signatures = [read_macho(each).slices[0].signature for each in (whole, whole.replace(b"last", b"lost"))]
    assert signatures == ["valid", "stale"]
    assert [each.signature for each in read_macho(UNIVERSAL).slices] == ["absent", "valid"]
    assert read_macho(whole.replace(b"\xfa\xde\x0c\xc0", bytes(4))).slices[0].signature == "stale"


@pytest.mark.parametrize("machine", ["x86", "amd64"])
def test_delay_imports_and_load_flags_are_read(machine):
    facts = read_pe(pe(machine, needs=["a.dll"], delayed=["b.dll"], load_flags=0x800, linker=(14, 29)))
    assert (facts.needed, facts.delay_needed) == (("a.dll",), ("b.dll",))
    assert (facts.dependent_load_flags, facts.linker_version) == (0x800, (14, 29))


def test_what_is_never_loaded_is_no_binary():
    assert read_macho(b"\xca\xfe\xba\xbe\0\0\0\x34 a Java class") is None
    assert read_macho(macho(kind=1)) is None
    assert read_pe(b"MZ is the code of Mozambique") is None
    assert read_pe(pe("x86", dotnet=True)) is None


@pytest.mark.parametrize(
    ("read", "whole"), [(read_macho, UNIVERSAL), (read_macho, macho()), (read_pe, pe(needs=["a.dll"]))]
)
def test_a_truncated_file_is_damaged(read, whole):
    with pytest.raises(ValueError, match=r"short|past its end"):
        read(whole[:-1])


@given(st.sampled_from(["x86", "amd64", "arm64"]), NAMES, st.booleans())
def test_pe_facts_survive_a_round_trip(machine, needs, program):
    facts = read_pe(pe(machine, needs=[*needs, "python3.dll"], imports=["PyList_New"], program=program))
    assert (facts.machine, facts.is_executable, facts.python_imports) == (machine, program, {"PyList_New"})
    assert facts.needed == (*needs, "python3.dll")


@given(st.tuples(st.integers(10, 99), st.integers(0, 20)), NAMES, NAMES)
def test_macho_facts_survive_a_round_trip(minimum, needs, rpaths):
    [facts] = read_macho(macho("x86_64", minimum, needs=needs, rpaths=rpaths)).slices
    assert (facts.minimum_os, facts.needed, facts.rpaths) == (minimum, tuple(needs), tuple(rpaths))


@pytest.mark.parametrize(
    ("read", "whole"),
    [
        (read_macho, UNIVERSAL),
        (read_macho, macho()),
        (read_pe, pe(needs=["python3.dll"], delayed=["a.dll"], load_flags=1)),
    ],
    ids=["fat", "thin", "pe"],
)
@given(changes=st.dictionaries(st.integers(4, 600) | st.integers(4096, 4200), st.integers(0, 255), max_size=12))
def test_corruption_gives_facts_or_a_value_error(read, whole, changes):
    with contextlib.suppress(ValueError):
        facts = read(bytes(changes.get(at, byte) for at, byte in enumerate(whole)))
        assert facts is None or isinstance(facts, type(read(whole)))
