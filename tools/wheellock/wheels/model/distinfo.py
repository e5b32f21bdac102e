"""The dist-info folder of a scanned wheel: where it is, and whether RECORD tells the truth."""

import base64
import codecs
import csv
import hashlib
import io
import re
from collections.abc import Iterator

from wheellock.core.errors import InputError
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan

SIGNATURES = ("RECORD.jws", "RECORD.p7s")
REBUILD = "Build the wheel again, and change no file after RECORD is written."
_STRONG_HASHES = hashlib.algorithms_guaranteed - {"md5", "sha1", "sha224", "sha3_224", "shake_128", "shake_256"}
_INSTALLED_AT_ROOT = re.compile(r"[^/]+\.data/(?:purelib|platlib)/")


def dist_info(scan: Scan) -> str:
    """The name of the one dist-info folder. Raises InputError unless it has METADATA, WHEEL and RECORD."""
    tops = {name.partition("/")[0] for name in scan.members if ".dist-info/" in name}
    folders = sorted(top for top in tops if top.endswith(".dist-info"))
    if len(folders) != 1:
        found = f"several: {', '.join(folders)}" if folders else "none"
        message = f"a wheel needs one .dist-info folder, and this has {found}"
        raise InputError("dist-info", message, scan.path, fix="Build the wheel again in a clean folder.")
    for required in ("METADATA", "WHEEL", "RECORD"):
        if f"{folders[0]}/{required}" not in scan.members:
            raise InputError("dist-info", f"{folders[0]}/{required} is missing", scan.path, fix="Build it again.")
    return folders[0]


def installed_path(name: str) -> str:
    """Where a member lands below site-packages. Scripts, headers and data, which go elsewhere, keep their names."""
    prefix = ".data/" in name and _INSTALLED_AT_ROOT.match(name)
    return name[prefix.end() :] if prefix else name


def record_hash(digest: bytes) -> str:
    return base64.urlsafe_b64encode(digest).rstrip(b"=").decode()


def record_faults(scan: Scan) -> Iterator[WheelProblem]:
    """Every way in which RECORD and the archive disagree."""
    folder = dist_info(scan)
    record = f"{folder}/RECORD"
    exempt = {record, *(f"{folder}/{name}" for name in SIGNATURES)}
    unlisted = {name for name in scan.members if not name.endswith("/") and name not in exempt}
    try:
        for row in csv.reader(_lines(scan.stream(record))):
            if not row or row[0] in exempt or row[0].endswith("/"):
                continue
            name = row[0] if row[0] in scan.members else row[0].replace("\\", "/")
            unlisted.discard(name)
            if name not in exempt and (fault := _row_fault(scan, name, row)):
                yield WheelProblem(fault[0], name, fault[1], REBUILD)
    except (csv.Error, UnicodeDecodeError) as problem:
        yield WheelProblem("record-malformed", record, f"RECORD is not CSV in UTF-8: {problem}", REBUILD)
        return
    for name in sorted(unlisted):
        yield WheelProblem("record-unlisted", name, f"{name} is in the wheel but not in RECORD", REBUILD)


def _lines(content: Iterator[bytes]) -> Iterator[str]:
    """RECORD can be the largest thing in memory, so it is never held whole."""
    rest = ""
    for text in codecs.iterdecode(content, "utf-8-sig"):
        *lines, rest = io.StringIO(rest + text, newline="").readlines()
        if len(rest) > csv.field_size_limit():
            raise csv.Error("a line is too long")
        yield from lines
    yield rest


def _row_fault(scan: Scan, name: str, row: list[str]) -> tuple[str, str] | None:
    if len(row) != 3:
        return "record-malformed", f"RECORD's row for {name} does not have three fields"
    if name not in scan.members:
        return "record-absent", f"RECORD lists {name}, which is not in the wheel"
    algorithm, _, stated = row[1].partition("=")
    if algorithm not in _STRONG_HASHES:
        return "record-hash", f"RECORD has no hash of SHA-256's strength for {name}"
    if stated.rstrip("=") != record_hash(_digest(scan, name, algorithm)):
        return "record-hash", f"{name} does not match its hash in RECORD"
    if row[2] and row[2].strip() != str(scan.members[name].size):
        return "record-size", f"{name} has {scan.members[name].size} bytes, and RECORD says {row[2]}"
    return None


def _digest(scan: Scan, name: str, algorithm: str) -> bytes:
    if algorithm == "sha256":
        return scan.digests[name]
    digest = hashlib.new(algorithm)
    for chunk in scan.stream(name):
        digest.update(chunk)
    return digest.digest()
