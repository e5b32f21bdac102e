import pytest

from tests.support.locking import OWN, said


@pytest.fixture
def locked(project, index):
    index.wheel("app", requires=["lib"]), index.wheel("lib"), index.wheel("other")
    project.write("app\nother\n")
    project.lock()
    index.wheel("app", "2.0")
    index.requests.clear()
    return project


def test_a_fresh_lock_needs_no_index(locked, index):
    locked.write("# A comment, and another order.\nother\napp  # here\n")
    assert locked.lock("--check").json["locks"][0]["status"] == "fresh"
    assert locked.lock().json["locks"][0]["status"] == "unchanged"
    assert not index.requests


def test_check_says_why_and_writes_nothing(locked):
    before = locked.path().read_bytes()
    locked.write("app>=2\n")
    online, offline = (locked.lock("--check", *flags, status=1).stdout for flags in ([], ["--offline"]))
    assert "lib (removed 1.0)" in online
    assert "requirements.in:1 asks for app>=2, but the lock has app==1.0" in offline
    assert "nothing asks for other any more" in offline
    assert "+app==2.0" in locked.lock("--dry-run").json["diff"]
    assert locked.path().read_bytes() == before


def test_an_edited_lock_is_judged_by_its_pins_and_hashes(locked):
    text = locked.path().read_text()
    locked.path().write_text(text.replace("# via app", "# needed by app"))
    locked.lock("--check")
    assert "could not be judged" in said(locked.lock("--check", "--offline", status=3), "needs-index")
    locked.path().write_text(text[: text.index("lib==")] + text[text.index("other==") :])
    assert "lib (added 1.0)" in said(locked.lock("--check", status=1), "stale")


def test_an_outage_is_neither_fresh_nor_stale(locked, index):
    index.fail(401)
    assert locked.lock("--check", "--online", status=3).json["locks"][0]["status"] == "unknown"


def test_a_missing_lock_and_one_for_another_python(locked):
    assert locked.lock("--check", pythons=["3.8"], status=1).codes == ["missing-lock"]
    locked.path("3.8").write_bytes(locked.path().read_bytes())
    assert f"made for Python {OWN}" in said(locked.lock("--check", pythons=(), status=1), "wrong-target")
