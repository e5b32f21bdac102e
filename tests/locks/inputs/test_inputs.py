import pytest

from tests.support.dists import build_wheel
from tests.support.locking import OWN, said

TEXT = "# caf\u00e9\nApp >= 1.0, < 2.0  # why\n"


@pytest.mark.parametrize(
    "data",
    [TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), b"app\t>=1.0,\\\r\n  <2.0\r\n", "app\u00a0<2".encode()],
    ids=["bom", "utf-16", "crlf-continued", "odd-space"],
)
def test_a_file_as_users_save_it(project, index, data):
    index.wheel("app", "1.0"), index.wheel("app", "2.0")
    project.write(data)
    project.lock()
    assert project.pins() == {"app": "1.0"}
    assert b"\r" not in project.path().read_bytes()


@pytest.mark.parametrize("encoding", ["utf-16-le", "cp1252"])
def test_an_unreadable_encoding_is_named(project, encoding):
    project.write(TEXT.encode(encoding))
    assert "requirements.in" in said(project.lock(status=1), "encoding")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("-e .", "unhashable"),
        ("./sub", "unhashable"),
        (".[test]", "unhashable"),
        ("app @ file:sub", "unhashable"),
        ("git+file:///app.git", "unhashable"),
        ("app @ git+file:///app.git@main", "unhashable"),
        ("app = 1.0", "invalid-requirement"),
        ("--frobnicate", "invalid-option"),
        ("--index-url", "invalid-option"),
        ("app --hash=md5:00", "invalid-option"),
        ("-r nowhere.in", "missing-file"),
        ("dist/app-1.0-py3-none-any.whl", "missing-file"),
        ("-r requirements.in", "include-cycle"),
        ("<<<<<<< HEAD", "merge-conflict"),
    ],
)
def test_a_line_that_cannot_be_locked_is_refused(project, line, code):
    project.write("[project]\nname = 'app'\n", "sub/pyproject.toml"), project.write("", "setup.py")
    project.write(f"lib\n{line}\n")
    assert said(project.lock(status=1), code).startswith("requirements.in:2:")
    assert not project.path().exists()


def test_a_missing_input_is_wrong_usage(project):
    assert project.lock(status=2).codes == ["missing-input"]


def test_local_files_and_urls_are_named_relative_and_installable(either, index):
    build_wheel(either.root / "dist", "bare", requires=["lib"])
    build_wheel(either.root / "dist", "named")
    build_wheel(either.root / "links", "linked")
    build_wheel(either.root / "links", "linked", tag="cp38-cp38-win32")
    index.wheel("lib")
    remote, source = index.url_of(index.wheel("remote")), index.url_of(index.sdist("source"))
    either.write(
        "--find-links links\nlinked\n./dist/bare-1.0-py3-none-any.whl\n"
        f"named @ file:dist/named-1.0-py3-none-any.whl ; os_name != 'java'\n{remote}\nsource @ {source}\n"
    )
    either.lock()
    body = either.body()
    assert body.startswith("--find-links links\n\nbare @ file:dist/bare-1.0-py3-none-any.whl \\\n")
    assert f"\nremote @ {remote} \\\n" in body
    assert str(either.root) not in body
    assert len(either.hashes("linked")) == 2
    either.install()


@pytest.mark.windows
def test_a_rebuilt_local_wheel_makes_the_lock_stale(project):
    build_wheel(project.root, "app")
    project.write("app-1.0-py3-none-any.whl\n")
    project.lock()
    build_wheel(project.root, "app", files={"app.py": "changed"})
    assert "hash-changed" in project.lock("--check", status=1).codes


PYPROJECT = """
[project]
name = "Demo"
version = "1"
dependencies = ["app"]
optional-dependencies = { fast = ["speed ; os_name != 'java'"], all = ["demo[fast]"], unused = ["absent"] }

[dependency-groups]
test = ["checker"]
dev = [{ include-group = "test" }]
"""


def test_pyproject_with_extras_and_groups(project, index):
    for name in ("app", "speed", "checker"):
        index.wheel(name)
    project.write(PYPROJECT, "pyproject.toml")
    project.lock("pyproject.toml", "--extra=all", "--group=dev")
    assert project.pins().keys() == {"app", "speed", "checker"}
    assert "#    wheellock lock --extra=all --group=dev pyproject.toml\n" in project.path().read_text()
    assert "fast" in said(project.lock("pyproject.toml", "--extra=fats", status=2), "unknown-extra")


@pytest.mark.windows
def test_a_later_family_is_constrained_by_an_earlier_one(project, index):
    index.wheel("lib", "1.0"), index.wheel("lib", "2.0"), index.wheel("tool", requires=["lib"])
    project.write("lib<2\n"), project.write("tool\n", "dev.in")
    dev = 'source = "dev.in"\noutput = "dev_{python}.txt"\nconstraints = ["requirements_lock_{python}.txt"]'
    project.write(f'pythons = ["{OWN}"]\n[[lock]]\n[[lock]]\n{dev}\n', "wheellock.toml")
    project.lock(pythons=())
    assert "lib==1.0" in (project.root / f"dev_{OWN.slug}.txt").read_text()
    project.lock("--check", "--offline", pythons=())


def test_the_variable_names_the_input(project, index):
    index.wheel("app")
    project.write("app", "other.in")
    project.lock(env={"REQUIREMENTS_FILE_NAME": "other.in"})
    assert "# via -r other.in" in project.body()


def test_two_addresses_for_one_package(project):
    first, second = (build_wheel(project.root, "app", version).name for version in ("1.0", "2.0"))
    project.write(f"{first}\n{second}\n")
    assert said(project.lock(status=1), "conflict").startswith("requirements.in:2:")


def test_other_spellings_of_the_python_in_a_name(project, index):
    index.wheel("app")
    project.write("app\n")
    project.write(
        '[[lock]]\noutput = "py{python_compact}/{python_dotted}.txt"\ncommand = "make {python}"', "wheellock.toml"
    )
    project.lock(pythons=["3.13t"])
    assert "#    make 3_13_ft\n" in (project.root / "py313t/3.13t.txt").read_text()
    project.lock("--check", "--offline", pythons=())
