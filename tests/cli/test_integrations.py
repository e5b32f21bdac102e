"""The pre-commit hooks, the GitHub Action and shell completion."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.command import SCRIPTS, WHEELLOCK, environment
from tests.support.trees import write_tree

pytestmark = pytest.mark.posix

ROOT = Path(__file__).parents[2]
PROJECT = {
    "wheellock.toml": 'pythons = ["3.11", "3.12"]\n',
    "requirements.in": "helper\n",
    "pyproject.toml": '[project]\nname = "demo"\nrequires-python = ">=3.11"\n',
}


@pytest.fixture
def project(tmp_path, index, wheellock):
    index.wheel("helper")
    root = write_tree(tmp_path / "my project", PROJECT)
    assert wheellock("lock", cwd=root).status == 0
    return root


def shell(script, cwd, **variables):
    env = environment({"PATH": SCRIPTS + os.pathsep + os.environ["PATH"], **variables})
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, env=env, capture_output=True, text=True)


def test_the_hooks_run_under_pre_commit(project, tmp_path):
    hooks = write_tree(tmp_path / "hooks", {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()})
    commit = (
        "git init -q && git add -A && git -c user.name=t -c user.email=t@t.test commit -qm hooks && git rev-parse HEAD"
    )
    # With language "python", pre-commit would install wheellock's dependencies from a real index.
    used = [{"id": f"wheellock-{name}-check", "language": "system"} for name in ("lock", "python")]
    config = {"repos": [{"repo": str(hooks), "rev": shell(commit, hooks).stdout.strip(), "hooks": used}]}
    write_tree(project, {".pre-commit-config.yaml": yaml.dump(config)})
    run = "git init -q && git add -A && pre-commit run --all-files"

    assert shell(run, project, PRE_COMMIT_HOME=tmp_path / "home").stdout.count("Passed") == 2
    write_tree(project, {"requirements.in": "", "pyproject.toml": PROJECT["pyproject.toml"].replace("3.11", "3.9")})
    assert shell(run, project, PRE_COMMIT_HOME=tmp_path / "home").stdout.count("Failed") == 2


def test_the_action_annotates_and_runs_no_shell_text(project, tmp_path):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    write_tree(tmp_path, {"tools/run": 'exec wheellock "$@"', "summary": "earlier\n"})
    write_tree(project, {"pyproject.toml": PROJECT["pyproject.toml"].replace("3.11", "3.9")})
    done = shell(
        script,
        project,
        WHEELLOCK_COMMAND="python check\n  --report '$(touch run); a b.json'",
        **dict.fromkeys(["GITHUB_ACTION_PATH", "GITHUB_WORKSPACE", "RUNNER_TEMP"], tmp_path),
        GITHUB_STEP_SUMMARY=tmp_path / "summary",
    )
    assert done.returncode == 1
    assert "::error file=my project/pyproject.toml,line=3,title=python-drift::" in done.stdout
    assert (tmp_path / "summary").read_text().startswith("earlier\n### wheellock python check: failed")
    assert [path.name for path in project.glob("*run*")] == ["$(touch run); a b.json"]


@pytest.mark.parametrize(
    ("words", "offered"), [("wheellock re", "rename release"), ("wheellock python add --sp", "--split-pins")]
)
def test_bash_completes(tmp_path, words, offered):
    script = f"""eval "$(_WHEELLOCK_COMPLETE=bash_source wheellock)"
    COMP_WORDS=({words}); COMP_CWORD={words.count(" ")}; _wheellock_completion {WHEELLOCK}; echo "${{COMPREPLY[@]}}" """
    assert shell(script, tmp_path).stdout.strip() == offered


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (r"verify D:\a\dist\ --static", ["verify", "D:\\a\\dist\\", "--static"]),
        (r'verify "C:\my wheels"', ["verify", r"C:\my wheels"]),
        ("verify dist/*.whl", ["verify", "dist/a b.whl", "dist/c.whl"]),
        (r"verify dist\*.whl", ["verify", "dist/a b.whl", "dist/c.whl"]),
        ("verify 'my [dist]'/*.whl", ["verify", "my [dist]/d.whl"]),
        (
            "rename none/*.whl \\\n  --exclude 'dist/*' $HOME\n",
            ["rename", "none/*.whl", "--exclude", "dist/*", "$HOME"],
        ),
        ("verify 'dist", None),
    ],
)
def test_the_action_expands_wildcards_and_keeps_backslashes(tmp_path, command, arguments):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    wheels = dict.fromkeys(["dist/a b.whl", "dist/c.whl", "my [dist]/d.whl"], "")
    write_tree(tmp_path, {"tools/run": r"printf '%s\n' " + '"$@"', **wheels})
    done = shell(script, tmp_path, WHEELLOCK_COMMAND=command, GITHUB_ACTION_PATH=tmp_path)
    if arguments:
        assert done.stdout.splitlines() == [*arguments, "--format", "github"]
    else:
        assert (done.returncode, "never closed" in done.stdout) == (2, True)
