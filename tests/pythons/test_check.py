import pytest

from tests.pythons.trees import check, settings, write
from wheellock.core.config import Config
from wheellock.core.python import Python
from wheellock.pythons.supported import shipped_pythons, stated_pythons, supported_pythons

PROJECT = settings("3.10", "3.11", "3.12", "3.13")


def classifiers(*minors):
    return f"setup(classifiers={[f'Programming Language :: Python :: 3.{minor}' for minor in minors]})\n"


def matrix(*minors):
    return f"matrix:\n  python: {[f'3.{minor}' for minor in minors]}\n"


@pytest.mark.parametrize(
    ("name", "text", "severities"),
    [
        ("ci.yml", matrix(10, 11, 12, 13), []),
        ("ci.yml", matrix(10, 13), []),
        ("ci.yml", matrix(12, 13), []),
        ("ci.yml", matrix(11), []),
        ("ci.yml", matrix(10, 11, 12, 13, 14), []),
        ("ci.yml", matrix(10, 11, 12), ["error"]),
        ("ci.yml", matrix(10, 11, 12) + "  include: [{python: '3.13'}]\n", ["note"]),
        ("ci.yml", matrix(10, 11, 13), ["note"]),
        ("ci.yml", matrix(*range(6, 14)), ["warning"]),
        ("ci.yml", matrix(*range(8, 14)), ["error"]),
        ("update.sh", 'SUPPORTED_VERSIONS=("3_11" "3_12" "3_13")', ["error"]),
        ("update.sh", 'SUPPORTED_VERSIONS=("3_10" "3_11" "3_13")', ["error"]),
        ("tox.ini", "[tox]\nenvlist = py3{10-12}", ["error"]),
        ("tox.ini", "[tox]\nenvlist = py3{9-13}", ["error"]),
        ("tox.ini", "[tox]\nenvlist = py3{10-13}, py3{11-12}-old", ["note"]),
        ("ci.yml", matrix(9, 13), ["error"]),
        ("ci.yml", "with:\n  python-version: '3.9'\n", ["error"]),
        ("ci.yml", matrix(10) + "[", ["warning"]),
        ("setup.py", classifiers(10, 11, 12, 13), []),
        ("setup.py", classifiers(10, 13), ["error"]),
        ("setup.py", classifiers(10, 11, 12, 13, 14), ["error"]),
        ("sub/setup.py", "setup(python_requires='>=3.9')", ["error"]),
        ("examples/setup.py", "setup(python_requires='>=3.9')", ["warning"]),
        ("setup.py", "setup(python_requires='>=3.11')", ["error"]),
        ("setup.py", "setup(python_requires='>=3.10,<3.13')", ["error"]),
        ("setup.py", "setup(python_requires='>=3.10,<3.14')", []),
        ("ruff.toml", 'target-version = "py39"', ["warning"]),
        ("pyproject.toml", '[tool.cibuildwheel]\nbuild = "cp31*"\nskip = "cp38-* cp39-*"', []),
    ],
)
def test_what_is_drift(name, text, severities):
    assert [found.severity for found in check(PROJECT | {name: text}).findings] == severities


@pytest.mark.parametrize(("folder", "severity"), [("ci/envs", "error"), ("ci/samples", "warning")])
def test_files_for_each_python_that_stop_short(folder, severity):
    files = {f"{folder}/py3{minor}": f"PYTHON=3.{minor}\n" for minor in (11, 12)}
    assert [found.severity for found in check(PROJECT | files).findings] == [severity]


@pytest.mark.parametrize(("minors", "ok"), [((12, 13), True), ((12,), False), ((11, 12, 13), False)])
def test_a_nested_package_may_start_later(minors, ok):
    floor = "python_requires = '>=3.{}'\n".format
    files = {"setup.py": floor(10), "plugin/setup.py": floor(12) + classifiers(*minors)}
    assert check(PROJECT | files).ok == ok


def test_the_command_fails_on_drift_and_shows_the_grid(tmp_path, wheellock):
    write(tmp_path, PROJECT | {"ci.yml": matrix(10, 11, 12)})
    result = wheellock("python", "check")
    assert result.status == 1
    assert ["ci.yml:2", "yes", "yes", "yes", "NO"] in [
        line.replace("|", " ").split() for line in result.stdout.splitlines()
    ]
    assert wheellock("python", "list", "--format", "json").json["pythons"] == ["3.10", "3.11", "3.12", "3.13"]


@pytest.mark.parametrize(
    ("files", "supported", "classified"),
    [
        ({}, "", ""),
        ({"build.sh": "for python in 3.11 3.12; do :; done"}, "3.11 3.12", ""),
        ({"tox.ini": "[tox]\nenvlist = py3{10-12}"}, "3.10 3.11 3.12", ""),
        ({"ci.yml": matrix(9, 10, 12)}, "3.9 3.10 3.12", ""),
        ({"ci.yml": matrix(12, 13, "14t"), "setup.py": "python_requires='>=3.12'"}, "3.12 3.13 3.14t", ""),
        ({"ci.yml": matrix(11, "14t"), "setup.py": "python_requires='>=3.11'"}, "3.11 3.12 3.13 3.14t", ""),
        ({"setup.py": classifiers(11, 12), "ci.yml": matrix(11, 12, 13)}, "3.11 3.12", "3.11 3.12"),
        ({"a/b/setup.py": classifiers(9), "pkg/setup.py": classifiers(11, 12)}, "3.11 3.12", "3.11 3.12"),
        ({"a/setup.py": classifiers(8, 9), "b/setup.py": classifiers(11, 12)}, "3.11 3.12", "3.11 3.12"),
        ({"a/b/setup.py": classifiers(13), "pkg/setup.py": classifiers(11, 12)}, "3.11 3.12", "3.11 3.12"),
        ({"setup.py": classifiers(10) + "python_requires='>=3.10'", "ci.yml": matrix(11)}, "3.10 3.11", "3.10"),
        ({"setup.py": classifiers(10), "ci.yml": matrix(10, 11)}, "3.10", "3.10"),
        ({"FindPython.cmake": "set(PYTHON_VERSIONS 3.8 3.7 3.6)", "ci.yml": "python-version: 3.12"}, "3.12", ""),
        ({"setup.py": "setup(python_requires='>=3.10')", "ci.yml": matrix(10, 12)}, "3.10 3.11 3.12", ""),
        (
            {"setup.py": classifiers(13), "WORKSPACE": 'python(requirements = {"3.13": "a", "3.13-ft": "b"})'},
            "3.13 3.13t",
            "3.13 3.13t",
        ),
    ],
)
def test_the_pythons_of_a_project_without_settings(tmp_path, files, supported, classified):
    write(tmp_path, files)
    assert list(map(str, supported_pythons(Config(tmp_path)))) == supported.split()
    assert list(map(str, stated_pythons(Config(tmp_path)))) == classified.split()


@pytest.mark.parametrize(
    ("files", "shipped"),
    [
        ({}, "3.12 3.13 3.14"),
        ({"setup.py": classifiers(12, 13)}, "3.12 3.13"),
        ({"pyproject.toml": '[tool.cibuildwheel]\nbuild = "cp312-* cp313-* cp313t-*"'}, "3.12 3.13 3.13t"),
        ({"pyproject.toml": '[tool.cibuildwheel]\nbuild = "cp312-*"'}, "3.12 3.13 3.14"),
        ({"setup.py": classifiers(12), ".github/workflows/a.yml": "env: {CIBW_BUILD: cp312-* cp313-*}"}, "3.12 3.13"),
    ],
)
def test_which_pythons_are_shipped(tmp_path, files, shipped):
    write(tmp_path, files)
    supported = [Python.parse(version) for version in ("3.12", "3.13", "3.13t", "3.14")]
    assert list(map(str, shipped_pythons(Config(tmp_path), supported))) == shipped.split()


def test_a_python_that_is_only_tested_needs_no_build(tmp_path, wheellock):
    builds = '[project]\nrequires-python = ">=3.11"\n[tool.cibuildwheel]\nbuild = "cp311-* cp312-* cp313-*"\n'
    write(tmp_path, {"pyproject.toml": builds, "ci.yml": matrix(11, 12, 13, 14)})
    result = wheellock("python", "check", "--format", "json")
    assert (result.status, result.json["shipped"]) == (0, ["3.11", "3.12", "3.13"])


@pytest.mark.parametrize(("ceiling", "errors"), [("<=3.13", 1), ("<=3.13.0", 1), ("<3.14", 0), ("<=3.14", 0)])
def test_a_ceiling_must_admit_the_later_releases_of_the_newest_python(ceiling, errors):
    findings = check(PROJECT | {"pyproject.toml": f'[project]\nrequires-python = ">=3.10,{ceiling}"\n'}).findings
    assert ["after 3.13.0" in finding.message for finding in findings] == [True] * errors


def test_repeats_in_a_file_are_folded():
    (finding,) = check(PROJECT | {"a.sh": "python3.9 a\npython3.9 b\npython3.9 c\n"}).findings
    assert finding.message.endswith("(also lines 2 and 3)")


def test_an_add_leaves_nothing_to_do_where_the_check_will_pass(tmp_path, wheellock):
    metadata = '[project]\nrequires-python = ">=3.10"\n[tool.cibuildwheel]\nbuild = "cp310-* cp311-*"\n'
    write(tmp_path, {"pyproject.toml": metadata, "ci.yml": matrix(10, 11, 12, 13)})
    findings = wheellock("python", "add", "3.14", "--format", "json").json["findings"]
    assert "3.14" in (tmp_path / "ci.yml").read_text()
    assert "left-to-do" not in [finding["code"] for finding in findings]
    assert wheellock("python", "check").status == 0
