import subprocess

import pytest

from tests.support.programs import needs
from wheellock.system.git import uncommitted

pytestmark = needs("git")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("folder", [".", "sub folder"])
def test_only_files_that_git_can_bring_back_count_as_committed(tmp_path, folder):
    root = tmp_path / folder
    root.mkdir(exist_ok=True)
    git(tmp_path, "init")
    for name in ("clean é*.txt", "modified", "staged", "assumed"):
        (root / name).write_text("old\n")
    (root / ".gitignore").write_text("ignored\n")
    git(root, "add", ".")
    git(root, "commit", "-m", "first")
    git(root, "update-index", "--assume-unchanged", "assumed")
    at_risk = {root / name for name in ("modified", "staged", "assumed", "untracked", "ignored")}
    for path in at_risk:
        path.write_text("new\n")
    git(root, "add", "staged")
    assert uncommitted(root, [root / "clean é*.txt", *at_risk]) == at_risk


def test_nothing_is_committed_before_the_first_commit(tmp_path):
    (tmp_path / "a").write_text("a")
    assert uncommitted(tmp_path, [tmp_path / "a"]) == set()
    git(tmp_path, "init")
    assert uncommitted(tmp_path, [tmp_path / "a"]) == {tmp_path / "a"}
