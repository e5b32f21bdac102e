"""A damaged binary that the scan accepts must not make an editor crash."""

import contextlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.foreign import fat, macho, pe
from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.scan import read_binary
from wheellock.wheels.rename.bundling.backend import CannotBundleError
from wheellock.wheels.rename.bundling.macos.editing import HeaderChanges, edit_and_sign
from wheellock.wheels.rename.bundling.windows.editing import rename_dlls

DYLIB = macho(needs=["a"], rpaths=["/opt"], install_name="b")
DLL = pe(needs=["a.dll"], delayed=["b.dll"], forwards=["other.f"], load_flags=1, symbols=1, certificate=b"12345678")


@pytest.mark.parametrize("whole", [DYLIB, fat(macho("x86_64"), DYLIB), DLL], ids=["thin", "fat", "pe"])
@given(changes=st.dictionaries(st.integers(4, 700) | st.integers(4096, 4600), st.integers(0, 255), max_size=4))
@settings(deadline=None)
def test_it_is_edited_or_refused(whole, changes):
    data = bytes(changes.get(at, byte) for at, byte in enumerate(whole))
    facts = read_binary(data)
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(CannotBundleError):
        (scratch := Path(folder, "binary")).write_bytes(data)
        if isinstance(facts, MachO):
            edit_and_sign("binary", scratch, HeaderChanges({"a": "@loader_path/a"}, lambda _: None, "/c"))
            assert "a" not in read_binary(scratch.read_bytes()).needed
        elif isinstance(facts, Pe) and "a.dll" in facts.needed:
            rename_dlls("binary", scratch, scratch, {"a.dll": "a-1.dll"}, {"other.dll": "new.dll"})
            assert scratch.read_bytes() != data
