import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.binaries import EXTENSION, extension, library, native_wheel, program, runpath, without_sections
from tests.support.command import SCRIPTS
from tests.wheels.rename.inspection import answer, contents, only_wheel, repaired_by_auditwheel, snapshot, write_files
from wheellock.wheels.binaries.elf import read_elf

pytestmark = pytest.mark.posix


@pytest.fixture
def host(tmp_path):
    """A folder with libouter.so.1, a link to a library that needs libinner.so.2."""
    folder = tmp_path / "host libraries"
    folder.mkdir()
    inner = library("libinner.so.2", source="int inner(void) { return 40; }")
    source = "int inner(void); int helper(void) { return inner() + 3; }"
    (folder / "libinner.so.2").write_bytes(inner)
    (folder / "libouter.so.1.5").write_bytes(library("libouter.so.1", "-g", source=source, link=(inner,)))
    (folder / "libouter.so.1").symlink_to("libouter.so.1.5")
    return folder


def needing_outer(*flags):
    return extension(*flags, head="int helper(void);", value="helper()", link=(library("libouter.so.1"),))


def links(wheel):
    elves = {name: read_elf(data) for name, data in contents(wheel).items() if data.startswith(b"\x7fELF")}
    return {name: (elf.soname, elf.needed, elf.rpath, elf.runpath) for name, elf in elves.items()}


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "AUDITWHEEL_LD_LIBRARY_PATH"])
def test_names_and_links_are_auditwheels(rename, dist, host, tmp_path, variable):
    wheel = native_wheel(dist, needing_outer(runpath("/build:$ORIGIN/lib")))
    expected = repaired_by_auditwheel(wheel, tmp_path / "peer", **{variable: host})
    assert rename("dist", env={variable: host}).status == 0
    result = only_wheel(dist)
    assert (result.name, links(result), answer(result)) == (expected.name, links(expected), 43)
    assert rename("dist", env={variable: host}).json["wheels"][0]["action"] == "unchanged"


def test_a_system_library_lowers_the_tag_and_is_listed_as_auditwheel_lists_it(rename, dist, tmp_path):
    wheel = native_wheel(dist, extension("-lgomp", head="#include <omp.h>", value="omp_get_num_threads()"))
    expected = repaired_by_auditwheel(wheel, tmp_path / "peer")
    refused = rename("dist", "--plat=manylinux1_x86_64")
    assert refused.status == 1
    assert "libgomp" in refused.json["findings"][0]["message"]
    assert rename("dist").status == 0
    result, sbom = only_wheel(dist), "demo-1.0.dist-info/sboms/auditwheel.cdx.json"
    assert (result.name, contents(result).keys(), answer(result)) == (expected.name, contents(expected).keys(), 1)
    assert contents(result).get(sbom) == contents(expected).get(sbom)


def test_a_library_may_be_excluded_by_its_path(rename, dist, host):
    native_wheel(dist, needing_outer())
    result = rename("dist", f"--exclude={host}/libinner*", env={"LD_LIBRARY_PATH": host})
    assert (result.status, len(result.json["wheels"][0]["bundled"])) == (0, 1)


def test_a_member_is_repaired_even_where_its_namesake_is_bundled(rename, dist, host):
    native_wheel(dist, needing_outer(), files={"demo/lib/libouter.so.1": (host / "libouter.so.1").read_bytes()})
    (host / "libouter.so.1.5").replace(host / "libouter.so.1")
    assert rename("dist", env={"LD_LIBRARY_PATH": host}).status == 0
    assert answer(only_wheel(dist)) == 43


def test_a_lib_dir_comes_first_and_its_libraries_are_in_the_sbom(rename, dist, host, tmp_path):
    other = write_files(tmp_path / "other", {"libouter.so.1": library("libouter.so.1")})
    native_wheel(dist, needing_outer(runpath(other)))
    assert rename("dist", "--lib-dir", host, env={"LD_LIBRARY_PATH": other}).codes == []
    sbom = json.loads(contents(only_wheel(dist))["demo-1.0.dist-info/sboms/wheellock.cdx.json"])
    assert [each["name"] for each in sbom["components"]] == ["libinner.so.2", "libouter.so.1.5"]
    assert answer(only_wheel(dist)) == 43


def test_an_auditwheel_that_cannot_write_the_sbom_costs_only_a_warning(rename, dist, tmp_path):
    native_wheel(dist, extension("-lgomp", head="#include <omp.h>", value="omp_get_num_threads()"))
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['auditwheel.sboms'] = None")
    result = rename("dist", env={"PYTHONPATH": tmp_path})
    assert (result.status, result.codes, answer(only_wheel(dist))) == (0, ["sbom-missing"], 1)


def test_a_library_is_found_on_the_search_path_of_the_build(rename, dist, host):
    native_wheel(dist, needing_outer(runpath(host)))
    assert rename("dist").status == 0
    host.rename(host.with_name("gone"))
    assert answer(only_wheel(dist)) == 43


@pytest.mark.parametrize(("pattern", "bundled"), [("libouter.so.*", 0), ("*/host libraries/*", 0), ("libinner*", 1)])
def test_excluded_libraries_stay_outside(rename, dist, host, pattern, bundled):
    native_wheel(dist, needing_outer())
    result = rename("dist", "--exclude", pattern, env={"LD_LIBRARY_PATH": host})
    assert result.codes == []
    assert len(links(only_wheel(dist))) == 1 + bundled


@pytest.mark.parametrize("soname", ["libpython3.11.so.1.0", "libpython3.13t.so.1.0"])
def test_the_link_to_libpython_is_removed(rename, dist, soname):
    native_wheel(dist, extension(link=(library(soname),)))
    assert rename("dist").codes == ["libpython-removed"]
    assert answer(only_wheel(dist)) == 42


def test_a_program_keeps_its_need_of_libpython(rename, dist):
    tool = program("int main(void) { return 0; }", link=(library("libpython3.11.so.1.0"),))
    native_wheel(dist, files={"demo/tool": tool})
    assert rename("dist").codes == ["links-libpython", "tag-not-earned"]


def test_scripts_and_platlib_files_find_the_copies_once_installed(rename, dist, host, tmp_path):
    tool = program("int helper(void); int main(void) { return helper(); }", link=(library("libouter.so.1"),))
    files = {"demo-1.0.data/scripts/tool": tool, f"demo-1.0.data/platlib/deep/{EXTENSION}": needing_outer()}
    wheel = native_wheel(dist, files=files)
    members = contents(wheel)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100755 << 16
            archive.writestr(info, data)
    assert rename("dist", env={"LD_LIBRARY_PATH": host}).status == 0
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    subprocess.run([f"{SCRIPTS}/uv", "pip", "install", "-qn", "--offline", "-p", python, only_wheel(dist)], check=True)
    assert subprocess.run([python.with_name("tool")]).returncode == 43
    assert subprocess.check_output([python, "-c", "import deep.demo._native as n; print(n.answer())"]) == b"43\n"


def test_strip(rename, dist, host, tmp_path):
    native_wheel(dist, needing_outer("-g"), {"demo/libalone.so": library("libalone.so", "-g")})
    assert rename("dist", "--strip", "-w", "out", env={"LD_LIBRARY_PATH": host}).status == 0
    result = only_wheel(tmp_path / "out")
    assert answer(result) == 43
    assert [name for name, data in contents(result).items() if b".debug_info" in data] == []


@pytest.mark.parametrize(
    ("script", "status", "code"),
    [
        # Moves the second segment's address, as strip did to files that patchelf had edited.
        ("printf '\\020' | dd of=\"$3\" bs=1 seek=136 conv=notrunc", 1, "segment-alignment"),
        (': > "$3"', 1, "binary-damaged"),
        ("exit 1", 3, "cannot-edit"),
    ],
)
def test_a_binary_that_a_tool_has_broken_is_not_published(rename, dist, tmp_path, script, status, code):
    native_wheel(dist)
    (tmp_path / "out").mkdir()
    (tmp_path / "strip").write_text(f"#!/bin/sh\ncp $4 $3\n{script}\n")
    (tmp_path / "strip").chmod(0o755)
    result = rename("dist", "--strip", "-w", "out", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (result.status, result.codes[0], snapshot(tmp_path / "out")) == (status, code, {})


def test_a_binary_that_patchelf_could_not_edit_is_refused_for_that(rename, dist, host):
    native_wheel(dist, without_sections(needing_outer()))
    before, result = snapshot(dist), rename("dist", "--lib-dir", host)
    assert (result.status, result.codes, snapshot(dist)) == (1, ["cannot-bundle"], before)


def test_the_bytes_are_the_same_on_every_run(rename, dist, host, tmp_path):
    native_wheel(dist, needing_outer())
    for seed, umask in enumerate([0o022, 0o077]):
        for path in host.iterdir():
            path.chmod(0o777 & ~umask)
            os.utime(path, (seed, seed))
        usual = os.umask(umask)
        try:
            rename("dist", "-w", str(seed), env={"LD_LIBRARY_PATH": host, "PYTHONHASHSEED": seed})
        finally:
            os.umask(usual)
    assert only_wheel(tmp_path / "0").read_bytes() == only_wheel(tmp_path / "1").read_bytes()
