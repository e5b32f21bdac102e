import pytest

from tests.support.bazel_repo import LAYOUTS
from tests.support.trees import contents, pins, write_tree


@pytest.fixture(autouse=True)
def packages(index):
    for name, version in (("h5py", "3.10.0"), ("portpicker", "1.6.0"), ("requests", "2.31.0"), ("tomli", "2.0")):
        index.wheel(name, version)


def without_ours(tree):
    return {
        name: data.decode() for name, data in tree.items() if not name.startswith(("requirements_lock", "wheellock"))
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("with_settings", [True, False])
def test_a_bazel_tree_gets_its_edits_and_its_lock(tmp_path, index, wheellock, layout, with_settings):
    write_tree(tmp_path, LAYOUTS[layout](["3.10", "3.11", "3.12"]))
    assert (wheellock("init").status, wheellock("lock").status) == (0, 0)
    if not with_settings:
        (tmp_path / "wheellock.toml").unlink()
    index.wheel("h5py", "4.0")

    assert wheellock("python", "add", "3.13").status == 0
    assert without_ours(contents(tmp_path)) == LAYOUTS[layout](["3.10", "3.11", "3.12", "3.13"])
    assert pins(tmp_path / "requirements_lock_3_13.txt") == pins(tmp_path / "requirements_lock_3_12.txt")

    assert wheellock("python", "drop", "3.10").status == 0
    assert without_ours(contents(tmp_path)) == LAYOUTS[layout](["3.11", "3.12", "3.13"])
    assert sorted(path.name[-8:-4] for path in tmp_path.glob("*.txt")) == ["3_11", "3_12", "3_13"]
    assert wheellock("python", "list", "--format", "json").json["pythons"] == ["3.11", "3.12", "3.13"]
    assert wheellock("python", "check").status == 0


def test_a_family_that_stopped_earlier_gets_no_new_lock(tmp_path, wheellock):
    settings = 'pythons = ["3.10", "3.11", "3.12"]\n[[lock]]\n'
    settings += '[[lock]]\noutput = "old_{python}.txt"\npythons = ["3.10", "3.11"]\n'
    write_tree(tmp_path, {"wheellock.toml": settings, "requirements.in": "h5py\n"})
    assert (wheellock("lock").status, wheellock("python", "add", "3.13").status) == (0, 0)
    assert [path.name for path in tmp_path.glob("*3_13*")] == ["requirements_lock_3_13.txt"]
    assert wheellock("lock", "--check", "--offline").status == 0


def test_no_lock_leaves_locks_alone_and_a_later_run_completes_them(tmp_path, wheellock):
    write_tree(tmp_path, {"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "requirements.in": "h5py\n"})
    wheellock("lock")
    wheellock("python", "add", "3.13", "--no-lock")
    wheellock("python", "drop", "3.11", "--no-lock")
    assert sorted(path.name[-8:-4] for path in tmp_path.glob("*.txt")) == ["3_11", "3_12"]
    wheellock("python", "add", "3.13")
    wheellock("python", "drop", "3.11")
    assert sorted(path.name[-8:-4] for path in tmp_path.glob("*.txt")) == ["3_12", "3_13"]


def test_no_lock_names_the_file_that_now_needs_one(tmp_path, wheellock):
    table = "".join(f'    "3.{minor}": "//:requirements_lock_3_{minor}.txt",\n' for minor in (11, 12))
    files = {"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "requirements.in": "h5py\n"}
    write_tree(tmp_path, files | {"WORKSPACE": f"python_init_repositories(requirements = {{\n{table}}})\n"})
    wheellock("lock")
    said = wheellock("python", "add", "3.13", "--no-lock").output
    assert "WORKSPACE: this now names requirements_lock_3_13.txt, which was not made" in said


def test_an_outage_leaves_the_edits_unmade(tmp_path, index, wheellock):
    write_tree(tmp_path, {"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "requirements.in": "h5py\n"})
    wheellock("lock")
    before = contents(tmp_path)
    index.fail(403)
    assert (wheellock("python", "add", "3.13").status, contents(tmp_path)) == (3, before)


def test_locks_made_by_flags_alone_are_continued(tmp_path, wheellock):
    project = '[project]\nname = "demo"\ndependencies = ["h5py"]\noptional-dependencies.net = ["requests"]\n'
    write_tree(tmp_path, {"pyproject.toml": project, "tools.in": "h5py\nportpicker\n"})
    pythons = ("--python", "3.11", "--python", "3.12")
    assert wheellock("lock", "pyproject.toml", "--extra", "net", *pythons).status == 0
    base = "requirements_lock_{python}.txt"
    assert wheellock("lock", "tools.in", "-c", base, "-o", "ci/py{python_compact}.txt", *pythons).status == 0
    assert wheellock("python", "add", "3.13").status == 0
    assert pins(tmp_path / "requirements_lock_3_13.txt").keys() == {"h5py", "requests"}
    assert "-c requirements_lock_3_13.txt" in (tmp_path / "ci/py313.txt").read_text()
