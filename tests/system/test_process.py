import sys

import pytest

from wheellock.core.errors import CannotRunError
from wheellock.system.process import run

pytestmark = pytest.mark.windows

# Takes a lock in a grandchild, and ends once that has it.
LEAVES_AN_ORPHAN = """
import subprocess, sys
holder = "import filelock, time; lock = filelock.FileLock('held'); lock.acquire(); print(flush=True); time.sleep(600)"
orphan = subprocess.Popen([sys.executable, "-c", holder], stdout=subprocess.PIPE)
orphan.stdout.readline()
"""


def test_output_and_status_come_back():
    done = run([sys.executable, "-c", "import sys; print('out'); sys.exit('err')"])
    assert (done.status, done.stdout, done.stderr, done.timed_out, done.ending) == (1, "out\n", "err\n", False, None)


def test_a_hang_is_ended_and_marked():
    done = run([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)
    assert (done.ok, done.timed_out) == (False, True)


def test_what_a_program_leaves_running_is_ended(tmp_path):
    assert run([sys.executable, "-c", LEAVES_AN_ORPHAN], cwd=tmp_path).ok
    # The second run gets the lock only once the first one's orphan is gone.
    assert run([sys.executable, "-c", LEAVES_AN_ORPHAN], cwd=tmp_path, timeout=60).ok


def test_a_crash_is_named():
    crash, name = ("_read_null", "STATUS_ACCESS_VIOLATION") if sys.platform == "win32" else ("_sigsegv", "SIGSEGV")
    assert run([sys.executable, "-c", f"import faulthandler; faulthandler.{crash}()"]).ending == name


def test_a_missing_program_is_named():
    with pytest.raises(CannotRunError, match="no-such-program"):
        run(["no-such-program"])
