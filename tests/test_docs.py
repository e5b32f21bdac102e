"""The commands, settings and workflows that the docs show are run as they stand."""

import json
import os
import re
import runpy
import shutil
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import jsonschema
import pytest

from tests.support.command import SCRIPTS, environment
from tests.support.dists import build_wheel
from tests.support.trees import pins, write_tree
from wheellock.core.config.loading import load_config
from wheellock.core.python import Python
from wheellock.system.interpreters import find_interpreter

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def shell(script, cwd, *folders):
    path = os.pathsep.join(map(str, [SCRIPTS, *folders, os.environ["PATH"]]))
    return subprocess.run(
        ["bash", "-euc", script], cwd=cwd, env=environment({"PATH": path}), capture_output=True, text=True
    )


@pytest.fixture
def example(tmp_path, index):
    """A copy of the example, and an index with what it needs: the real setuptools, packed from this environment."""
    setuptools = metadata.distribution("setuptools")
    kept = [file for file in setuptools.files if file.suffix != ".pyc" and not file.parts[0].endswith(".dist-info")]
    files = {file.as_posix(): file.read_binary() for file in kept}
    files[f"setuptools-{setuptools.version}.dist-info/entry_points.txt"] = setuptools.read_text("entry_points.txt")
    index.add(build_wheel(tmp_path, "setuptools", setuptools.version, files=files))
    index.wheel("termcolor", "3.0", files={"termcolor.py": "def cprint(text, colour): print(text)"})
    leftovers = shutil.ignore_patterns("requirements_lock_*", "build", "dist", "*.egg-info")
    return shutil.copytree(ROOT / "examples/checksum", tmp_path / "examples/checksum", ignore=leftovers)


@pytest.mark.posix
def test_the_readme_commands(example, tmp_path):
    commands = [line for line in blocks(ROOT / "README.md", "sh")[0].splitlines() if line.startswith("tools/run")]
    done = shell("\n".join(commands).replace("tools/run", "wheellock"), tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert pins(example / "requirements_lock_3_11.txt")["termcolor"] == "3.0"
    assert '+    "Programming Language :: Python :: 3.13",' in done.stdout


@pytest.mark.posix
def test_the_walk_ends_at_a_green_gate(example, index):
    interpreters = [find_interpreter(Python(3, minor)) for minor in (12, 13)]
    if not all(interpreters):
        pytest.skip("the walk builds for Python 3.12 and 3.13")
    index.wheel("helper-nightly", "1.0.dev1")
    with (example / "requirements.in").open("a") as file:
        file.write("helper-nightly ~= 1.0.dev\n")
    index.wheel("helper", "1.0")
    builders = [example.parent / str(each.python) for each in interpreters]
    for interpreter, folder in zip(interpreters, builders, strict=True):
        subprocess.run([interpreter.path, "-m", "venv", "--without-pip", folder], check=True)
        (folder / f"lib/python{interpreter.python}/site-packages/pip").symlink_to(
            metadata.distribution("pip").locate_file("pip")
        )
    script = "".join(blocks(ROOT / "examples/README.md", "sh")).replace('"python$version"', '"../$version/bin/python"')

    done = shell(script, example)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("Ready to release wheellock-example-checksum 1.0.0.\n")
    assert pins(example / "requirements_lock_3_13.txt").keys() == {"helper", "setuptools", "termcolor"}
    wheels = sorted(example.glob("dist/*manylinux*.whl"))
    assert [wheel.name.split("-")[2] for wheel in wheels] == ["cp312", "cp313"]

    suite = example / "ci/wheel.bats"
    suite.write_text(suite.read_text().replace('[ "$output" = c8f0 ]', 'echo "got $output"; false'))
    wheels[0].unlink()
    done = shell("wheellock release check dist", example)
    assert done.returncode == 1
    for words in ("the command prints a known checksum", "got c8f0", "no wheel for Python 3.12"):
        assert words in done.stdout


def test_generated_pages_are_current():
    for page, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]().items():
        assert (ROOT / "docs" / page).read_text("utf-8") == text, "run tools/reference.py"


def test_the_settings_shown_load_and_meet_the_schema(tmp_path):
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/settings.schema.json").read_text()))
    shown = [block for page in PAGES for block in blocks(page, "toml") if "tool.wheellock" in block]
    assert shown
    for block in shown:
        validator.validate(tomllib.loads(block)["tool"]["wheellock"])
        assert load_config(write_tree(tmp_path, {"pyproject.toml": block})).file
    assert not validator.is_valid({"pyhtons": []})
    assert not validator.is_valid({"pythons": [3.1]})


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.posix
@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_workflows_pass_actionlint_and_pin_their_actions(tmp_path):
    workflows = [block for page in PAGES for block in blocks(page, "yaml") if "runs-on" in block]
    workflows += [
        path.read_text() for folder in (".", "examples/checksum") for path in ROOT.glob(f"{folder}/.github/*/*.yml")
    ]
    files = {
        f".github/workflows/{n}.yml": text.replace("OWNER/wheellock@COMMIT", "./") for n, text in enumerate(workflows)
    }
    files["action.yml"] = (ROOT / "action.yml").read_text()
    done = shell("git init -q && actionlint", write_tree(tmp_path, files))
    assert (len(workflows), done.returncode) == (4, 0), done.stdout
    used = {action for text in files.values() for action in re.findall(r"uses: (\S+)", text)} - {"./"}
    assert all(re.search(r"@[0-9a-f]{40}$", action) for action in used)
