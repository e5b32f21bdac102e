"""``wheellock audit --fix``."""

import pytest

from tests.support.advisories import affected, audit, fixed_in, publish, record, run, write_database
from tests.support.locking import said
from tests.support.trees import pins

BOTH = ("3.10", "3.12")


def fix(project, *arguments, status=0):
    return audit(project, "--fix", "--format=json", *arguments, status=status)


@pytest.fixture
def locked(project, index):
    """webapp 1.0 and leaf 1.0, for two Pythons. leaf is fixed in 1.2."""
    index.wheel("webapp", requires=["leaf"]), index.wheel("leaf")
    project.write("webapp\n")
    project.lock(pythons=BOTH)
    write_database(project, fixed_in("leaf", "1.2"))
    return project


def test_the_smallest_clear_move_is_made_and_nothing_else(locked, index):
    publish(index, "leaf", "1.1", "1.2", "1.3.1", "1.4rc1", "1.5", "2.0"), index.wheel("leaf", "1.4", yanked=True)
    index.wheel("webapp", "1.1")
    write_database(locked, record(affected("leaf", "introduced=1.2 fixed=1.4rc1"), id="DEMO-2"))
    dry = fix(locked, "--dry-run", status=1)
    assert "+leaf==1.5" in dry.json["diff"]
    assert [each["id"] for each in dry.json["advisories"]] == ["DEMO-1"]
    assert locked.pins("3.10")["leaf"] == "1.0"
    assert "clears DEMO-1" in audit(locked, "--fix", status=0).stdout
    assert locked.pins("3.10") == locked.pins("3.12") == {"leaf": "1.5", "webapp": "1.0"}
    run(locked, "lock", "--check", "--online")


def test_a_python_with_no_fixed_release_is_told_and_the_rest_are_fixed(locked, index):
    index.wheel("leaf", "1.2", requires_python=">=3.11")
    result = fix(locked, status=1)
    assert (locked.pins("3.10")["leaf"], locked.pins("3.12")["leaf"]) == ("1.0", "1.2")
    assert "1.2 needs Python >=3.11" in said(result, "vulnerable")
    assert [each["locks"] for each in result.json["advisories"]] == [["requirements_lock_3_10.txt"]]
    assert result.json["cleared"] == [{"id": "DEMO-1", "name": "leaf", "locks": ["requirements_lock_3_12.txt"]}]


def test_as_many_advisories_are_cleared_as_the_input_allows(locked, index):
    locked.write("webapp\nleaf<2\n")
    publish(index, "leaf", "1.2", "1.3", "2.0")
    write_database(locked, fixed_in("leaf", "2.0", "DEMO-2"))
    result = fix(locked, status=1)
    assert locked.pins("3.12")["leaf"] == "1.2"
    assert "requirements.in:2 has leaf<2" in said(result, "vulnerable")


def test_a_dependant_moves_as_little_as_lets_the_fix_in_and_never_backwards(project, index):
    index.wheel("webapp", "0.9"), index.wheel("webapp", requires=["leaf<1.1"]), index.wheel("leaf")
    project.write("webapp\nleaf\n")
    project.lock()
    publish(index, "leaf", "1.2", "1.3")
    write_database(project, fixed_in("leaf", "1.2"))
    assert "webapp needs leaf<1.1" in said(fix(project, status=1), "vulnerable")
    assert project.pins() == {"leaf": "1.0", "webapp": "1.0"}
    index.wheel("webapp", "1.1", requires=["leaf<1.1"]), publish(index, "webapp", "1.2", "1.3", requires=["leaf"])
    fix(project)
    assert project.pins() == {"leaf": "1.2", "webapp": "1.2"}


def test_a_dependency_is_not_dragged_into_an_advisory(locked, index):
    index.wheel("webapp", "1.1", requires=["leaf>=1.2"]), publish(index, "leaf", "1.2", "1.3", "1.4")
    write_database(locked, fixed_in("webapp", "1.1"), record(affected("leaf", "introduced=1.2 fixed=1.3"), id="DEMO-2"))
    fix(locked)
    assert locked.pins("3.12") == {"leaf": "1.3", "webapp": "1.1"}


def test_a_fix_that_cannot_be_resolved_spoils_no_other_and_gives_way_to_the_next_best(locked, index):
    locked.write("webapp\nbase<2\n")
    publish(index, "base", "1.0", "2.0"), index.wheel("leaf", "1.2")
    index.wheel("webapp", "1.1", requires=["leaf"]), index.wheel("webapp", "1.2", requires=["leaf", "base>=2"])
    write_database(locked, fixed_in("webapp", "1.1", "DEMO-2"), fixed_in("webapp", "1.2", "DEMO-3"))
    result = fix(locked, status=1)
    assert "was-stale" in result.codes
    assert locked.pins("3.10") == {"base": "1.0", "leaf": "1.2", "webapp": "1.1"}
    assert "1.2 needs base>=2, but requirements.in:2 has base<2" in said(result, "vulnerable")


def test_a_fix_that_must_be_built_from_source_is_pointed_out(locked, index):
    index.wheel("leaf", "1.2", "cp27-cp27m-win32"), index.sdist("leaf", "1.2")
    assert "no-wheel" in fix(locked).codes


def test_an_ignored_advisory_moves_nothing(locked, index):
    index.wheel("leaf", "1.2")
    fix(locked, "--ignore=DEMO-1")
    assert locked.pins("3.12")["leaf"] == "1.0"


def test_an_outage_writes_nothing(locked, index):
    index.wheel("leaf", "1.2"), index.fail(501, path="/files/leaf-1.2")
    fix(locked, status=3)
    assert locked.pins("3.12")["leaf"] == "1.0"


LAYERS = """
pythons = ["3.12"]
[[lock]]
source = "base.in"
output = "base.txt"
[[lock]]
source = "dev.in"
output = "dev.txt"
[[lock]]
source = "docs.in"
output = "docs.txt"
"""


@pytest.mark.parametrize(("cap", "layered"), [("", "1.2"), ("<1.1", "1.0")])
def test_layered_locks_move_together_or_not_at_all(project, index, cap, layered):
    index.wheel("tool", requires=[f"leaf{cap}"]), index.wheel("leaf")
    files = {"wheellock.toml": LAYERS, "base.in": "leaf", "dev.in": "-c base.txt\ntool", "docs.in": "leaf"}
    for name, text in files.items():
        project.write(text, name)
    run(project, "lock")
    publish(index, "leaf", "1.2", "1.3")
    write_database(project, fixed_in("leaf", "1.2"))
    assert ("tool needs" if cap else "base.txt:") in said(fix(project, "dev.txt", status=1), "vulnerable")
    result = fix(project, status=int(bool(cap)))
    assert [pins(project.root / f"{name}.txt")["leaf"] for name in ("base", "dev", "docs")] == [layered, layered, "1.2"]
    assert not cap or "tool needs leaf<1.1" in said(result, "vulnerable")
    run(project, "lock", "--check")


def test_a_lock_of_another_tool_changes_by_one_line(project, index):
    index.wheel("webapp", requires=["leaf"]), publish(index, "leaf", "1.0", "1.2", "1.3")
    text = (
        "# This file was autogenerated by uv via the following command:\r\n"
        "#    uv pip compile requirements.in -o requirements.txt --universal --python-version 3.10 --no-annotate\r\n"
        "leaf==1.0\r\nwebapp==1.0\r\n"
    )
    project.write("webapp\n")
    path = project.write(text, "requirements.txt")
    write_database(project, fixed_in("leaf", "1.2"))
    fix(project)
    assert path.read_bytes().decode() == text.replace("leaf==1.0", "leaf==1.2")


def test_a_file_with_no_input_is_left_to_its_own_tool(locked):
    frozen = locked.write("leaf==1.0\n", "frozen.txt")
    for flags in ([], ["--fix"]):
        assert "fix: Upgrade it with the tool that made this file" in audit(locked, frozen, *flags, status=1).stdout


def test_a_line_that_is_only_a_path_is_no_change(project, index):
    index.wheel("leaf")
    project.write('[project]\nname = "mine"\nversion = "1"\ndependencies = ["leaf"]\n', "pyproject.toml")
    project.write("-e .\n")
    project.lock("--no-hashes")
    index.wheel("leaf", "1.2")
    write_database(project, fixed_in("leaf", "1.2"))
    report = audit(project, "--fix", status=0).stdout
    assert "1.0 -> 1.2" in report
    assert "by URL" not in report
