import pytest
from packaging.tags import parse_tag

from tests.support.locking import OWN, said
from wheellock.core.platform import Platform, host_platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.formats.reading import read_lock

FOREIGN = "linux-s390x"


@pytest.mark.parametrize(
    ("python", "platform", "fits", "does_not"),
    [
        ("3.12", "linux-x86_64", "cp38-abi3-manylinux1_x86_64", "cp312-cp312-manylinux_2_39_x86_64"),
        ("3.12", "manylinux2014_aarch64", "cp312-cp312-manylinux2014_aarch64", "py3-none-manylinux_2_28_aarch64"),
        ("3.13t", "musllinux-x86_64", "cp313-cp313t-musllinux_1_1_x86_64", "cp38-abi3-musllinux_1_1_x86_64"),
        ("3.17", "macos-arm64", "cp317-cp317-macosx_10_9_universal2", "cp317-cp317-macosx_11_0_x86_64"),
        ("3.8", "windows-amd64", "py2.py3-none-win_amd64", "cp38-cp38-win32"),
    ],
)
def test_tags(python, platform, fits, does_not):
    tags = Target(Python.parse(python), Platform.parse(platform)).tags().keys()
    assert tags & parse_tag(fits)
    assert not tags & parse_tag(does_not)


def test_each_target_reads_its_own_wheel_and_markers(project, index):
    needs = ["console ; sys_platform == 'win32'", "arm ; platform_machine == 'arm64'"]
    index.wheel("app", "1.0", "cp38-cp38-win_amd64", requires=[*needs, "old"])
    index.wheel("app", "1.0", "cp313-cp313t-win_amd64", requires=needs)
    index.wheel("app", "1.0", "py3-none-macosx_11_0_arm64", requires=needs)
    index.wheel("console"), index.wheel("arm"), index.wheel("old")
    project.write("app\n")
    flags = ["--platform=windows", "--platform=macos-arm64"]
    project.lock(*flags, "-o", "{python}_{platform}.txt", pythons=["3.8", "3.13t"])
    assert {path.stem: read_lock(path).names - {"app"} for path in project.root.glob("*.txt")} == {
        "3_8_windows_amd64": {"console", "old"},
        "3_13_ft_windows_amd64": {"console"},
        "3_8_macos_arm64": {"arm"},
        "3_13_ft_macos_arm64": {"arm"},
    }
    project.lock("--check", "--offline", "-o", "{python}_{platform}.txt", pythons=())


def test_a_lock_keeps_its_platform(project, index):
    index.wheel("app")
    project.write("app\n")
    project.lock(f"--platform={FOREIGN}")
    project.lock("-U", pythons=[OWN, "3.17"])
    assert all(f"on {FOREIGN}" in project.path(python).read_text() for python in (OWN, "3.17"))


def test_a_new_target_takes_its_neighbours_versions_but_not_its_hashes(project, index):
    first = index.wheel("app", "1.0", "cp311-none-any")
    project.write("app\n")
    project.lock(pythons=["3.11"])
    late = index.wheel("app", "1.0", "cp313-none-any")
    index.wheel("app", "2.0")
    project.lock(pythons=["3.13"])
    assert project.hashes("app", "3.13") == {first.sha256, late.sha256}


def test_a_pin_that_would_build_from_source_is_reported(project, index):
    index.wheel("app", "1.0"), index.sdist("app", "2.0"), index.wheel("app", "2.0", "cp38-none-any")
    project.write("app\n")
    assert "none for 3.17" in said(project.lock(pythons=["3.8", "3.17"]), "no-wheel")


def test_an_sdist_is_built_under_each_real_python(project, index, other_python):
    index.max_age = 600
    index.sdist("app", dynamic="['for%d' % sys.version_info[1]]")
    project.write("app\n")
    for python in (OWN, other_python):
        index.wheel(f"for{python.minor}")
        project.lock(pythons=[python])
        assert project.pins(python).keys() == {"app", f"for{python.minor}"}


def test_only_the_chosen_sdist_of_a_dependency_is_built(either, index):
    index.wheel("app", requires=["old"]), index.wheel("zed", requires=["old<2"]), index.wheel("lib")
    index.sdist("old", "1.0", dynamic="['lib']"), index.sdist("old", "2.0", dynamic="1 / 0")
    either.write("app\nzed\n")
    either.lock()
    assert either.pins() == {"app": "1.0", "zed": "1.0", "old": "1.0", "lib": "1.0"}


def test_a_failed_build_shows_its_output(project, index):
    index.sdist("app", dynamic="1 / 0")
    project.write("app\n")
    assert "ZeroDivisionError" in said(project.lock(status=3), "build-failed")


@pytest.mark.parametrize(("python", "platform"), [("3.98", host_platform()), (OWN, FOREIGN)])
def test_with_no_interpreter_dependencies_can_be_declared(project, index, python, platform):
    index.sdist("app", dynamic="['lib']"), index.sdist("lib")
    project.write("app\n")
    message = said(project.lock(f"--platform={platform}", pythons=[python], status=3), "no-interpreter")
    assert '"app==1.0" = [...]' in message
    project.write('[dependencies]\n"app==1.0" = ["lib"]\n', "wheellock.toml")
    project.lock(f"--platform={platform}", pythons=[python])
    assert project.pins(python).keys() == {"app", "lib"}


def test_pip_tools_says_what_it_cannot_serve(project):
    project.resolver = "pip-tools"
    project.write("app\n")
    assert FOREIGN in said(project.lock(f"--platform={FOREIGN}", status=2), "unserved-target")
    assert "3.98" in said(project.lock(pythons=["3.98"], status=3), "no-interpreter")


def test_the_classifiers_are_the_last_resort_for_pythons(project, index):
    index.wheel("app")
    project.write("app\n")
    assert project.lock(pythons=(), status=2).codes == ["no-pythons"]
    project.write('[project]\nname = "x"\nclassifiers = ["Programming Language :: Python :: 3.9"]\n', "pyproject.toml")
    project.lock(pythons=())
    assert project.pins("3.9") == {"app": "1.0"}
