"""The static checks of sdists, alone and beside their wheels."""

import gzip
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.dists import build_wheel
from tests.support.sdists import build_sdist
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.progress import Progress
from wheellock.wheels.verify.static import compare_with_wheels, verify_statically


def findings(*paths, **options):
    settings = WheelSettings(**options)
    files = [verify_statically(path, settings, Progress(), strict=False) for path in paths]
    files = [compare_with_wheels(file, files, settings, strict=False) for file in files]
    return [f"{finding.code} {finding.message}" for file in files for finding in file.findings]


def entry(name, kind=tarfile.REGTYPE, target=""):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"stem": "Demo-1.0"}, "sdist-name"),
        ({"stem": "other-1.0"}, "name-mismatch"),
        ({"stem": "demo-1.1"}, "version-mismatch"),
        ({"stem": "demo-1.x"}, "file-name"),
        ({"files": {"PKG-INFO": None}}, "bad-sdist"),
        ({"files": {"pyproject.toml": None}}, "sdist-no-build"),
        ({"entries": [entry("second/file")]}, "bad-sdist"),
        ({"entries": [entry("demo-1.0/../out")]}, "unsafe-path"),
        ({"entries": [entry("/etc/out")]}, "unsafe-path"),
        ({"entries": [entry("demo-1.0/pipe", tarfile.FIFOTYPE)]}, "sdist-member"),
        ({"entries": [entry("demo-1.0/link", tarfile.SYMTYPE, "../../out")]}, "sdist-member"),
        ({"entries": [entry("demo-1.0/link", tarfile.SYMTYPE, "/etc/out")]}, "sdist-member"),
        ({"entries": [entry("demo-1.0/link", tarfile.LNKTYPE, "out")]}, "sdist-member"),
        ({"requires": ["lib @ https://example.org/lib.zip"]}, "direct-dependency"),
        ({"requires": ["lib >= >="]}, "metadata-invalid"),
        ({"headers": ["Classifier: Nonesuch"]}, "classifier"),
        ({"headers": ["Provides-Dist: not a name"]}, "metadata-refused"),
        ({"headers": ["License-File: LICENSE"]}, "license-file-missing"),
        ({"headers": ["Description-Content-Type: text/x-rst", "", ".. nonesuch::"]}, "description-unrenderable"),
        ({"headers": ["", "# Demo", "", "Text."]}, "description-type"),
    ],
)
def test_a_fault_has_its_code(tmp_path, options, expected):
    assert [each.split()[0] for each in findings(build_sdist(tmp_path, **options))] == [expected]


def test_a_sound_sdist_may_have_links_inside_it(tmp_path):
    links = [entry("demo-1.0/docs/a", tarfile.SYMTYPE, "../LICENSE"), entry("demo-1.0/b", tarfile.SYMTYPE, "demo")]
    assert findings(build_sdist(tmp_path, {"LICENSE": ""}, entries=links, headers=["License-File: LICENSE"])) == []


def test_a_private_index_may_take_any_spelling(tmp_path):
    assert findings(build_sdist(tmp_path, stem="Demo-1.0"), pypi=False) == []


def test_a_truncated_download_is_found_though_its_metadata_is_whole(tmp_path):
    path = build_sdist(tmp_path)
    path.write_bytes(path.read_bytes()[:-4])
    assert findings(path)[0].startswith("bad-sdist")


@given(st.booleans(), st.integers(0, 4000), st.binary(min_size=1, max_size=16))
def test_a_garbled_archive_raises_nothing_and_is_never_passed_as_compressed(tmp_path, inside, at, noise):
    path = build_sdist(tmp_path)
    whole = gzip.decompress(path.read_bytes()) if inside else path.read_bytes()
    at = at if inside else 40 + at % (len(whole) - 60)
    garbled = whole[:at] + noise + whole[at + len(noise) :]
    path.write_bytes(gzip.compress(garbled) if inside else garbled)
    assert findings(path) or inside or garbled == whole


READS = {"demo/__init__.py": "SCHEMA = 'schema.json'\nFOLDER = 'tables'\n"}


@pytest.mark.parametrize("root", ["", "src/", "demo/"])
@pytest.mark.parametrize(
    ("only_in_sdist", "expected"),
    [
        (["demo/models/__init__.py", "demo/models/deep/__init__.py"], "module-not-packed demo.models "),
        (["demo/cli.py"], "module-not-packed demo.cli "),
        (["demo/schema.json"], "data-not-packed demo/schema.json "),
        (["demo/tables/a.csv", "demo/tables/b.csv"], "data-not-packed demo/tables/ "),
        (["demo/templates/demo/page.html"], "data-not-packed demo/templates/ "),
        (["demo/py.typed"], "data-not-packed demo/py.typed "),
        (["demo/tests/test_a.py", "demo/conftest.py", "demo/a.c", "demo/notes.txt", "demo/src/x/tools/gen.py"], None),
    ],
)
def test_what_the_wheel_leaves_out(tmp_path, root, only_in_sdist, expected):
    files = {root + path: text for path, text in (READS | dict.fromkeys(only_in_sdist, "")).items()}
    sdist = build_sdist(tmp_path, {"demo/__init__.py": None, **files})
    found = findings(build_wheel(tmp_path, files=READS), sdist)
    assert found == ([f"{expected}is in the sdist, and not in the wheel"] if expected else [])


def test_one_platform_may_leave_a_module_out(tmp_path):
    windows = build_wheel(tmp_path, tag="py3-none-win32", files={"demo/__init__.py": "", "demo/console.py": ""})
    assert findings(build_wheel(tmp_path), windows, build_sdist(tmp_path, {"demo/console.py": ""})) == []


def test_what_the_sdist_leaves_out_unless_a_build_may_write_it(tmp_path):
    modules = ("__init__", "cli", "_version", "version", "api_pb2", "from_template")
    wheel = build_wheel(tmp_path, files={f"demo/{name}.py": "" for name in modules})
    found = findings(wheel, build_sdist(tmp_path, {"demo/from_template.py.in": ""}))
    assert found == ["module-not-in-sdist demo.cli is in the wheel, and not in the sdist"]


@pytest.mark.parametrize(("requires", "expected"), [([], 1), (["helpers"], 0)])
def test_a_second_package_that_the_wheel_imports_must_be_packed(tmp_path, requires, expected):
    files = {"demo/__init__.py": "def run():\n    import helpers.text\n"}
    sdist = build_sdist(tmp_path, files | {"helpers/__init__.py": "", "unrelated/__init__.py": ""})
    found = findings(build_wheel(tmp_path, files=files, requires=requires), sdist)
    assert found == ["module-not-packed helpers is in the sdist, and not in the wheel"][:expected]


@pytest.mark.parametrize(
    ("headers", "words"),
    [(["Description-Content-Type: text/plain"], "will be blank"), (["", "Text."], "no content type")],
)
def test_the_warnings_of_twine_are_notes(wheellock, tmp_path, headers, words):
    result = wheellock("verify", "--static", "--strict", build_wheel(tmp_path, headers=headers))
    assert (result.status, words in result.stdout) == (0, True)


def test_a_file_of_passwords_is_reported_only_at_the_top(tmp_path):
    found = findings(build_sdist(tmp_path, {".pypirc": "", "tests/.env": ""}))
    assert found == ["sdist-private .pypirc is packed, and would be public"]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (["Requires-Python: UNKNOWN"], "metadata-unrecognised"),
        (["Description-Content-Type: "], "metadata-unrecognised"),
        (["", " "], "description-unrenderable"),
        (["", "word " * 500_000], "description-unrenderable"),
        ([f"Requires-Dist: lib>={'9' * 5000}"], "too-large"),
    ],
    ids=["unknown", "blank", "white space", "long description", "long number"],
)
def test_odd_metadata_is_refused(tmp_path, headers, code):
    assert code in [each.split()[0] for each in findings(build_sdist(tmp_path, headers=headers))]


@pytest.mark.parametrize(
    ("kind", "size"), [(tarfile.GNUTYPE_LONGNAME, 1 << 40), (tarfile.REGTYPE, -512), (tarfile.GNUTYPE_SPARSE, -512)]
)
def test_a_header_with_an_absurd_size_is_refused_at_once(tmp_path, kind, size):
    entry, path = tarfile.TarInfo("demo-1.0/a"), tmp_path / "demo-1.0.tar.gz"
    entry.type, entry.size = kind, size
    path.write_bytes(gzip.compress(entry.tobuf(tarfile.GNU_FORMAT) + bytes(2048)))
    assert findings(path)[0].startswith("bad-sdist")


@pytest.mark.parametrize(("name", "method"), [("demo-1.0/PKG-INFO", zipfile.ZIP_LZMA), ("", zipfile.ZIP_STORED)])
def test_an_odd_zip_is_refused(tmp_path, name, method):
    entry, path = zipfile.ZipInfo(name), tmp_path / "demo-1.0.zip"
    entry.compress_type = method
    with zipfile.ZipFile(path, "w") as archive, archive.open(entry, "w") as member:
        member.write(b"Name: demo")
    assert findings(path)[0].startswith("bad-sdist")


@pytest.mark.parametrize(("code", "status"), [("__version__ = '1.0'", 1), ("def run(): ...", 0)])
def test_missing_modules_are_an_error_where_no_code_is_left(wheellock, tmp_path, code, status):
    files = {"demo/__init__.py": code}
    build_wheel(tmp_path / "dist", files=files)
    build_sdist(tmp_path / "dist", files | {"demo/models/__init__.py": ""})
    assert wheellock("verify", "dist", "--static").status == status
