import os
import signal
import subprocess
import time

import pytest

from tests.support.binaries import EXTENSION_SUFFIX, LINUX_TAG, extension, library
from tests.support.command import WHEELLOCK, environment
from tests.support.dists import build_wheel

SCRIPTS = "demo-1.0.dist-info/entry_points.txt"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        pytest.param("import ctypes; ctypes.string_at(0)", "SIGSEGV", marks=pytest.mark.posix),
        pytest.param("import atexit, os; atexit.register(os.abort)", "SIGABRT", marks=pytest.mark.posix),
        ("import sys; sys.exit(0)", "ended the process"),
        ("import time; time.sleep(600)", "time limit of 2 s"),
        ("import pip", "No module named 'pip'"),
    ],
)
def test_a_bad_import_is_a_finding(verify, code, words):
    result = verify("--timeout", "2" if "sleep" in code else "60", code=code)
    assert (result.status, result.codes) == (1, ["import-failed"])
    assert words in result.messages


def test_the_source_tree_is_out_of_reach(verify, tmp_path):
    (tmp_path / "unpacked.py").touch()
    assert verify(code="import unpacked", env={"PYTHONPATH": tmp_path}).codes == ["import-failed"]


def test_each_top_level_package_is_imported_or_those_given(verify):
    files = {"single.py": "", "space/part/__init__.py": "", "demo/deep.py": "1 / 0", "tests/__init__.py": "1 / 0"}
    imports = [name for name in verify(files=files).checks if name.startswith("import") and "under" not in name]
    assert imports == ["import demo", "import single", "import space.part"]
    result = verify("--import", "demo.deep", files=files)
    assert "ZeroDivisionError" in result.messages
    assert "import single" not in result.checks


def test_a_project_with_a_common_name_is_still_imported(verify):
    assert verify(name="build", files={"build/__init__.py": "1 / 0"}).codes == ["import-failed"]


def test_scripts_are_loaded_and_not_run(verify):
    scripts = "[console_scripts]\ngood = demo:App.main\nvalue = demo:VALUE\nweb = demo.web:main [web]\n"
    code = "VALUE = 1\nclass App:\n    def main(): 1 / 0"
    result = verify(code=code, files={SCRIPTS: scripts, "demo/web.py": "from flask import main"})
    assert [check["status"] for name, check in result.checks.items() if name.startswith("script")] == [
        "passed",
        "failed",
        "skipped",
    ]
    assert "VALUE is not callable" in result.messages


def test_only_a_secondary_package_may_lack_an_extra(verify):
    wheel = {"requires": ['aiohttp; extra == "d"'], "headers": ["Provides-Extra: d"]}
    assert verify(files={"demod.py": "import aiohttp"}, **wheel).status == 0
    assert verify(code="import aiohttp", files={"demod.py": ""}, **wheel).status == 1


def test_snippets(verify):
    result = verify(code="X = 1", settings='snippets = ["import demo; assert demo.X", "assert 0, \'no GPU\'"]')
    assert [result.checks[f"snippet {number}"]["status"] for number in (1, 2)] == ["passed", "failed"]
    assert "no GPU" in result.messages


def test_an_import_that_needs_an_excluded_library_is_skipped(verify):
    files = {f"demo/_native{EXTENSION_SUFFIX}": extension("-s", link=(library("libdriver.so.1"),))}
    wheel = {"code": "import demo._native", "files": files, "tag": LINUX_TAG, "settings": "pypi = false"}
    assert verify(**wheel).live == ["failed"]
    result = verify("--exclude", "libdriver.so.*", **wheel)
    assert (result.status, result.live, result.checks["import demo"]["status"]) == (0, ["skipped"], "skipped")


@pytest.mark.posix
@pytest.mark.parametrize("wheels", [1, 2])
def test_an_interrupt_leaves_no_environment_and_no_process(tmp_path, wheels):
    marker, temporary = tmp_path / "pid", tmp_path / "tmp"
    temporary.mkdir()
    code = f"import os, time; os.symlink(str(os.getpid()), {str(marker)!r}); time.sleep(600)"
    for number in range(wheels):
        build_wheel(tmp_path / "dist", version=str(number), files={"demo.py": code})
    command = [WHEELLOCK, "verify", tmp_path / "dist"]
    with subprocess.Popen(command, env=environment({"TMPDIR": temporary}), cwd=tmp_path) as run:
        while not marker.is_symlink() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.SIGTERM)
    assert (run.returncode, list(temporary.iterdir())) == (130, [])
    with pytest.raises(ProcessLookupError):
        os.kill(int(os.readlink(marker)), 0)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("import tint", 0),
        ("try:\n import tint\nexcept ImportError:\n import sys; sys.exit('it is not installed')", 0),
        ("raise ImportError('pip install demo[cli]')", 0),
        ("import cli", 0),
        ("import undeclared", 1),
        ("try:\n import tint\nexcept ImportError:\n pass\n1 / 0", 1),
    ],
)
def test_a_script_may_need_an_extra_that_its_entry_point_does_not_name(verify, source, status):
    files = {
        "demo/cli.py": f"{source}\ndef main(): pass",
        "demo-1.0.dist-info/entry_points.txt": "[console_scripts]\ndemo = demo.cli:main\n",
    }
    result = verify(files=files, requires=["PyTint; extra == 'cli'"], headers=["Provides-Extra: cli"])
    assert (result.status, result.codes) == (status, ["script-failed"])
