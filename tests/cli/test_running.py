import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import junitparser
import pytest

from tests.support.command import WHEELLOCK, environment
from tests.support.dists import build_wheel
from tests.support.trees import contents, write_tree

COMMANDS = [
    "init",
    "lock",
    "rename dist",
    "verify dist --static",
    *(f"python {each}" for each in ("list", "check", "ready 3.13", "add 3.13", "drop 3.11")),
    "release pin",
    "release check dist --static",
]


@pytest.fixture
def project(tmp_path, index, wheellock):
    index.wheel("helper")
    root = write_tree(
        tmp_path / "caf\xe9 \u4e2d", {"wheellock.toml": 'pythons = ["3.11", "3.12"]', "requirements.in": "helper"}
    )
    build_wheel(root / "dist", requires_python=">=3.11")
    assert wheellock("-C", root, "lock").status == 0
    return root


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_gives_every_format_in_any_folder_and_locale(project, tmp_path, wheellock, command):
    reports = [word for name in ("r.json", "r.xml", "r.md") for word in ("--report", tmp_path / name)]
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    result = wheellock("-C", project, *command.split(), "--format", "github", *reports, env=env)
    assert result.status == 0, result.output
    assert json.loads((tmp_path / "r.json").read_text())["ok"] is True
    suites = junitparser.JUnitXml.fromfile(str(tmp_path / "r.xml"))
    assert (suites.tests > 0, suites.failures, suites.errors) == (True, 0, 0)
    assert (tmp_path / "summary").read_bytes().strip() == (tmp_path / "r.md").read_bytes().strip()
    assert "Example" in wheellock(*command.split(), "--help").stdout


def test_wrong_settings_exit_2_in_the_format_asked_for(tmp_path, wheellock):
    write_tree(tmp_path, {"wheellock.toml": "pyhtons = []"})
    result = wheellock("lock", "--format", "json")
    assert (result.status, result.json["ok"], result.codes) == (2, False, ["settings"])


@pytest.mark.posix
def test_a_report_that_cannot_be_written_is_no_pass(project, wheellock):
    assert wheellock("python", "list", "--report", "requirements.in/r.json", cwd=project).status == 3
    with open("/dev/full", "wb") as full:
        assert subprocess.run([WHEELLOCK, "python", "list"], cwd=project, stdout=full).returncode == 3


@pytest.mark.posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["lock -U", "python add 3.13", "release check dist"])
def test_an_interrupt_leaves_nothing_behind(project, tmp_path, index, monkeypatch, number, command):
    asked, released, answer = threading.Event(), threading.Event(), index.answer
    monkeypatch.setattr(index, "answer", lambda *request: (asked.set(), released.wait(), answer(*request))[-1])
    before, scratch = contents(project), tmp_path / "scratch"
    scratch.mkdir()
    env = environment({"TMPDIR": scratch})
    with subprocess.Popen([WHEELLOCK, *command.split()], cwd=project, env=env, stderr=subprocess.PIPE) as child:
        try:
            assert asked.wait(60)
            child.send_signal(number)
            errors = child.communicate(timeout=20)[1]
        finally:
            released.set()
    assert (child.returncode, b"Traceback" in errors) == (130, False)
    assert (contents(project), list(scratch.iterdir())) == (before, [])


@pytest.mark.parametrize("module", ["signal", "click", "wheellock.cli.lock", "wheellock.cli.running"])
def test_an_interrupt_during_start_up_gives_no_traceback(tmp_path, module):
    script = f"""
import sys
def hook(event, arguments):
    if event == "exec" and arguments[0].co_filename.removesuffix(".py").removesuffix("__init__").replace(
        "\\\\", "/").rstrip("/").endswith("/{module.replace(".", "/")}"):
        raise KeyboardInterrupt
sys.addaudithook(hook)
from wheellock.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "lock"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")


@pytest.mark.parametrize("method", ["__del__", "__set_name__"])
def test_an_interrupt_that_python_would_drop_or_wrap_still_stops_the_run(tmp_path, method):
    script = f"""
import time
import wheellock.cli.lock
class Interrupted:
    def {method}(self, *_):
        raise KeyboardInterrupt
def job(*_):
    Interrupted()
    class Owner:
        attribute = Interrupted() if {method == "__set_name__"} else None
    for _ in range(1000):
        time.sleep(0.01)
wheellock.cli.lock.plan_lock = job
from wheellock.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "lock"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")


def test_bidi_controls_are_spelled_out(tmp_path, wheellock):
    write_tree(tmp_path, {"requirements.in": "-r a\u202etxt.b\n"})
    result = wheellock("lock", "--python", "3.12")
    assert r"a\u202etxt.b" in result.stdout
    assert "\u202e" not in result.output


@pytest.mark.windows
def test_output_that_nobody_reads_is_no_failure(tmp_path):
    write_tree(tmp_path, {"wheellock.toml": 'pythons = ["3.12"]'})
    command = [WHEELLOCK, "python", "list"]
    assert subprocess.run(command, cwd=tmp_path, stdout=subprocess.DEVNULL).returncode == 0
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as child:
        child.stdout.close()
    assert child.returncode == 0


@pytest.mark.windows
@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere the shell expands wildcards")
def test_on_windows_wildcards_are_expanded_in_paths_alone(tmp_path, wheellock):
    build_wheel(tmp_path / "dist", "a"), build_wheel(tmp_path / "dist", "b")
    write_tree(tmp_path, {"a1.dll": "", "a2.dll": ""})
    result = wheellock("rename", r"dist\*.whl", "--exclude", "a*.dll", "--format=json")
    assert (result.status, len(result.json["wheels"])) == (0, 2)


@pytest.mark.windows
def test_an_input_may_be_on_another_drive(tmp_path, index, wheellock):
    source = Path(__file__).parents[2] / "examples/checksum/requirements.in"
    if source.drive == tmp_path.drive:
        pytest.skip("needs the checkout and the temporary folder on two drives of Windows")
    index.wheel("termcolor", "2"), index.wheel("setuptools", "77")
    assert "+termcolor==2" in wheellock("lock", source, "--python=3.12", "--dry-run").stdout
    assert wheellock("lock", source, "--python=3.12").status == 0
    assert wheellock("lock", "--check").status == 0
