import hashlib
import random
import struct

import pytest

from tests.support.binaries import EXTENSION, extension, library, native_wheel
from tests.support.dists import build_wheel
from wheellock.core.errors import CannotRunError
from wheellock.wheels.binaries.elf import read_elf
from wheellock.wheels.model.scan import Unreadable, scan_wheel


def test_hashes_and_facts_whatever_the_size_or_name(tmp_path):
    large = extension() + random.Random(0).randbytes(1 << 20) + bytes(12 << 20)
    files = {"demo/large.py": large, "demo/cut.so": extension()[:100], "demo/notes": b"MZ is how it starts"}
    scan = scan_wheel(wheel := native_wheel(tmp_path, files=files))
    assert scan.sha256 == hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert [name for name, data in files.items() if scan.digests[name] != hashlib.sha256(data).digest()] == []
    assert scan.binaries[EXTENSION] == scan.binaries["demo/large.py"] == read_elf(extension())
    assert isinstance(scan.binaries["demo/cut.so"], Unreadable)
    assert scan.read("demo/large.py") == large


@pytest.mark.parametrize("moved", [False, True], ids=["tables-first", "names-in-the-gap"])
def test_a_large_library_has_the_same_facts_though_most_of_it_is_not_stored(tmp_path, monkeypatch, moved):
    large = library("liblarge.so", "-g", source="const char table[20 << 20] = {1}; int Py_Made(void) { return 1; }")
    if moved:
        # The names of the sections move to the middle of the table, and the last section header follows them there.
        start, size = struct.unpack_from("<2Q", large, len(large) - 40)
        edited = bytearray(large)
        edited[15 << 20 : (15 << 20) + size] = large[start : start + size]
        struct.pack_into("<Q", edited, len(large) - 40, 15 << 20)
        large = bytes(edited)
    gaps = []
    monkeypatch.setattr(
        "wheellock.wheels.model.scan.read_elf", lambda data, left: gaps.append(left) or read_elf(data, left)
    )
    facts = scan_wheel(build_wheel(tmp_path, files={"large.so": large})).binaries["large.so"]
    assert (facts, facts.debug_size > 0) == (read_elf(large), True)
    assert [sum(map(len, each)) > 10 << 20 for each in gaps] == ([True, False] if moved else [True])


def test_a_wheel_that_another_run_has_renamed_is_not_called_bad(tmp_path):
    scan = scan_wheel(native_wheel(tmp_path))
    scan.path.unlink()
    with pytest.raises(CannotRunError, match="another run"):
        scan.read(EXTENSION)
