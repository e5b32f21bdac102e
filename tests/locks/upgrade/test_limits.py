"""Careful upgrades: ``--within``, and an age for ``--exclude-newer``."""

import pytest
from packaging.version import Version

from tests.support.advisories import audit, days_ago, fixed_in, publish, run, write_database
from wheellock.locks.formats.model import Pin
from wheellock.locks.upgrade.limits import within_limits


@pytest.mark.parametrize(
    ("locked", "within", "inside", "outside"),
    [
        ("1.2.3", "patch", "1.2.3 1.2.10 1.2.3.post1", "1.2.2 1.3 1.20"),
        ("7", "patch", "7.0.1", "7.1"),
        ("0.4", "minor", "0.4 0.10", "0.3 1.0"),
        ("2!1.0", "minor", "2!1.5", "1.5 2!2.0"),
        ("2.1+cpu", "patch", "2.1+cpu 2.1.1+cpu", "2.2+cpu"),
        ("1.0rc1", "patch", "1.0rc1 1.0.1", "1.0b1 1.1"),
    ],
)
def test_within_keeps_the_leading_numbers_and_never_goes_back(locked, within, inside, outside):
    [entry] = within_limits({"leaf": Pin("leaf", Version(locked))}, within)
    assert list(entry.requirement.specifier.filter(f"{inside} {outside}".split(), prereleases=True)) == inside.split()


def test_within_holds_dependencies_too_and_is_not_remembered(either, index):
    index.wheel("webapp", "1.0.0", requires=["leaf"]), index.wheel("leaf", "1.0.0")
    either.write("webapp\n")
    either.lock()
    index.wheel("webapp", "1.0.1", requires=["leaf", "new"]), index.wheel("webapp", "1.0.2", requires=["leaf>=2"])
    publish(index, "leaf", "1.0.1", "2.0.0"), index.wheel("new", "3.0")
    either.lock("-U", "--within=patch")
    assert either.pins() == {"leaf": "1.0.1", "new": "3.0", "webapp": "1.0.1"}
    either.lock("--check", "--online")
    either.lock("-U")
    assert either.pins() == {"leaf": "2.0.0", "webapp": "1.0.2"}


def test_a_cooldown_never_moves_a_pin_backwards(either, index):
    index.wheel("leaf", "1.0", uploaded=days_ago(30)), index.wheel("leaf", "1.1", uploaded=days_ago(2))
    either.write("leaf\n")
    either.lock()
    index.wheel("leaf", "1.2", uploaded=days_ago(1))
    for flags in ((), ("-U",), ("-P", "leaf")):
        either.lock("--exclude-newer=7d", *flags)
        assert either.pins() == {"leaf": "1.1"}


def test_the_passing_of_time_makes_no_lock_stale(project, index):
    files = [index.wheel("leaf", "1.0", uploaded=days_ago(30)), index.wheel("leaf", "1.1", uploaded=days_ago(2))]
    files.append(index.sdist("leaf", "1.0", uploaded=days_ago(2)))
    project.write("leaf\n")
    project.lock("--exclude-newer=7d")
    before = project.path().read_bytes()
    assert project.pins() == {"leaf": "1.0"}
    for file in files:
        file.uploaded = days_ago(20)
    run(project, "lock", "--check"), run(project, "lock", "--check", "--online"), run(project, "lock")
    assert project.path().read_bytes() == before
    index.wheel("leaf", "1.2", uploaded=days_ago(1))
    run(project, "lock", "-U")
    assert project.pins() == {"leaf": "1.1"}


def test_a_fix_that_is_cooling_down_is_told_and_can_be_taken_early(project, index):
    index.wheel("leaf", "1.0", uploaded=days_ago(30))
    project.write("leaf\n")
    project.lock("--exclude-newer=7d")
    index.wheel("leaf", "1.2", uploaded=days_ago(1))
    write_database(project, fixed_in("leaf", "1.2"))
    assert "1.2 is newer than --exclude-newer" in audit(project, "--fix", status=1).stdout
    (
        run(project, "lock", "--exclude-newer=0d"),
        audit(project, "--fix", status=0),
        run(project, "lock", "--exclude-newer=7d"),
    )
    assert project.pins() == {"leaf": "1.2"}
