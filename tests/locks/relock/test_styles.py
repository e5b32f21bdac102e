"""A lock that another tool made keeps every byte, and changes as that tool would change it."""

import shutil

import pytest

from tests.support.locking import OWN
from tests.support.peers import locks_in, publish, run_peer
from tests.support.trees import write_tree
from wheellock.locks.formats.header import pip_compile_header

UV = f"uv pip compile requirements.in -o requirements.txt --python-version {OWN}"
INPUT = {"requirements.in": "web\nplugins\nterminal ; os_name != 'java'\n"}
LAYERS = {"requirements/base.in": "web\n", "requirements/dev.in": "-c base.txt\nchecker\n"}
STYLES = {
    "pip-compile": (["pip-compile"], INPUT),
    "hashed": (["pip-compile --generate-hashes --allow-unsafe --strip-extras --annotation-style=line"], INPUT),
    "layered": (
        ["pip-compile --annotation-style=line requirements/base.in", "pip-compile requirements/dev.in"],
        LAYERS,
    ),
    "uv": ([f"{UV} --no-emit-package cipher --emit-index-annotation"], INPUT),
    "uv-extras": ([f"{UV} --no-strip-extras --generate-hashes --no-annotate"], INPUT),
    "uv-line": ([f"{UV} --annotation-style line --python-platform windows"], INPUT),
    "uv-universal": ([f"{UV} --universal"], INPUT),
}


@pytest.fixture
def root(tmp_path, index):
    publish(index)
    (tmp_path / "ours").mkdir()
    return tmp_path / "ours"


@pytest.mark.parametrize(("commands", "files"), STYLES.values(), ids=STYLES)
def test_each_change_is_the_one_that_the_locks_own_tool_makes(root, index, wheellock, commands, files):
    write_tree(root, files)
    for command in commands:
        run_peer(root, index, command)
    publish(index, "1.1")
    index.wheel("leaf", "1.2", requires=["newcomer"])
    before = locks_in(root)
    assert [wheellock(*each.split(), cwd=root).status for each in ("lock --check", "init", "lock")] == [0, 0, 0]
    assert locks_in(root) == before

    theirs = shutil.copytree(root, root.with_name("theirs"))
    for folder in (root, theirs):
        source = folder / next(iter(files))
        source.write_text(source.read_text().replace("plugins\n", "") + "compat\ncipher\n")
    assert wheellock("lock", "--check", cwd=root).status == 1
    assert wheellock("lock", "-P", "leaf", cwd=root).status == 0
    for command in commands:
        run_peer(theirs, index, f"{command} -P leaf")
    assert locks_in(root) == locks_in(theirs) != before


def test_a_sound_lock_is_asked_about_once(root, index, wheellock):
    write_tree(root, INPUT)
    run_peer(root, index, UV)
    assert wheellock("lock", "--check", "--offline", cwd=root).status == 3
    assert wheellock("lock", "--check", cwd=root).status == 0
    index.requests.clear()
    assert [wheellock("lock", *flags, cwd=root).status for flags in ([], ["--check", "--offline"])] == [0, 0]
    assert not index.requests
    lock = root / "requirements.txt"
    lock.write_text(lock.read_text().replace("leaf==1.0\n    # via web\n", ""))
    assert wheellock("lock", "--check", cwd=root).status == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_saved_on_windows_stays_so(root, index, wheellock, encoding):
    write_tree(root, INPUT)
    run_peer(root, index, UV)
    lock = root / "requirements.txt"
    text = lock.read_text().replace("\n", "\r\n")
    lock.write_bytes(text.encode(encoding))
    publish(index, "1.1")
    assert wheellock("lock", "-P", "leaf", cwd=root).status == 0
    assert lock.read_bytes() == text.replace("leaf==1.0", "leaf==1.1").encode(encoding)


HEADER = pip_compile_header(OWN, "make deps")
LEAF = "leaf==1.0\n"


def relocked(root, wheellock, source, body, *flags):
    write_tree(root, {"requirements.in": source, "requirements.txt": HEADER + body})
    result = wheellock("lock", *flags, cwd=root)
    assert result.status == 0, result.output
    return (root / "requirements.txt").read_text().removeprefix(HEADER)


@pytest.mark.parametrize(
    "body",
    [
        "colours==1.0\n    # via terminal\nterminal==1.0\n    # via -r requirements.in\n",
        "bus==1.0\n    # via terminal\ncolours==1.0\n    # via terminal\nterminal==1.0\n    # via -r requirements.in\n",
        "bus==1.0\ncolours==1.0 ; sys_platform == 'win32'  # by hand\n\n# Why.\nTerminal == 1.0\n",
    ],
    ids=["made on Windows", "for both", "by hand"],
)
def test_the_pins_of_other_systems_stay(root, index, wheellock, body):
    publish(index, "1.1")
    assert relocked(root, wheellock, "terminal\n", body) == body
    moved = body.replace("terminal==1.0", "terminal==1.1").replace("Terminal == 1.0", "Terminal == 1.1")
    assert relocked(root, wheellock, "terminal\n", body, "-P", "terminal") == moved


def test_what_the_input_no_longer_needs_goes(root, wheellock):
    body = "colours==1.0\n    # via terminal\nleaf==1.0\n    # via -r requirements.in\nterminal==1.0\n"
    assert relocked(root, wheellock, "leaf\n", body) == "leaf==1.0\n    # via -r requirements.in\n"


@pytest.mark.parametrize("tokens", ["tokens", "tokens[crypto]"])
def test_extras_follow_the_lines_where_the_header_does_not_tell(root, index, wheellock, tokens):
    publish(index, "1.1")
    body = f"cipher==1.0\nleaf==1.0\n{tokens}==1.0\nweb==1.0\n"
    assert relocked(root, wheellock, "web\n", body, "-P", "tokens") == body.replace(f"{tokens}==1.0", f"{tokens}==1.1")


def test_a_stripped_lock_in_a_bazel_workspace_names_the_extras_at_stake(root, wheellock):
    body = "cipher==1.0\nleaf==1.0\ntokens==1.0\nweb==1.0\n"
    write_tree(root, {"MODULE.bazel": "", "requirements.in": "web\n", "requirements.txt": HEADER + body})
    assert "tokens[crypto]" in wheellock("lock", cwd=root).stdout
    assert "tokens[crypto]" in wheellock("lock", "--check", "--offline", cwd=root).stdout
    assert relocked(root, wheellock, "web\n", body, "--no-strip-extras") == body.replace("tokens", "tokens[crypto]")


def test_an_included_lock_decides_its_own_pins(root, index, wheellock):
    files = {"base.in": "leaf\n", "dev.in": "-r base.in\nchecker\n", "base.txt": "leaf==1.0\n"}
    write_tree(root, files | {"dev.txt": "-r base.txt\nchecker==1.0\n"})
    publish(index, "1.1")
    assert wheellock("lock", "dev.in", "-U", cwd=root).status == 0
    assert locks_in(root) == {"base.txt": "leaf==1.0\n", "dev.txt": "-r base.txt\nchecker==1.1\n"}
    assert wheellock("lock", "-U", cwd=root).status == 0
    assert locks_in(root) == {"base.txt": "leaf==1.1\n", "dev.txt": "-r base.txt\nchecker==1.1\n"}


def test_included_locks_that_part_ways_name_the_packages_to_move(root, index, wheellock):
    inputs = {"docs.in": "leaf\n", "tests.in": "runner\n", "dev.in": "-r docs.in\n-r tests.in\nchecker\n"}
    locks = {"docs.txt": "leaf==1.0\n", "tests.txt": "leaf==1.0\nrunner==1.0\n"}
    locks["dev.txt"] = "-r docs.txt\n-r tests.txt\nchecker==1.0\n"
    write_tree(root, inputs | locks)
    publish(index, "1.1")
    index.wheel("runner", "1.0", requires=["leaf"])
    index.wheel("runner", "2.0", requires=["leaf>=1.1"])
    assert "Add `-P leaf` to the command" in wheellock("lock", "-P", "runner", cwd=root).stdout
    assert locks_in(root) == locks
    assert wheellock("lock", "-P", "runner", "-P", "leaf", cwd=root).status == 0
    assert locks_in(root) == locks | {"docs.txt": "leaf==1.1\n", "tests.txt": "leaf==1.1\nrunner==2.0\n"}


@pytest.mark.parametrize(("command", "script"), [("./ci/lock.sh", "ci/lock.sh"), ("make upgrade", "Makefile")])
@pytest.mark.parametrize(("calls", "status"), [(1, 0), (2, 1)])
def test_the_script_behind_a_uv_lock_says_what_is_omitted(root, index, wheellock, command, script, calls, status):
    index.wheel("app", "1.0", requires=["leaf"])
    header = f"# This file was autogenerated by uv via the following command:\n#    {command}\n"
    call = "uv pip compile \\\n  --no-emit-package leaf requirements.in\n"
    files = {"requirements.in": "app\n", script: f"# Runs uv pip compile.\n{call * calls}"}
    write_tree(root, files | {"requirements.txt": f"{header}app==1.0\n    # via -r requirements.in\n"})
    assert wheellock("lock", "--check", cwd=root).status == status


def test_a_flag_is_written_into_another_tools_command(root, index, wheellock):
    write_tree(root, {"requirements.in": "leaf\n"})
    run_peer(root, index, UV)
    assert wheellock("lock", "--hashes", "--resolution", "lowest", cwd=root).status == 0
    ours = locks_in(root)
    run_peer(root, index, ours["requirements.txt"].splitlines()[1].lstrip("# "))
    assert "--resolution=lowest --generate-hashes" in ours["requirements.txt"]
    assert locks_in(root) == ours


def test_a_flag_that_a_custom_command_cannot_hold_gets_a_line_of_its_own(root, index, wheellock):
    publish(index, "1.1")
    noted = f"# wheellock options: --resolution=lowest\n{LEAF}"
    assert relocked(root, wheellock, "leaf\n", LEAF, "--resolution=lowest") == noted
    assert relocked(root, wheellock, "leaf\n", noted, "-U") == noted
    assert relocked(root, wheellock, "leaf\n", noted, "--resolution=highest", "-U") == "leaf==1.1\n"


def test_a_flag_that_a_lock_with_no_header_cannot_hold_is_reported(root, wheellock):
    write_tree(root, {"requirements.in": "leaf\n"})
    flags = ["--resolution=lowest", "--header=none", f"--python={OWN}", "--format=json"]
    assert "not-remembered" in wheellock("lock", *flags, cwd=root).codes
