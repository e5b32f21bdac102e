"""Wheels that are not for Linux."""

import pytest

from tests.support.binaries import library, relabelled
from tests.support.dists import build_wheel
from tests.support.foreign import fat, macho, pe
from tests.wheels.rename.inspection import contents, only_wheel, snapshot

MODULE, PYD = "demo/_native.cpython-312-darwin.so", "demo/_native.cp312-win_amd64.pyd"


def wheel_for(dist, platform, files):
    return build_wheel(dist, tag=f"cp312-cp312-{platform}", files=files)


@pytest.mark.parametrize(
    ("claimed", "files", "earned"),
    [
        ("macosx_14_0_universal2", {MODULE: macho("arm64", (11, 0))}, "macosx_14_0_arm64"),
        ("macosx_10_9_universal2", {MODULE: fat(macho("x86_64", (10, 13)), macho())}, "macosx_10_13_universal2"),
        ("macosx_11_0_arm64", {MODULE: macho(), "demo/x.dylib": macho("arm64", (13, 0))}, "macosx_13_0_arm64"),
        ("macosx_10_9_universal2", {MODULE: macho("x86_64", (10, 9))}, "macosx_10_9_x86_64"),
        ("macosx_11_0_arm64", {MODULE: fat(macho("x86_64"), macho("arm64", (12, 0)))}, "macosx_12_0_arm64"),
        ("macosx_13_3_arm64", {MODULE: macho("arm64", (13, 3))}, "macosx_13_0_arm64"),
        ("macosx_10_9_arm64", {MODULE: macho()}, "macosx_11_0_arm64"),
        ("any", {MODULE: macho()}, "macosx_11_0_arm64"),
        ("any", {PYD: pe()}, "win_amd64"),
    ],
)
def test_a_false_tag_gives_way_to_the_nearest_true_one(rename, dist, claimed, files, earned):
    wheel_for(dist, claimed, files)
    result = rename("dist", "--plat=manylinux2014_x86_64")
    wheel = only_wheel(dist)
    assert (result.status, wheel.name) == (0, f"demo-1.0-cp312-cp312-{earned}.whl")
    assert contents(wheel)["demo-1.0.dist-info/WHEEL"].endswith(f"false\nTag: cp312-cp312-{earned}\n".encode())
    assert rename("dist").json["wheels"][0]["action"] == "unchanged"


@pytest.mark.parametrize(
    "binary", [macho(), macho("arm64", (13, 3)), fat(macho("x86_64", (10, 9)), macho())], ids=["older", "minor", "fat"]
)
def test_a_true_macos_tag_stays_whatever_the_binaries_would_allow(rename, dist, binary):
    wheel_for(dist, "macosx_14_0_arm64", {MODULE: binary})
    assert rename("dist").json["wheels"][0]["action"] == "unchanged"


def test_a_first_macos_tag_is_not_below_the_deployment_target(rename, dist):
    wheel_for(dist, "any", {MODULE: macho()})
    assert rename("dist", env={"MACOSX_DEPLOYMENT_TARGET": "13"}).status == 0
    assert only_wheel(dist).name.endswith("-macosx_13_0_arm64.whl")


@pytest.mark.parametrize(
    ("platform", "files", "word"),
    [
        ("macosx_11_0_arm64", {MODULE: macho(needs=["/opt/lib/libomp.dylib"])}, "--lib-dir"),
        ("macosx_11_0_arm64", {MODULE: macho(), "demo/x.dylib": macho("x86_64")}, "no architecture in common"),
        ("win_amd64", {PYD: pe(needs=["libgomp-1.dll"])}, "--lib-dir"),
        ("win_arm64", {PYD: pe("amd64")}, "wrong-architecture"),
        ("manylinux2014_x86_64", {MODULE: macho()}, "wrong-system"),
    ],
)
def test_refusals(rename, dist, platform, files, word):
    wheel_for(dist, platform, files)
    before, result = snapshot(dist), rename("dist")
    assert (result.status, snapshot(dist)) == (1, before)
    assert word in result.stdout


def test_a_library_of_a_dependency_is_no_reason_to_refuse(rename, dist):
    build_wheel(dist, tag="cp312-cp312-win_amd64", files={PYD: pe(needs=["engine_cpu.dll"])}, requires=["engine"])
    result = rename("dist")
    assert (result.status, result.codes) == (0, ["library-missing"])


@pytest.mark.posix
def test_rename_and_verify_agree_on_a_pure_wheel_with_a_helper_for_each_machine(rename, wheellock, dist):
    build_wheel(dist, files={"demo/x86.so": library("x86.so"), "demo/arm.so": relabelled(library("arm.so"))})
    for result in (rename("dist"), wheellock("verify", "--static", "--format=json", "dist")):
        assert (result.json["wheels"][0]["earned_tag"], result.codes) == ("any", [])


@pytest.mark.posix
def test_wheels_that_stay_as_they_are(rename, dist):
    helpers = {"x/x86.so": library("x86.so"), "x/arm.so": relabelled(library("arm.so"))}
    build_wheel(dist, "helpers", files=helpers)
    build_wheel(dist, "launcher", files={"launcher/cli.exe": pe(program=True)})
    wheel_for(dist, "win_amd64", {PYD: pe()})
    wheel_for(dist, "android_24_x86_64", helpers)
    before, result = snapshot(dist), rename("dist")
    assert (result.status, result.codes, snapshot(dist)) == (0, ["tag-not-checked"], before)
