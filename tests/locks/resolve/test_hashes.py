import pytest

from tests.support.locking import said


@pytest.mark.parametrize("json", [True, False])
@pytest.mark.parametrize("digest", ["sha256", "md5", "sha512", None])
def test_sha256_of_every_file(project, index, json, digest):
    index.json, index.digest = json, digest
    files = [index.wheel("app", "1.0+a"), index.wheel("app", "1.0+a", "cp38-cp38-win32"), index.sdist("app", "1.0+a")]
    project.write("app\n")
    project.lock()
    assert project.hashes("app") == {file.sha256 for file in files}
    assert len(index.downloads()) == (0 if digest == "sha256" else 3)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("json", [True, False])
def test_metadata_of_a_large_wheel_with_no_pep_658(project, index, json, ranges):
    index.metadata, index.json, index.ranges = False, json, ranges
    members = {f"app/{'long' * 20}{number}.py": "" for number in range(4000)}
    index.wheel("app", requires=["lib"], files=members), index.wheel("lib")
    project.write("app\n")
    project.lock()
    assert project.pins().keys() == {"app", "lib"}


def test_a_false_hash_shows_on_download(project, index):
    index.wheel("app").advertised = "0" * 64
    project.write("app\n")
    assert project.lock("--verify-downloads", status=1).codes == ["wrong-hash"]


def test_a_replaced_file_fails_until_accepted(either, index):
    index.wheel("app")
    either.write("app\n")
    either.lock()
    before = either.path().read_bytes()
    new = index.wheel("app", files={"app.py": "changed"})
    for flags in (["--online"], ["-U"], ["--refresh-hashes"]):
        assert "--accept-hashes app" in said(either.lock(*flags, status=1), "hash-changed")
    assert either.path().read_bytes() == before
    either.lock("--accept-hashes", "App")
    assert either.hashes("app") == {new.sha256}


def test_a_replaced_file_does_not_slip_into_a_new_lock(project, index):
    index.wheel("app")
    project.write("app\n")
    project.lock(pythons=["3.11"])
    index.wheel("app", files={"app.py": "changed"})
    assert project.lock(pythons=["3.12"], status=1).codes == ["hash-changed"]


def test_a_late_wheel_is_reported_and_added_on_request(project, index):
    index.max_age = 600
    source = index.sdist("app")
    project.write("app\n")
    project.lock()
    late = index.wheel("app")
    index.wheel("app", "2.0")
    assert late.filename in said(project.lock("--online"), "late-files")
    assert project.hashes("app") == {source.sha256}
    [change] = project.lock("--refresh-hashes").json["locks"][0]["changes"]
    assert (change["new"], change["hashes_added"]) == ("1.0", 1)
    assert project.hashes("app") == {source.sha256, late.sha256}


def test_a_pin_that_the_index_has_lost_is_not_replaced_unasked(project, index):
    index.wheel("app", "1.0")
    lost = index.wheel("app", "2.0")
    project.write("app\n")
    project.lock()
    index.remove(lost)
    assert "-P app" in said(project.lock("--online", status=1), "pin-vanished")
    project.lock("-P", "app")
    assert project.pins() == {"app": "1.0"}


def test_a_hash_in_the_input_is_enforced(project, index):
    wheel, _ = index.wheel("app"), index.sdist("app")
    project.write(f"app==1.0 --hash=sha256:{'0' * 64}\n")
    assert said(project.lock(status=1), "hash-mismatch").startswith("requirements.in:1:")
    project.write(f"app==1.0 \\\n  --hash=sha256:{wheel.sha256}\n")
    project.lock()
    assert project.hashes("app") == {wheel.sha256}
