"""
Under the real Bazel 7 and rules_python, a lock goes on working after `wheellock lock -P`.

The test needs `bazel` on PATH, and RULES_PYTHON_SOURCES set to a folder that holds:

    rules_python/  bazel_skylib/  rules_cc/    their sources; tried with commit 06f6f316, 1.7.1 and 0.1.1
    wheels/                                    the wheels that rules_python's python/private/pypi/deps.bzl lists

Bazel is kept from every host but loopback. BAZEL_OUTPUT_USER_ROOT moves its files, as conda-forge's build requires.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCES = os.environ.get("RULES_PYTHON_SOURCES")
pytestmark = pytest.mark.skipif(
    not (SOURCES and shutil.which("bazel")), reason="needs Bazel, and rules_python in RULES_PYTHON_SOURCES"
)

WORKSPACE = """
[local_repository(name = name, path = "{sources}/" + name) for name in ["rules_python", "bazel_skylib", "rules_cc"]]
local_repository(name = "com_google_protobuf", path = "stub")

load("@rules_python//python:repositories.bzl", "py_repositories")
py_repositories()
register_toolchains("//:toolchain")

load("@rules_python//python:pip.bzl", "pip_parse")
pip_parse(
    name = "pypi",
    extra_pip_args = ["--index-url={index}"],
    python_interpreter = "{python}",
    requirements_lock = "//:requirements_lock.txt",
)

load("@pypi//:requirements.bzl", "install_deps")
install_deps()
"""
BUILD = """
load("@rules_python//python:defs.bzl", "py_runtime", "py_runtime_pair", "py_test")
load("@rules_python//python:pip.bzl", "compile_pip_requirements")

py_runtime(name = "runtime", interpreter_path = "{python}", python_version = "PY3")
py_runtime_pair(name = "runtimes", py3_runtime = ":runtime")
toolchain(name = "toolchain", toolchain = ":runtimes", toolchain_type = "@rules_python//python:toolchain_type")

compile_pip_requirements(
    name = "requirements",
    src = "requirements.in",
    extra_args = ["--no-emit-index-url"],
    requirements_txt = "requirements_lock.txt",
)
py_test(name = "extra_test", srcs = ["extra_test.py"], deps = ["@pypi//web"])
"""
BAZELRC = """
common --noenable_bzlmod --distdir={sources}/wheels --experimental_downloader_config=downloader.cfg
build --repository_cache=
test --test_output=errors --test_env=PIP_INDEX_URL --test_env=PIP_CONFIG_FILE
"""


class Workspace:
    """A Bazel workspace with one lock, and a test that imports what only an extra brings in."""

    def __init__(self, folder, index):
        self.root, self._log = folder / "workspace", folder / "bazel.log"
        user_root = os.environ.get("BAZEL_OUTPUT_USER_ROOT", folder / "bazel")
        self._command = ["bazel", "--nohome_rc", "--nosystem_rc", f"--output_user_root={user_root}"]
        values = {"sources": Path(SOURCES).resolve(), "index": index.url, "python": Path(sys.executable).resolve()}
        files = {
            "WORKSPACE": WORKSPACE.format(**values),
            "BUILD.bazel": BUILD.format(**values),
            ".bazelrc": BAZELRC.format(**values),
            # Not `block`: Bazel finds a file in --distdir by the last part of its address.
            "downloader.cfg": f"rewrite (.*) {index.base}/absent/$1\n",
            "stub/WORKSPACE": "",
            "stub/bazel/BUILD": "",
            "stub/bazel/py_proto_library.bzl": "py_proto_library = None\n",
            "stub/bazel/cc_proto_library.bzl": "cc_proto_library = None\n",
            "requirements.in": "web\n",
            "requirements_lock.txt": "",
            "extra_test.py": "import cipher\n",
        }
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.lock = self.root / "requirements_lock.txt"

    def bazel(self, *arguments, status=0):
        # Into a file: Bazel's server would hold a pipe open.
        with self._log.open("w") as log:
            done = subprocess.run([*self._command, *arguments], cwd=self.root, stdout=log, stderr=log, timeout=900)
        assert done.returncode == status, self._log.read_text()
        return self._log.read_text()


@pytest.fixture
def workspace(tmp_path, index):
    workspace = Workspace(tmp_path, index)
    yield workspace
    # This also stops the server.
    workspace.bazel("clean", "--expunge")


def publish(index, version):
    index.wheel("web", version, requires=["tokens[crypto]", "setuptools"])
    index.wheel("tokens", version, requires=['cipher; extra == "crypto"'], headers=["Provides-Extra: crypto"])
    index.wheel("cipher", version, files={"cipher.py": ""})
    index.wheel("setuptools", version)


def test_an_extra_and_the_lock_test_pass_before_and_after_an_upgrade(workspace, index, wheellock):
    tests = ("test", "//:extra_test", "//:requirements_test")
    publish(index, "1.0")
    workspace.bazel("run", "//:requirements.update")
    assert "2 tests pass" in workspace.bazel(*tests)
    before = workspace.lock.read_bytes()

    publish(index, "1.1")
    for command in "init", "lock --check", "lock":
        result = wheellock(*command.split(), cwd=workspace.root)
        assert (result.status, workspace.lock.read_bytes()) == (0, before), result.output
    assert wheellock("lock", "-P", "tokens", cwd=workspace.root).status == 0
    upgraded = workspace.lock.read_text()
    assert "tokens[crypto]==1.1" in upgraded
    assert "Executed 2 out of 2 tests: 2 tests pass" in workspace.bazel(*tests)

    # Both tests can fail: they do once the extra is stripped.
    workspace.lock.write_text(upgraded.replace("[crypto]", ""))
    assert "2 fail locally" in workspace.bazel(*tests, status=3)
