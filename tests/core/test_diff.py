import subprocess

from hypothesis import given
from hypothesis import strategies as st

from tests.support.programs import needs
from wheellock.core.diff import unified_diff
from wheellock.core.plan import Change, Plan

CONTENT = st.none() | st.lists(st.sampled_from([b"a", b"b\n", b"c\r\n", b"\n", b"\xc3\xa9\n", b"\xff", b"\x0c"])).map(
    b"".join
)


def apply_with_git(folder, change):
    plan = Plan()
    plan.add(change)
    diff = unified_diff(plan, folder)
    command = ["git", "apply", "--allow-empty", "--whitespace=nowarn"]
    subprocess.run(command, input=diff.encode(errors="surrogateescape"), cwd=folder, check=True)
    return diff


@needs("git")
@given(old=CONTENT, new=CONTENT, name=st.sampled_from(["plain.txt", "with space.txt", "é.txt"]))
def test_git_applies_the_diff(tmp_path_factory, old, new, name):
    path = tmp_path_factory.mktemp("diff") / name
    if old is not None:
        path.write_bytes(old)
    apply_with_git(path.parent, Change(path, old, new))
    assert (path.read_bytes() if path.exists() else None) == new


@needs("git")
def test_a_password_near_an_edit_stays_out_of_a_diff_that_still_applies(tmp_path):
    old = b"-i https://me:hunter2@host.test/\n\nnumpy==1\n"
    path = tmp_path / "requirements.in"
    path.write_bytes(old)
    assert "hunter2" not in apply_with_git(tmp_path, Change(path, old, old.replace(b"==1", b"==2")))
    assert path.read_bytes().endswith(b"numpy==2\n")
