import hashlib
import io
import random
import struct
import warnings
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wheellock.core.errors import InputError
from wheellock.wheels.archive import compression, directory
from wheellock.wheels.archive.compression import deflate
from wheellock.wheels.archive.directory import read_directory
from wheellock.wheels.archive.reader import packed_chunks, whole
from wheellock.wheels.archive.records import DEFLATED, STORED, UNIX, Member
from wheellock.wheels.archive.writer import ZipWriter, dos_time

FILES = [("a.txt", b"alpha" * 100), ("b/c.txt", b"gamma")]


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise io.UnsupportedOperation


def packed(files=FILES, *, buffer=io.BytesIO, method=zipfile.ZIP_DEFLATED, **attributes):
    out = buffer()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(out, "w") as archive:
        for name, data in files:
            info = zipfile.ZipInfo(name)
            for key, value in attributes.items():
                setattr(info, key, value)
            archive.writestr(info, data, method)
    return out.getvalue()


def opened(data):
    file = io.BytesIO(data)
    file.name = "demo.whl"
    return file


def unpacked(data):
    members, flaws = read_directory("demo.whl", file := opened(data))
    return {name: whole(file, member) for name, member in members.items()}, [flaw.code for flaw in flaws]


def copied(data):
    members, _ = read_directory("demo.whl", source := opened(data))
    writer = ZipWriter(out := io.BytesIO())
    for member in members.values():
        writer.add(member, packed_chunks(source, member))
    assert writer.finish() == hashlib.sha256(out.getvalue()).hexdigest()
    return out.getvalue()


def patched(data, signature, offset, value):
    start = data.index(signature) + offset
    return data[:start] + value + data[start + len(value) :]


def header(name, size=0, crc=0, method=DEFLATED):
    return Member(name, size, size, crc, method, dos_time(0), UNIX, 0o100644 << 16, 0)


names = st.text(st.characters(categories=("L", "N")), min_size=1, max_size=12)


@given(st.dictionaries(names, st.binary(max_size=3000)), st.sampled_from([io.BytesIO, Pipe]), st.sampled_from([0, 8]))
def test_a_copy_has_the_same_members_and_no_flaw(files, buffer, method):
    copy = copied(packed(files.items(), buffer=buffer, method=method))
    assert unpacked(copy) == (files, [])
    with zipfile.ZipFile(io.BytesIO(copy)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
    assert copied(copy) == copy


@pytest.mark.parametrize("size", [0, 1, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 3 << 20])
@pytest.mark.parametrize("period", [1, 5000, 4 << 20])
def test_what_is_deflated_at_once_or_in_blocks_inflates_as_one(monkeypatch, size, period):
    monkeypatch.setattr(compression, "LARGEST_AT_ONCE", (1 << 20) - 1)
    data = (random.Random(0).randbytes(period) * (size // period + 1))[:size]
    writer = ZipWriter(out := io.BytesIO())
    writer.add_deflated(header("a"), deflate(data))
    writer.finish()
    assert zipfile.ZipFile(out).read("a") == data
    assert unpacked(out.getvalue()) == ({"a": data}, [])


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (packed(buffer=Pipe), "zip-data-descriptor"),
        (packed(comment=b"note"), "zip-comment"),
        (packed(extra=struct.pack("<2H", 0x7075, 0) * 2), "zip-extra-field"),
        (b"#!/bin/sh\n" + packed(), "zip-stray-bytes"),
        (packed() + b"tail", "zip-stray-bytes"),
        (patched(packed(), b"PK\3\4", 22, b"\1"), "zip-header-mismatch"),
        (patched(packed(), b"PK\5\6", 10, b"\7"), "zip-end-record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_pypi_refuses_is_a_flaw_that_copying_mends(data, code):
    assert unpacked(data) == (dict(FILES), [code])
    assert unpacked(copied(data)) == (dict(FILES), [])


def test_a_utf8_name_without_its_flag_gets_one():
    data = patched(patched(packed([("é", b"")]), b"PK\3\4", 6, bytes(2)), b"PK\1\2", 8, bytes(2))
    assert unpacked(data) == ({"é": b""}, ["zip-name-encoding"])
    assert zipfile.ZipFile(io.BytesIO(copied(data))).namelist() == ["é"]


def test_flaws_of_names():
    assert unpacked(packed([*FILES, FILES[0]]))[1] == ["zip-duplicate"]
    assert unpacked(packed([("a\nb", b"")]))[1] == ["zip-control-character"]


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "C:/x", "a\\..\\x", "\\x", "a/.."])
def test_unsafe_paths_are_refused(name):
    with pytest.raises(InputError, match="unsafe path"):
        unpacked(packed([(name, b"")]))


def test_dots_within_a_name_are_safe():
    assert unpacked(packed([("a..b/..c", b"")])) == ({"a..b/..c": b""}, [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "truncated"),
        (packed()[:100], "truncated"),
        (patched(packed(method=0), b"alpha", 0, b"A"), "CRC"),
        (patched(packed(), b"PK\1\2", 24, b"\1\0"), "size"),
        (patched(packed(), b"PK\1\2", 20, b"\xff"), "overlaps"),
        (patched(packed(), b"PK\3\4", 30, b"z"), "another name"),
        (patched(packed(), b"PK\1\2", 8, b"\1"), "encrypted"),
        (packed(method=zipfile.ZIP_BZIP2), "method 12"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        unpacked(data)


def test_limits_apply_before_anything_is_unpacked(monkeypatch):
    writer = ZipWriter(out := io.BytesIO())
    writer.add(Member("bomb", 9 << 30, 2, 0, DEFLATED, 0, UNIX, 0, 0), [b"\3\0"])
    writer.finish()
    with pytest.raises(InputError, match=r"unpacks to 9\.0 GiB"):
        read_directory("demo.whl", out)
    monkeypatch.setattr(directory, "MOST_MEMBERS", 1)
    for data in (packed(), patched(packed(), b"PK\5\6", 10, b"\1")):
        with pytest.raises(InputError, match="over the limit of 1"):
            unpacked(data)


@given(st.lists(st.tuples(st.integers(0, len(packed()) - 1), st.integers(0, 255)), min_size=1, max_size=4))
def test_corrupt_bytes_are_refused_or_leave_the_contents_alone(changes):
    data = bytearray(packed())
    for position, value in changes:
        data[position] = value
    try:
        contents, _ = unpacked(bytes(data))
    except InputError:
        return
    assert set(contents.values()) <= set(dict(FILES).values())


def test_zip64_past_65535_members():
    writer = ZipWriter(out := io.BytesIO())
    for number in range(66_000):
        writer.add(header(str(number)), [])
    writer.finish()
    members, flaws = read_directory("demo.whl", out)
    assert (len(members), flaws) == (66_000, [])
    assert len(zipfile.ZipFile(out).namelist()) == 66_000


def test_zip64_past_4_gib(tmp_path):
    size = (4 << 30) + 1
    with (tmp_path / "big.zip").open("w+b") as file:
        writer = ZipWriter(file)
        # A hole in the file stands for the data. It is opened up once the writer has flushed its headers.
        writer.add(big := header("big", size, method=STORED), [])
        hole_at = writer.size
        writer.size += size
        writer.add_deflated(header("after"), deflate(b"the end"))
        writer.finish()
        file.seek(hole_at)
        rest = file.read()
        file.seek(hole_at + size)
        file.write(rest)
        members, flaws = read_directory("demo.whl", file)
        assert (members["big"], flaws) == (big, [])
        with zipfile.ZipFile(file) as archive:
            assert archive.getinfo("big").file_size == size
            assert archive.read("after") == b"the end"
