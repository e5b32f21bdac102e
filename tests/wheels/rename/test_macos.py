"""Bundling for macOS, on assembled files. Signatures are judged by tests/support/signatures.py."""

import hashlib
import json
import struct

import pytest

from tests.support.dists import build_wheel
from tests.support.foreign import BUNDLE, PROGRAM, fat, macho
from tests.support.signatures import signature_faults
from tests.wheels.rename.inspection import contents, only_wheel, snapshot, write_files
from wheellock.wheels.binaries.macho import read_macho

MODULE = "demo/_native.cpython-312-darwin.so"
SYSTEM = "/usr/lib/libSystem.B.dylib"


def module(*needs, **options):
    return macho(needs=needs, kind=BUNDLE, exports=["PyInit__native"], **options)


def dylib(name, *needs, **options):
    return macho(needs=needs, install_name=f"/opt/lib/{name}", **options)


def wheel_with(dist, files, platform="macosx_11_0_arm64"):
    return build_wheel(dist, tag=f"cp312-cp312-{platform}", files={"demo/__init__.py": "", **files})


def slices(dist):
    """The first slice of each binary, once all are found to be signed soundly."""
    binaries = {name: data for name, data in contents(only_wheel(dist)).items() if read_macho(data)}
    assert {name: faults for name, data in binaries.items() if (faults := signature_faults(data))} == {}
    return {name: read_macho(data).slices[0] for name, data in binaries.items()}


def links(dist):
    return {name: code.needed for name, code in slices(dist).items()}


@pytest.fixture
def libs(tmp_path):
    files = {"liba.dylib": dylib("liba.dylib", "/opt/lib/libb.dylib", SYSTEM), "libb.dylib": dylib("libb.dylib")}
    return write_files(tmp_path / "libs", files)


@pytest.fixture
def refusal(rename, dist):
    def run(*flags, **options):
        before, result = snapshot(dist), rename("dist", *flags, **options)
        assert (result.status, snapshot(dist)) == (1, before)
        return result.json["findings"][0]

    return run


@pytest.mark.windows
def test_libraries_are_copied_linked_signed_and_listed(rename, wheellock, dist, libs):
    wheel_with(dist, {MODULE: module("/opt/lib/liba.dylib", SYSTEM)})
    result = rename("dist", "--lib-dir", libs)
    assert (result.codes, result.json["wheels"][0]["bundled"]) == ([], ["liba.dylib", "libb.dylib"])
    assert links(dist) == {
        MODULE: ("@loader_path/.dylibs/liba.dylib", SYSTEM),
        "demo/.dylibs/liba.dylib": ("@loader_path/libb.dylib", SYSTEM),
        "demo/.dylibs/libb.dylib": (),
    }
    sbom = json.loads(contents(only_wheel(dist))["demo-1.0.dist-info/sboms/wheellock.cdx.json"])
    listed = {each["name"]: each["hashes"][0]["content"] for each in sbom["components"]}
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in libs.iterdir()}
    assert wheellock("verify", "--static", "dist").status == 0
    before = snapshot(dist)
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"
    assert snapshot(dist) == before


def test_the_bytes_do_not_depend_on_where_the_libraries_lie(rename, dist, libs, tmp_path):
    wheel_with(dist, {MODULE: module("/opt/lib/liba.dylib")})
    rename("dist", "--lib-dir", libs, "-w", "one", env={"PYTHONHASHSEED": 1})
    rename("dist", "-w", "two", env={"DYLD_LIBRARY_PATH": libs.rename(tmp_path / "ü libs"), "PYTHONHASHSEED": 2})
    assert snapshot(tmp_path / "one") == snapshot(tmp_path / "two") != {}


def test_two_projects_give_one_library_different_install_names(rename, tmp_path, libs):
    names = set()
    for project in ("one", "two"):
        build_wheel(tmp_path / project, project, tag="py3-none-macosx_11_0_arm64", files={MODULE: module("libb.dylib")})
        rename(project, "--lib-dir", libs)
        names.add(slices(tmp_path / project)[f"{project}.dylibs/libb.dylib"].install_name)
    assert len(names) == 2


@pytest.mark.parametrize(("signed", "room"), [(True, 8), (False, 24)])
def test_a_header_with_too_little_room_is_refused_and_one_with_just_enough_is_not(
    rename, refusal, dist, libs, signed, room
):
    """The link grows by 16 bytes, and a new signature takes 16 more."""
    wheel_with(dist, {MODULE: module("@rpath/libb.dylib", room=room - 8, signed=signed)})
    finding = refusal("--lib-dir", libs)
    assert (finding["code"], "-headerpad_max_install_names" in finding["fix"]) == ("no-header-room", True)
    wheel_with(dist, {MODULE: module("@rpath/libb.dylib", room=room, signed=signed, code=b"first bytes")})
    assert rename("dist", "--lib-dir", libs).status == 0
    assert links(dist)[MODULE] == ("@loader_path/.dylibs/libb.dylib",)
    assert b"first bytes" in contents(only_wheel(dist))[MODULE]


def test_every_slice_is_edited_and_signed(rename, dist, tmp_path):
    libs = write_files(tmp_path / "libs", {"liba.dylib": fat(macho("x86_64", (10, 9)), macho())})
    binary = fat(module("/usr/local/liba.dylib", arch="x86_64", minimum=(10, 9)), module("/opt/liba.dylib"))
    wheel = wheel_with(dist, {MODULE: binary}, "macosx_10_9_universal2")
    assert rename("dist", "--lib-dir", libs).codes == []
    assert len(slices(dist)) == 2
    assert read_macho(contents(wheel)[MODULE]).needed == ("@loader_path/.dylibs/liba.dylib",) * 2


@pytest.mark.parametrize(
    "binary", [module(signed=False), module(code=b"before").replace(b"before", b"after!")], ids=["absent", "stale"]
)
def test_a_signature_that_would_get_the_process_killed_is_made_anew(rename, dist, binary):
    wheel_with(dist, {MODULE: binary})
    result = rename("dist")
    assert (result.status, result.codes, list(slices(dist))) == (0, ["signed-again"], [MODULE])


def test_a_command_that_macholib_does_not_know_is_kept(rename, dist, libs):
    command = struct.pack("<3I20s", 0x39, 32, 12, b"arm64-apple-macos11")
    wheel_with(dist, {MODULE: module("/opt/lib/libb.dylib", commands=[command])})
    assert rename("dist", "--lib-dir", libs).status == 0
    assert command in contents(only_wheel(dist))[MODULE]
    assert len(slices(dist)) == 2


def test_a_program_does_not_lose_its_entitlements(refusal, dist, libs):
    program = macho(needs=["/opt/lib/libb.dylib"], kind=PROGRAM)
    wheel_with(dist, {"demo/tool": program.replace(struct.pack(">3I", 1, 0, 20), struct.pack(">3I", 1, 5, 20))})
    assert "entitlements" in refusal("--lib-dir", libs)["message"]


def test_data_after_the_last_segment_is_not_cut_off(refusal, dist, libs):
    wheel_with(dist, {"demo/tool": macho(needs=["/opt/lib/libb.dylib"], kind=PROGRAM) + b"payload"})
    assert "data after its last segment" in refusal("--lib-dir", libs)["message"]


def test_a_developers_signature_is_replaced_aloud(rename, dist, libs):
    ad_hoc, certified = (struct.pack(">2I", 0x20100, flags) for flags in (2, 0))
    wheel_with(dist, {MODULE: module("/opt/lib/libb.dylib").replace(ad_hoc, certified)})
    assert rename("dist", "--lib-dir", libs).codes == ["signature-dropped"]


def test_a_library_that_a_dependency_brings_stays_a_warning_while_others_are_bundled(rename, dist, libs):
    files = {MODULE: module("@rpath/libengine.dylib", "/opt/lib/libb.dylib", rpaths=["/opt/engine"])}
    build_wheel(dist, tag="py3-none-macosx_11_0_arm64", files=files, requires=["engine"])
    result = rename("dist", "--lib-dir", libs)
    assert (result.status, result.codes, slices(dist)[MODULE].rpaths) == (0, ["library-missing"], ("/opt/engine",))


@pytest.mark.posix
def test_rpaths_are_inherited_from_every_loader(rename, dist, tmp_path):
    build = write_files(
        tmp_path / "build",
        {
            "one/liba.dylib": dylib("liba.dylib", "@rpath/libb.dylib", rpaths=["@loader_path/../two"]),
            "two/libb.dylib": dylib("libb.dylib", "@rpath/libc.dylib", "@rpath/libd.dylib", "@rpath/libown.dylib"),
            "two/libc.dylib": dylib("libc.dylib"),
            "one/libd.dylib": dylib("libd.dylib"),
        },
    )
    binary = module("@rpath/liba.dylib", rpaths=[f"{build}/one", "@loader_path/lib"])
    wheel_with(dist, {MODULE: binary, "demo/lib/libown.dylib": dylib("libown.dylib")})
    assert rename("dist").codes == []
    result = slices(dist)
    expected = ("@loader_path/libc.dylib", "@loader_path/libd.dylib", "@loader_path/../lib/libown.dylib")
    assert result["demo/.dylibs/libb.dylib"].needed == expected
    assert (result[MODULE].rpaths, result["demo/.dylibs/liba.dylib"].rpaths) == (("@loader_path/lib",), ())


def test_only_rpaths_that_stay_inside_or_belong_to_the_system_are_kept(rename, dist):
    kept = ["@loader_path", "@loader_path/../other/lib", "/usr/lib/swift"]
    rpaths = ["/tmp/build", "lib", "@loader_path/../../../../../../opt", *kept]
    wheel_with(dist, {MODULE: module("@rpath/libown.dylib", rpaths=rpaths), "demo/libown.dylib": macho()})
    assert rename("dist").status == 0
    assert slices(dist)[MODULE].rpaths == tuple(kept)


def test_an_rpath_that_no_link_uses_is_no_reason_to_rewrite_a_wheel(rename, dist):
    wheel_with(dist, {MODULE: module(SYSTEM, rpaths=["/tmp/build"])})
    assert rename("dist").json["wheels"][0]["action"] == "unchanged"


def test_an_excluded_library_need_not_exist_and_keeps_its_rpath(rename, dist, libs):
    wheel_with(dist, {MODULE: module("@rpath/libdriver.dylib", "/opt/lib/libb.dylib", rpaths=["/opt/driver"])})
    assert rename("dist", "--lib-dir", libs, "--exclude=libdriver*").codes == []
    code = slices(dist)[MODULE]
    assert (code.needed[0], code.rpaths) == ("@rpath/libdriver.dylib", ("/opt/driver",))


@pytest.mark.posix
def test_namesakes_are_one_library_only_if_their_bytes_are_equal(rename, refusal, dist, tmp_path):
    build = write_files(tmp_path / "build", {"a/libz.1.dylib": macho(code=b"a"), "b/libz.1.dylib": macho(code=b"b")})
    (build / "a/libz.dylib").symlink_to("libz.1.dylib")
    files = {MODULE: module(f"{build}/a/libz.dylib"), "demo/other.so": module(f"{build}/b/libz.1.dylib")}
    wheel_with(dist, files)
    message = refusal()["message"]
    assert (f"{build}/a/libz.1.dylib" in message, f"{build}/b/libz.1.dylib" in message) == (True, True)
    (build / "b/libz.1.dylib").write_bytes(macho(code=b"a"))
    assert rename("dist").json["wheels"][0]["bundled"] == ["libz.1.dylib"]


def test_namesakes_that_a_search_by_name_would_confuse_are_refused(rename, refusal, dist, tmp_path):
    write_files(tmp_path, {"a/libz.dylib": macho(code=b"a"), "b/libz.dylib": macho(code=b"b")})
    wheel_with(dist, {MODULE: module("/opt/a/libz.dylib"), "demo/other.so": module("/opt/b/libz.dylib")})
    assert refusal("--lib-dir=a", "--lib-dir=b")["code"] == "library-clash"
    assert rename("dist", "--lib-dir=a").status == 0


def test_two_links_to_one_copy_are_spelled_apart(rename, dist, libs):
    wheel_with(dist, {MODULE: module("/opt/lib/libb.dylib", "@rpath/libb.dylib")})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert links(dist)[MODULE] == ("@loader_path/.dylibs/libb.dylib", "@loader_path/./.dylibs/libb.dylib")


def test_a_copy_never_replaces_a_member(refusal, dist, libs):
    wheel_with(dist, {MODULE: module("/opt/lib/libb.dylib"), "demo/.dylibs/libb.dylib": macho(code=b"another")})
    assert refusal("--lib-dir", libs)["code"] == "library-clash"


def test_a_library_that_the_wheel_has_is_linked_where_it_lies(rename, dist):
    wheel_with(dist, {MODULE: module("/build/libown.dylib"), "demo/lib/libown.dylib": macho()})
    assert rename("dist").json["wheels"][0]["bundled"] == []
    assert links(dist)[MODULE] == ("@loader_path/lib/libown.dylib",)


@pytest.mark.parametrize(
    ("files", "member", "link"),
    [
        ({}, "_native.so", "@loader_path/demo.dylibs/libb.dylib"),
        ({}, "demo-1.0.data/platlib/space/_native.so", "@loader_path/../demo.dylibs/libb.dylib"),
        ({"pkg/__init__.py": ""}, "demo-1.0.data/platlib/pkg/a/_native.so", "@loader_path/../.dylibs/libb.dylib"),
    ],
)
def test_the_way_is_from_where_a_file_is_installed(rename, dist, libs, files, member, link):
    build_wheel(dist, tag="py3-none-macosx_11_0_arm64", files={**files, member: module("/opt/lib/libb.dylib")})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert links(dist)[member] == (link,)


def test_a_script_moves_to_where_it_can_find_the_copies(rename, dist, libs):
    tool = macho(needs=["/opt/lib/libb.dylib"], kind=PROGRAM)
    wheel_with(dist, {"demo-1.0.data/scripts/tool": tool})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert links(dist)["demo.scripts/tool"] == ("@loader_path/../demo.dylibs/libb.dylib",)
    assert contents(only_wheel(dist))["demo-1.0.data/scripts/tool"].startswith(b"#!python")


def test_a_weak_library_is_bundled_if_it_is_there(rename, dist, libs):
    wheel_with(dist, {MODULE: module(weak=["/opt/lib/libb.dylib", "/opt/lib/libabsent.dylib"])})
    assert rename("dist", "--lib-dir", libs).codes == []
    assert slices(dist)[MODULE].weakly_needed == ("@loader_path/.dylibs/libb.dylib", "/opt/lib/libabsent.dylib")


def test_a_framework_is_found_under_its_own_folders(rename, dist, tmp_path):
    libs = write_files(tmp_path / "libs", {"Foo.framework/Versions/A/Foo": macho()})
    wheel_with(dist, {MODULE: module("@rpath/Foo.framework/Versions/A/Foo")})
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["bundled"] == ["Foo"]


def test_the_copies_raise_the_tag_unless_that_breaks_the_deployment_target(rename, refusal, dist, tmp_path):
    libs = write_files(tmp_path / "libs", {"liba.dylib": macho(minimum=(13, 2))})
    wheel_with(dist, {MODULE: module("/opt/lib/liba.dylib")})
    assert refusal("--lib-dir", libs, env={"MACOSX_DEPLOYMENT_TARGET": "11.0"})["code"] == "macos-too-new"
    assert rename("dist", "--lib-dir", libs).codes == ["tag-dropped"]
    assert only_wheel(dist).name.endswith("-macosx_13_0_arm64.whl")


def test_a_copy_must_hold_every_architecture(refusal, dist, libs):
    binary = fat(module("/opt/lib/libb.dylib", arch="x86_64"), module("/opt/lib/libb.dylib"))
    wheel_with(dist, {MODULE: binary}, "macosx_11_0_universal2")
    assert "libb.dylib has no x86_64 code" in refusal("--lib-dir", libs)["message"]


def test_the_systems_libraries_are_never_copied(rename, dist, tmp_path):
    libs = write_files(tmp_path / "libs", {"libz.1.dylib": macho(), "libc++.1.dylib": macho()})
    wheel_with(dist, {MODULE: module("/usr/lib/libz.1.dylib", "@rpath/libc++.1.dylib", rpaths=["/usr/lib"])})
    assert rename("dist", "--lib-dir", libs).json["wheels"][0]["action"] == "unchanged"


@pytest.mark.parametrize("needs", ["@rpath/libpython3.12.dylib", "/opt/lib/liba.dylib"])
def test_python_is_never_copied(refusal, dist, tmp_path, needs):
    files = {"libpython3.12.dylib": macho(), "liba.dylib": dylib("liba.dylib", "/opt/lib/libpython3.12.dylib")}
    wheel_with(dist, {MODULE: module(needs)})
    assert refusal("--lib-dir", write_files(tmp_path / "libs", files))["code"] == "links-libpython"


def test_a_missing_library_is_named_once_with_the_way_out(rename, refusal, dist, libs):
    (libs / "libb.dylib").unlink()
    wheel_with(dist, {f"demo/m{number}.so": module("/opt/lib/liba.dylib") for number in range(9)})
    assert rename("dist").codes == ["library-missing"]
    finding = refusal("--lib-dir", libs)
    assert ("libb.dylib" in finding["message"], "--exclude libb.dylib" in finding["fix"]) == (True, True)
    assert rename("dist", "--lib-dir", libs, "--exclude", "libb.dylib").status == 0
