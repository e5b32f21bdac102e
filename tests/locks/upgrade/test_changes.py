"""The one table of changes, and how it names locks."""

from pathlib import Path

import pytest
from packaging.version import Version

from tests.support.advisories import fixed_in, run, zipped
from wheellock.core.config import Config, Settings
from wheellock.core.config.audit import AuditSettings
from wheellock.core.config.locks import LockFamily
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.upgrade.changes import LockUpdate, changes_table, release_notes_link
from wheellock.locks.upgrade.labels import LockNames, places_of
from wheellock.locks.upgrade.osv.database import database_at_hand


def lock_file(name, *pythons, output=None, platform="linux-x86_64"):
    targets = tuple(Target(Python.parse(python), Platform.parse(platform)) for python in pythons)
    return LockFile(LockFamily(output=output or name), targets, Path(name).absolute())


def lock(*lines):
    parts = [(*pin.split("=="), marker) for pin, _, marker in (line.partition(";") for line in lines)]
    return Lock(tuple(Pin(name, Version(version), marker=marker or None) for name, version, marker in parts))


OLD, NEW = lock_file("a310.txt", "3.10", output="a"), lock_file("a312.txt", "3.12", output="a")
DOCS, BOTH = lock_file("docs.txt", "3.12"), lock_file("both.txt", "3.10", "3.12")


def test_one_table_marks_major_moves_downgrades_and_cleared_advisories(tmp_path):
    (tmp_path / "all.zip").write_bytes(zipped(fixed_in("leaf", "1.5"), fixed_in("leaf", "9", "DEMO-2")))
    database = database_at_hand(Config(tmp_path, settings=Settings(audit=AuditSettings(database="all.zip"))))
    updates = [
        LockUpdate(OLD, lock("leaf==1.0", "six==1.1", "gone==1"), lock("leaf==1.1", "six==1.2")),
        LockUpdate(NEW, lock("leaf==1.0", "six==1.1"), lock("leaf==2.0", "six==1.2")),
        LockUpdate(DOCS, lock("theme==3", "six==1.1"), lock("theme==2", "six==1.2", "icons==1")),
    ]
    table = changes_table("Changes", updates, lambda: database)
    assert [table.header, *table.rows] == [
        ["package", "change", "locks", "notes"],
        ["gone", "removed 1", "a310.txt", ""],
        ["icons", "added 1", "docs.txt", ""],
        ["leaf", "1.0 -> 1.1", "a310.txt", ""],
        ["leaf", "1.0 -> 2.0", "a312.txt", "major, clears DEMO-1"],
        ["six", "1.1 -> 1.2", "all", ""],
        ["theme", "3 -> 2", "docs.txt", "downgrade"],
    ]


def test_a_pin_that_forks_changes_for_its_own_targets():
    forked = lock("leaf==1.0;python_version<'3.11'", "leaf==1.1;python_version>='3.11'")
    assert changes_table("", [LockUpdate(BOTH, lock("leaf==1.0"), forked)]).rows == [["leaf", "1.0 -> 1.1", "3.12"]]


def test_a_database_that_is_not_at_hand_is_not_fetched(tmp_path, index):
    for location in ("missing", f"{index.base}/files/all.zip"):
        assert database_at_hand(Config(tmp_path, settings=Settings(audit=AuditSettings(database=location)))) is None
    assert index.requests == []


@pytest.mark.parametrize(
    ("urls", "expected"),
    [
        ([("Releases", "https://a.example"), ("Change Log", "https://b.example")], "https://b.example"),
        ([("What's New?", "https://a.example")], "https://a.example"),
        ([("Homepage", "https://a.example"), ("Changelog", "javascript:alert(1)")], "None"),
    ],
)
def test_release_notes_are_found_by_their_label(urls, expected):
    assert str(release_notes_link(urls)) == expected


def test_locks_are_named_by_what_sets_them_apart():
    macs = [lock_file(f"mac{n}.txt", f"3.{n}", output="a", platform="macos-arm64") for n in (10, 12)]

    def named(some, among):
        return LockNames(among).in_words(place for file in some for place in places_of(file))

    assert named([OLD, macs[0]], [OLD, NEW, *macs]) == "for 3.10"
    assert named(macs, [OLD, NEW, *macs]) == "for macos-arm64"
    assert named(macs[:1], [OLD, NEW, *macs]) == "for 3.10 on macos-arm64"
    assert named([OLD, NEW], [OLD, NEW, DOCS]) == "in a310.txt and a312.txt"
    assert named([BOTH], [BOTH]) == "in both.txt"
    assert LockNames([BOTH, DOCS])(places_of(BOTH)[1:]) == "both.txt (3.12)"
    assert named([OLD, *macs], [OLD, NEW, *macs, DOCS]) == "for 3.10, 3.12 on macos-arm64"
    assert named([OLD, NEW, *macs], [OLD, NEW, *macs, DOCS]) == "in a"


def test_an_upgrade_reads_as_a_pull_request(project, index):
    index.wheel("leaf")
    project.write("leaf\n")
    project.lock(pythons=("3.10", "3.12"))
    index.wheel("leaf", "2.0", headers=["Project-URL: Release Notes, https://leaf.example/news_(2)#top"])
    row = run(project, "lock", "-U", "--format=markdown").stdout.splitlines()[-1]
    assert row.endswith("2.0 | all | major | [changelog](https://leaf.example/news_%282%29#top) |")


def test_a_line_for_an_environment_that_is_no_target_is_in_the_table_too():
    old, new = (lock(f"shim=={version};implementation_name=='pypy'") for version in (1.0, 1.1))
    assert changes_table("", [LockUpdate(BOTH, old, new)]).rows == [["shim", "1.0 -> 1.1", "both.txt"]]
