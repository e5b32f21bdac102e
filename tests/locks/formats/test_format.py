import stat
import sys
import tomllib

import pytest
from packaging.pylock import Pylock

from tests.support.dists import build_wheel
from tests.support.locking import OWN, said


@pytest.fixture
def rich(project, index):
    """Extras, markers, includes, constraints, odd names, format options and the trailing block."""
    needs = ["Lib_Two>=1", "setuptools", "speed ; extra == 'fast'", "absent ; os_name == 'java'"]
    index.wheel("app", requires=needs, headers=["Provides-Extra: fast"])
    for name in ("Lib_Two", "setuptools", "speed", "marked", "zope.thing"):
        index.wheel(name, "1.0"), index.wheel(name, "2.0"), index.sdist(name, "2.0")
    project.write("--only-binary speed\nApp[fast]\n-r sub/../sub/more.in\n-c limits.txt\nabsent ; os_name == 'java'\n")
    project.write("marked ; python_version >= '3.8'\nZope.Thing===1.0\nlib-two\n", "sub/more.in")
    project.write("lib_two<2\nunrelated==1\n", "limits.txt")
    return project


@pytest.mark.parametrize("resolver", ["uv", "pip-tools"])
def test_pip_compile_changes_nothing(rich, resolver):
    rich.resolver = resolver
    rich.lock("--header=pip-compile", "--strip-extras")
    ours = rich.path().read_text()
    assert "unsafe in a requirements file:\nsetuptools==2.0" in ours
    rich.pip_compile("requirements.in")
    assert rich.path().read_text() == ours


def test_pip_compile_changes_nothing_of_a_pyproject_lock(project, index):
    index.wheel("app")
    project.write('[project]\nname = "My_Demo"\nversion = "1"\ndependencies = ["app"]\n', "pyproject.toml")
    project.lock("pyproject.toml")
    ours = project.body()
    project.pip_compile("pyproject.toml")
    assert project.body() == ours


@pytest.mark.parametrize("tool", ["pip-compile", "uv"])
def test_another_tools_lock_is_adopted(project, index, tool):
    index.wheel("app", requires=["lib"]), index.wheel("lib")
    project.write("app\n")
    if tool == "uv":
        project.run(
            "uv", "pip", "compile", "--generate-hashes", "-n", "-i", index.url, "requirements.in", "-o", project.path()
        )
    else:
        project.pip_compile("requirements.in")
    index.wheel("app", "2.0"), index.wheel("lib", "2.0")
    project.lock("--check")
    project.lock()
    assert project.pins() == {"app": "1.0", "lib": "1.0"}


def test_headers(project, index):
    index.wheel("app")
    project.write("app\n")
    project.lock()
    project.lock("--offline", env={"CUSTOM_COMPILE_COMMAND": "bazel run //:update\nrm -r"})
    assert "\n#    bazel run //:update\n#    rm -r\n" in project.path().read_text()
    project.lock("--no-header")
    assert project.path().read_text().startswith("app==1.0")
    project.lock("--check")


@pytest.mark.posix
def test_line_ends_mode_and_link_are_kept(project, index):
    index.wheel("app"), index.wheel("lib")
    project.write("app\n")
    project.lock()
    real = project.write(project.path().read_bytes().replace(b"\n", b"\r\n"), "real.txt")
    real.chmod(0o640)
    project.path().unlink()
    project.path().symlink_to(real)
    project.lock("--check", "--offline")
    project.write("app\nlib\n")
    project.lock()
    assert project.path().is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert real.read_bytes().count(b"\n") == real.read_bytes().count(b"\r\n")
    assert "lib" in project.pins()


def test_merge_markers_say_how_to_recover(project):
    project.write("app\n")
    project.path().write_text("<<<<<<< HEAD\napp==1.0\n=======\napp==2.0\n>>>>>>> other\n")
    assert "git checkout --ours" in said(project.lock(status=1), "merge-conflict")


def test_pylock_is_accepted_by_pip_and_uv(project, index):
    index.login = ("me", "hunter2hunter2")
    index.wheel("app", requires=["lib"]), index.sdist("app"), index.wheel("lib")
    build_wheel(project.root / "dist", "local")
    project.write("app\n./dist/local-1.0-py3-none-any.whl\n")
    arguments = ["-o", "pylock.{python}.toml", "-i", index.url_with("me:hunter2hunter2")]
    project.lock(*arguments)
    path = project.root / f"pylock.{OWN.slug}.toml"
    assert "hunter2" not in path.read_text()
    assert [each.name for each in Pylock.from_dict(tomllib.loads(path.read_text())).packages] == ["app", "lib", "local"]
    index.wheel("lib", "2.0")
    project.lock(*arguments, "--check", "--online")
    index.login = None
    project.install(path)
    project.run("uv", "pip", "install", "--dry-run", "-n", "--python", sys.executable, "-r", path)
