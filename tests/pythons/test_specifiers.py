"""Edited specifiers, judged by packaging."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from wheellock.core.python import Python
from wheellock.pythons.sites.specifiers import specifier_at
from wheellock.pythons.sites.spellings import find_mentions

FORMS = [">=3.{0}", ">= 3.{0}.0", ">3.{0}", "~=3.{0}", "~=3.{0}.0", "==3.{0}.*", ">=3.{0},<3.{1}", ">=3.{0}, <3.{1}.0"]
FORMS += [">=3.{0},<=3.{1}", ">=3.{0},!=3.{1}.*", "<3.{1},>=3.{0}", ">=3.{0}.2,<4", ">=3.{0},<3.{1}.0a0"]


def parsed(text):
    return specifier_at(text, find_mentions(text)[0])


def minors(text):
    specifier = SpecifierSet(str(text))
    return {minor for minor in range(30) if any(f"3.{minor}.{patch}" in specifier for patch in range(4))}


@st.composite
def specifiers(draw):
    oldest = draw(st.integers(7, 14))
    return draw(st.sampled_from(FORMS)).format(oldest, oldest + draw(st.integers(1, 4)))


@given(specifiers())
def test_a_specifier_is_read_as_packaging_reads_it(text):
    assert str(parsed(text)) == text
    assert {python.minor for python in parsed(text).admitted if python.minor < 30} == minors(text)


@given(specifiers(), st.integers(6, 20))
def test_widening_admits_the_new_python_and_no_other(text, minor):
    assert minors(parsed(text).including(Python(3, minor))) == minors(text) | {minor}


@given(specifiers(), st.integers(15, 20))
def test_widening_admits_the_later_releases_of_the_new_python(text, minor):
    assert f"3.{minor}.7" in SpecifierSet(str(parsed(text).including(Python(3, minor))))


@pytest.mark.parametrize("text", [">=3.9,<=3.12", ">=3.9,<=3.12.0", ">=3.9,<3.13", ">=3.9,<=3.12.99"])
def test_lowering_the_ceiling_keeps_the_later_releases_of_the_python_below(text):
    lowered = SpecifierSet(str(parsed(text).ending_at(Python(3, 11))))
    assert "3.11.7" in lowered
    assert "3.12.0" not in lowered


@given(specifiers())
def test_raising_the_floor_shuts_out_the_oldest_python_alone(text):
    oldest, *rest = sorted(minors(text))
    successor = rest[0] if rest else oldest + 1
    assert minors(parsed(text).starting_at(Python(3, successor))) == (set(rest) or {successor})


@pytest.mark.parametrize(("text", "raised"), [("^3.9", "^3.10"), ("~3.9", "~3.10"), (">=3.9 <4", ">=3.10 <4")])
def test_poetry_keeps_its_operators(text, raised):
    assert str(parsed(text).starting_at(Python(3, 10))) == raised
