"""Finding, reading, caching and revalidating a database. Only loopback servers are asked."""

import contextlib
import io
import json
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from tests.support.advisories import fixed_in, zipped
from tests.support.index import File
from tests.support.trees import write_tree
from wheellock.core.config import Config, Settings
from wheellock.core.config.audit import AuditSettings
from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.progress import Progress
from wheellock.locks.upgrade.osv import reading
from wheellock.locks.upgrade.osv.database import OSV_ARCHIVE, locate, open_database

RECORD = fixed_in("Leaf_Tools", "1.10")
YAML = """\
id: DEMO-1
modified: 2024-06-01T00:00:00Z
withdrawn: null
affected:
- package: {ecosystem: PyPI, name: leaf.tools}
  ranges:
  - type: ECOSYSTEM
    events: [{introduced: 0}, {fixed: 1.10}]
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELLOCK_CACHE_DIR", str(tmp_path / "cache"))
    return lambda location, **flags: open_database(location, Progress(), **flags)


def fix_of(database):
    [advisory] = database.advisories("leaf-tools")
    return str(advisory.fixed_after(Version("1.9")))


@pytest.mark.posix
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a/b/DEMO-1.JSON", json.dumps(RECORD).encode("utf-8-sig")),
        ("DEMO-1.json", json.dumps(RECORD).encode("utf-16")),
        ("all.json", json.dumps([RECORD]).encode()),
        ("DEMO-1.yml", YAML.replace("\n", "\r\n").encode()),
    ],
)
def test_records_are_read_as_they_are_saved_and_other_files_are_left(opened, tmp_path, name, content):
    others = {"README.md": "{", ".github/ci.yml": "{", "triage/ignored.yaml": "ids: [CVE-1]"}
    folder = write_tree(tmp_path / "osv", {name: content, **others})
    (folder / "loop").symlink_to(folder)
    assert (fix_of(opened(folder)), opened(folder).records) == ("1.10", 1)
    assert fix_of(opened(folder / name)) == "1.10"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.json", json.dumps(RECORD)[:-9]),
        ("empty.json", ""),
        ("empty.yaml", ""),
        ("nameless.json", json.dumps({"affected": RECORD["affected"]})),
        ("event.json", json.dumps(RECORD).replace('"fixed"', '"fxied"')),
        ("shape.yaml", "id: X\naffected: leaf"),
        ("tagged.yaml", "id: !!bool X"),
        ("aliases.yaml", "id: &a X\naliases: [" + "*a," * 51 + "]"),
        ("deep.yaml", "[" * 100_000),
        ("deep.json", "[" * 100_000),
        ("binary.json", b"\xff\xfe\xfd"),
    ],
    ids=lambda value: value[:12],
)
def test_one_damaged_file_spoils_the_database_and_is_named(opened, tmp_path, name, content):
    with pytest.raises(CannotRunError, match=f"is damaged: {name}"):
        opened(write_tree(tmp_path / "osv", {"sound.json": json.dumps(RECORD), name: content}))


def test_a_folder_with_no_records_is_no_database(opened, tmp_path):
    with pytest.raises(CannotRunError, match="holds no OSV records"):
        opened(write_tree(tmp_path / "osv", {"package.json": "{}"}))


def test_a_record_over_the_limit_is_refused(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "LARGEST_RECORD", 100)
    with pytest.raises(CannotRunError, match="over the limit of 100 B"):
        opened(write_tree(tmp_path, {"all.zip": zipped(RECORD)}) / "all.zip")


@pytest.mark.parametrize("mask", [0x01, 0x40, 0xFF])
def test_any_changed_byte_in_a_zip_is_refused_or_harmless(mask):
    sound = zipped(fixed_in("other", "1", "DEMO-0"), RECORD)
    expected = list(reading.records_in_zip(io.BytesIO(sound)))
    for at in range(len(sound)):
        with contextlib.suppress(reading.DamagedDatabaseError):
            damaged = sound[:at] + bytes([sound[at] ^ mask]) + sound[at + 1 :]
            assert list(reading.records_in_zip(io.BytesIO(damaged))) == expected


@pytest.mark.posix
def test_the_digest_is_kept_until_a_file_changes_even_if_its_size_and_date_do_not(opened, tmp_path, monkeypatch):
    path = write_tree(tmp_path / "osv", {"a.json": json.dumps(RECORD)}) / "a.json"
    opened(path.parent)
    with monkeypatch.context() as patch:
        patch.delattr(reading, "records_at")
        assert fix_of(opened(path.parent)) == "1.10"
    before = path.stat()
    path.write_text(json.dumps(RECORD).replace("1.10", "1.11"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fix_of(opened(path.parent)) == "1.11"


def test_a_download_is_revalidated_and_replaced(opened, make_index, monkeypatch):
    server = make_index(max_age=3600)
    url = server.url_of(server.publish(File("records-1.zip", zipped(RECORD))))
    opened(url)
    with monkeypatch.context() as patch:
        patch.delattr(reading, "records_in_zip")
        assert fix_of(opened(url)) == "1.10"
    server.publish(File("records-1.zip", zipped(fixed_in("leaf-tools", "2.0"))))
    assert (fix_of(opened(url)), len(server.requests)) == ("2.0", 3)
    assert (fix_of(opened(url, offline=True)), len(server.requests)) == ("2.0", 3)


def test_the_cache_stands_in_for_a_server_that_is_down_but_not_for_a_lost_or_damaged_archive(opened, make_index):
    server = make_index()
    file = server.publish(File("records-1.zip", zipped(RECORD)))
    url = server.url_of(file)
    with pytest.raises(CannotRunError, match="not been downloaded"):
        opened(url, offline=True)
    assert opened(url).unconfirmed_because is None
    server.fail(501, times=1)
    assert "501" in opened(url).unconfirmed_because
    file.data = b"<html>Sign in</html>"
    with pytest.raises(CannotRunError, match="not a sound zip"):
        opened(url)
    server.remove(file)
    with pytest.raises(CannotRunError, match="answered 404"):
        opened(url)


def test_the_flag_beats_the_setting_which_beats_the_published_archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "root"
    config = Config(root, settings=Settings(audit=AuditSettings(database="osv")))
    assert (locate(config, "a"), locate(config), locate(Config(root))) == (tmp_path / "a", root / "osv", OSV_ARCHIVE)
    for wrong in ("", "gs://bucket/all.zip"):
        with pytest.raises(UsageError):
            locate(config, wrong)


@given(st.integers(0, len(YAML)), st.integers(0, 12), st.text(st.sampled_from("0.:-[]{}&*!|>#'\"\n\0 ax"), max_size=6))
def test_a_garbled_record_is_refused_or_can_be_matched(at, removed, inserted):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("record.yaml", YAML[:at] + inserted + YAML[at + removed :])
    with contextlib.suppress(reading.DamagedDatabaseError):
        for _, advisory in (each for record in reading.records_in_zip(archive) for each in record.advisories()):
            fixed = advisory.fixed_after(Version("1.9"))
            assert fixed is None or (fixed > Version("1.9") and not advisory.affects(fixed))
