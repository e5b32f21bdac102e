"""Verdicts, each held against auditwheel's or, where that is wrong, against the real loader's."""

import json
import subprocess
import sys
import zipfile

import pytest

from tests.support.binaries import (
    CPYTHON,
    EXTENSION,
    extension,
    library,
    native_wheel,
    program,
    relabelled,
    rpath,
    runpath,
    without_sections,
)
from tests.support.dists import build_wheel
from wheellock.wheels.model.scan import scan_wheel
from wheellock.wheels.platforms.linux.audit import LinuxAudit

NEW_GLIBC = "reallocarray(NULL, 1, 1)"


def audit(wheel, exclude=()):
    return LinuxAudit(scan_wheel(wheel), exclude)


def auditwheels_tag(wheel):
    shown = subprocess.run([sys.executable, "-m", "auditwheel", "show", "--json", wheel], capture_output=True)
    return json.loads(shown.stdout)["overall_tag"]


def versioned(soname, version):
    """An extension that needs a version from a stand-in for a system library."""
    return extension(head="int helper(void);", value="helper()", link=(library(soname, version=version),))


def for_platform(platform):
    return f"{CPYTHON}-{CPYTHON}-{platform}"


def musl_library():
    return library("libx.so", "-nostdlib", link=(library("libc.musl-x86_64.so.1"),))


AGREED = {
    "plain": ("manylinux_2_5_x86_64", dict),
    "new glibc": ("manylinux_2_26_x86_64", lambda: {"binary": extension(value=NEW_GLIBC)}),
    "between levels": ("manylinux_2_26_x86_64", lambda: {"binary": versioned("libm.so.6", "GLIBC_2.25")}),
    "private": ("linux_x86_64", lambda: {"binary": versioned("libm.so.6", "GLIBC_PRIVATE")}),
    "relr": ("manylinux_2_36_x86_64", lambda: {"binary": versioned("libm.so.6", "GLIBC_ABI_DT_RELR")}),
    "c++": ("manylinux_2_24_x86_64", lambda: {"binary": versioned("libstdc++.so.6", "GLIBCXX_3.4.21")}),
    "later whitelist": ("manylinux_2_12_x86_64", lambda: {"binary": extension(link=(library("libexpat.so.1"),))}),
    "outside library": ("linux_x86_64", lambda: {"binary": extension(link=(library("libx.so"),))}),
    "libpython": ("linux_x86_64", lambda: {"binary": extension(link=(library("libpython3.11.so.1.0"),))}),
    "isa": ("linux_x86_64", lambda: {"binary": extension("-march=x86-64-v2", "-mneeded")}),
    "pyfpe": ("linux_x86_64", lambda: {"binary": extension(head="extern int PyFPE_jbuf;", value="PyFPE_jbuf")}),
    "forbidden symbol": (
        "manylinux_2_34_x86_64",
        lambda: {"binary": extension(head="int uncompress2();", value="uncompress2()", link=(library("libz.so.1"),))},
    ),
    "program": ("manylinux_2_34_x86_64", lambda: {"files": {"demo/tool": program("int main(void) { return 0; }")}}),
    "gpu code": ("manylinux_2_5_x86_64", lambda: {"files": {"demo/kernel.cubin": relabelled(library("k"), 190)}}),
    "foreign wheel": (
        "manylinux_2_17_aarch64",
        lambda: {"binary": relabelled(extension("-nostdlib")), "tag": for_platform("linux_aarch64")},
    ),
}


@pytest.mark.parametrize("case", AGREED)
def test_the_earned_tag_is_auditwheels(tmp_path, case):
    expected, arguments = AGREED[case]
    wheel = native_wheel(tmp_path, **arguments())
    assert audit(wheel).earned_tag == auditwheels_tag(wheel) == expected


def test_musl(tmp_path):
    wheel = build_wheel(tmp_path, tag="py3-none-linux_x86_64", files={"demo/libx.so": musl_library()})
    assert audit(wheel).earned_tag == auditwheels_tag(wheel) == "musllinux_1_2_x86_64"
    assert audit(wheel).causes("musllinux_1_1_x86_64") == []
    assert [cause.code for cause in audit(wheel).causes("manylinux2014_x86_64")] == ["wrong-libc"]


def test_a_static_program_suits_both_families(tmp_path):
    files = {"demo-1.0.data/scripts/tool": program("int main(void) { return 0; }", "-static")}
    verdict = audit(build_wheel(tmp_path, tag="py3-none-linux_x86_64", files=files))
    assert verdict.causes("manylinux1_x86_64") == verdict.causes("musllinux_1_1_x86_64") == []


def test_a_cause_names_the_file_and_the_symbol(tmp_path):
    [cause] = audit(native_wheel(tmp_path, extension(value=NEW_GLIBC))).causes("manylinux2014_x86_64")
    assert (cause.code, cause.member) == ("symbol-too-new", EXTENSION)
    assert "reallocarray@GLIBC_2.26" in cause.message


def test_levels_that_the_policy_skips_go_by_their_own_glibc(tmp_path):
    verdict = audit(native_wheel(tmp_path, versioned("libm.so.6", "GLIBC_2.29")))
    assert verdict.causes("manylinux_2_29_x86_64") == verdict.causes("manylinux_2_99_x86_64") == []
    assert verdict.causes("manylinux_2_28_x86_64")
    assert verdict.causes("manylinux_2_25_x86_64")


def test_a_file_with_no_section_headers_still_counts(tmp_path):
    wheel = native_wheel(tmp_path, without_sections(extension(value=NEW_GLIBC)))
    assert audit(wheel).earned_tag == "manylinux_2_26_x86_64"


def test_a_file_left_out_of_record_still_counts(tmp_path):
    with zipfile.ZipFile(wheel := native_wheel(tmp_path), "a") as archive:
        archive.writestr("demo/extra.so", extension(value=NEW_GLIBC))
    assert audit(wheel).earned_tag == "manylinux_2_26_x86_64"


def test_a_foreign_library_counts_unless_it_is_excluded(tmp_path):
    wheel = native_wheel(tmp_path, files={"demo/libarm.so": relabelled(library("libarm.so"))})
    assert [cause.code for cause in audit(wheel).causes("linux_x86_64")] == ["wrong-architecture"]
    assert audit(wheel).earned_tag == "linux_x86_64"
    assert audit(wheel, ["libarm.*"]).earned_tag == "manylinux_2_5_x86_64"


@pytest.mark.parametrize(
    ("outer", "inner", "needs_both", "loads"),
    [
        (rpath("$ORIGIN/lib"), "-s", False, True),
        (rpath("${ORIGIN}/../demo/lib/"), "-s", False, True),
        (runpath("$ORIGIN/lib"), "-s", False, False),
        (runpath("$ORIGIN/lib"), "-s", True, True),
        (runpath("$ORIGIN/lib"), runpath("$ORIGIN"), False, True),
        (rpath("$ORIGIN/lib"), runpath("/nowhere"), False, False),
        (rpath("demo/lib"), "-s", False, False),
        (rpath("/build/lib"), "-s", False, False),
    ],
)
def test_libraries_resolve_as_they_do_for_the_real_loader(tmp_path, outer, inner, needs_both, loads):
    second = library("libb.so")
    first = library("liba.so", inner, link=(second,))
    binary = extension(outer, link=(first, second) if needs_both else (first,))
    wheel = native_wheel(tmp_path, binary, {"demo/lib/liba.so": first, "demo/lib/libb.so": second})
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    command = [sys.executable, "-c", "import sys; sys.path.append('site'); import demo._native"]
    assert (subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0) is loads
    assert {cause.code for cause in audit(wheel).causes("manylinux1_x86_64")} == (
        set() if loads else {"library-unreachable"}
    )


def test_origin_is_where_a_file_is_installed(tmp_path):
    needed = library("libx.so")
    files = {
        "demo-1.0.data/platlib/demo/liba.so": library("liba.so", runpath("$ORIGIN/lib"), link=(needed,)),
        "demo-1.0.data/scripts/a": library(
            "a", runpath("$ORIGIN/../lib/python3.11/site-packages/demo/lib"), link=(needed,)
        ),
        "demo-1.0.data/scripts/b": library("b", runpath("$ORIGIN/../../demo/lib"), link=(needed,)),
        "demo/lib/libx.so": needed,
    }
    causes = audit(native_wheel(tmp_path, files=files)).causes("manylinux1_x86_64")
    assert [cause.member for cause in causes] == ["demo-1.0.data/scripts/b"]


def test_libraries_that_need_only_each_other_are_examined(tmp_path):
    stubs = (library("liba.so"), library("libb.so"), library("libgone.so"))
    files = {f"demo/lib{letter}.so": library(f"lib{letter}.so", rpath("$ORIGIN"), link=stubs) for letter in "ab"}
    assert audit(native_wheel(tmp_path, files=files)).earned_tag == "linux_x86_64"
