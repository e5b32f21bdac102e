"""Runs the installed command as a user would."""

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass

SCRIPTS = sysconfig.get_path("scripts")
WHEELLOCK = shutil.which("wheellock", path=SCRIPTS)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        return [finding["code"] for finding in self.json["findings"]]

    @property
    def output(self):
        return self.stdout + self.stderr


def environment(changes=None):
    """This process's environment with changes; None removes a variable."""
    return {name: str(value) for name, value in {**os.environ, **(changes or {})}.items() if value is not None}


def run_wheellock(*arguments, cwd, env=None):
    done = subprocess.run(
        [WHEELLOCK, *map(str, arguments)], cwd=cwd, env=environment(env), capture_output=True, timeout=600
    )
    result = Result(done.returncode, done.stdout.decode(errors="surrogateescape"), done.stderr.decode())
    assert "Traceback (most recent call last)" not in result.stderr, result.stderr
    assert "internal-error" not in result.stdout, result.stdout
    return result
