import os
import subprocess

import pytest

from tests.pythons.trees import check, edit, read, settings, warned_lines, write
from tests.support.bazel_repo import LAYOUTS
from tests.support.programs import needs
from wheellock.pythons.reading.repository import LARGEST_FILE, MOST_MENTIONS
from wheellock.pythons.syntax.nesting import is_well_nested

PROJECT = settings("3.11", "3.12")
MATRIX = 'matrix:\n  python: ["3.11", "3.12"]\n'
LONGER = 'matrix:\n  python: ["3.11", "3.12", "3.13"]\n'


def git(folder, *arguments, **options):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, **options)


def codes(report):
    return {(found.path.name, found.line, found.code) for found in report.findings}


@pytest.mark.parametrize(("name", "table"), [("wheellock.toml", ""), ("pyproject.toml", "tool.wheellock")])
def test_the_settings_follow_but_for_a_family_that_stops_short(name, table):
    def text(*lists):
        family = f'[[{table}{"." * bool(table)}lock]]\noutput = "{{0}}_{{{{python}}}}.txt"\n'
        headers = [f"[{table}]\n" * bool(table), family.format("a"), family.format("b")]
        return "".join(f"{header}pythons = {list(one)}\n" for header, one in zip(headers, lists, strict=True))

    three, early = ["3.10", "3.11", "3.12"], ["3.10", "3.11"]
    before = {name: text(three, three[1:], early)}
    assert edit(before, "add 3.13")[0] == {name: text([*three, "3.13"], [*three[1:], "3.13"], early)}
    assert edit(before, "drop 3.10")[0] == {name: text(three[1:], three[1:], early[1:])}


def test_free_threaded_builds_are_pythons_of_their_own():
    def project(*versions):
        keys = [version.replace("t", "-ft") for version in versions]
        locks = "".join(f'    "{key}": "//:lock_{key.replace(".", "_").replace("-", "_")}.txt",\n' for key in keys)
        classifiers = sorted({f"Programming Language :: Python :: {version.rstrip('t')}" for version in versions})
        return settings(*versions) | {
            "WORKSPACE": f"python_init_repositories(requirements = {{\n{locks}}})\n",
            "ci.yml": f"matrix:\n  python: {list(versions)}\n",
            "setup.py": f"setup(python_requires='>={versions[0].rstrip('t')}', classifiers={classifiers})\n",
        }

    steps = {
        "add 3.13t": ["3.12", "3.13", "3.13t"],
        "add 3.14": ["3.12", "3.13", "3.13t", "3.14"],
        "add 3.14t": ["3.12", "3.13", "3.13t", "3.14", "3.14t"],
        "drop 3.12": ["3.13", "3.13t", "3.14", "3.14t"],
        "drop 3.13": ["3.13t", "3.14", "3.14t"],
        "drop 3.13t": ["3.14", "3.14t"],
        "drop 3.14t": ["3.14"],
    }
    files = project("3.12", "3.13")
    for command, versions in steps.items():
        files, _ = edit(files, command)
        assert files == project(*versions), command


def test_locks_are_never_edited_cloned_or_removed():
    locks = {f"{stem}3_{minor}.txt": f"# 3.{minor}\n" for minor in (11, 12) for stem in ("requirements_lock_", "pins-")}
    files = locks | {"wheellock.toml": 'pythons = ["3.11", "3.12"]\nlock = [{output = "pins-{python}.txt"}]\n'}
    for command in ("add 3.13", "drop 3.11"):
        assert edit(files, command)[0] | {"wheellock.toml": ""} == files | {"wheellock.toml": ""}


@pytest.mark.parametrize(
    ("name", "text", "follows"),
    [
        ("docker/Dockerfile.3.{0}", "FROM python:3.{0}\n", True),
        ("testing/constraints-3.{0}.txt", "", True),
        ("ci/python3.{0}/job.cfg", "session = unit\n", True),
        ("docker/Dockerfile.alpine-3.{0}", "FROM alpine:3.{0}\n", False),
        ("requirements/py3{0}.txt", "numpy==2.1.0\n", False),
        ("src/compat_py3{0}.py", "", False),
    ],
)
def test_which_files_exist_once_for_each_python(name, text, follows):
    def project(supported, present):
        files = {name.format(minor): text.format(minor) for minor in present}
        return settings(*(f"3.{minor}" for minor in supported)) | files

    before = project([11, 12], [11, 12])
    assert edit(before, "add 3.13")[0] == project([11, 12, 13], [11, 12, 13] if follows else [11, 12])
    assert edit(before, "drop 3.11")[0] == project([12], [12] if follows else [11, 12])


def test_settings_exclude_files_and_declare_sites():
    extra = '[sites]\nexclude = ["old/"]\n[[sites.extra]]\nfiles = "src/*.py"\nmatch = "RUNTIMES"\n'
    files = {"wheellock.toml": PROJECT["wheellock.toml"] + extra, "old/ci.yml": MATRIX}
    after, _ = edit(files | {"src/a.py": 'RUNTIMES = [\n  "3.11",\n  "3.12",\n]\nPYTHON = "3.11"\n'}, "drop 3.11")
    assert after["old/ci.yml"] == MATRIX
    assert after["src/a.py"] == 'RUNTIMES = [\n  "3.12",\n]\nPYTHON = "3.11"\n'


def test_a_folder_with_its_own_licence_and_ci_came_from_elsewhere():
    files = PROJECT | {"src/lib/.travis.yml": 'python: ["3.11", "3.12"]\n'}
    assert edit(files, "add 3.13")[0]["src/lib/.travis.yml"] == 'python: ["3.11", "3.12", "3.13"]\n'
    assert edit(files | {"src/lib/LICENSE": ""}, "add 3.13")[0]["src/lib/.travis.yml"] == files["src/lib/.travis.yml"]


@pytest.mark.parametrize("pattern", ["cp3[89]", "cp3[7-9]"])
def test_a_set_of_digits_never_gains_a_number_of_two(pattern):
    script = {"build.sh": f"for bin in /opt/python/{pattern}-*/bin; do\n"}
    after, report = edit(settings("3.8", "3.9") | script, "add 3.10")
    assert after["build.sh"] == script["build.sh"]
    assert ("build.sh", 1, "needs-a-look") in codes(report)


def test_a_list_for_the_older_pythons_does_not_gain_the_newest():
    steps = "".join(f"      - env: {{CIBW_BUILD: {builds}}}\n" for builds in ("cp39-* cp310-*", "cp311-*"))
    files = settings("3.9", "3.10") | {".github/workflows/ci.yml": f"jobs:\n  build:\n    steps:\n{steps}"}
    assert edit(files, "add 3.12")[0][".github/workflows/ci.yml"] == files[".github/workflows/ci.yml"]


def test_every_mention_gets_a_verdict():
    script = "# python 3.11\nPYTHON=3.11\npip install h5py==3.11.0\npypy3.11 -V\n"
    _, report = edit(PROJECT | {"a.sh": script, "NEWS.md": "\nPython 3.11\n"}, "drop 3.11")
    assert codes(report) == {
        ("wheellock.toml", 1, "edited"),
        ("NEWS.md", 2, "left-alone"),
        ("a.sh", 1, "left-alone"),
        ("a.sh", 2, "edited"),
        ("a.sh", 3, "left-alone"),
        ("a.sh", 4, "needs-a-look"),
    }


def test_tools_with_their_own_lists_get_a_reminder():
    files = {"MODULE.bazel": '\nbazel_dep(name = "rules_python")\n', ".github/w.yml": "uses: pypa/cibuildwheel@v2\n"}
    _, report = edit(PROJECT | files, "add 3.13")
    assert codes(report) >= {("MODULE.bazel", 2, "tool-may-be-old"), ("w.yml", 1, "tool-may-be-old")}


def test_an_edit_that_would_break_the_file_is_refused():
    text = "py311: &old {python: '3.11'}\npy312: &new {python: '3.12'}\nlint: *old\n"
    after, report = edit(PROJECT | {"ci.yml": text}, "drop 3.11")
    assert after["ci.yml"] == text
    assert ("ci.yml", 1, "needs-a-look") in codes(report)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ci.yml", MATRIX + "\t- [", "not valid YAML"),
        ("ci.yml", MATRIX + "deep: " + "[" * 200 + "]" * 200, "nested more than"),
        ("ci.yml", MATRIX.encode() + b"# caf\xe9", "encoding"),
        ("ci.yml", MATRIX + "#" * LARGEST_FILE, "over the limit"),
        ("a.sh", "python3.12 -V\n" * (MOST_MENTIONS + 1), "more than 1,000 times"),
        ("tox.ini", "[tox]\renvlist = py311, py312\r", "CR alone"),
        ("tox.toml", 'python = "3.12" oops', "not valid TOML"),
        ("tox.toml", 'python = "3.12"\ndeep = ' + "[" * 100_000, "nested more than"),
        ("noxfile.py", 'PYTHON = "3.12" oops', "not valid Python"),
        ("noxfile.py", 'PYTHON = "3.12"' + " + a" * 500, "nested more than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(name, content, cause):
    after, report = edit(PROJECT | {name: content}, "add 3.13")
    assert after[name] == content
    assert [cause in found.message for found in report.findings if found.code == "unreadable-site"] == [True]


def test_utf_16_stays_utf_16(tmp_path, wheellock):
    write(tmp_path, PROJECT | {"ci.yml": MATRIX.encode("utf-16")})
    assert wheellock("python", "add", "3.13", "--no-lock").status == 0
    assert (tmp_path / "ci.yml").read_bytes() == LONGER.encode("utf-16")


@pytest.mark.posix
@needs("git")
@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_and_links_are_left_alone(tmp_path, wheellock, in_git):
    root, outside = tmp_path / "a project é", tmp_path / "outside.yml"
    ignored = {"out/ci.yml": MATRIX, "sub/local.yml": MATRIX}
    rules = {".gitignore": "out/\nlocal*\n", "sub/.gitignore": "!local_kept.yml\n"}
    write(root, PROJECT | ignored | rules | {"sub/local_kept.yml": MATRIX, "dépôt/ci.yml": MATRIX})
    outside.write_text(MATRIX)
    (root / "link.yml").symlink_to(outside)
    if in_git:
        git(root, "init")
    assert wheellock("python", "add", "3.13", "--no-lock", cwd=root, env={"LC_ALL": "C"}).status == 0
    assert {name for name, text in read(root).items() if text == LONGER} == {"sub/local_kept.yml", "dépôt/ci.yml"}


@pytest.mark.posix
@needs("git")
@pytest.mark.parametrize(("command", "versions"), [("add 3.13", "3.10 3.11 3.12 3.13"), ("drop 3.10", "3.11 3.12")])
def test_the_dry_run_is_a_diff_that_git_applies(tmp_path, wheellock, command, versions):
    before = LAYOUTS["updater"](["3.10", "3.11", "3.12"])
    write(tmp_path, before)
    for path in (tmp_path / "ci/official/envs").iterdir():
        path.chmod(0o755)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "first")
    result = wheellock("python", *command.split(), "--dry-run", "--no-lock")
    assert read(tmp_path) == before
    git(tmp_path, "apply", input=result.stdout.encode())
    assert read(tmp_path) == LAYOUTS["updater"](versions.split())
    assert all(os.access(path, os.X_OK) for path in (tmp_path / "ci/official/envs").iterdir())


def test_the_only_python_cannot_be_dropped(tmp_path, wheellock):
    write(tmp_path, settings("3.12"))
    result = wheellock("python", "drop", "3.12", "--no-lock", "--format", "json")
    assert (result.status, result.codes) == (2, ["last-python"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", 'requires-python = ">={}"'),
        ("ci.yml", 'python-version: "{}"'),
        ("ci.yml", 'matrix: {{python: ["{}", "3.13"]}}'),
    ],
)
def test_a_floor_a_pin_or_a_sample_moves_by_one_where_nothing_states_the_pythons(name, text):
    assert edit({name: text.format("3.9")}, "drop 3.9")[0] == {name: text.format("3.10")}


def test_the_one_environment_of_a_project_with_one_python_is_a_list():
    after, _ = edit(settings("3.12") | {"tox.ini": "[tox]\nenvlist = py312, lint\n"}, "add 3.13")
    assert after["tox.ini"] == "[tox]\nenvlist = py312, py313, lint\n"


def test_a_lone_classifier_is_a_list():
    line = '  "Programming Language :: Python :: 3.{}",\n'.format
    after, _ = edit(PROJECT | {"plugin/setup.py": f"classifiers = [\n{line(12)}]\n"}, "add 3.13")
    assert after["plugin/setup.py"] == f"classifiers = [\n{line(12)}{line(13)}]\n"


@needs("git")
def test_a_large_project_in_a_folder_of_a_git_repository(tmp_path, wheellock):
    """Git's search spares us reading most files, and must hide none that matters."""
    root, filler = tmp_path / "project", {f"src/{number}.py": "x = 1\n" for number in range(300)}
    tracked = {"changed.yml": "", "ignored.yml": MATRIX, "é.yml": MATRIX, "wide.yml": MATRIX.encode("utf-16")}
    write(root, PROJECT | filler | tracked | {".gitignore": "ignored.yml\n", "a.c": "#if PY_MINOR_VERSION < 12\n"})
    git(tmp_path, "init")
    git(tmp_path, "add", "-f", ".")
    write(root, {"changed.yml": MATRIX, "untracked.yml": MATRIX})
    result = wheellock("python", "drop", "3.11", "--no-lock", "--format", "json", cwd=root)
    assert {os.path.basename(file["path"]) for file in result.json["files"]} == {*PROJECT, *tracked, "untracked.yml"}
    assert "dead-branch" in result.codes


def test_a_lone_classifier_for_the_oldest_python_is_not_the_whole_list():
    def project(*versions):
        metadata = f'[project]\nclassifiers = ["Programming Language :: Python :: {versions[0]}"]\n'
        return {"pyproject.toml": metadata, ".github/workflows/ci.yml": f"matrix:\n  python: {list(versions)}\n"}

    assert edit(project("3.9", "3.10", "3.11", "3.12"), "drop 3.9")[0] == project("3.10", "3.11", "3.12")


def test_a_folder_with_its_own_github_folder_is_another_project():
    theirs = {"binder/.github/FUNDING.yml": "", "binder/tox.ini": "[tox]\nenvlist = py39,py310\n"}
    files, _ = edit(settings("3.9", "3.10") | theirs, "drop 3.9")
    assert files == settings("3.10") | theirs


def test_a_path_moves_only_to_one_that_exists():
    files = settings("3.9", "3.10") | {"ci/run.sh": "pytest data/py39/cases\n", "data/py39/cases/a.c": ""}
    after, report = edit(files, "drop 3.9")
    assert after["ci/run.sh"] == files["ci/run.sh"]
    assert "this names data/py39, and there is no data/py310" in str(report.findings)


def test_environment_files_with_bare_digits_follow_their_matrix():
    def project(*minors):
        names = ", ".join(f"ci/3{minor}-conda.yaml" for minor in minors)
        files = {f"ci/3{minor}-conda.yaml": f"dependencies:\n  - python=3.{minor}\n" for minor in minors}
        workflow = f"jobs:\n  test:\n    strategy:\n      matrix:\n        file: [{names}]\n"
        return settings(*(f"3.{minor}" for minor in minors)) | files | {".github/workflows/ci.yml": workflow}

    assert edit(project(10, 11, 12), "add 3.13")[0] == project(10, 11, 12, 13)
    assert edit(project(10, 11, 12), "drop 3.10")[0] == project(11, 12)


def test_an_environment_that_differs_from_the_one_before_gets_a_warning():
    files = {"ci/311.yaml": "dependencies: [python=3.11, extra]\n", "ci/312.yaml": "dependencies: [python=3.12]\n"}
    after, report = edit(PROJECT | files, "add 3.13")
    assert "ci/313.yaml" not in after
    assert ("312.yaml", None, "needs-a-look") in codes(report)


@pytest.mark.parametrize("name", ["Jenkinsfile.bak", ".github/disabled/ci.yml", "docs/benchmarks/README.md"])
def test_backups_disabled_workflows_and_measurements_are_left_alone(name):
    text = "python: [3.9, '3.10', 3.11] # supports Python 3.9+\n"
    assert edit(settings("3.9", "3.10", "3.11") | {name: text}, "drop 3.9")[0][name] == text


@pytest.mark.parametrize(("minimum", "warns"), [("cp312", True), ("cp310", False)])
def test_a_build_past_the_minimum_of_the_stable_abi_gets_a_warning(minimum, warns):
    files = {
        "pyproject.toml": f'[tool.scikit-build]\nwheel.py-api = "{minimum}"\n',
        ".github/workflows/ci.yml": "jobs:\n  b:\n    strategy:\n      matrix:\n        tag: [cp310, cp311, cp312]\n",
    }
    report = edit(settings("3.10", "3.11", "3.12") | files, "add 3.13")[1]
    assert any("builds it again" in finding.message for finding in report.findings) == warns


def test_a_case_whose_arm_lacks_its_end_is_not_well_nested():
    arms = 'case $1 in\n  a|b) f $(g)\n  {}\n  "c")\n    h\nesac\n'
    assert is_well_nested(arms.format(";;"))
    assert not is_well_nested(arms.format(""))


def test_a_list_that_is_ahead_of_the_project_is_not_called_a_sample():
    after, report = edit(PROJECT | {"ci.yml": LONGER}, "add 3.14")
    assert '"3.13", "3.14"]' in after["ci.yml"]
    assert codes(report) & {("ci.yml", 2, "edited"), ("ci.yml", 2, "left-alone")} == {("ci.yml", 2, "edited")}


PYPY_JOB = (
    "jobs:\n  a:\n    strategy:\n      matrix:\n        v: {}\n    env:\n      PYTHON: pypy-${{{{ matrix.v }}}}\n"
)


@pytest.mark.parametrize(
    ("name", "template", "both", "newest"),
    [
        (".github/workflows/ci.yml", PYPY_JOB, "['3.10', '3.11']", "['3.11']"),
        ("ci.yml", "matrix:\n  pypy-version: {}\n", "['3.10', '3.11']", "['3.11']"),
        ("a.sh", "PYPY_VERSIONS=({})\n", "3.10 3.11", "3.11"),
        ("a.sh", "export PYPY={}\n", "3.10", "3.11"),
    ],
)
def test_plain_numbers_of_pypy_follow_the_floor_only_as_far_as_pypy_goes(name, template, both, newest):
    def after(versions, command, *pythons):
        files, report = edit(settings(*pythons) | {name: template.format(versions)}, command)
        return files[name], bool(warned_lines(report))

    assert after(both, "add 3.12", "3.10", "3.11")[0] == template.format(both)
    assert after(both, "drop 3.10", "3.10", "3.11") == (template.format(newest), False)
    assert after(newest, "drop 3.11", "3.11", "3.12") == (template.format(newest), True)
    assert not check(settings("3.10", "3.11", "3.12") | {name: template.format(both)}).findings
