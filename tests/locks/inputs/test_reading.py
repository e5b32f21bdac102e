"""Requirements files, read in this process."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.dists import build_wheel
from tests.support.trees import write_tree
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError, WheellockError
from wheellock.locks.inputs import requirements_file
from wheellock.locks.inputs.fingerprint import fingerprint
from wheellock.locks.inputs.model import GitRepository
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.inputs.trees import entry_of_line, refuse_unhashable, tree_line

pytestmark = pytest.mark.windows

COMMIT = "1" * 40
HOST = "example.invalid"


def project(name, more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\n{more}'


TREES = {"pyproject.toml": project("Shop"), "libs/a/pyproject.toml": project("a")}


@pytest.mark.parametrize(
    ("line", "requirement", "locked"),
    [
        ("-e .", "Shop @ file:.", "-e ."),
        ("-e.[x,y]", "Shop[x,y] @ file:.", "-e ."),
        ("--editable='.[x]' --config-settings editable_mode=compat", "Shop[x] @ file:.", "-e ."),
        ("-e file:.#egg=shop", "shop @ file:.", "-e file:.#egg=shop"),
        ("-e libs/a ; os_name != 'java'", 'a @ file:libs/a ; os_name != "java"', "-e libs/a"),
        ("./libs/a/[x];os_name=='nt'", 'a[x] @ file:libs/a ; os_name == "nt"', "./libs/a/"),
        ("a @ file:libs/a", "a @ file:libs/a", "a @ file:libs/a"),
        ("a @ file:///${PROJECT_ROOT}/libs/a", "a @ file:libs/a", "a @ file:///${PROJECT_ROOT}/libs/a"),
        ("file:libs#subdirectory=a", "a @ file:libs/a", "file:libs#subdirectory=a"),
    ],
)
def test_a_folder_is_named_from_its_files_and_keeps_its_spelling(read, tmp_path, line, requirement, locked):
    inputs = read({"r.in": line, **TREES})
    [entry] = inputs.entries
    assert (str(entry.requirement), tree_line(entry, "uv")) == (requirement, locked)
    assert entry_of_line(locked, inputs.entries, tmp_path) is entry
    with pytest.raises(InputError, match="cannot be hashed"):
        refuse_unhashable(inputs, {entry.name})


def test_a_path_of_another_machine_is_matched_by_its_end(read, tmp_path):
    entries = read({"r.in": "-e .\n-e libs/a\n", **TREES}).entries
    lines = ["-e file:///home/me/shop", "-e file:///C:/me/shop/libs/a", "./libs/b"]
    assert [entry_of_line(line, entries, tmp_path) for line in lines] == [*entries, None]


@pytest.mark.parametrize(
    ("line", "repository", "by_pip_compile", "by_uv"),
    [
        (
            f"git+https://{HOST}/a.git@feature/x#egg=a==1.0",
            GitRepository(f"https://{HOST}/a.git", "feature/x"),
            f"a @ git+https://{HOST}/a.git@feature/x",
            f"a @ git+https://{HOST}/a.git@{COMMIT}#egg=a==1.0",
        ),
        (
            f"a @ git+ssh://git@{HOST}/a#subdirectory=py",
            GitRepository(f"ssh://git@{HOST}/a", None, "py"),
            f"a @ git+ssh://git@{HOST}/a#subdirectory=py",
            f"a @ git+ssh://git@{HOST}/a@{COMMIT}#subdirectory=py",
        ),
        (
            f"-e git+https://me:hunter22@{HOST}/a@v1#egg=a",
            GitRepository(f"https://me:hunter22@{HOST}/a", "v1"),
            f"-e git+https://{HOST}/a@v1#egg=a",
            f"a @ git+https://{HOST}/a@{COMMIT}#egg=a",
        ),
    ],
)
def test_a_repository_is_locked_as_each_tool_would(read, tmp_path, line, repository, by_pip_compile, by_uv):
    [entry] = read({"r.in": line}).entries
    assert entry.tree.repository == repository
    entry = replace(entry, tree=replace(entry.tree, commit=COMMIT))
    assert (tree_line(entry, "pip-compile"), tree_line(entry, "uv")) == (by_pip_compile, by_uv)
    assert entry_of_line(by_uv, [entry], tmp_path) is entry


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (f"hg+https://{HOST}/a#egg=a", "invalid-requirement"),
        (f"a @ git+ext::sh@{HOST}", "invalid-requirement"),
        (f"-e https://{HOST}/a-1.0.tar.gz", "invalid-requirement"),
        ("-e libs", "not-a-project"),
        ("a --hash=sha512:00", "invalid-option"),
        (f"--hash=sha256:{'0' * 64}", "invalid-option"),
        ("--no", "invalid-option"),
    ],
)
def test_what_pip_would_not_install_is_refused(read, line, code):
    with pytest.raises(InputError) as refusal:
        read({"r.in": f"\n{line}", **TREES})
    assert (refusal.value.finding.code, refusal.value.finding.line) == (code, 2)


def test_options_as_pip_lets_users_write_them(read):
    inputs = read({"r.txt": f"--extra-index https://{HOST}/a -i https://{HOST}/b\na -C x=y --global-option=--x\n"})
    assert (inputs.extra_index_urls, inputs.index_url) == ([f"https://{HOST}/a"], f"https://{HOST}/b")
    assert [entry.name for entry in inputs.entries] == ["a"]


def test_a_lock_serves_as_constraints(read):
    lock = f"-e file:///home/me/shop\n./gone\nb[x]==1 \\\n  --hash=sha256:{'a' * 64} --hash=sha512:00\n"
    inputs = read({"r.in": "-c base.txt", "base.txt": lock + f"c @ git+https://{HOST}/c@{COMMIT}\n"})
    b, c = inputs.entries
    assert (str(b.requirement), b.constraint, b.hashes, b.via) == ("b==1", True, {"a" * 64}, "-c base.txt")
    refuse_unhashable(inputs, {"b"})
    with pytest.raises(InputError, match="version control"):
        refuse_unhashable(inputs, {c.name})


def test_overrides_and_build_constraints_have_files_of_their_own(read):
    files = {"r.in": "a", "o.in": "-r more.in", "more.in": "b==2", "build.in": "c<3"}
    inputs = read(files, override="o.in", build_constraint="build.in")
    assert [(entry.via, entry.override) for entry in inputs.entries] == [
        ("-r r.in", False),
        ("--override more.in", True),
    ]
    assert [str(entry.requirement) for entry in inputs.build_constraints] == ["c<3"]


def test_a_file_is_parsed_once_however_many_locks_read_it(read, monkeypatch):
    parsed, plain = [], requirements_file.logical_lines
    monkeypatch.setattr(requirements_file, "logical_lines", lambda file: parsed.append(file.path.name) or plain(file))
    for name in "abc":
        read({f"{name}.in": "-r base.in", "base.in": "x"})
    assert parsed.count("base.in") == 1
    assert read({"a.in": "-r base.in", "base.in": "y"}).entries[0].name == "y"


def test_the_fingerprint_is_empty_where_the_lines_say_it_all(read, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGIN", "me:hunter22")
    wheel = build_wheel(tmp_path, "b").name
    lines = f"-f https://{HOST}/\na @ https://${{LOGIN}}@{HOST}/${{A_TOKEN}}/a-1.0.tar.gz?s=${{LOGIN}}\n{wheel}\nc"
    assert fingerprint(read({"r.in": lines, **TREES})) == ""


DYNAMIC = "from setuptools import setup\nfrom helper import load\nsetup(install_requires=load('deps/base.in'))\n"


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        ({"libs/a/pyproject.toml": project("a", 'dependencies = ["new"]')}, True),
        ({"libs/a/pyproject.toml": project("a", "[tool.ruff]\nline-length = 99")}, False),
        ({"old/deps/base.in": "new"}, True),
        ({"old/deps/more.in": "new"}, True),
        ({"old/helper.py": "load = list"}, True),
        ({"old/setup.py": DYNAMIC.replace("\n", "\r\n")}, False),
        ({"old/code.py": "x = 1"}, False),
        ({"old/requirements.txt": "#\n# This file is autogenerated by wheellock\n"}, False),
        ({"links/w-1.0-py3-none-any.whl": "two"}, True),
        ({"links/w-2.0-py3-none-any.whl": "one"}, True),
        ({"links/README": ""}, False),
    ],
)
def test_the_fingerprint_follows_what_the_lock_depends_on(read, tmp_path, change, matters):
    old = {"old/setup.py": DYNAMIC, "old/helper.py": "", "old/deps/base.in": "-r more.in", "old/deps/more.in": "x"}
    files = {"r.in": "-e libs/a\n./old\n-f links", "links/w-1.0-py3-none-any.whl": "one", **TREES, **old}
    before = fingerprint(read(files))
    clone = write_tree(tmp_path / "clone", files | change)
    assert (fingerprint(read_inputs(clone, LockFamily("r.in"))) != before) == matters


def test_the_fingerprint_follows_a_variable_that_names_a_wheel(read, monkeypatch):
    def with_login(login, version):
        monkeypatch.setenv("WHEEL", f"https://{login}@{HOST}/a-{version}-py3-none-any.whl?token={login}")
        return fingerprint(read({"r.in": "a @ ${WHEEL}"}))

    assert with_login("me:one", 1) == with_login("me:two", 1) != with_login("me:one", 2)


WORDS = """-e -r -c --hash= @ ; [ ] x . / \\ # ' " = : ==1 git+ file: https:// #egg= ${A} .whl r.in"""
PIECES = [*WORDS.split(), " ", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_read_or_refused_plainly(tmp_path_factory, text):
    root = write_tree(tmp_path_factory.mktemp("text"), {"r.in": text, **TREES})
    with contextlib.suppress(WheellockError):
        inputs = read_inputs(root, LockFamily("r.in"))
        assert all(entry.via.endswith(" r.in") for entry in inputs.entries)
        assert fingerprint(inputs) == fingerprint(inputs)
