import os
import sys
import time
from functools import partial

import pytest

from wheellock.system.forking import meanwhile, run_from_both_ends
from wheellock.system.parallel import cpu_count

needs_helper = pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="one process does all")


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.005)


def numbered(count):
    return [partial(lambda number: (number, os.getpid()), number) for number in range(count)]


@pytest.mark.parametrize("count", [0, 1, 40, 41, 5000])
def test_results_are_in_order(count):
    assert [number for number, _ in run_from_both_ends(numbered(count))] == list(range(count))


@needs_helper
def test_the_last_tasks_are_done_by_another_process(tmp_path):
    tasks = [partial(wait_for, tmp_path / "reached"), (tmp_path / "reached").touch, *numbered(100)]
    results = run_from_both_ends(tasks)[2:]
    assert [number for number, _ in results] == list(range(100))
    assert os.getpid() not in {process for _, process in results}


@needs_helper
@pytest.mark.parametrize("mishap", [partial(os._exit, 1), partial(time.sleep, 600), lambda: 1 / 0, lambda: lambda: 0])
def test_what_the_helper_does_not_finish_is_done_here(tmp_path, mishap):
    own = os.getpid()

    def fails_in_the_helper():
        if os.getpid() == own:
            return "done"
        (tmp_path / "helper").write_text(str(os.getpid()))
        (tmp_path / "reached").touch()
        return mishap()

    results = run_from_both_ends([partial(wait_for, tmp_path / "reached"), fails_in_the_helper, *numbered(100)])
    assert results[1] == "done"
    assert [number for number, _ in results[2:]] == list(range(100))
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "helper").read_text()), 0)


def test_an_error_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        run_from_both_ends([*numbered(100), lambda: 1 / 0])
    with meanwhile(lambda: 1 / 0) as result, pytest.raises(ZeroDivisionError):
        result()


@needs_helper
def test_one_task_is_done_meanwhile_by_another_process():
    with meanwhile(os.getpid) as result:
        helper = result()
    assert helper != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(helper, 0)


@needs_helper
@pytest.mark.parametrize("mishap", [partial(os._exit, 1), partial(time.sleep, 600), lambda: lambda: 0])
def test_a_task_that_fails_meanwhile_is_done_here(mishap):
    own = os.getpid()
    with meanwhile(lambda: "done" if os.getpid() == own else mishap()) as result:
        assert result() == "done"
