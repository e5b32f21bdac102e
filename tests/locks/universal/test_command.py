"""`wheellock lock` on files that the real uv wrote with --universal."""

import subprocess
import sys

import pytest

from tests.support.command import environment
from tests.support.programs import needs
from wheellock.system.uv import uv_program

COMMAND = "pip compile requirements.in --universal --python-version 3.10 -o requirements.txt"


@pytest.fixture
def follows_uv(tmp_path, index, wheellock):
    """Lock with uv. Then wheellock must change nothing unasked, and on -P and a new line just what uv does."""
    lock, source = tmp_path / "requirements.txt", tmp_path / "requirements.in"

    def uv(*options):
        env = environment({"UV_INDEX_URL": index.url, "UV_PYTHON_DOWNLOADS": "never", "UV_NO_CACHE": "1"})
        subprocess.run(
            [uv_program(), *COMMAND.split(), *options, "--python", sys.executable], cwd=tmp_path, env=env, check=True
        )
        return lock.read_text()

    def agree(ours, theirs):
        before = lock.read_text()
        expected = uv(*theirs)
        lock.write_text(before)
        result = wheellock("lock", *ours)
        assert (result.status, lock.read_text()) == (0, expected), result.output
        assert expected != before

    def follow(text, *options):
        index.wheel("leaf")
        source.write_text(text)
        before = uv(*options)
        index.wheel("leaf", "2.0", requires_python=">=3.12")
        for command in "lock --check", "lock":
            result = wheellock(*command.split())
            assert (result.status, lock.read_text()) == (0, before), result.output
        agree(["-P", "leaf"], [*options, "-P", "leaf"])
        index.wheel("newcomer")
        source.write_text(f"{text}newcomer; os_name == 'nt'\n")
        assert wheellock("lock", "--check").status == 1
        agree([], options)

    return follow


@pytest.mark.parametrize("options", ["--no-strip-extras --generate-hashes", "--annotation-style=line"])
def test_an_extra_that_one_platform_needs(follows_uv, index, options):
    index.wheel("kit", requires=['leaf; extra == "all"'], headers=["Provides-Extra: all"])
    follows_uv("kit\nkit[all]; sys_platform == 'win32'\n", *options.split())


def test_an_address_for_each_platform(follows_uv, index):
    windows, linux = (
        index.wheel("engine", "1.0", f"py3-none-{tag}", requires=["leaf"]) for tag in ("win32", "linux_i686")
    )
    lines = [
        f"engine @ {index.url_of(file)} ; os_name {test} 'nt'\n" for file, test in ((windows, "=="), (linux, "!="))
    ]
    follows_uv("".join(lines))


def test_folders_with_extras_and_markers(follows_uv, tmp_path):
    for name in "app", "lib":
        (tmp_path / name).mkdir()
        project = f'[project]\nname = "{name}"\nversion = "1"\noptional-dependencies.x = ["leaf"]\n'
        (tmp_path / name / "pyproject.toml").write_text(project)
    follows_uv("-e ./lib[x] ; sys_platform == 'win32'\n./app[x] ; sys_platform == 'darwin'\n", "--no-strip-extras")


@needs("git")
def test_a_repository_keeps_its_extras_when_its_commit_moves(tmp_path, index, wheellock):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=repository, check=True, capture_output=True, text=True).stdout.strip()

    index.wheel("leaf")
    (repository := tmp_path / "lib").mkdir()
    (repository / "pyproject.toml").write_text(
        '[project]\nname = "lib"\nversion = "1"\noptional-dependencies.x = ["leaf"]\n'
    )
    git("init"), git("add", ".")
    (tmp_path / "requirements.in").write_text(f"lib[x] @ git+{repository.as_uri()} ; os_name == 'nt'\n")
    for options in "--universal --python 3.10 --no-hashes -o requirements.txt", "-P lib":
        git("commit", "--allow-empty", "-m", "Move")
        assert wheellock("lock", *options.split()).status == 0
        line = f"lib[x] @ git+{repository.as_uri()}@{git('rev-parse', 'HEAD')} ; os_name == 'nt'\n"
        assert line in (tmp_path / "requirements.txt").read_text()


def test_a_lock_behind_a_script_whose_markers_all_hold_here(follows_uv, tmp_path):
    (tmp_path / ".python-version").write_text("3.10\n")
    follows_uv("leaf; sys_platform == 'linux'\n", "--custom-compile-command", "make lock")


def test_the_environments_in_pyproject(follows_uv, tmp_path, wheellock):
    (tmp_path / "pyproject.toml").write_text("""[tool.uv]\nenvironments = ["sys_platform != 'darwin'"]\n""")
    follows_uv("leaf\n")
    (tmp_path / "pyproject.toml").write_text('[tool.uv]\nenvironments = ["linux"]\n')
    assert "'linux', which is not a marker" in wheellock("lock", "-U").output


def test_prereleases_that_the_command_allows(follows_uv, index):
    index.wheel("leaf", "1.1rc1")
    follows_uv("leaf\n", "--prerelease=allow")


def test_a_new_universal_lock_is_remembered_as_one(tmp_path, index, wheellock):
    index.wheel("app", requires=["leaf; os_name == 'nt'"]), index.wheel("leaf")
    (tmp_path / "requirements.in").write_text("app\n")
    assert wheellock("lock", "--universal", "--python", "3.10", "-o", "requirements.txt").status == 0
    index.wheel("leaf", "2.0")
    assert wheellock("lock", "-U").status == 0
    assert "leaf==2.0 ; os_name == 'nt' \\\n" in (tmp_path / "requirements.txt").read_text()
