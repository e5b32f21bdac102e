"""The checks that need no binary."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.defects import DIST_INFO, METADATA, WHEEL, pure_wheel

PURE = pure_wheel()
ENTRY_POINTS = f"{DIST_INFO}/entry_points.txt"
OLD = PURE.edit(METADATA, "2.4", "2.1").edit(METADATA, "License-Expression", "License")
BLOB = random.Random(0).randbytes(1 << 20)


def header(line, wheel=PURE):
    return wheel.edit(METADATA, "Summary:", f"{line}\nSummary:")


def entry(text, group="console_scripts"):
    return PURE.add(ENTRY_POINTS, f"[{group}]\n{text}\n".encode())


FAULTY = [
    (PURE.edit(METADATA, "Name: demo-pkg", "Name: other"), "error name-mismatch other"),
    (PURE.edit(METADATA, "Version: 1.0.0\n", ""), "error metadata-invalid version"),
    (PURE.edit(METADATA, "Metadata-", "\ufeffMetadata-"), "error metadata-invalid byte order mark"),
    (header("Version: 2"), "error metadata-invalid repeated"),
    (PURE.edit(METADATA, ">=3.9", "3.9"), "error metadata-invalid 3.9"),
    (PURE.edit(METADATA, "pytest>=8;", "a;" + "(" * 5000), "error metadata-invalid nested"),
    (PURE.edit(WHEEL, "Wheel-Version: 1.0", "Wheel-Version: 2.0"), "error wheel-version 2.0"),
    (PURE.edit(WHEEL, "Tag: py3-none-any\n", ""), "error wheel-tags no Tag"),
    (PURE.edit(WHEEL, "Tag:", "Tag: py2-none-any\nTag:"), "warning wheel-tags py2"),
    (PURE.edit(WHEEL, "Tag:", "Build: 7\nTag:"), "warning build-tag 7"),
    (PURE.retag("cp312-cp311-win_amd64"), "error tag-unusable cp312-cp311"),
    (PURE.retag("cp312-cp312-any"), "error tag-unusable ABI"),
    (PURE.edit(METADATA, ">=3.9", "<3"), "error requires-python <3"),
    (PURE.edit(METADATA, "Provides-Extra: dev\n", ""), "warning extra-undeclared dev"),
    (header("Classifier: Natural Language :: Ukranian"), "error classifier deprecated"),
    (header("Classifier: Private :: Do Not Upload"), "error classifier Private"),
    (header("License: MIT"), "error metadata-refused License-Expression"),
    (header("Author-email: nobody"), "error metadata-refused nobody"),
    (header("Project-URL: Home, example.org"), "error metadata-refused example.org"),
    (header(f"Project-URL: {'x' * 33}, https://example.org"), "error metadata-refused label"),
    (PURE.edit(METADATA, "Summary: ", "Summary: " + "x" * 512), "error metadata-refused Summary"),
    (PURE.edit(METADATA, "MIT", "Mine"), "error metadata-refused Mine"),
    (PURE.edit(METADATA, "text/x-rst", "text/html"), "error metadata-refused text/html"),
    (header("Colour: blue"), "error metadata-unrecognised colour"),
    (PURE.edit(METADATA, "2.4", "2.3"), "error metadata-unrecognised license-expression"),
    (PURE.retag("py3-none-manylinux_2_36_loongarch64"), "error platform-refused loongarch64"),
    (PURE.add("demo_pkg/zeros", bytes(65 << 20)), "error compression-ratio zeros"),
    (entry("demo = demo_pkg.cli:mian"), "error entry-point-missing mian"),
    (entry("demo = demo_pkg.cli:demo"), "error entry-point-missing does not define demo"),
    (PURE.add("test_demo.py", b""), "warning top-level-stray test_demo.py"),
    (PURE.add("demo_pkg.egg-info/PKG-INFO", b""), "warning top-level-stray egg-info"),
    (PURE.drop("demo_pkg/").drop(ENTRY_POINTS).add("demo_pkg/py.typed", b""), "warning no-code py.typed"),
    (PURE.add(f"{DIST_INFO}/licenses/license", b""), "error case-collision license"),
    (entry("demo = elsewhere:main"), "error entry-point-missing elsewhere"),
    (entry("demo = demo_pkg.gone:Plugin", "pytest11"), "error entry-point-missing demo_pkg.gone"),
    (entry("demo = demo_pkg.cli"), "error entry-points-invalid demo"),
    (entry("no equals sign"), "error entry-points-invalid no equals sign"),
    (entry("my demo = demo_pkg.cli:main"), "error script-name my demo"),
    (PURE.drop("demo_pkg/core/"), "error module-missing demo_pkg.core"),
    (PURE.add("demo_pkg-1.0.0.data/etc/a.conf", b""), "error data-folder a.conf"),
    (PURE.add("demo_pkg-1.0.0.data/purelib/demo_pkg/cli.py", b"main = 1"), "error path-collision cli.py"),
    (PURE.add("demo_pkg/core", b""), "error path-collision demo_pkg/core"),
    (PURE.add("demo_pkg/Core/a.py", b""), "warning case-collision Core"),
    (PURE.add("demo_pkg/aux.py", b"").retag("py3-none-win32"), "error path-unportable aux.py"),
    (PURE.add("README.md", b""), "warning top-level-stray README.md"),
    (PURE.add("demo_pkg/.git/config", b""), "warning litter .git"),
    (PURE.add("demo_pkg/a.bin", BLOB).add("demo_pkg/b.bin", BLOB), "warning duplicate-content b.bin"),
]
SOUND = {
    "License-File before 2.4": OLD.drop(f"{DIST_INFO}/licenses/").edit(METADATA, "File: LICENSE", "File: ../COPYING"),
    "compressed Tag line": PURE.retag("py2.py3-none-any"),
    "CRLF": PURE.edit(METADATA, "\n", "\r\n").edit(WHEEL, "\n", "\r\n").edit(ENTRY_POINTS, "\n", "\r\n"),
    "distutils' blanks": header("Home-page: UNKNOWN\nAuthor-email: "),
    "several authors": header('Author-email: "B, A" <a@example.org>, c@example.org'),
    "Markdown": PURE.edit(METADATA, "text/x-rst", "text/markdown").edit(METADATA, "A small package.", "`a`_"),
    "script from a dependency": header("Requires-Dist: other", entry("demo = other:main")),
    "script that is imported": entry("demo = demo_pkg.a:run").add("demo_pkg/a.py", b"from .cli import main as run"),
    "script that is assigned": entry("demo = demo_pkg.a:app.run").add("demo_pkg/a.py", b"if 1:\n  app = object()"),
    "script in newer syntax": entry("demo = demo_pkg.a:run")
    .add("demo_pkg/a.py", b"future run := ?")
    .edit(METADATA, ">=3.9", ">=3.30"),
    "only stubs": PURE.drop("demo_pkg/").drop(ENTRY_POINTS).add("demo_pkg-stubs/__init__.pyi", b""),
    "script from a star import": entry("demo = demo_pkg.all:main").add("demo_pkg/all.py", b"from .cli import *"),
    "plug-in that is a folder": entry("demo = demo_pkg.data", "themes").add("demo_pkg/data/a.css", b""),
    "namespace": PURE.add("company/tool/__init__.py", b"import company.other").add("hook.pth", b""),
}


@pytest.mark.parametrize(("wheel", "finding"), FAULTY, ids=[finding for _, finding in FAULTY])
def test_fault(expect, wheel, finding):
    expect(wheel, finding)


@pytest.mark.parametrize("name", SOUND)
def test_bent_rules_are_no_fault(expect, name):
    expect(SOUND[name])


def test_a_macos_tag_with_a_minor_version_matches_nothing(expect):
    expect(PURE.retag("py3-none-macosx_11_1_arm64"), "error tag-unusable macosx_11_0", "error platform-refused 11_1")


def test_one_setting_turns_off_the_rules_of_pypi(expect):
    wheel = header("Classifier: Private :: Mine\nRequires-Dist: a @ https://example.invalid/a.zip")
    expect(wheel.edit(METADATA, "1.0.0", "1.0.0+cu12").restem("Demo_Pkg-1.0.0+cu12"), pypi=False)


def test_findings_are_ignored_by_code_and_path(expect):
    wheel = PURE.add("demo_pkg/a/.DS_Store", b"").add("demo_pkg/b/.DS_Store", b"")
    expect(wheel, "warning litter demo_pkg/b/", ignore=("litter:*/a/*", "bytecode"))
    expect(wheel, ignore=("litter:demo_pkg-*.whl",))


def test_the_first_pattern_that_matches_sets_the_size_limit(expect):
    wheel = PURE.add("demo_pkg/weights.bin", BLOB)
    expect(wheel, "error size-limit demo_pkg/weights.bin", max_size={"*": 1 << 30, "demo*": 1000, "*.whl": 1 << 30})
    expect(wheel, max_size={"*cpu*": 1000, "*": 1 << 30})


def test_passing_the_default_of_pypi_is_a_warning_unless_a_limit_is_set(expect, monkeypatch):
    monkeypatch.setattr("wheellock.wheels.verify.checks.size._PYPI_DEFAULT", 1000)
    expect(PURE, "warning size-pypi METADATA")
    expect(PURE, max_size={"*": 1 << 30})
    expect(PURE, pypi=False)


@given(
    st.sampled_from([METADATA, WHEEL, ENTRY_POINTS, "demo_pkg/__init__.py"]), st.integers(0, 300), st.binary(max_size=8)
)
def test_garbled_metadata_gives_findings_and_no_exception(verified, member, at, noise):
    text = PURE.files[member]
    result = verified(PURE.add(member, text[: at % len(text)] + noise + text[at % len(text) + 2 :]))
    assert result.wheel is not None
    assert all(finding.fix for finding in result.findings)
