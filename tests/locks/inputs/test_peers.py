"""Locks that the real uv made from projects, folders and repositories are the ones that wheellock makes."""

import sys

import pytest

from tests.locks.builds.test_completing import built, commit, static
from tests.support.trees import contents, pins, write_tree


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


@pytest.fixture
def by_uv(project, index, wheellock):
    """Lock with uv, publish a newer leaf, and see that the lock is taken as it is."""

    def by_uv(files, *arguments):
        index.wheel("leaf", "1.0"), index.wheel("other")
        write_tree(project.root / "shop", files)
        command = ["uv", "--directory=shop", "pip", "compile", *arguments, "-o", "requirements.txt"]
        project.run(*command, env={"UV_PYTHON": sys.executable, "UV_INDEX_URL": index.url, "UV_NO_CACHE": "1"})
        index.wheel("leaf", "2.0")
        root = project.root / "shop"
        before = contents(root)
        assert wheellock("lock", "--check", cwd=root).status == wheellock("lock", cwd=root).status == 0
        assert contents(root) == before
        return root

    return by_uv


def test_a_branch_moves_only_when_asked(by_uv, wheellock, tmp_path):
    first = commit(tmp_path / "lib", static("lib", ["leaf"]))
    root = by_uv({"requirements.in": f"git+{(tmp_path / 'lib').as_uri()}@main\n"}, "requirements.in")
    second = commit(tmp_path / "lib", static("lib", ["leaf", "other"]))
    lock = root / "requirements.txt"
    assert wheellock("lock", "-P", "leaf", cwd=root).status == 0
    assert (pins(lock), first in lock.read_text()) == ({"leaf": "2.0"}, True)
    assert wheellock("lock", "-P", "lib", cwd=root).status == 0
    assert (pins(lock), second in lock.read_text()) == ({"leaf": "2.0", "other": "1.0"}, True)
    (tmp_path / "lib").rename(tmp_path / "gone")
    assert wheellock("lock", "--check", cwd=root, env={"WHEELLOCK_CACHE_DIR": tmp_path / "empty"}).status == 3


def test_a_workspace_goes_stale_with_any_of_its_members(by_uv, wheellock):
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\na.workspace = true\nb.workspace = true\n'
    top = {"pyproject.toml": static("Shop", ["a"])["pyproject.toml"] + workspace}
    root = by_uv(top | under("libs/a", static("a", ["b"])) | under("libs/b", static("b", ["leaf"])), "pyproject.toml")
    write_tree(root, under("libs/b", static("b", ["leaf", "other"])))
    assert wheellock("lock", "--check", cwd=root).status == 1
    assert wheellock("lock", cwd=root).status == 0
    assert pins(root / "requirements.txt") == {"leaf": "1.0", "other": "1.0"}


def test_a_folder_that_must_be_built_goes_stale_with_the_file_that_it_reads(by_uv, wheellock):
    files = built("lib", "open('needs.in').read().split()") | {"needs.in": "leaf\n"}
    root = by_uv({"requirements.in": "./lib\n", **under("lib", files)}, "requirements.in")
    write_tree(root, {"lib/needs.in": "leaf\nother\n"})
    assert wheellock("lock", "--check", cwd=root).status == 1


def test_remote_constraints_are_never_taken_for_fresh(project, index):
    index.wheel("leaf", "1.0"), index.wheel("leaf", "2.0")
    limit, plain = [b"leaf<3"], index.answer
    index.answer = lambda path, headers: (200, "text/plain", limit[0]) if path == "/c.txt" else plain(path, headers)
    project.write(f"-c {index.base}/c.txt\nleaf\n")
    project.lock()
    assert f"#   -c {index.base}/c.txt\n" in project.body()
    limit[0] = b"leaf<2"
    project.lock("--check", status=1)
    index.requests.clear()
    project.lock("--check", "--offline", status=3)
    assert not index.requests


def test_an_omitted_folder_and_an_excluded_dependency_leave_a_hashed_lock_sound(by_uv):
    text = static("shop", ["leaf", "other"])["pyproject.toml"] + '[tool.uv]\nexclude-dependencies = ["other"]\n'
    flags = ["requirements.in", "--generate-hashes", "--no-emit-package=shop"]
    assert pins(by_uv({"requirements.in": "-e .", "pyproject.toml": text}, *flags) / "requirements.txt") == {
        "leaf": "1.0"
    }
