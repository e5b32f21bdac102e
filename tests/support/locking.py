"""A folder to lock, through the installed command."""

import subprocess
import sys

from tests.support.command import environment, run_wheellock
from wheellock.core.python import Python
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.reading import read_lock
from wheellock.system.interpreters import own_interpreter

OWN = own_interpreter().python


class Project:
    """A folder to lock. With no --python, it is locked for the Python that runs the tests."""

    def __init__(self, root, resolver="uv"):
        self.root, self.resolver = root, resolver

    def write(self, text, name="requirements.in"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def lock(self, *arguments, status=0, env=None, pythons=(OWN,)):
        flags = [f"--python={python}" for python in pythons]
        command = ["lock", "--format=json", f"--resolver={self.resolver}", *flags, *arguments]
        result = run_wheellock(*command, cwd=self.root, env=env)
        assert result.status == status, result.output
        return result

    def path(self, python=OWN):
        return self.root / f"requirements_lock_{Python.parse(str(python)).slug}.txt"

    def body(self, python=OWN):
        return read_header(self.path(python).read_text()).body

    def pins(self, python=OWN):
        return {pin.name: str(pin.version) for pin in read_lock(self.path(python)).pins}

    def hashes(self, name, python=OWN):
        return next(pin.hashes for pin in read_lock(self.path(python)).pins if pin.name == name)

    def run(self, *arguments, env=None):
        command = [sys.executable, "-m", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=environment(env), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def install(self, path=None, env=None):
        options = ["--dry-run", "--ignore-installed", "--no-cache-dir", "--require-hashes"]
        self.run("pip", "install", *options, "-r", path or self.path(), env=env)

    def pip_compile(self, *arguments, env=None):
        options = ["--generate-hashes", "--allow-unsafe", "--strip-extras", "--no-emit-index-url"]
        env = {"PIP_TOOLS_CACHE_DIR": self.root / "cache", **(env or {})}
        self.run("piptools", "compile", *options, f"--output-file={self.path().name}", *arguments, env=env)


def said(result, code):
    """The message and fix of the one finding with this code."""
    [finding] = [each for each in result.json["findings"] if each["code"] == code]
    return f"{finding['path']}:{finding['line']}: {finding['message']} {finding['fix']}"
