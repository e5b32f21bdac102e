"""Bundling for Windows, on assembled files, which pefile reads back."""

import json
import os
import re
import sys

import pefile
import pytest

from tests.support.dists import build_wheel
from tests.support.foreign import pe
from tests.wheels.rename.inspection import contents, only_wheel, snapshot, write_files

MODULE = "demo/_native.cp312-win_amd64.pyd"
PATCH = b"add_dll_directory"


def wheel_with(dist, files, name="demo"):
    return build_wheel(dist, name, tag="cp312-cp312-win_amd64", files={"demo/__init__.py": "", **files})


def plain(name):
    return re.sub(r"-[0-9a-f]{16}\.", "-#.", name)


def imports(dist):
    """What each binary imports, with # for a hash, once each hashed name is found to be that of a member."""
    files, found = contents(only_wheel(dist)), {}
    for name, data in files.items():
        if data.startswith(b"MZ"):
            image = pefile.PE(data=data, fast_load=False)
            tables = (
                *getattr(image, "DIRECTORY_ENTRY_IMPORT", ()),
                *getattr(image, "DIRECTORY_ENTRY_DELAY_IMPORT", ()),
            )
            dlls = [table.dll.decode() for table in tables]
            assert {dll for dll in dlls if plain(dll) != dll} <= {member.rpartition("/")[2] for member in files}
            found[plain(name)] = list(map(plain, dlls))
    return found


def member(dist, name):
    return {plain(each): data for each, data in contents(only_wheel(dist)).items()}[name]


@pytest.fixture
def libs(tmp_path):
    return write_files(tmp_path / "libs", {"a.dll": pe(needs=["B.DLL", "KERNEL32.dll"]), "b.dll": pe()})


@pytest.fixture
def refusal(rename, dist):
    def run(*flags):
        before, result = snapshot(dist), rename("dist", *flags)
        assert (result.status, snapshot(dist)) == (1, before)
        return result.json["findings"][0]

    return run


@pytest.mark.parametrize("padding", [pytest.param(False, marks=pytest.mark.windows), True])
def test_dlls_are_copied_renamed_and_listed(rename, wheellock, dist, libs, padding):
    wheel_with(dist, {MODULE: pe(needs=["A.dll", "python312.dll"], padding=padding)})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert imports(dist) == {
        MODULE: ["a-#.dll", "python312.dll"],
        "demo.libs/a-#.dll": ["b-#.dll", "KERNEL32.dll"],
        "demo.libs/b-#.dll": [],
    }
    assert PATCH in member(dist, "demo/__init__.py")
    sbom = json.loads(member(dist, "demo-1.0.dist-info/sboms/wheellock.cdx.json"))
    assert [each["name"] for each in sbom["components"]] == ["a.dll", "b.dll"]
    assert wheellock("verify", "--static", "dist").status == 0
    before = snapshot(dist)
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"
    assert snapshot(dist) == before


def test_the_bytes_do_not_depend_on_where_the_dlls_lie(rename, dist, libs, tmp_path):
    wheel_with(dist, {MODULE: pe(needs=["a.dll"], delayed=["b.dll"])})
    rename("dist", "--lib-dir", libs, "-w", "one", env={"PYTHONHASHSEED": 1})
    (tmp_path / "wheellock.toml").write_text('[wheels]\nlib-dirs = ["ü libs"]\n', encoding="utf-8")
    libs.rename(tmp_path / "ü libs")
    rename("dist", "-w", "two", env={"PYTHONHASHSEED": 2})
    assert snapshot(tmp_path / "one") == snapshot(tmp_path / "two") != {}


def test_two_wheels_share_a_name_only_for_the_same_code_all_the_way_down(rename, dist, libs):
    def names(project):
        return rename(wheel_with(dist, {MODULE: pe(needs=["a.dll"])}, project), "--lib-dir", libs).json["wheels"][0][
            "bundled"
        ]

    first, second = names("one"), names("two")
    (libs / "b.dll").write_bytes(pe(code=b"another version"))
    assert first == second
    assert set(first).isdisjoint(names("three"))


def test_dlls_that_need_each_other(rename, dist, libs):
    (libs / "b.dll").write_bytes(pe(needs=["a.dll"]))
    wheel_with(dist, {MODULE: pe(needs=["a.dll"])})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert imports(dist)["demo.libs/b-#.dll"] == ["a-#.dll"]


def test_a_delay_import_is_renamed_and_loaded_ahead(rename, dist, libs):
    wheel_with(dist, {MODULE: pe(delayed=["b.dll", "driver.dll"])})
    result = rename("dist", "--lib-dir", libs)
    assert (result.status, result.codes) == (0, ["library-missing"])
    assert imports(dist)[MODULE] == ["b-#.dll", "driver.dll"]
    assert result.json["wheels"][0]["bundled"][0].encode() in member(dist, "demo/__init__.py")


def test_a_delay_import_that_nothing_could_load_ahead_is_refused(refusal, dist, libs):
    wheel_with(dist, {"top.pyd": pe(delayed=["b.dll"])})
    assert refusal("--lib-dir", libs)["code"] == "cannot-bundle"


def test_a_dll_that_is_only_forwarded_to_is_bundled_under_a_name_that_fits(rename, dist, libs):
    shim = pe(forwards=["OpenBLAS.dgemm", "openblas.dll.#2", "KERNEL32.Sleep", "driver.start"], certificate=bytes(8))
    write_files(libs, {"blas.dll": shim, "openblas.dll": pe(needs=["b.dll"])})
    wheel_with(dist, {MODULE: pe(needs=["blas.dll"])})
    result = rename("dist", "--lib-dir", libs)
    assert (result.status, result.codes) == (0, ["library-missing"])
    [target] = set(map(plain, result.json["wheels"][0]["bundled"])) - {"blas-#.dll", "b-#.dll"}
    image, module = pefile.PE(data=member(dist, "demo.libs/blas-#.dll"), fast_load=False), target.removesuffix(".dll")
    texts = [export.forwarder.decode() for export in image.DIRECTORY_ENTRY_EXPORT.symbols]
    assert texts == [f"{module}.dgemm", f"{module}.#2", "KERNEL32.Sleep", "driver.start"]
    assert (module != "openblas", image.OPTIONAL_HEADER.DATA_DIRECTORY[4].Size) == (True, 0)
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"


def test_a_forwarded_name_that_is_too_short_for_a_hash_is_refused(refusal, rename, dist, libs):
    files = {MODULE: pe(needs=["a.dll"]), "demo/a.dll": pe(forwards=["b.function"])}
    wheel_with(dist, files)
    assert "put b.dll in the package" in refusal("--lib-dir", libs)["fix"]
    wheel_with(dist, {**files, "demo/b.dll": pe()})
    assert rename("dist", "--lib-dir", libs).codes == []


def test_an_extension_in_managed_cpp_gets_its_dlls(rename, dist, libs):
    wheel_with(dist, {MODULE: pe(needs=["b.dll", "python312.dll", "mscoree.dll"], dotnet=True)})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert imports(dist)[MODULE][0] == "b-#.dll"


def test_a_symbol_table_is_moved_to_make_room(rename, dist, libs):
    wheel_with(dist, {MODULE: pe(needs=["b.dll"], symbols=3)})
    assert rename("dist", "--lib-dir", libs).codes == []
    image = pefile.PE(data=(data := member(dist, MODULE)))
    assert (len(image.sections), data[image.FILE_HEADER.PointerToSymbolTable :]) == (2, bytes(54) + b"\4\0\0\0")


def test_other_data_after_the_sections_never_moves(rename, refusal, dist, libs):
    wheel_with(dist, {MODULE: pe(needs=["b.dll"], overlay=b"payload")})
    assert refusal("--lib-dir", libs)["code"] == "no-header-room"
    wheel_with(dist, {MODULE: (before := pe(needs=["b.dll"], overlay=b"payload", padding=True))})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert member(dist, MODULE).index(b"payload") == before.index(b"payload")


def test_an_edit_drops_authenticode_aloud_and_mends_the_checksum(rename, dist, libs):
    image = pefile.PE(data=pe(needs=["b.dll"], symbols=1, certificate=b"certificate....."))
    image.OPTIONAL_HEADER.CheckSum = 1
    wheel_with(dist, {MODULE: bytes(image.write())})
    assert rename("dist", "--lib-dir", libs).codes == ["signature-dropped"]
    image = pefile.PE(data=(data := member(dist, MODULE)))
    assert (b"certificate" in data, image.OPTIONAL_HEADER.DATA_DIRECTORY[4].Size) == (False, 0)
    assert image.verify_checksum()


@pytest.mark.parametrize("machine", ["x86", "amd64"])
def test_dependent_load_flags_are_cleared_where_they_would_hide_the_copies(rename, dist, tmp_path, machine):
    files = {"a.dll": pe(machine, needs=["b.dll"], load_flags=0x800), "b.dll": pe(machine, load_flags=0x800)}
    binary = pe(machine, needs=["a.dll"], load_flags=0x800)
    build_wheel(dist, tag="py3-none-any", files={"demo/__init__.py": "", "demo/m.pyd": binary})
    assert rename("dist", "--lib-dir", write_files(tmp_path / "libs", files)).codes == []
    images = [pefile.PE(data=member(dist, name), fast_load=False) for name in imports(dist)]
    assert [image.DIRECTORY_ENTRY_LOAD_CONFIG.struct.DependentLoadFlags for image in images] == [0, 0, 0x800]


def test_dependent_load_flags_are_cleared_all_the_way_to_a_copy(rename, dist, libs):
    wheel_with(dist, {MODULE: pe(needs=["own.dll"], load_flags=0x800), "demo/own.dll": pe(needs=["b.dll"])})
    assert rename("dist", "--lib-dir", libs).codes == []
    image = pefile.PE(data=member(dist, MODULE), fast_load=False)
    assert image.DIRECTORY_ENTRY_LOAD_CONFIG.struct.DependentLoadFlags == 0


@pytest.mark.parametrize(("linker", "codes"), [((14, 40), []), ((14, 29), ["runtime-too-old"])])
def test_the_cpp_runtime_is_renamed_and_keeps_its_bytes(rename, dist, libs, linker, codes):
    runtime = pe(
        needs=["vcruntime140.dll"], delayed=["concrt140.dll"], load_flags=0x800, linker=linker, certificate=b"signed.."
    )
    write_files(libs, {"msvcp140.dll": runtime, "concrt140.dll": pe()})
    wheel_with(dist, {MODULE: pe(needs=["MSVCP140.dll"], linker=(14, 44))})
    assert rename("dist", "--lib-dir", libs).codes == codes
    assert member(dist, "demo.libs/msvcp140-#.dll") == runtime
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"


@pytest.mark.posix
def test_a_cpp_runtime_that_is_not_at_hand_is_a_warning(rename, dist):
    wheel_with(dist, {MODULE: pe(needs=["msvcp140.dll"]), "demo/other.pyd": pe(needs=["MSVCP140.dll"])})
    result = rename("dist")
    assert (result.status, result.codes) == (0, ["msvc-runtime"])


def test_the_wheels_own_dlls_keep_their_names_and_are_edited(rename, dist, libs):
    files = {
        MODULE: pe(needs=["own.dll"]),
        "demo/own.dll": pe(needs=["b.dll"]),
        "demo/plugins/p.dll": pe(needs=["b.dll"]),
    }
    write_files(libs, {"own.dll": pe()})
    wheel_with(dist, files)
    assert rename("dist", "--lib-dir", libs).codes == []
    expected = {MODULE: ["own.dll"], "demo/own.dll": ["b-#.dll"], "demo/plugins/p.dll": ["b-#.dll"]}
    assert imports(dist) == {**expected, "demo.libs/b-#.dll": []}


@pytest.mark.parametrize("needs", ["b.dll", "a.dll"], ids=["directly", "through-a-copy"])
def test_the_folder_of_a_dll_that_windows_would_not_find_is_added(rename, dist, libs, needs):
    wheel_with(dist, {MODULE: pe(needs=[needs]), "demo/bin/b.dll": pe()})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert b"'demo/bin'" in member(dist, "demo/__init__.py")
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"


NAMESPACE = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"


@pytest.mark.parametrize(
    ("binary", "files", "copy", "patched"),
    [
        ("top.pyd", {}, "b-#.dll", []),
        ("space/m.pyd", {}, "space/b-#.dll", []),
        ("space/m.pyd", {"space/__init__.py": NAMESPACE}, "space/b-#.dll", []),
        (
            "space/own/m.pyd",
            {"space/__init__.py": NAMESPACE, "space/own/__init__.py": ""},
            "demo.libs/b-#.dll",
            ["space/own/__init__.py"],
        ),
        ("demo/deep/m.pyd", {"demo/deep/__init__.py": ""}, "demo.libs/b-#.dll", ["demo/__init__.py"]),
        ("demo/__init__.pyd", {}, "demo/b-#.dll", []),
        ("demo-1.0.data/platlib/demo/m.pyd", {}, "demo.libs/b-#.dll", ["demo/__init__.py"]),
        ("demo/bin/tool.exe", {}, "demo/bin/b-#.dll", []),
        ("demo-1.0.data/scripts/tool.exe", {}, "demo-1.0.data/scripts/b-#.dll", []),
    ],
)
def test_a_copy_lies_where_windows_will_look(rename, dist, libs, binary, files, copy, patched):
    wheel_with(dist, {**files, binary: pe(needs=["b.dll"], program=binary.endswith(".exe"))})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert set(imports(dist)) == {binary, copy}
    assert [name for name, data in contents(only_wheel(dist)).items() if PATCH in data] == patched


def test_windows_and_python_are_never_copied_and_an_excluded_dll_need_not_exist(rename, dist, libs):
    supplied = [
        "kernel32.dll",
        "python312.dll",
        "libpypy3.11-c.dll",
        "vcruntime140.dll",
        "api-ms-win-crt-heap-l1-1-0.dll",
    ]
    write_files(libs, dict.fromkeys(supplied, pe()))
    wheel_with(dist, {MODULE: pe(needs=[*supplied, "NVCUDA.dll", "b.dll"])})
    result = rename("dist", "--lib-dir", libs, "--exclude=nvcuda*", "--exclude=*/libs/b.dll")
    assert (result.codes, result.json["wheels"][0]["action"]) == ([], "unchanged")


def test_a_dll_for_another_machine_is_passed_over_and_named(rename, refusal, dist, libs, tmp_path):
    write_files(tmp_path / "x86", {"b.dll": pe("x86")})
    wheel_with(dist, {MODULE: pe(needs=["b.dll"])})
    assert "is built for x86, not amd64" in refusal("--lib-dir=x86")["message"]
    assert rename("dist", "--lib-dir=x86", "--lib-dir", libs).codes == []


def test_what_a_copy_needs_must_be_found_too(refusal, dist, libs):
    (libs / "b.dll").unlink()
    wheel_with(dist, {MODULE: pe(needs=["a.dll"])})
    assert "--exclude b.dll" in refusal("--lib-dir", libs)["fix"]


def test_a_later_run_adds_to_the_copies_and_the_sbom(rename, dist, libs):
    write_files(libs, {"c.dll": pe(code=b"c")})
    wheel_with(dist, {MODULE: pe(needs=["b.dll", "c.dll"])})
    rename("dist", "--lib-dir", libs, "--exclude=c.dll")
    assert rename("dist", "--lib-dir", libs).codes == []
    sbom = json.loads(member(dist, "demo-1.0.dist-info/sboms/wheellock.cdx.json"))
    assert [each["name"] for each in sbom["components"]] == ["b.dll", "c.dll"]
    assert member(dist, "demo/__init__.py").count(b"def _wheellock") == 1


def test_one_fix_is_printed_for_all_the_missing_dlls_and_it_works(wheellock, dist):
    wheel_with(dist, {MODULE: pe(needs=["a.dll", "b.dll"]), "demo/other.pyd": pe(needs=["A.dll"])})
    [flags] = re.findall(r"fix: .* add (--exclude .*)\.", wheellock("rename", "dist").stdout)
    [command] = re.findall(r"Next: wheellock (.*)", wheellock("rename", ".", *flags.split(), cwd=dist).stdout)
    assert wheellock(*command.split(), "--static", *flags.split(), cwd=dist).status == 0


def test_an_init_that_is_not_python_is_refused(refusal, dist, libs):
    wheel_with(dist, {"demo/__init__.py": '"""No end', MODULE: pe(needs=["b.dll"])})
    assert "not valid Python" in refusal("--lib-dir", libs)["message"]


@pytest.mark.windows
def test_path_is_searched_only_on_windows_and_never_in_its_own_folders(rename, dist, tmp_path):
    """acledit.dll stands for a driver's DLL: it is in System32, and not on the list of what every Windows has."""
    libs = write_files(tmp_path / "libs", {"a.dll": pe()})
    wheel_with(dist, {MODULE: pe(needs=["a.dll"], delayed=["acledit.dll"])})
    result = rename("dist", env={"PATH": f"{libs}{os.pathsep}{os.environ['PATH']}"})
    assert list(map(plain, result.json["wheels"][0]["bundled"])) == (["a-#.dll"] if sys.platform == "win32" else [])
