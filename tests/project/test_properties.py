"""Whatever a BUILD file, a Makefile or another tool's lock holds, reading it ends in an answer or a clear error."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trees import write_tree
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError
from wheellock.core.text import decode
from wheellock.locks.formats.command import DELETED
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.reading import parse_lock
from wheellock.locks.inputs.build_files import lock_rules
from wheellock.locks.inputs.reading import read_inputs
from wheellock.project.provenance.reading import read_provenance

seeded = settings(derandomize=True, deadline=None, max_examples=100)
NAME = st.from_regex(r"[a-z][a-z0-9-]{0,8}", fullmatch=True)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@seeded
@given(joined("pip_compile(", ")", "name=", "requirements_in=", "[", "]", '"a"', "x", ",", "1", "**k", "\n", "\0"))
def test_any_build_file_gives_rules_or_an_error(text):
    with contextlib.suppress(InputError):
        for rule in lock_rules(decode(Path("BUILD"), f"# \n{text}".encode())):
            assert all(line == "a" for line, _ in rule.inline_requirements or ())


@seeded
@given(st.lists(NAME, max_size=3), st.lists(NAME, max_size=3))
def test_only_the_pins_deleted_from_this_lock_count(tmp_path_factory, ours, others):
    lines = [f"\tsed -i '/^{name}==/d' dev.txt" for name in ours]
    lines += [f"\tsed -i '/^{name}==/d' old-dev.txt\n\t# sed -i '/^{name}==/d' dev.txt" for name in others]
    root = write_tree(tmp_path_factory.mktemp("project"), {"Makefile": "\n".join(["upgrade:", *lines])})
    assert set(read_provenance(root, root / "dev.txt", read_header("")).command.values(DELETED)) == set(ours)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pixi.lock", "packages:\n- name: {a: b}\n"),
        ("pixi.lock", "packages:\n- name: a\n  version: [1]\n"),
        ("Pipfile.lock", '{"default": {"a": 1}}'),
        ("requirements.txt", "web @ ;+a\n"),
    ],
)
def test_odd_values_in_a_lock_are_refused(name, text):
    with pytest.raises(InputError):
        parse_lock(decode(Path(name), text.encode()))


def test_a_marker_that_makes_a_requirement_too_long_is_refused(tmp_path):
    script = f"from setuptools import setup\nsetup(name='a', extras_require={{'t:os_name==\"{'a' * 5000}\"': ['c']}})\n"
    with pytest.raises(InputError, match="longer than the limit"):
        read_inputs(write_tree(tmp_path, {"setup.py": script}), LockFamily("setup.py", all_extras=True))
