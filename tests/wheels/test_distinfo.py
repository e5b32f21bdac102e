import base64
import csv
import hashlib
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.dists import record_digest
from wheellock.wheels.model.distinfo import record_faults
from wheellock.wheels.model.scan import scan_wheel

INFO = "demo-1.0.dist-info"
EMPTY = f"sha256={record_digest(b'')}"


def faults(folder, names, rows, newline="\n", encoding="utf-8"):
    """The codes for a wheel of empty files, whose RECORD has these rows for them."""
    required = [f"{INFO}/METADATA", f"{INFO}/WHEEL"]
    record = io.StringIO()
    csv.writer(record, lineterminator=newline).writerows([*rows, *((name, EMPTY, 0) for name in required)])
    with zipfile.ZipFile(wheel := folder / "demo-1.0-py3-none-any.whl", "w") as archive:
        for name in [*names, *required]:
            archive.writestr(name, "")
        archive.writestr(f"{INFO}/RECORD", record.getvalue().encode(encoding))
    return [cause.code for cause in record_faults(scan_wheel(wheel))]


@given(
    st.sets(st.text('ab ,"é\u2028\x85', min_size=1)),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_true_record_passes_however_it_is_saved(tmp_path_factory, names, newline, encoding):
    rows = [(name, EMPTY, 0) for name in names]
    assert faults(tmp_path_factory.mktemp("wheel"), names, rows, newline, encoding) == []


def test_a_record_of_several_chunks(tmp_path):
    names = [f"{'é' * 500}{number}" for number in range(2500)]
    assert faults(tmp_path, names, [(name, EMPTY, 0) for name in names], "\r\n") == []


def hashed(algorithm, data=b""):
    return f"{algorithm}={base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest()).decode()}"


@pytest.mark.parametrize(
    ("row", "codes"),
    [
        (("a", hashed("sha512"), ""), []),
        (("a", hashed("sha512", b"other"), 0), ["record-hash"]),
        (("a", hashed("md5"), 0), ["record-hash"]),
        (("a", "", ""), ["record-hash"]),
        (("a", EMPTY, 1), ["record-size"]),
        (("a", EMPTY), ["record-malformed"]),
        (("b", EMPTY, 0), ["record-absent", "record-unlisted"]),
    ],
)
def test_rows(tmp_path, row, codes):
    assert faults(tmp_path, ["a"], [row]) == codes
