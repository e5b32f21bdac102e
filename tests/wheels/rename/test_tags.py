import hashlib
import io
import os
import zipfile

import pytest

from tests.support.binaries import CPYTHON, EXTENSION, extension, library, native_wheel, relabelled
from tests.support.dists import build_wheel
from tests.wheels.rename.inspection import answer, contents, only_wheel, repaired_by_auditwheel, snapshot

pytestmark = pytest.mark.posix

STEM = f"demo-1.0-{CPYTHON}-{CPYTHON}"
OLDEST = f"{STEM}-manylinux1_x86_64.manylinux_2_5_x86_64.whl"


def new_glibc():
    return extension(value="reallocarray(NULL, 1, 1)")


def test_a_wheel_is_replaced_by_one_with_its_earned_tag(rename, dist):
    before = contents(native_wheel(dist, files={"demo/données.txt": "é"}))
    result = rename("dist")
    wheel = only_wheel(dist)
    assert (result.status, wheel.name, answer(wheel)) == (0, OLDEST, 42)
    [entry] = result.json["wheels"]
    assert (entry["path"], entry["earned_tag"]) == (f"dist/{OLDEST}", "manylinux_2_5_x86_64")
    assert entry["sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    after = contents(wheel)
    assert {name for name in before if before[name] != after[name]} == {
        "demo-1.0.dist-info/WHEEL",
        "demo-1.0.dist-info/RECORD",
    }
    tags = [line for line in after["demo-1.0.dist-info/WHEEL"].decode().splitlines() if line.startswith("Tag")]
    assert tags == [f"Tag: {CPYTHON}-{CPYTHON}-{tag}_x86_64" for tag in ("manylinux1", "manylinux_2_5")]


@pytest.mark.parametrize(
    ("platform", "flags"),
    [
        ("linux_x86_64", ["--plat=manylinux2014_x86_64"]),
        ("linux_x86_64", ["--plat=manylinux_2_28_x86_64", "--only-plat"]),
        ("manylinux_2_28_x86_64", []),
        ("any", []),
    ],
)
def test_names_are_auditwheels(rename, dist, tmp_path, platform, flags):
    wheel = native_wheel(dist, tag=f"{CPYTHON}-{CPYTHON}-{platform}")
    expected = repaired_by_auditwheel(wheel, tmp_path / "peer", *flags)
    assert rename(wheel, *flags).status == 0
    assert only_wheel(dist).name == expected.name
    assert b"Root-Is-Purelib: false" in contents(only_wheel(dist))["demo-1.0.dist-info/WHEEL"]


def test_a_flag_beats_the_environment_which_beats_the_settings(rename, dist, tmp_path):
    native_wheel(dist)
    (tmp_path / "wheellock.toml").write_text('[wheels]\nplat = "manylinux_2_24_x86_64"\n')
    variable = {"AUDITWHEEL_PLAT": "manylinux_2_27_x86_64"}
    for level, flags, env in [(24, [], {}), (27, [], variable), (28, ["--plat=manylinux_2_28_x86_64"], variable)]:
        rename("dist", "--only-plat", "-w", str(level), *flags, env=env)
        assert only_wheel(tmp_path / str(level)).name == f"{STEM}-manylinux_2_{level}_x86_64.whl"


def test_each_architecture_takes_its_own_plat(rename, dist, tmp_path):
    (tmp_path / "wheellock.toml").write_text('[wheels]\nplat = ["manylinux_2_28_aarch64", "manylinux_2_24_x86_64"]\n')
    for arch, machine in (("x86_64", 62), ("aarch64", 183), ("riscv64", 243)):
        binary = relabelled(library("liba.so", "-nostdlib"), machine)
        build_wheel(dist, tag=f"py3-none-linux_{arch}", files={"demo/liba.so": binary})
    result = rename("dist", "--only-plat")
    tags = [each["path"].rpartition("-")[2] for each in result.json["wheels"]]
    assert tags == ["manylinux_2_28_aarch64.whl", "linux_riscv64.whl", "manylinux_2_24_x86_64.whl"]
    assert result.codes == ["wrong-platform"]
    assert rename("dist", "--plat=manylinux_2_28_x86_64", "--plat=manylinux_2_24_x86_64").status == 2


def test_the_text_says_what_is_new_and_keeps_the_rest_for_verbose(wheellock, dist):
    native_wheel(dist)
    line, *_ = wheellock("rename", "dist").stdout.splitlines()
    assert line == f"renamed: dist/{only_wheel(dist).name} (was linux_x86_64)"
    for number in range(20):
        build_wheel(dist, f"pure{number}")
    assert wheellock("rename", "dist").stdout == "21 wheels: 21 unchanged. Next: wheellock verify dist\n"
    assert wheellock("rename", "dist", "-v").stdout.count("unchanged: ") == 21


def test_false_tags_are_dropped(rename, dist):
    native_wheel(dist, new_glibc(), tag=f"{CPYTHON}-{CPYTHON}-manylinux2014_x86_64.manylinux_2_28_x86_64")
    assert rename("dist").codes == ["tag-dropped"]
    assert only_wheel(dist).name == f"{STEM}-manylinux_2_26_x86_64.manylinux_2_28_x86_64.whl"


def test_a_foreign_wheel_can_be_given_its_platform(rename, dist):
    native_wheel(dist, relabelled(extension("-nostdlib")), tag=f"{CPYTHON}-{CPYTHON}-linux_aarch64")
    assert rename("dist", "--plat=manylinux_2_28_aarch64", "--only-plat").status == 0
    assert only_wheel(dist).name == f"{STEM}-manylinux_2_28_aarch64.whl"


@pytest.mark.parametrize(
    ("arguments", "flags", "words"),
    [
        (lambda: {"binary": new_glibc()}, ["--plat=manylinux2014_x86_64"], [EXTENSION, "reallocarray", "_2_26_"]),
        (lambda: {"binary": extension(link=(library("libgone.so.1"),))}, [], [EXTENSION, "libgone.so.1"]),
        (lambda: {"binary": extension(head="extern int PyFPE_jbuf;", value="PyFPE_jbuf")}, [], ["PyFPE_jbuf"]),
        (lambda: {"binary": relabelled(extension("-nostdlib"))}, [], [EXTENSION, "aarch64"]),
        (lambda: {"binary": extension()[:3000]}, [], [EXTENSION, "truncated"]),
        (lambda: {"binary": b"not a binary"}, [], [EXTENSION, "not a shared library"]),
        (lambda: {"files": {"demo/libarm.so": relabelled(library("libarm.so"))}}, [], ["libarm.so", "aarch64"]),
        (lambda: {"files": {"demo-1.0.data/purelib/x.so": library("x.so")}}, [], ["purelib/x.so"]),
        (dict, ["--plat=musllinux_1_2_x86_64"], ["glibc", "manylinux_2_5_x86_64"]),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(rename, dist, arguments, flags, words):
    native_wheel(dist, **arguments())
    before, result = snapshot(dist), rename("dist", *flags)
    messages = " ".join(finding["message"] for finding in result.json["findings"])
    assert (result.status, snapshot(dist)) == (1, before)
    assert [word for word in words if word not in messages] == []


def test_a_platform_wheel_with_no_binary_gets_no_portable_tag(rename, dist, tmp_path):
    wheel = build_wheel(dist, tag=f"{CPYTHON}-{CPYTHON}-linux_x86_64")
    before, result = snapshot(dist), rename("dist", "--plat=manylinux2014_x86_64")
    assert (result.status, result.codes, snapshot(dist)) == (0, ["no-binaries"], before)
    assert rename("dist", "--version=2.0", "-w", "out").status == 0
    assert only_wheel(tmp_path / "out").name == wheel.name.replace("1.0", "2.0")


def test_what_is_right_stays_untouched(rename, dist):
    native_wheel(dist)
    rename("dist")
    build_wheel(dist, "pure")
    native_wheel(dist, name="unsorted", tag=f"{CPYTHON}-{CPYTHON}-manylinux_2_5_x86_64.manylinux1_x86_64")
    before = {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in dist.iterdir()}
    assert [entry["action"] for entry in rename("dist").json["wheels"]] == ["unchanged"] * 3
    assert {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in dist.iterdir()} == before


def test_with_a_wheel_dir_inputs_are_kept_and_every_wheel_appears(rename, dist, tmp_path):
    native_wheel(dist)
    pure, before = build_wheel(dist, "pure"), snapshot(dist)
    for _ in range(2):
        assert rename("dist", "-w", "out/put").status == 0
        assert snapshot(dist) == before
        assert set(snapshot(tmp_path / "out/put")) == {OLDEST, pure.name}
    assert (tmp_path / "out/put" / pure.name).read_bytes() == pure.read_bytes()


def test_stale_tags_in_the_wheel_file_are_mended(rename, dist):
    native_wheel(dist).rename(dist / OLDEST)
    assert rename("dist").json["wheels"][0]["action"] == "rewritten"
    assert b"-linux_x86_64" not in contents(dist / OLDEST)["demo-1.0.dist-info/WHEEL"]


def test_modes_and_times_are_kept_and_descriptors_are_not(rename, dist):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise io.UnsupportedOperation

    wheel = native_wheel(dist)
    with zipfile.ZipFile(streamed := Pipe(), "w") as archive:
        for name, data in contents(wheel).items():
            info = zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6))
            info.external_attr = 0o100751 << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    wheel.write_bytes(streamed.getvalue())
    wheel.chmod(0o640)
    assert rename("dist").status == 0
    with zipfile.ZipFile(only_wheel(dist)) as archive:
        facts = {(info.external_attr >> 16, info.date_time, info.flag_bits) for info in archive.infolist()}
    assert facts == {(0o100751, (2001, 2, 3, 4, 5, 6), 0)}
    assert os.stat(only_wheel(dist)).st_mode == 0o100640


@pytest.mark.parametrize(("epoch", "time"), [(1700000000, (2023, 11, 14, 22, 13, 20)), (0, (1980, 1, 1, 0, 0, 0))])
def test_source_date_epoch(rename, dist, epoch, time):
    native_wheel(dist)
    rename("dist", env={"SOURCE_DATE_EPOCH": epoch, "TZ": "XXX-9"})
    with zipfile.ZipFile(only_wheel(dist)) as archive:
        assert {info.date_time for info in archive.infolist()} == {time}


@pytest.mark.parametrize(
    ("arguments", "env", "words"),
    [
        (["--name=other"], {}, "needs -w"),
        (["--version=2"], {}, "needs -w"),
        (["--strip"], {}, "needs -w"),
        (["--name=not a name", "-w", "out"], {}, "not a name"),
        (["--version=two", "-w", "out"], {}, "two"),
        (["--plat=manylinux2015_x86_64"], {}, "Did you mean manylinux201"),
        (["absent.whl"], {}, "absent.whl"),
        ([], {"SOURCE_DATE_EPOCH": "x"}, "SOURCE_DATE_EPOCH"),
    ],
)
def test_wrong_usage(rename, dist, arguments, env, words):
    wheel = native_wheel(dist)
    result = rename("dist", *arguments, env=env)
    assert (result.status, only_wheel(dist)) == (2, wheel)
    assert words in result.output
