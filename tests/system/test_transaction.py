import itertools
import subprocess
import sys

import pytest

from wheellock.core.errors import CannotRunError
from wheellock.core.plan import Change, Plan
from wheellock.system.transaction import COMMIT_JOURNAL, apply_plan, recover

OLD = {"edited": b"old", "also": b"old", "removed": b"old"}
NEW = {"edited": b"new", "also": b"new", "deep/created": b"new"}

# Applies the plan, with a fault just before the given file operation.
FAULTY_WRITER = f"""
import errno, os, signal, sys
from pathlib import Path
import filelock
from wheellock.core.plan import Change, Plan
from wheellock.system.transaction import apply_plan

root, fault, left = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
plan = Plan()
for name in {sorted(OLD | NEW)}:
    plan.add(Change(root / name, {OLD}.get(name), {NEW}.get(name)))

def hook(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove", "os.chmod") and str(arguments[0]).startswith(str(root)):
        left -= 1
        if left == 0:
            print("fault", flush=True)
            if fault == "full":
                raise OSError(errno.ENOSPC, "No space left on device")
            signal.raise_signal(getattr(signal, fault))

sys.addaudithook(hook)
apply_plan(plan, root)
"""


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def plan_of(*changes):
    plan = Plan()
    for change in changes:
        plan.add(change)
    return plan


@pytest.mark.parametrize("fault", ["SIGKILL", "SIGINT", "full"])
def test_a_fault_at_any_step_leaves_all_old_or_all_new(tmp_path, fault):
    outcomes = []
    for step in itertools.count(1):
        root = tmp_path / str(step)
        root.mkdir()
        for name, data in OLD.items():
            (root / name).write_bytes(data)
        done = subprocess.run([sys.executable, "-c", FAULTY_WRITER, root, fault, str(step)], capture_output=True)
        if contents(root) not in (OLD, NEW):
            # Only a kill, or a fault while the journal itself is removed, leaves work for the next run.
            assert fault == "SIGKILL" or contents(root).keys() - NEW.keys() == {COMMIT_JOURNAL}
            assert [found.code for found in recover(root)] == ["recovered"]
        assert contents(root) in (OLD, NEW), (step, done.stderr)
        if b"no file was changed" in done.stderr:
            assert contents(root) == OLD
        outcomes.append(contents(root))
        if not done.stdout:
            break
    assert (outcomes[0], outcomes[-1]) == (OLD, NEW)


def test_modes_and_links_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to("real")
    apply_plan(plan_of(Change(link, b"old", b"new"), Change(tmp_path / "script", None, b"", executable=True)), tmp_path)
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o640)
    assert (tmp_path / "script").stat().st_mode & 0o100


def test_a_file_that_changed_meanwhile_stops_every_write(tmp_path):
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(CannotRunError, match="changed while"):
        apply_plan(plan_of(Change(tmp_path / "a", None, b"new"), Change(tmp_path / "b", b"old", b"new")), tmp_path)
    assert contents(tmp_path) == {"b": b"theirs"}


def test_a_second_writer_of_the_same_result_succeeds(tmp_path):
    plan = plan_of(Change(tmp_path / "a", None, b"new"))
    apply_plan(plan, tmp_path)
    apply_plan(plan, tmp_path)
    assert contents(tmp_path) == {"a": b"new"}
