"""``wheellock outdated``, and the same reasons from ``lock -P``."""

import pytest

from tests.support.advisories import days_ago, publish, run
from tests.support.locking import said


def outdated(project):
    found = run(project, "outdated", "--format=json").json["pins"]
    return [(each["name"], each["locked"], each["allowed"], each["latest"], *each["held_by"]) for each in found]


@pytest.mark.parametrize(
    ("lines", "newest", "reason"),
    [
        ("leaf<2", {}, "requirements.in:1 has leaf<2"),
        ("capper", {}, "capper needs leaf<2"),
        ("leaf", {"requires_python": ">=3.99"}, "2.0 needs Python >=3.99"),
        ("leaf", {"tag": "cp27-cp27m-win32"}, "wheel"),
        ("leaf", {"uploaded": days_ago(1)}, "exclude-newer"),
        ("leaf\nbase<2", {"requires": ["base>=2"]}, "2.0 needs base>=2, but requirements.in:2 has base<2"),
    ],
)
def test_outdated_and_lock_give_the_same_reason(project, index, lines, newest, reason):
    index.wheel("leaf"), index.wheel("capper", requires=["leaf<2"]), publish(index, "base", "1.0", "2.0")
    project.write(lines), project.write('exclude-newer = "7d"\n', "wheellock.toml")
    project.lock()
    index.wheel("leaf", "1.5"), index.wheel("leaf", "2.0", **newest)
    *versions, held_by = outdated(project)[-1]
    assert versions == ["leaf", "1.0", "1.5", "2.0"]
    assert reason in held_by
    assert f"is held back from 2.0: {held_by}" in said(project.lock("-P", "leaf"), "held-back")


def test_what_fits_is_what_an_upgrade_of_everything_gives(project, index):
    index.wheel("webapp", requires=["leaf<2", "shim"]), index.wheel("leaf"), index.wheel("shim"), index.wheel("still")
    project.write("webapp\nstill\n")
    project.lock(pythons=("3.10", "3.12"))
    index.wheel("webapp", "2.0", requires=["leaf"], uploaded=days_ago(3)), index.wheel("leaf", "2.0")
    index.wheel("shim", "2.0"), index.wheel("still", "2.0rc1")
    expected = [("leaf", "1.0", "2.0", "2.0"), ("shim", "1.0", None, "2.0"), ("webapp", "1.0", "2.0", "2.0")]
    assert outdated(project) == expected
    row = next(line for line in run(project, "outdated").stdout.splitlines() if line.startswith("| webapp"))
    assert [cell.strip() for cell in row.split("|")[1:7]] == ["webapp", "1.0", "2.0", "2.0", "3 days", "all"]


def test_yanked_pins_and_archived_projects_are_marked_even_when_nothing_is_newer(project, index):
    index.wheel("leaf", "0.9"), index.wheel("relic")
    file = index.wheel("leaf")
    project.write("leaf\nrelic\n")
    project.lock()
    file.yanked, index.statuses["relic"] = True, "archived"
    assert outdated(project) == [("leaf", "1.0", "0.9", "0.9"), ("relic", "1.0", "1.0", "1.0")]
    text = run(project, "outdated").stdout
    assert "1.0 (yanked)" in text
    assert "relic (archived)" in text


def test_a_layered_lock_is_held_by_what_holds_the_lock_under_it(project, index):
    index.wheel("leaf")
    families = "".join(f'[[lock]]\nsource = "{name}.in"\noutput = "{name}.txt"\n' for name in ("base", "dev"))
    project.write(f'pythons = ["3.12"]\n{families}', "wheellock.toml")
    project.write("leaf<2\n", "base.in"), project.write("-c base.txt\nleaf\n", "dev.in")
    run(project, "lock")
    publish(index, "leaf", "1.5", "2.0")
    assert outdated(project) == [("leaf", "1.0", "1.5", "2.0", "base.in:1 has leaf<2")]


def test_a_lock_that_cannot_be_upgraded_still_gets_its_rows_but_an_outage_is_no_answer(project, index):
    index.wheel("leaf")
    project.write("leaf\n")
    project.lock()
    index.wheel("leaf", "2.0"), project.write("leaf\nmissing\n")
    assert outdated(project) == [("leaf", "1.0", "2.0", "2.0")]
    index.fail(501)
    run(project, "outdated", status=3)
