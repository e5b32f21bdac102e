"""`why`, `outdated` and `python ready` on a uv.lock that uv made."""

import pytest

from tests.project.test_adopted import repo  # noqa: F401
from tests.support.peers import run_peer
from tests.support.trees import contents

# ruff: noqa: F811

ROOT = """
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
dependencies = ["terminal<1.1"]
optional-dependencies = { fast = ["engine"] }

[dependency-groups]
dev = ["tool"]

[tool.uv]
workspace = { members = ["tool"] }
sources = { tool = { workspace = true } }
"""
MEMBER = '[project]\nname = "tool"\nversion = "1"\ndependencies = ["checker"]\n'


@pytest.fixture
def locked(repo, index):
    (repo.root / "requirements.in").unlink()
    repo.write({"pyproject.toml": ROOT, "tool/pyproject.toml": MEMBER})
    run_peer(repo.root, index, "uv lock -P leaf==1.0 -P engine==1.0")
    return repo


def test_why_follows_the_members_of_a_workspace(locked):
    output = locked.run("why leaf").stdout
    assert "free to move to 1.1 with `uv lock -P leaf`" in output
    assert "tool/pyproject.toml:4: checker -> leaf" in output


def test_outdated_writes_nothing_and_knows_the_pins_of_other_systems(locked):
    before = contents(locked.root)
    pins = locked.run("outdated --format=json").json["pins"]
    assert {(pin["name"], pin["allowed"]) for pin in pins} == {("engine", "2.0"), ("leaf", "1.1"), ("terminal", "1.0")}
    assert contents(locked.root) == before


def test_the_fix_for_a_blocker_is_uvs_command_and_works(locked, index):
    [finding] = locked.run("python ready 3.13 --format=json", status=1).json["findings"]
    assert locked.read("uv.lock").splitlines()[finding["line"] - 1] == 'name = "engine"'
    run_peer(locked.root, index, finding["fix"].split("`")[1])
    locked.run("python ready 3.13")


def test_a_lock_that_uv_cannot_read_is_no_pass(locked):
    locked.write({"uv.lock": 'version = 99\nrequires-python = ">=3.11"\n'})
    assert "invalid-lock" in locked.run("python ready 3.13 --format=json", status=3).codes


def test_it_is_never_an_output(locked):
    before = locked.read("uv.lock")
    locked.run("lock pyproject.toml --python 3.11 -o uv.lock", status=2)
    assert locked.read("uv.lock") == before


@pytest.mark.parametrize("command", ["why corp", "outdated", "python ready 3.13"])
def test_a_private_name_goes_only_to_the_index_that_the_lock_has_it_from(repo, index, make_index, command):
    private = make_index()
    private.wheel("corp", requires=["leaf"])
    (repo.root / "requirements.in").unlink()
    repo.write({"pyproject.toml": MEMBER.replace('"checker"]', '"corp"]\nrequires-python = ">=3.11"')})
    run_peer(repo.root, index, f"uv lock --index {private.url}")
    index.wheel("corp", "9.0")
    index.requests.clear()
    assert "9.0" not in repo.run(command).stdout
    assert not any("corp" in path for path in index.requests)
