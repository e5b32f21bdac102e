import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wheellock.core.addresses import without_password
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import WheellockError
from wheellock.core.plan import Change, Plan
from wheellock.core.text import decode
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import parse_lock
from wheellock.locks.inputs.reading import read_inputs

ROOT = Path("/no/such/project").absolute()
PIECES = [
    *("app", "==", "1.0", ">=", "-r", "-c", "-i", "-f", "-e", "--hash=sha256:", "--only-binary", ":all:", "${X}"),
    *",;[]()@#\\./'\"\u00e9",
    *("http://h/", "http://[", "file:", "a-1.whl", "os_name", "'nt'", " and ", " ", "\t", "\n", "\r\n", "\0", "~"),
]
soup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
names = st.from_regex(r"[a-z][a-z0-9]{0,5}", fullmatch=True) | st.just("setuptools")


def read(text, name="requirements.in", **family):
    overlay = Plan()
    overlay.add(Change(ROOT / name, None, text.encode()))
    return read_inputs(ROOT, LockFamily(name, **family), overlay)


@given(soup)
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(WheellockError):
        assert all(entry.line >= 1 for entry in read(text).entries)
    for name in ("lock.txt", "pylock.toml"):
        with contextlib.suppress(WheellockError):
            assert isinstance(parse_lock(decode(ROOT / name, text.encode())), Lock)


@given(st.sampled_from(["", "  ", "# note\r\n\n"]), st.sampled_from(["", " # why", f" \\\n --hash=sha256:{'a' * 64}"]))
def test_a_span_is_just_the_requirement(before, after):
    text = f"{before}App >= 1 ; os_name == 'nt'{after}\nlib\n"
    first, second = read(text).entries
    assert text[slice(*first.span)] == "App >= 1 ; os_name == 'nt'"
    assert text.splitlines()[second.line - 1] == "lib"


def test_a_span_in_pyproject():
    text = "[project]\nname = 'x'\nkeywords = ['app']\ndependencies = [\n  'app',\n]\n"
    [entry] = read(text, "pyproject.toml").entries
    assert (text[slice(*entry.span)], entry.line) == ("app", 5)


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:secret@h/simple", "https://h/simple"),
        ("https://token@h/simple", "https://h/simple"),
        ("https://me:p@ss@h/a@b", "https://h/a@b"),
        ("https://${USER}:secret@h", "https://h"),
        ("https://me:${TOKEN}@h", "https://me:${TOKEN}@h"),
        ("https://${TOKEN}:@h", "https://${TOKEN}:@h"),
    ],
)
def test_only_placeholders_survive_as_credentials(url, kept):
    assert without_password(url) == kept


@pytest.mark.parametrize(("depth", "repeats"), [(40, 2), (2000, 1)])
@pytest.mark.parametrize(
    ("kind", "table", "include"),
    [
        ("groups", "dependency-groups", "{{include-group = 'a{}'}},"),
        ("extras", "project.optional-dependencies", "'x[a{}]',"),
    ],
)
def test_runaway_includes_are_refused(depth, repeats, kind, table, include):
    rows = "".join(f"a{number} = [{include.format(number + 1) * repeats}]\n" for number in range(depth))
    with pytest.raises(WheellockError, match="include each other more than"):
        read(f"[project]\nname = 'x'\n[{table}]\n{rows}a{depth} = ['app']\n", "pyproject.toml", **{kind: ("a0",)})
