"""Bundling for macOS and Windows, on files from real linkers, judged by otool and by Python under Wine."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.binaries import EXTENSION_SOURCE
from tests.support.dists import build_wheel
from tests.support.signatures import signature_faults
from tests.support.wine import WINDOWS_PYTHON, WINE, run_under_wine
from tests.wheels.rename.inspection import only_wheel

pytestmark = pytest.mark.posix

MINGW = "x86_64-w64-mingw32-gcc"
LIBSYSTEM = """\
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ dyld_stub_binder ]
...
"""
INNER, OUTER = "int inner(void) { return %d; }", "int inner(void); int outer(void) { return inner() + 2; }"


def llvm(name):
    return shutil.which(f"{name}-19") or shutil.which(name)


needs_llvm = pytest.mark.skipif(
    not all(map(llvm, ("clang", "ld64.lld", "llvm-lipo", "llvm-otool"))), reason="needs clang, lld and llvm"
)
needs_wine = pytest.mark.skipif(
    not (WINE.exists() and shutil.which(MINGW) and llvm("ld.lld") and llvm("clang")),
    reason="needs MinGW, clang, lld, and the Wine that `.ci/windows install` sets up",
)


def run(*command, cwd, source=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def link_for_macos(folder, name, source, *flags):
    """A file for both architectures. lld signs only the arm64 half."""
    (folder / "libSystem.tbd").write_text(LIBSYSTEM)
    for arch in ("x86_64", "arm64"):
        start = [llvm("clang"), "-target", f"{arch}-apple-macos11", "-fuse-ld=lld", "-nostdlib", "libSystem.tbd"]
        run(*start, *flags, "-x", "c", "-", "-o", arch, cwd=folder, source=source)
    run(llvm("llvm-lipo"), "-create", "x86_64", "arm64", "-output", name, cwd=folder)
    return (folder / name).read_bytes()


def macos_wheel(dist, build, *flags):
    build.mkdir(exist_ok=True)
    library = ("-dynamiclib", "-Wl,-headerpad_max_install_names", "-install_name")
    link_for_macos(build, "libinner.dylib", INNER % 40, *library, "@rpath/libinner.dylib")
    link_for_macos(build, "libouter.dylib", OUTER, *library, "@rpath/libouter.dylib", "libinner.dylib")
    source = "int outer(void); int PyInit_m(void) { return outer(); }"
    module = link_for_macos(build, "m.so", source, "-bundle", "libouter.dylib", *flags)
    files = {"demo/__init__.py": "", "demo/a/b/c/d/e/f/m.so": module}
    build_wheel(dist, tag="cp312-abi3-macosx_11_0_universal2", files=files)


@needs_llvm
def test_otool_reads_back_the_new_links_and_the_same_code(rename, dist, tmp_path):
    macos_wheel(dist, build := tmp_path / "build", f"-Wl,-rpath,{build}")
    assert rename("dist").codes == []
    with zipfile.ZipFile(only_wheel(dist)) as archive:
        archive.extractall(site := tmp_path / "site")
    module, outer = site / "demo/a/b/c/d/e/f/m.so", site / "demo/.dylibs/libouter.dylib"
    for arch in ("x86_64", "arm64"):
        otool = [llvm("llvm-otool"), "-arch", arch]
        for file, needed in ((module, outer), (outer, outer.with_name("libinner.dylib"))):
            [link] = [word for word in run(*otool, "-L", file, cwd=site).split() if word.startswith("@")]
            assert Path(link.replace("@loader_path", str(file.parent))).samefile(needed)
            assert "LC_RPATH" not in run(*otool, "-l", file, cwd=site)
            before, after = (run(*otool, "-t", each, cwd=site).splitlines()[1:] for each in (build / file.name, file))
            assert before == after != []
    assert [signature_faults(file.read_bytes()) for file in (module, *outer.parent.iterdir())] == [[], [], []]


@needs_llvm
def test_the_way_out_of_a_full_header_works(rename, dist, tmp_path):
    macos_wheel(dist, tmp_path / "build")
    assert rename("dist", "--lib-dir=build").codes == ["no-header-room"]
    macos_wheel(dist, tmp_path / "build", "-Wl,-headerpad_max_install_names")
    assert rename("dist", "--lib-dir=build").codes == []


def link_for_windows(folder, name, source, *flags):
    """MinGW's libraries with LLVM's linker, which can delay-load. As usual with MinGW, nothing is stripped."""
    libgcc = Path(run(MINGW, "-print-libgcc-file-name", cwd=folder).strip()).parent
    start = [llvm("clang"), "-target", "x86_64-w64-mingw32", "-fuse-ld=lld", f"-L{libgcc}", "-DMS_WIN64"]
    kind = [] if name.endswith(".exe") else ["-shared", f"-Wl,--out-implib,{name}.a"]
    run(*start, *kind, f"-I{WINDOWS_PYTHON}/include", *flags, "-x", "c", "-", "-o", name, cwd=folder, source=source)
    return (folder / name).read_bytes()


def windows_dlls(build, value):
    build.mkdir()
    link_for_windows(build, "inner.dll", INNER % value)
    link_for_windows(build, "outer.dll", OUTER, "inner.dll.a")


def windows_module(build, *flags):
    source = EXTENSION_SOURCE % {"name": "m", "head": "int outer(void);", "value": "outer()"}
    return link_for_windows(build, "m.pyd", source, "outer.dll.a", *WINDOWS_PYTHON.glob("libs/python3?*.lib"), *flags)


def under_wine(wheels, site, *command):
    """The output of a command, once the wheels are unpacked and their builds are gone."""
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    for build in site.parent.glob("build*"):
        shutil.rmtree(build)
    return run_under_wine(*command, cwd=site)


@needs_wine
@pytest.mark.parametrize(
    ("member", "flags"),
    [("demo/m.pyd", []), ("m.pyd", []), ("space/m.pyd", []), ("demo/m.pyd", ["-Wl,--delayload=outer.dll"])],
    ids=["package", "top-level", "namespace", "delay-loaded"],
)
def test_windows_imports_the_result_and_not_the_input(rename, dist, tmp_path, member, flags):
    windows_dlls(build := tmp_path / "build", 40)
    files = {
        "demo/__init__.py": '"""Doc."""\nfrom __future__ import annotations\n',
        member: windows_module(build, *flags),
    }
    raw = build_wheel(dist, tag="py3-none-win_amd64", files=files)
    assert rename("dist", "--lib-dir=build", "-w", "out").codes == []
    code = f"import {member.removesuffix('.pyd').replace('/', '.')} as m; print(m.answer())"
    command = (WINDOWS_PYTHON / "python.exe", "-c", code)
    assert under_wine([only_wheel(tmp_path / "out")], tmp_path / "site", *command) == "42"
    assert under_wine([raw], tmp_path / "raw", *command) != "42"


@needs_wine
def test_two_wheels_with_different_dlls_of_one_name_share_a_process(rename, dist, tmp_path):
    """Their outer.dll is the same file, and only what it loads differs."""
    windows_dlls(build := tmp_path / "build", 10)
    module = windows_module(build)
    for name, value in (("one", 10), ("two", 20)):
        link_for_windows(build, "inner.dll", INNER % value)
        wheel = build_wheel(
            dist, name, tag="py3-none-win_amd64", files={f"{name}/__init__.py": "", f"{name}/m.pyd": module}
        )
        assert rename(wheel, "--lib-dir=build").codes == []
    code = "import one.m, two.m; print(one.m.answer(), two.m.answer())"
    assert under_wine(dist.iterdir(), tmp_path / "site", WINDOWS_PYTHON / "python.exe", "-c", code) == "12 22"


@needs_wine
def test_a_function_that_a_dll_forwards_is_found(rename, dist, tmp_path):
    windows_dlls(build := tmp_path / "build", 40)
    module = windows_module(build)
    link_for_windows(build, "realouter.dll", OUTER, "inner.dll.a")
    (build / "shim.def").write_text("EXPORTS\nouter = realouter.outer\n")
    link_for_windows(build, "outer.dll", "", "shim.def")
    build_wheel(dist, tag="py3-none-win_amd64", files={"demo/__init__.py": "", "demo/m.pyd": module})
    assert rename("dist", "--lib-dir=build").codes == []
    code = "import demo.m; print(demo.m.answer())"
    assert under_wine(dist.iterdir(), tmp_path / "site", WINDOWS_PYTHON / "python.exe", "-c", code) == "42"


@needs_wine
def test_a_program_finds_its_copies_without_python(rename, dist, tmp_path):
    windows_dlls(build := tmp_path / "build", 40)
    source = '#include <stdio.h>\nint outer(void); int main(void) { printf("%d", outer()); return 0; }'
    files = {"demo/__init__.py": "", "demo/tool.exe": link_for_windows(build, "tool.exe", source, "outer.dll.a")}
    build_wheel(dist, tag="py3-none-win_amd64", files=files)
    assert rename("dist", "--lib-dir=build").codes == []
    assert under_wine(dist.iterdir(), tmp_path / "site", "demo/tool.exe") == "42"
