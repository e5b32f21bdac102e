"""Every seeded defect, through the command, live checks included."""

import pytest

from tests.support.command import run_wheellock
from tests.support.defects import CPYTHON, MINOR, all_cases

# The code that each defect gets, and the cause that its message names.
EXPECTED = {
    "name-not-normalised": ("name-not-normalised", "Demo_Pkg"),
    "version-mismatch": ("version-mismatch", "1.0.0rc1"),
    "local-version": ("local-version", "1.0.0+dirty"),
    "direct-url-dependency": ("direct-dependency", "pytest.zip"),
    "invalid-requirement": ("metadata-invalid", "pytest>=8.*"),
    "unknown-classifier": ("classifier", "Programing"),
    "readme-does-not-render": ("description-unrenderable", "the guide"),
    "licence-file-missing": ("license-file-missing", "LICENSE"),
    "requires-python-excludes-tag": ("requires-python", CPYTHON),
    "entry-point-target-missing": ("entry-point-missing", "demo_pkg.cli"),
    "stale-wheel-tag": ("wheel-tags", "-linux_x86_64"),
    "wheel-blank-line": ("wheel-tags", "blank line"),
    "record-stale-hash": ("record-hash", "cli.py"),
    "record-omits-file": ("record-unlisted", "_version.py"),
    "record-lists-absent-file": ("record-absent", "_version.py"),
    "zip-duplicate-member": ("zip-duplicate", "__init__.py"),
    "zip-data-descriptors": ("zip-data-descriptor", "__init__.py"),
    "zip-truncated": ("zip-damaged", "truncated"),
    "bytecode-included": ("bytecode", "__pycache__"),
    "top-level-tests": ("top-level-stray", "tests"),
    "subpackage-missing": ("module-missing", "demo_pkg.core"),
    "no-code": ("no-code", "empty"),
    "case-collision": ("case-collision", "CLI.py"),
    "desktop-litter": ("litter", ".DS_Store"),
    "unrepaired-linux-tag": ("platform-refused", "linux_x86_64"),
    "glibc-too-new": ("symbol-too-new", "reallocarray@GLIBC_2.26"),
    "library-not-bundled": ("library-missing", "libgomp"),
    "rpath-points-at-build-tree": ("library-unreachable", "libhelper.so.1"),
    "wrong-architecture": ("wrong-architecture", "aarch64"),
    "wrong-python-suffix": ("extension-suffix", f"cpython-3{MINOR - 1}"),
    "binary-in-any-wheel": ("wrong-system", "_native"),
    "binary-in-purelib": ("binary-in-purelib", "_native"),
    "executable-stack": ("executable-stack", "_native"),
    "needs-x86-64-v3": ("isa-level", "x86-64-v3"),
    "links-libpython": ("links-libpython", "libpython3"),
    "abi3-violation": ("abi3", "PyUnicode_New"),
    "debug-symbols": ("debug-sections", "_native"),
}


def test_every_defect_is_named_and_every_good_wheel_passes(tmp_path):
    paths = [case.write(tmp_path) for case in all_cases()]
    result = run_wheellock("verify", "--strict", "--format", "json", *paths, cwd=tmp_path)
    assert result.status == 1
    wheels = {wheel["path"].split("/")[0]: wheel for wheel in result.json["wheels"]}
    assert {name for name, wheel in wheels.items() if not wheel["ok"]} == EXPECTED.keys()
    assert [wheel["live"] for wheel in wheels.values() if wheel["ok"]] == ["passed"] * 3
    found = [(each["path"].split("/")[0], each["code"], each["message"]) for each in result.json["findings"]]
    for name, (code, cause) in EXPECTED.items():
        assert any(each[:2] == (name, code) and cause in each[2] for each in found), name


@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--strict",), 1), (("--strict", "--ignore=litter"), 0)])
def test_a_matter_of_taste_fails_only_under_strict(wheellock, tmp_path, flags, status):
    path = next(case for case in all_cases() if case.name == "desktop-litter").write(tmp_path)
    assert wheellock("verify", "--static", path, *flags).status == status
