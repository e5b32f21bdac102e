import hashlib
import random

import pytest

from tests.support.binaries import EXTENSION, extension, native_wheel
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


def test_a_wheel_that_another_run_has_renamed_is_not_called_bad(tmp_path):
    scan = scan_wheel(native_wheel(tmp_path))
    scan.path.unlink()
    with pytest.raises(CannotRunError, match="another run"):
        scan.read(EXTENSION)
