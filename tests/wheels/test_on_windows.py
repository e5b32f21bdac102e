"""What `rename` and `verify` must do differently when they run on Windows."""

import os
import select
import sys
from pathlib import Path

import pytest

from tests.support.binaries import CPYTHON
from tests.support.dists import build_wheel
from tests.support.foreign import elf, macho
from tests.wheels.rename.inspection import snapshot, write_files

pytestmark = [pytest.mark.windows, pytest.mark.skipif(sys.platform != "win32", reason="needs a Windows host")]


def library_path(tmp_path, files):
    """Two folders, each of which starts with a drive letter and a colon."""
    return os.pathsep.join(map(str, [tmp_path / "empty", write_files(tmp_path / "libs", files)]))


def test_a_library_path_keeps_its_drive_letters(wheellock, tmp_path):
    build_wheel(tmp_path / "dist", tag="py3-none-macosx_11_0_arm64", files={"m.so": macho(needs=["liba.dylib"])})
    env = {"DYLD_LIBRARY_PATH": library_path(tmp_path, {"liba.dylib": macho(install_name="liba.dylib")})}
    assert wheellock("rename", "dist", "--format=json", env=env).json["wheels"][0]["bundled"] == ["liba.dylib"]


def test_a_linux_wheel_is_tagged_and_one_that_must_be_edited_is_kept(wheellock, tmp_path):
    dist, env = tmp_path / "dist", {"LD_LIBRARY_PATH": library_path(tmp_path, {"liba.so": elf(needs=["libc.so.6"])})}
    build_wheel(dist, "plain", tag="py3-none-linux_x86_64", files={"m.so": elf(needs=["libc.so.6"])})
    needy = build_wheel(dist, "needy", tag="py3-none-linux_x86_64", files={"m.so": elf(needs=["liba.so", "libc.so.6"])})
    before, result = needy.read_bytes(), wheellock("rename", "dist", "--format=json", env=env)
    assert (result.status, [wheel["action"] for wheel in result.json["wheels"]]) == (3, ["failed", "renamed"])
    assert "not made for Windows" in result.json["findings"][0]["message"]
    assert (needy.read_bytes(), len(snapshot(dist))) == (before, 2)


def test_an_extension_that_needs_an_excluded_dll_does_not_fail_the_live_checks(wheellock, tmp_path):
    """Windows' own message names no library."""
    extension = Path(select.__file__).read_bytes().replace(b"WS2_32.dll", b"DRIVER.dll")
    files = {"demo/__init__.py": "from . import select", "demo/select.pyd": extension}
    build_wheel(tmp_path / "dist", tag=f"{CPYTHON}-{CPYTHON}-win_amd64", files=files)
    result = wheellock("verify", "dist", "--exclude=driver.dll")
    assert (result.status, "DRIVER.dll" in result.stdout) == (0, True), result.output


def test_a_crash_on_import_is_named(wheellock, tmp_path):
    build_wheel(tmp_path / "dist", files={"demo/__init__.py": "import faulthandler; faulthandler._read_null()"})
    result = wheellock("verify", "dist")
    assert (result.status, "STATUS_ACCESS_VIOLATION" in result.stdout) == (1, True), result.output
