import itertools
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.trees import contents, write_tree
from wheellock.core.errors import CannotRunError
from wheellock.core.plan import Change, Plan
from wheellock.system.transaction import COMMIT_JOURNAL, apply_plan, recover

pytestmark = pytest.mark.windows

OLD = {"edited": b"old", "also": b"old", "removed": b"old"}
NEW = {"edited": b"new", "also": b"new", "deep/created": b"new"}

# Applies the plan, with a fault just before the given file operation.
FAULTY_WRITER = f"""
import errno, os, signal, sys
from pathlib import Path
from wheellock.core.plan import Change, Plan
from wheellock.system.transaction import apply_plan

root, fault, left = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
plan = Plan()
for name in {sorted(OLD | NEW)}:
    plan.add(Change(root / name, {OLD}.get(name), {NEW}.get(name)))

def hook(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove", "os.chmod") and str(arguments[0]).startswith(str(root) + os.sep):
        left -= 1
        if fault == "once committed" and (root / {COMMIT_JOURNAL!r}).exists():
            os._exit(9)
        if left == 0:
            print("fault", flush=True)
            if fault == "full":
                raise OSError(errno.ENOSPC, "No space left on device")
            signal.raise_signal(getattr(signal, fault))

sys.addaudithook(hook)
apply_plan(plan, root)
"""


def plan_of(*changes):
    plan = Plan()
    for change in changes:
        plan.add(change)
    return plan


def write_with_fault(root, fault, step):
    """One of the files has a second name, so it is overwritten where it lies."""
    write_tree(root, OLD)
    os.link(root / "also", root.with_name(f"{root.name}-link"))
    return subprocess.run([sys.executable, "-c", FAULTY_WRITER, root, fault, str(step)], capture_output=True)


@pytest.fixture
def killed(tmp_path):
    """A project whose last run was killed with its journal committed and no file changed yet."""
    root = tmp_path / "project"
    write_with_fault(root, "once committed", 0)
    assert (root / COMMIT_JOURNAL).exists()
    return write_tree(root, {"wheellock.toml": 'pythons = ["3.11"]\n'})


@pytest.mark.posix
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGINT", "full"])
def test_a_fault_at_any_step_leaves_all_old_or_all_new(tmp_path, fault):
    outcomes = []
    for step in itertools.count(1):
        root = tmp_path / str(step)
        done = write_with_fault(root, fault, step)
        if contents(root) not in (OLD, NEW):
            # Only a kill, or a fault while the journal itself is removed, leaves work for the next run.
            assert fault == "SIGKILL" or contents(root).keys() - NEW.keys() == {COMMIT_JOURNAL}
            assert recover(root)
        assert contents(root) in (OLD, NEW), (step, done.stderr)
        assert (tmp_path / f"{step}-link").read_bytes() == contents(root)["also"]
        if b"no file was changed" in done.stderr:
            assert contents(root) == OLD
        outcomes.append(contents(root))
        if not done.stdout:
            break
    assert (outcomes[0], outcomes[-1]) == (OLD, NEW)


def test_a_file_that_was_half_overwritten_is_completed(killed):
    (killed / "also").write_bytes(b"n")
    recover(killed)
    assert (killed / "also").read_bytes() == b"new"


@pytest.mark.posix
@pytest.mark.parametrize(
    "command", ["python add 3.12 --no-lock --dry-run", "python list --report r.md", "lock --check"]
)
def test_a_command_that_only_looks_tells_of_a_journal_and_leaves_it(killed, wheellock, command):
    before = contents(killed)
    assert "unfinished-write" in wheellock(*command.split(), "--format=json", cwd=killed).codes
    (killed / "r.md").unlink(missing_ok=True)
    assert contents(killed) == before
    assert "recovered" in wheellock("python", "add", "3.12", "--no-lock", "--format=json", cwd=killed).codes
    assert contents(killed).keys() == {*NEW, "wheellock.toml"}


def test_a_journal_in_a_copy_of_the_project_is_never_replayed(killed, tmp_path):
    copy = shutil.copytree(killed, tmp_path / "copy")
    assert [found.code for found in recover(copy)] == ["foreign-journal"]
    assert OLD.items() <= contents(copy).items()


@pytest.mark.posix
def test_a_journal_does_not_follow_a_link_out_of_the_project(killed, tmp_path):
    outside = (killed / "deep").rename(tmp_path / "outside")
    (killed / "deep").symlink_to(outside)
    before = contents(outside)
    assert [found.code for found in recover(killed)] == ["recovered", "unfinished-write"]
    assert contents(outside) == before


@pytest.mark.posix
def test_the_owner_is_kept(tmp_path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    file = write_tree(tmp_path, {"a": "old"}) / "a"
    os.chown(file, 1234, 5678)
    apply_plan(plan_of(Change(file, b"old", b"new")), tmp_path)
    assert (file.read_bytes(), file.stat().st_uid, file.stat().st_gid) == (b"new", 1234, 5678)


@pytest.mark.posix
def test_a_write_needs_no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELLOCK_CACHE_DIR", os.path.join(os.devnull, "cache"))
    apply_plan(plan_of(Change(tmp_path / "a", None, b"new")), tmp_path)
    assert contents(tmp_path) == {"a": b"new"}


@pytest.mark.posix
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


def test_hard_links_are_kept(tmp_path):
    os.link(write_tree(tmp_path, {"a": "old"}) / "a", tmp_path / "b")
    apply_plan(plan_of(Change(tmp_path / "a", b"old", b"new")), tmp_path)
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}
