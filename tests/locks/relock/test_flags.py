"""The flags that shape a lock, and locks for several targets."""

import pytest

from tests.support.locking import OWN
from tests.support.peers import publish
from tests.support.trees import write_tree

PYPROJECT = (
    '[project]\nname = "shop"\nversion = "1"\ndependencies = ["leaf"]\noptional-dependencies.test = ["checker"]\n'
)
FLAGS = {
    "requirements.in": ["cipher==1.1", "leaf==1.1", "tokens[crypto]==1.1", "web==1.1"],
    "requirements.in --strip-extras": ["cipher==1.1", "leaf==1.1", "tokens==1.1", "web==1.1"],
    "requirements.in --no-hashes --omit Cipher": ["leaf==1.1", "tokens[crypto]==1.1", "web==1.1"],
    "requirements.in --override old.in": ["cipher==1.1", "leaf==1.0", "tokens[crypto]==1.1", "web==1.1"],
    "requirements.in --resolution lowest-direct": ["cipher==1.1", "leaf==1.1", "tokens[crypto]==1.1", "web==1.0"],
    "pyproject.toml --all-extras": ["checker==1.1", "leaf==1.1"],
}


@pytest.fixture
def shop(project, index):
    publish(index), publish(index, "1.1")
    write_tree(project.root, {"requirements.in": "web\n", "old.in": "leaf==1.0\n", "pyproject.toml": PYPROJECT})
    return project


def requirements(path):
    return [line.removesuffix(" \\") for line in path.read_text().splitlines() if line[:1].isalpha()]


@pytest.mark.parametrize("command", [None, "make deps"])
@pytest.mark.parametrize("flags", FLAGS)
def test_a_flag_is_remembered(shop, flags, command):
    shop.lock(*flags.split(), env={"CUSTOM_COMPILE_COMMAND": command})
    first = shop.path().read_text()
    assert requirements(shop.path()) == FLAGS[flags]
    assert ("--hash=" in first) == ("--no-hashes" not in flags)
    shop.lock("--check", "--offline", pythons=())
    shop.lock("-U", pythons=())
    assert shop.path().read_text() == first


def test_a_remembered_flag_is_undone_by_its_opposite_or_an_empty_value(shop):
    shop.lock("pyproject.toml", "--extra=test", "--no-hashes")
    shop.lock("--extra=", "--hashes", pythons=())
    assert requirements(shop.path()) == ["leaf==1.1"]
    assert shop.hashes("leaf")


def test_the_settings_have_the_same_keys(shop):
    shop.write(
        '[[lock]]\nhashes = false\nstrip-extras = true\nomit = ["cipher"]\noverride = "old.in"\n', "wheellock.toml"
    )
    shop.lock()
    assert requirements(shop.path()) == ["leaf==1.0", "tokens==1.1", "web==1.1"]
    shop.write("[[lock]]\n", "wheellock.toml")
    shop.lock("--check", status=1)


def test_one_output_for_several_targets_has_markers_and_is_never_narrowed(shop):
    shop.write("terminal\ncompat\n")
    shop.lock("--platform=linux", "--platform=windows", "-o", "all.txt", pythons=["3.9", "3.12"])
    before = (shop.root / "all.txt").read_text()
    assert [line for line in requirements(shop.root / "all.txt") if ";" in line] == [
        'backport==1.1 ; python_version < "3.12"',
        'bus==1.1 ; sys_platform == "linux"',
        'colours==1.1 ; sys_platform == "win32"',
    ]
    shop.lock("--platform=linux", "--online", pythons=["3.12"])
    assert (shop.root / "all.txt").read_text() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [("leaf==1.1", "leaf==1.0\nleaf==1.1"), ("leaf==1.1", 'leaf==1.1 ; os_name == "java"')],
    ids=["doubled", "false marker"],
)
def test_a_damaged_pin_fails_the_check_and_is_mended(shop, old, new):
    shop.lock("--no-hashes")
    sound = shop.path().read_text()
    shop.path().write_text(sound.replace(old, new))
    assert "stale" in shop.lock("--check", status=1).codes
    shop.lock()
    assert shop.path().read_text() == sound


def test_a_first_lock_starts_from_the_projects_own_lock_file(shop, wheellock):
    (shop.root / "requirements.in").unlink()
    shop.write('[[package]]\nname = "Leaf"\nversion = "1.0"\n', "poetry.lock")
    assert "lock" not in wheellock("init", f"--python={OWN}", "--format=json").json["settings"]
    assert wheellock("lock").status == 2
    shop.lock("pyproject.toml")
    assert shop.pins() == {"leaf": "1.0"}
