import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pythons.trees import check, edit, settings
from tests.support.bazel_repo import LAYOUTS

layouts = st.sampled_from(sorted(LAYOUTS))


@st.composite
def version_lists(draw):
    oldest = draw(st.integers(7, 20))
    newest = draw(st.integers(max(oldest, 11), max(oldest, 11) + 4))
    return [f"3.{minor}" for minor in range(oldest, newest + 2)]


def tree(layout, versions, configured):
    return LAYOUTS[layout](versions) | (settings(*versions) if configured else {})


@given(layouts, version_lists(), st.booleans())
def test_add_gives_the_tree_for_the_longer_list(layout, versions, configured):
    longer = tree(layout, versions, configured)
    assert edit(tree(layout, versions[:-1], configured), f"add {versions[-1]}")[0] == longer
    assert edit(longer, f"add {versions[-1]}")[0] == longer
    assert not check(longer).findings


@given(layouts, version_lists(), st.booleans())
def test_drop_gives_the_tree_for_the_shorter_list(layout, versions, configured):
    shorter = tree(layout, versions[1:], configured)
    assert edit(tree(layout, versions, configured), f"drop {versions[0]}")[0] == shorter
    assert edit(shorter, f"drop {versions[0]}")[0] == shorter


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_newest_can_be_dropped_and_an_older_one_added(layout):
    whole = LAYOUTS[layout](["3.10", "3.11", "3.12", "3.13"])
    assert edit(whole, "drop 3.13")[0] == LAYOUTS[layout](["3.10", "3.11", "3.12"])
    assert edit(LAYOUTS[layout](["3.11", "3.12", "3.13"]), "add 3.10")[0] == whole


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_one_stale_file_fails_the_check_and_add_completes_it(layout):
    old, new = (tree(layout, ["3.10", "3.11", "3.12", *more], configured=True) for more in ([], ["3.13"]))
    for name in (name for name in new if old.get(name) != new[name] and name != "wheellock.toml"):
        half = {other: text for other, text in (new | {name: old.get(name)}).items() if text}
        assert not check(half).ok, name
        assert edit(half, "add 3.13")[0] == new


@pytest.mark.skipif(not shutil.which("buildifier"), reason="buildifier is not on PATH")
@pytest.mark.parametrize("command", ["add 3.13", "drop 3.10"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_edited_starlark_stays_formatted(layout, command):
    def formatted(name, text):
        return subprocess.check_output(["buildifier", f"--path={name}"], input=text, text=True)

    files = LAYOUTS[layout](["3.10", "3.11", "3.12"])
    starlark = [name for name in files if name.endswith(("WORKSPACE", ".bazel", ".bzl"))]
    before = files | {name: formatted(name, files[name]) for name in starlark}
    after, _ = edit(before, command)
    assert all(before[name] != after[name] == formatted(name, after[name]) for name in starlark)
