"""Which versions a record affects, as OSV's schema defines it."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from tests.support.advisories import affected, fixed_in, record
from wheellock.locks.upgrade.osv.advisories import merge_aliases
from wheellock.locks.upgrade.osv.records import OsvRecord


def advisories(*records):
    return merge_aliases(advisory for each in records for _, advisory in msgspec.convert(each, OsvRecord).advisories())


@pytest.mark.parametrize(
    ("events", "inside", "outside"),
    [
        ("introduced=1.0 fixed=1.2.0", "1 1.1.9 1.2rc1 1.1+cpu", "0.9 1.0rc1 1.2 1.2+cpu 1.10"),
        ("introduced=0 fixed=1.10", "0.dev1 0 1.9", "1.10 1!0.1"),
        ("introduced=1.0", "1.0 7.0", "0.9"),
        ("introduced=0 last_affected=1.2", "1.2 1.2.0 1.2+cpu", "1.2.post1 1.2.1"),
        ("introduced=1.2 last_affected=1.2", "1.2", "1.1 1.3"),
        ("fixed=2.2 introduced=2.0 fixed=1.2 introduced=0", "1.1 2.1", "1.5 2.2"),
        ("introduced=0 fixed=1.2 introduced=1.2 fixed=2", "1.1 1.2", "2"),
        ("introduced=0 limit=2 limit=3", "1 2.5", "3"),
        ("introduced=0 limit=2 limit=*", "1 9", ""),
        ("introduced=0 fixed=1.0+mended", "1.0", "1.0+mended 1.1"),
    ],
)
def test_a_range_is_a_timeline(events, inside, outside):
    [advisory] = advisories(record(affected("leaf", events)))
    assert [each for each in f"{inside} {outside}".split() if advisory.affects(Version(each))] == inside.split()


def test_a_listed_version_counts_however_it_is_spelled_and_whatever_the_ranges_say():
    [advisory] = advisories(record(affected("leaf", "introduced=0 fixed=1", versions=["v2.10.0", "3.0-RC1", "old"])))
    asked = ["2.10", "2.10+cpu", "3rc1", "2.1", "3", "10"]
    assert [each for each in asked if advisory.affects(Version(each))] == asked[:3]


@pytest.mark.parametrize(
    ("package", "decidable"),
    [
        (affected("leaf", "introduced=0 fixed=abc123", kind="GIT"), False),
        (affected("leaf", "introduced=0 fixed=123456", kind="GIT", versions=["1.0"]), True),
        (affected("leaf", "introduced=0 fixed=last-tuesday"), False),
        (affected("leaf", "fixed=1"), False),
        (affected("leaf", "introduced=0 fixed=1.0.0-rc.1", kind="SEMVER"), True),
    ],
)
def test_what_cannot_be_compared_is_never_guessed(package, decidable):
    [advisory] = advisories(record(package))
    assert advisory.decidable == decidable
    assert not advisory.affects(Version("2.0"))


def test_other_ecosystems_and_withdrawn_records_hold_nothing():
    assert not advisories(record(affected("leaf", "introduced=0", ecosystem="npm")), fixed_in("leaf", 2, withdrawn="x"))


def test_aliases_are_transitive_and_the_fix_must_satisfy_them_all():
    first, other = advisories(
        fixed_in("leaf", "1.2", "A", aliases=["CVE-1"]),
        fixed_in("leaf", "1.3", "C", aliases=["CVE-2"]),
        fixed_in("leaf", "9", "D", related=["A"]),
        fixed_in("leaf", "1.2", "B", aliases=["CVE-1", "CVE-2"]),
    )
    assert (first.ids, other.ids) == (("A", "B", "C", "CVE-1", "CVE-2"), ("D",))
    assert first.fixed_after(Version("1.0")) == Version("1.3")


@given(st.sets(st.integers(1, 30), min_size=1), st.randoms(use_true_random=False))
def test_the_order_of_events_does_not_matter(bounds, random):
    events = [f"{('introduced', 'fixed')[at % 2]}=1.{bound}" for at, bound in enumerate(sorted(bounds))]
    random.shuffle(events)
    [advisory] = advisories(record(affected("leaf", " ".join(events))))
    for minor in range(32):
        assert advisory.affects(Version(f"1.{minor}")) == bool(sum(bound <= minor for bound in bounds) % 2)
