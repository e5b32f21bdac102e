import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from wheellock.core.python import Python
from wheellock.core.requirements import parse_requirement
from wheellock.core.secrets import redact, remember_secret
from wheellock.core.sizes import Size


@given(st.integers(13, 99), st.booleans())
def test_every_spelling_of_a_python_reads_back(minor, free_threaded):
    python = Python(3, minor, free_threaded)
    assert {Python.parse(spelling) for spelling in (str(python), python.slug, python.abi)} == {python}


def test_pythons_sort_as_numbers():
    assert list(map(str, sorted(map(Python.parse, ["3.13t", "3.10", "3.9", "3.13"])))) == [
        "3.9",
        "3.10",
        "3.13",
        "3.13t",
    ]


@pytest.mark.parametrize("text", ["3", "2.7", "3.11.4", "3.12t", "pypy3.10", ""])
def test_what_is_no_release_line_is_refused(text):
    with pytest.raises(ValueError, match="Python"):
        Python.parse(text)


@pytest.mark.parametrize(
    ("specifier", "allowed"), [(">=3.11.4", True), (">3.11", True), ("!=3.11.*", False), ("<3.11", False)]
)
def test_a_line_is_allowed_when_any_of_its_releases_is(specifier, allowed):
    assert Python(3, 11).allowed_by(SpecifierSet(specifier)) is allowed


@pytest.mark.parametrize(("text", "size"), [("240MiB", 240 << 20), ("240M", 240 << 20), ("1.5 kb", 1500), ("77", 77)])
def test_sizes(text, size):
    assert Size.parse(text) == size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at https://me:p@ss@host.test/simple", "at https://****@host.test/simple"),
        ("git+https://token@host.test/x.git@main", "git+https://****@host.test/x.git@main"),
        ("https://me:${TOKEN}@host.test/", "https://me:${TOKEN}@host.test/"),
        ("https://host.test/x.git@main", "https://host.test/x.git@main"),
    ],
)
def test_credentials_in_urls_are_masked(text, expected):
    assert redact(text) == expected


def test_a_remembered_secret_is_masked_in_either_spelling():
    remember_secret("open sesame")
    assert redact("open sesame, /open%20sesame/") == "****, /****/"


def test_a_backslash_is_refused_in_a_marker_but_not_in_an_address():
    assert parse_requirement(r"name @ file:dist\name.whl ; os_name == 'nt'").marker
    with pytest.raises(ValueError, match="backslash"):
        parse_requirement(r"name ; platform_release >= '2\0.1'")
