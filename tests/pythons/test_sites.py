"""Each case is a file as a diff, in a project whose settings say 3.9 to 3.12."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.pythons.trees import check, edit, settings, sides, warned_lines

PROJECT = settings("3.9", "3.10", "3.11", "3.12")
CASES = {
    f"{path.stem}: {case['about']}": case
    for path in sorted(Path(__file__).parent.glob("cases/*.toml"))
    for case in tomllib.loads(path.read_text("utf-8"))["case"]
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))


@every_case
def test_the_edit_is_the_diff(case):
    before, after = sides(case["diff"])
    files, report = edit(PROJECT | {case["file"]: before}, case["command"])
    assert files[case["file"]] == after
    assert warned_lines(report) == case.get("warnings", []), report.findings
    assert edit(files, case["command"])[0] == files
    failed = [found.line for found in check(files).findings if found.severity == "error"]
    assert failed == case.get("check_fails", [])


@every_case
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["CRLF", "BOM", "no final newline", "UTF-16"],
)
def test_the_way_that_a_file_is_saved_survives(case, saved):
    before, after = map(saved, sides(case["diff"]))
    assert edit(PROJECT | {case["file"]: before}, case["command"])[0][case["file"]] == after


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "runs-on" in case["diff"]])
def test_whole_workflows_pass_actionlint(name):
    for text in sides(CASES[name]["diff"]):
        subprocess.run(["actionlint", "-shellcheck=", "-pyflakes=", "-"], input=text, text=True, check=True)
