"""The lines that are added to an __init__.py."""

import ast
import contextlib
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wheellock.wheels.rename.bundling.windows.patch import patched

STARTS = ["", "#!/usr/bin/env python\n# Licence\n\n"]
DOCSTRINGS = ["", '"""Café;\nfrom __future__ import x\n"""\n', "r'one' 'two'  # why\n", '("wrapped"\n)\n', '"short"; ']
FUTURES = [
    "",
    "from __future__ import annotations\n",
    "# why\nfrom __future__ import (\n division,\n)\nfrom __future__ import annotations; ",
]
BODIES = [
    "",
    "import os\n",
    "value = 1",
    '"text".upper()\n',
    "f'{1}'\n",
    "\n@(lambda f: f)\ndef function(): pass\n",
    "# last",
]


def is_preamble(index, statement):
    is_docstring = index == 0 and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or (isinstance(statement, ast.ImportFrom) and statement.module == "__future__")


@given(
    st.tuples(*map(st.sampled_from, (STARTS, DOCSTRINGS, FUTURES, BODIES))).map("".join),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("", "utf-8-sig"), ("# coding: latin-1\n", "latin-1")]),
)
def test_the_patch_comes_straight_after_the_preamble_and_changes_nothing_else(text, newline, coding):
    source = (coding[0] + text).replace("\n", newline).encode(coding[1])
    result = patched(source, 1, ["demo.libs"], ["demo.libs/late.dll"])
    compile(result, "__init__.py", "exec")
    before, after = ast.parse(source).body, ast.parse(result).body
    start = sum(is_preamble(*each) for each in enumerate(before))
    assert after[start].name == "_wheellock_add_dlls"
    assert list(map(ast.dump, after[:start] + after[start + 3 :])) == list(map(ast.dump, before))
    if newline == "\r\n" and b"\r\n" in source:
        assert b"\n" not in result.replace(b"\r\n", b"")


def test_the_rest_may_be_in_a_syntax_that_this_python_lacks():
    assert patched(b'"""Doc."""\nimport os\nlazy ?? "', 1, ["x"], []).endswith(b'\nimport os\nlazy ?? "')


def test_it_adds_the_folders_that_are_there_and_leaves_no_name_behind(tmp_path, monkeypatch):
    (tmp_path / "démo.libs").mkdir()
    added, names = [], {"__file__": str(tmp_path / "space/demo/__init__.py")}
    monkeypatch.setattr(os, "add_dll_directory", added.append, raising=False)
    exec(patched(b"", 2, ["démo.libs", "absent"], []), names)
    assert (added, set(names)) == ([str(tmp_path / "démo.libs")], {"__file__", "__builtins__"})


@pytest.mark.filterwarnings("ignore")
@given(st.binary(max_size=40) | st.text("\"'\\\n\r (;#a\0\f", max_size=20).map(str.encode))
def test_any_bytes_are_patched_or_refused(source):
    with contextlib.suppress(ValueError):
        assert b"_wheellock_add_dlls()" in patched(source, 1, ["demo.libs"], [])
