import contextlib
import hashlib
import json
import random
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.support.binaries import LINUX_TAG, extension, library, native_wheel
from tests.support.command import WHEELLOCK
from tests.support.dists import build_wheel
from tests.support.foreign import pe
from tests.wheels.rename.inspection import contents, only_wheel, snapshot, write_files
from wheellock.core.progress import Progress
from wheellock.wheels.rename.batch import rename_wheels
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.output import head_start
from wheellock.wheels.rename.output.publish import Draft
from wheellock.wheels.rename.output.repack import copy_ahead

resource = pytest.importorskip("resource", reason="needs a POSIX host")

# Runs the command, and sends it a signal just before it makes a chosen call on a file in dist.
SIGNALLED = """
import os, signal, sys
from wheellock.cli.main import main
event, number = sys.argv.pop(), int(sys.argv.pop())
pending = [number]
def hook(name, arguments):
    if name == event and (name == "fcntl.flock" or "dist" in str(arguments[0])) and pending:
        signal.raise_signal(pending.pop())
sys.addaudithook(hook)
main()
"""


def edit(wheel, changes):
    """Change members and leave RECORD as it is. None removes one."""
    members = {**contents(wheel), **changes}
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"demo/__init__.py": "edited"}, "record-hash"),
        ({"demo/extra.py": ""}, "record-unlisted"),
        ({"demo/__init__.py": None}, "record-absent"),
        ({"demo-1.0.dist-info/RECORD": b"\xff"}, "record-malformed"),
        ({"demo-1.0.dist-info/WHEEL": None}, "dist-info"),
        ({"../outside": ""}, "unsafe-path"),
    ],
)
def test_a_bad_wheel_is_refused_and_the_rest_are_renamed(rename, dist, changes, code):
    edit(bad := native_wheel(dist), changes)
    before, good = bad.read_bytes(), native_wheel(dist, name="good")
    result = rename("dist")
    assert (result.status, result.codes, bad.read_bytes()) == (1, [code], before)
    assert [entry["action"] for entry in result.json["wheels"]] == ["refused", "renamed"]
    assert not good.exists()


def test_files_that_are_not_wheels(rename, dist):
    dist.mkdir()
    assert rename("dist").codes == ["no-wheels"]
    (dist / "notes.whl").write_text("x")
    (dist / "demo-1.0-py3-none-any.whl").write_text("x")
    assert rename("dist").codes == ["zip-damaged", "file-name"]


def test_two_inputs_that_would_get_one_name(rename, dist):
    native_wheel(dist)
    native_wheel(dist, tag=LINUX_TAG.replace("linux_x86_64", "any"))
    before, result = snapshot(dist), rename("dist")
    assert (result.status, result.codes, snapshot(dist)) == (1, ["name-clash"] * 2, before)


def test_record_quotes_the_names_that_need_it(rename, dist):
    names = ["demo/a,b.txt", 'demo/"c".txt', "demo/ d\xe9 "]
    native_wheel(dist, files=dict.fromkeys(names, ""))
    assert rename("dist").codes == []
    assert set(names) < set(contents(only_wheel(dist)))


@pytest.mark.parametrize("build", [native_wheel, build_wheel])
def test_a_report_file_has_the_hash_that_the_text_does_not_show(wheellock, dist, tmp_path, build):
    build(dist)
    assert wheellock("rename", "dist", "--report=r.JSON").status == 0
    [entry] = json.loads((tmp_path / "r.JSON").read_text())["wheels"]
    assert entry["sha256"] == hashlib.sha256(only_wheel(dist).read_bytes()).hexdigest()


def test_one_input_named_twice_is_one_input(rename, dist):
    assert len(rename("dist", native_wheel(dist)).json["wheels"]) == 1


@pytest.mark.parametrize("flags", [[], ["-w", "dist"]])
def test_a_different_file_under_the_new_name_is_kept(rename, dist, flags):
    native_wheel(dist, files={"demo/earlier.py": ""})
    rename("dist")
    native_wheel(dist)
    before, result = snapshot(dist), rename("dist", *flags)
    assert (result.status, result.codes, snapshot(dist)) == (1, ["name-taken"], before)


def test_a_signature_that_no_longer_holds_is_dropped_aloud(rename, dist):
    edit(native_wheel(dist), {"demo-1.0.dist-info/RECORD.jws": "{}"})
    assert rename("dist").codes == ["signature-dropped"]
    assert "demo-1.0.dist-info/RECORD.jws" not in contents(only_wheel(dist))


@pytest.mark.parametrize("pure", [False, True])
def test_a_full_disk_leaves_the_wheel_and_nothing_else(dist, pure):
    (build_wheel if pure else native_wheel)(dist, files={"demo/noise": random.Random(0).randbytes(300_000)})
    before = snapshot(dist)
    command = [WHEELLOCK, "rename", dist, *(["-w", dist.parent] if pure else [])]
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))  # noqa: E731
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, snapshot(dist), list(dist.parent.iterdir())) == (3, before, [dist])
    assert "cannot-write" in done.stdout


@pytest.mark.parametrize("event", ["os.link", "os.remove"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_kill_every_wheel_is_whole_and_the_next_run_finishes(rename, dist, tmp_path, event, number):
    shutil.copy(native_wheel(tmp_path / "reference"), dist.mkdir() or dist)
    rename("reference")
    command = [sys.executable, "-c", SIGNALLED, "rename", "dist", str(int(number)), event]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode in (-signal.SIGKILL, 130)
    assert [contents(wheel) for wheel in dist.glob("*.whl")]
    assert rename("dist").status == 0
    assert snapshot(dist) == snapshot(tmp_path / "reference")


@pytest.mark.parametrize("event", ["fcntl.flock", "os.mkdir", "shutil.rmtree", "os.rename", "os.remove"])
def test_an_interrupt_while_it_bundles_leaves_only_a_wheel(dist, tmp_path, event):
    write_files(tmp_path / "libs", {"a.dll": pe()})
    build_wheel(dist, tag="py3-none-win_amd64", files={"m.pyd": pe(needs=["a.dll"])})
    command = [sys.executable, "-c", SIGNALLED, "rename", "dist", "--lib-dir=libs", str(int(signal.SIGTERM)), event]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 130
    assert contents(only_wheel(dist))


def test_the_next_run_sweeps_up_after_any_killed_one_and_not_after_a_living_one(rename, dist, tmp_path):
    write_files(tmp_path / "libs", {"a.dll": pe()})
    killed = build_wheel(dist, tag="py3-none-win_amd64", files={"m.pyd": pe(needs=["a.dll"])})
    moment = [str(int(signal.SIGKILL)), "shutil.rmtree"]
    command = [sys.executable, "-c", SIGNALLED, "rename", "dist", "--lib-dir=libs", *moment]
    subprocess.run(command, cwd=tmp_path)
    killed.unlink()
    assert sorted(path.suffix for path in dist.iterdir()) == [".part", ".work"]
    other = build_wheel(dist, "other")
    with contextlib.ExitStack() as cleanup:
        living = Draft(dist, cleanup)
        folder = living.work_folder()
        assert rename("dist").status == 0
        assert set(dist.iterdir()) == {other, living.path, folder}


@pytest.mark.parametrize("needs", [[], ["-lgomp"], ["libabsent.so"]], ids=["tag", "bundle", "refuse"])
def test_a_large_wheel_that_is_copied_while_it_is_read_ends_as_a_small_one_would(dist, tmp_path, monkeypatch, needs):
    flags, link = (
        [each for each in needs if each.startswith("-")],
        tuple(library(each) for each in needs if ".so" in each),
    )
    native_wheel(dist, extension(*flags, link=link), {"z.dist-info": "", "z.py": ""})
    started = []
    monkeypatch.setattr(head_start, "copy_ahead", lambda *arguments: started.append(copy_ahead(*arguments)))
    for name, large in (("early", 0), ("late", 1 << 30)):
        monkeypatch.setattr(head_start, "_LARGE", large)
        (tmp_path / name).mkdir()
        [result] = rename_wheels([dist], RenameOptions(wheel_dir=tmp_path / name, timestamp=0), Progress())
        assert (result.is_done, len(started)) == (not link, 1)
    assert snapshot(tmp_path / "early") == snapshot(tmp_path / "late")


def test_a_link_to_the_original_is_not_taken_for_the_result(rename, dist):
    wheel = native_wheel(dist)
    rename("dist")
    link = only_wheel(dist)
    link.rename(wheel)
    link.symlink_to(wheel)
    assert rename(wheel).codes == ["name-taken"]
    assert contents(link)
