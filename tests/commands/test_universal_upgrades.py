"""``why``, ``outdated``, ``audit --fix`` and ``--within`` on a universal lock, whose pins may fork."""

import pytest

from tests.support.advisories import audit, fixed_in, publish, run, write_database
from tests.support.locking import said
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.formats.reading import read_lock


def installed(project, python, platform="linux-x86_64"):
    pins = read_lock(project.root / "all.txt").pins_for(Target(Python.parse(python), Platform.parse(platform)))
    return {name: str(pin.version) for name, pin in pins.items()}


@pytest.fixture
def locked(project, index):
    """leaf forks at Python 3.11, and only Windows has console."""
    index.wheel("leaf", "1.0"), index.wheel("leaf", "2.0", requires_python=">=3.11"), index.wheel("console")
    for tag in ("py3-none-manylinux_2_17_x86_64", "py3-none-win_amd64", "py3-none-macosx_11_0_arm64"):
        index.wheel("webapp", "1.0", tag, requires=["leaf", "shared", "console; sys_platform == 'win32'"])
    index.wheel("shared")
    project.write("webapp\n")
    run(project, "lock", "--universal", "--python=3.10", "-o", "all.txt")
    assert (installed(project, "3.10")["leaf"], installed(project, "3.11")["leaf"]) == ("1.0", "2.0")
    return project


def test_why_covers_every_python_and_system_from_the_cache(locked, index):
    index.requests.clear()
    text = run(locked, "why", "leaf").stdout
    assert "leaf 1.0, for 3.10, is held back from 2.0: 2.0 needs Python >=3.11" in text
    assert "leaf 2.0, for 3.11 to " in text
    assert "console 1.0, for windows-amd64, is the newest" in run(locked, "why", "console").stdout
    assert index.requests == []


def test_each_fork_is_outdated_and_upgraded_by_itself(locked, index):
    publish(index, "leaf", "1.0.1", "1.1"), publish(index, "leaf", "2.0.1", "2.1", requires_python=">=3.11")
    found = run(locked, "outdated", "--format=json").json["pins"]
    assert [(each["locked"], each["allowed"], len(each["held_by"])) for each in found] == [
        ("1.0", "1.1", 1),
        ("2.0", "2.1", 0),
    ]
    assert "2.0 -> 2.0.1" in run(locked, "lock", "-U", "--within=patch").stdout
    assert (installed(locked, "3.10")["leaf"], installed(locked, "3.13")["leaf"]) == ("1.0.1", "2.0.1")
    assert "for 3.10, is held back" in said(run(locked, "lock", "-P", "leaf", "--format=json"), "held-back")


def test_the_table_links_to_release_notes(locked, index):
    index.wheel("console", "1.1", headers=["Project-URL: Changelog, https://console.example/news"])
    assert "| 1.0 -> 1.1 | windows-amd64 | https://console.example/news |" in run(locked, "lock", "-U").stdout


def test_a_fix_reaches_other_systems_and_forks_a_pin_where_it_must(locked, index):
    publish(index, "console", "1.2", "1.3"), publish(index, "shared", "1.2", "1.3", requires_python=">=3.12")
    write_database(locked, fixed_in("console", "1.2"), fixed_in("shared", "1.2", "DEMO-2"))
    assert "1.2 needs Python >=3.12" in audit(locked, "--fix", status=1).stdout
    assert installed(locked, "3.11") == {"leaf": "2.0", "shared": "1.0", "webapp": "1.0"}
    assert installed(locked, "3.12", "windows-amd64") == {
        "console": "1.2",
        "leaf": "2.0",
        "shared": "1.2",
        "webapp": "1.0",
    }
    run(locked, "lock", "--check", "--online")
