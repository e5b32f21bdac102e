import sys

import pytest

from wheellock.core.errors import CannotRunError
from wheellock.system.process import run


def test_output_and_status_come_back():
    done = run([sys.executable, "-c", "import sys; print('out'); sys.exit('err')"])
    assert (done.status, done.stdout, done.stderr, done.timed_out) == (1, "out\n", "err\n", False)


def test_a_hang_is_ended_and_marked():
    done = run([sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)
    assert (done.ok, done.timed_out) == (False, True)


def test_what_a_program_leaves_running_is_ended(tmp_path):
    script = (
        "import fcntl, os, time; f = open('held', 'w'); fcntl.flock(f, fcntl.LOCK_EX); os.fork() or time.sleep(600)"
    )
    assert run([sys.executable, "-c", script], cwd=tmp_path).ok
    # The second run gets the lock only once the first one's orphan is gone.
    assert run([sys.executable, "-c", script], cwd=tmp_path, timeout=60).ok


def test_a_missing_program_is_named():
    with pytest.raises(CannotRunError, match="no-such-program"):
        run(["no-such-program"])
