"""Overrides, modes of resolution, cooldowns and the smallest move: by the shortcut, and by uv."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from wheellock.core.errors import UsageError
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.candidates.needs import repaired
from wheellock.locks.resolve.request import Upgrade


@pytest.fixture(params=["shortcut", "uv"])
def any_way(request, resolving, no_shortcut):
    if request.param == "uv":
        no_shortcut()
    yield resolving
    assert bool(resolving.runs) == (request.param == "uv")


@pytest.fixture
def published(index):
    for version in "123":
        index.wheel("app", version, requires=["lib<3", "other ; sys_platform == 'nowhere'"])
        index.wheel("lib", version), index.wheel("other", version)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


@pytest.mark.parametrize(
    ("mode", "app", "lib"), [("highest", "3", "2"), ("lowest-direct", "2", "2"), ("lowest", "2", "1")]
)
def test_resolution(any_way, published, mode, app, lib):
    assert any_way("app>=2", rules={"resolution": mode}).pins == {"app": app, "lib": lib}


@pytest.mark.parametrize(
    ("lines", "override", "expected"),
    [
        ("app", "lib==3", {"app": "3", "lib": "3"}),
        ("app lib==1", "lib>=2", {"app": "3", "lib": "3"}),
        ("app", "lib ; sys_platform == 'nowhere'", {"app": "3"}),
        ("app", "other==1", {"app": "3", "lib": "2", "other": "1"}),
        ("lib", "other==1", {"lib": "3"}),
    ],
)
def test_an_override_replaces_as_in_uv(any_way, published, project, index, lines, override, expected):
    assert any_way(lines, overrides=[override]).pins == expected
    project.write(lines.replace(" ", "\n")), project.write(override, "overrides.in")
    flags = ["--no-cache", "--no-config", "--no-annotate", "--no-header", f"--index-url={index.url}"]
    project.run("uv", "pip", "compile", "requirements.in", "--override=overrides.in", "-o", "uv.txt", *flags)
    assert dict(line.split("==") for line in (project.root / "uv.txt").read_text().split()) == expected


def test_a_constraint_still_binds_an_overridden_package(any_way, published):
    assert any_way("app", overrides="lib>=1", constraints="lib<2").pins["lib"] == "1"


def test_a_package_tells_who_needs_it(resolving, index):
    marker = "python_version>='3' and extra=='Fast_Path'"
    index.wheel("app", requires=[f"lib[c]>=1; {marker}"], headers=["Provides-Extra: fast-path"]), index.wheel("lib")
    packages = resolving("app[fast.path]").packages
    [needed] = packages["lib"].required_by
    assert (needed.dependant, needed.extra, needed.marker) == ("app", "fast-path", marker)
    assert (packages["app"].extras, packages["lib"].extras) == ({"fast-path"}, {"c"})


def test_the_smallest_move(any_way, index):
    for version in "1234":
        index.wheel("app", version, requires=[f"lib>={version}", "new" if version > "1" else "lib"])
        index.wheel("lib", version), index.wheel("new", version), index.wheel("other", version)
    upgrade = Upgrade(limits=(Entry(Requirement("app>=2"), constraint=True),), smallest=True)
    answer = any_way("app other", locked="app==1 lib==1 other==1", upgrade=upgrade)
    assert answer.pins == {"app": "2", "lib": "2", "new": "4", "other": "1"}


def test_a_cooldown_passes_over_fresh_releases_but_moves_no_pin_back(any_way, index):
    for name in ("app", "lib"):
        for version, days in ("1", 30), ("2", 3), ("3", 1):
            index.wheel(name, version, uploaded=days_ago(days))
    rules = {"exclude_newer": "7d"}
    assert any_way("app lib", rules=rules).pins == {"app": "1", "lib": "1"}
    for upgrade in Upgrade(), Upgrade(everything=True):
        answer = any_way("app lib", locked="app==2", rules=rules, upgrade=upgrade)
        assert (answer.pins, answer.codes) == ({"app": "2", "lib": "1"}, [])
        assert answer.packages["app"].files
    assert any_way("app", constraints="app==3", rules=rules).pins == {"app": "3"}
    assert any_way("app", locked="app==2", rules={"exclude_newer": days_ago(7)}).pins == {"app": "1"}


@pytest.mark.parametrize(("text", "hours"), [("12h", 12), ("7d", 168), ("2 Weeks", 336), ("P1D", 24), ("1 day", 24)])
def test_the_spellings_of_a_cooldown(text, hours):
    cutoff = parse_cutoff.__wrapped__(text)
    assert cutoff.is_cooldown
    assert round((datetime.now(UTC) - cutoff.moment) / timedelta(hours=1)) == hours


@given(st.text("0123456789-:TZPdhw +.", min_size=1, max_size=24))
def test_any_cutoff_is_read_or_refused(text):
    with contextlib.suppress(UsageError):
        assert parse_cutoff(text).moment.tzinfo


@given(st.text("ab1.*<>=!~,()[] dev", max_size=20))
def test_any_broken_dependency_keeps_its_name(tail):
    requirement = repaired(f"lib {tail}")
    assert requirement is None or requirement.name == "lib"
