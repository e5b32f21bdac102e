"""Names that one file defines and another uses, and what an add or a drop says of its jobs."""

import pytest

from tests.pythons.trees import check, edit, settings, warned_lines

PROJECT = settings("3.9", "3.10", "3.11", "3.12")
CI = ".github/workflows/ci.yml"
MINORS = (9, 10, 11, 12)


def workflow(axis, values, command="make"):
    return f"jobs:\n  test:\n    strategy: {{matrix: {{{axis}: {values}}}}}\n    steps:\n      - run: {command}\n"


def pythons(*minors, command="make"):
    return workflow("python", [f"3.{minor}" for minor in minors], command)


def pixi(*minors):
    environments = "".join(f'unit-3{minor} = ["py3{minor}"]\n' for minor in minors)
    features = "".join(f'\n[feature.py3{minor}.dependencies]\npython = "3.{minor}.*"\n' for minor in minors)
    return f"[environments]\n{environments}{features}"


def runs_pixi(*minors):
    return workflow("env", [f"unit-3{minor}" for minor in minors], "pixi run -e ${{ matrix.env }} test")


@pytest.mark.parametrize(("command", "after"), [("add 3.13", (*MINORS, 13)), ("drop 3.9", MINORS[1:])])
def test_a_matrix_follows_the_environments_of_pixi(command, after):
    files, report = edit(PROJECT | {"pixi.toml": pixi(*MINORS), CI: runs_pixi(*MINORS)}, command)
    assert (files["pixi.toml"], files[CI], warned_lines(report)) == (pixi(*after), runs_pixi(*after), [])


def test_an_environment_stays_while_a_job_that_cannot_move_uses_it():
    job = "jobs:\n  old:\n    container: python:3.9.18\n    steps: [{run: pixi run -e py39 test}]\n"
    manifest = pixi(*MINORS).replace("unit-", "py")
    files, report = edit(PROJECT | {"pixi.toml": manifest, CI: job}, "drop 3.9")
    assert (files["pixi.toml"], files[CI]) == (manifest, job)
    assert any(f"{CI} still uses py39" in found.message for found in report.findings)


@pytest.mark.parametrize(
    ("setting", "stays"), [("skip", "CIBW_SKIP"), ("test-skip", "CIBW_TEST_SKIP"), ("archs", None)]
)
def test_an_emptied_skip_stays_if_it_hides_the_one_in_pyproject(setting, stays):
    job = "jobs:\n  wheels:\n    env:\n      CIBW_ARCHS: auto\n"
    skips = "".join(f"      {name}: cp39-win32\n" for name in ("CIBW_SKIP", "CIBW_TEST_SKIP"))
    table = f'[tool.cibuildwheel]\n{setting} = "*-musllinux*"\n'
    files, _ = edit(PROJECT | {"pyproject.toml": table, CI: job + skips}, "drop 3.9")
    assert files[CI] == job + (f"      {stays}: cp39-win32\n" if stays else "")


@pytest.mark.parametrize(("extra", "follows"), [("", True), ("- numpy=1.{}\n", False)])
def test_a_matrix_grows_only_if_the_file_that_its_jobs_name_can_be_made(extra, follows):
    def project(*minors):
        files = {
            f"ci/env-3.{minor}.yml": f"dependencies:\n- python=3.{minor}\n{extra.format(minor)}" for minor in minors
        }
        return files | {CI: pythons(*minors, command="conda env create -f ci/env-${{ matrix.python }}.yml")}

    files, report = edit(PROJECT | project(*MINORS), "add 3.13")
    del files["wheellock.toml"]
    assert files == project(*MINORS, *([13] if follows else []))
    assert any("there is no env-3.13.yml" in found.message for found in report.findings) != follows


def test_a_file_stays_while_another_names_it():
    scripts = {f"ci/run_py3{minor}.sh": f"python3.{minor} -m pytest\n" for minor in MINORS}
    caller = {"ci/all.sh": 'if [ "$PYTHON" = 3.9 ]; then\n  ci/run_py39.sh\nfi\n'}
    assert "ci/run_py39.sh" not in edit(PROJECT | scripts, "drop 3.9")[0]
    assert "ci/run_py39.sh" in edit(PROJECT | scripts | caller, "drop 3.9")[0]


def test_the_report_names_the_jobs_that_are_gained_and_lost():
    tox = "[tox]\nenvlist = py{39,310}, py39-oldest\n"
    nox = '@nox.session(python=["3.9", "3.10"])\ndef test(session): ...\n'
    _, report = edit(PROJECT | {CI: pythons(9, 12), "tox.ini": tox, "noxfile.py": nox}, "drop 3.9")
    assert {(one["path"].name, one["group"]): (one["gained"], one["lost"]) for one in report.data["jobs"]} == {
        ("ci.yml", "test"): (["3.10"], ["3.9"]),
        ("noxfile.py", "test"): ([], ["3.9"]),
        ("tox.ini", "tox"): (["py310-oldest"], ["py39", "py39-oldest"]),
    }
    assert ["1 environment on 3.10", "2 environments on 3.9"] in [row[1:] for row in report.tables[0].rows]


def test_what_would_still_fail_the_check_is_said():
    files, report = edit(PROJECT | {CI: pythons(9, 10, 11)}, "drop 3.9")
    (failure,) = [found for found in check(files).findings if found.severity == "error"]
    assert [found.message for found in report.findings if found.code == "left-to-do"] == [failure.message]


def test_a_matrix_too_large_to_expand_is_left_alone():
    axes = "".join(f"  axis{number}: {list(range(10))}\n" for number in range(6))
    text = f'matrix:\n  python: ["3.11", "3.12"]\n{axes}'
    files, report = edit(PROJECT | {CI: text}, "add 3.13")
    assert (files[CI], warned_lines(report)) == (text, [2])


@pytest.mark.parametrize(
    ("pythons", "added", "dropped"),
    [(["3.9"], ["3.9"], ["3.10"]), (["3.9", "3.12"], ["3.9", "3.12"], ["3.12"]), (["3.11", "3.12"],) * 3],
)
def test_the_pythons_of_one_lock_never_grow(pythons, added, dropped):
    def lock(text):
        return text.partition("[[lock]]")[2]

    table = '\noutput = "requirements.txt"\npythons = {}\n'.format
    project = {"wheellock.toml": f"{PROJECT['wheellock.toml']}[[lock]]{table(pythons)}"}
    assert lock(edit(project, "add 3.13")[0]["wheellock.toml"]) == table(added)
    assert lock(edit(project, "drop 3.9")[0]["wheellock.toml"]) == table(dropped)


@pytest.mark.parametrize("tool", ["pip-compile with Python 3.9", "uv via the following command:"])
def test_a_file_with_the_header_of_a_lock_is_never_edited(tool):
    lock = f'#\n# This file was autogenerated by {tool}\nlib==1.0 ; python_version == "3.9"\n'
    declared = PROJECT["wheellock.toml"] + '[[sites.extra]]\nfiles = "*.txt"\nkind = "pin"\n'
    assert edit({"wheellock.toml": declared, "docs/install.txt": lock}, "drop 3.9")[0]["docs/install.txt"] == lock


def test_the_tag_of_an_old_python_gets_its_flag():
    files, _ = edit(
        settings("3.6", "3.7", "3.8") | {"ci/build.sh": "/opt/python/cp36-cp36m/bin/pip wheel .\n"}, "drop 3.6"
    )
    assert files["ci/build.sh"] == "/opt/python/cp37-cp37m/bin/pip wheel .\n"


def test_a_value_that_names_a_file_without_its_suffix_moves_only_to_another_file():
    workflow = "matrix:\n  include:\n    - {variant: linux_python3.9.cpython}\n"
    project = PROJECT | {CI: workflow, ".ci_support/linux_python3.9.cpython.yaml": ""}
    assert edit(project, "drop 3.9")[0][CI] == workflow
    project[".ci_support/linux_python3.10.cpython.yaml"] = ""
    assert edit(project, "drop 3.9")[0][CI] == workflow.replace("3.9", "3.10")


def test_a_package_of_distutils_does_not_move_to_a_python_without_one():
    script = "add-apt-repository ppa:deadsnakes/ppa\napt-get install python3.11 python3.11-distutils\n"
    files, report = edit(settings("3.11", "3.12") | {"ci/setup.sh": script}, "drop 3.11")
    assert files["ci/setup.sh"] == script
    assert any("has no distutils" in found.message for found in report.findings)


@pytest.mark.parametrize(("build", "skip_stays"), [("cp3*-manylinux_x86_64", True), ("cp310-* cp311-*", False)])
def test_a_skip_stays_if_nothing_else_keeps_the_dropped_python_from_being_built(build, skip_stays):
    classifiers = "".join(f"    Programming Language :: Python :: 3.{minor}\n" for minor in (9, 10, 11))
    files = {
        "setup.cfg": f"[metadata]\nclassifiers =\n{classifiers}",
        "build.sh": f"export CIBW_BUILD='{build}'\nexport CIBW_SKIP='cp39-manylinux_x86_64 pp*'\n",
    }
    after, report = edit(files, "drop 3.9")
    assert ("cp39-manylinux_x86_64" in after["build.sh"]) == skip_stays
    assert any("no requires-python" in found.message for found in report.findings) == skip_stays


CALLS = {
    "make test-py{}": ("Makefile", "test-py{0}:\n\tpython{1} -m pytest\n"),
    "bazel test --config=rbe_py{} //...": (".bazelrc", "build:rbe_py{0} --action_env=BIN=python{1}\n"),
    "docker build --target py{} .": ("Dockerfile", "FROM python:{1} AS py{0}\n"),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_call_moves_with_what_it_calls(call):
    def project(minor):
        name, definition = CALLS[call]
        return {"ci/run.sh": call.format(f"3{minor}"), name: definition.format(f"3{minor}", f"3.{minor}")}

    assert edit(settings("3.9", "3.10") | project(9), "drop 3.9")[0] == settings("3.10") | project(10)


@pytest.mark.parametrize(
    ("others", "moves"),
    [
        ({}, False),
        ({"ci/again.sh": "make test-py39\n"}, False),
        ({"README.md": "Run the target test-py310.\n"}, False),
        ({"Makefile": "test-py39:\n\tpytest\nslow-test-py310:\n\tpytest\n"}, True),
        ({"Makefile": "slow-test-py310:\n\tpytest\n"}, False),
        ({"Makefile": "test-py%:\n\tpytest\n"}, True),
    ],
)
def test_a_call_moves_only_to_a_name_that_is_defined(others, moves):
    after, report = edit(settings("3.9", "3.10") | others | {"ci/run.sh": "make test-py39\n"}, "drop 3.9")
    assert after["ci/run.sh"] == ("make test-py310\n" if moves else "make test-py39\n")
    assert ("no file here defines test-py310" in str(report.findings)) != moves


def test_a_call_stays_with_a_name_that_does():
    files = {"ci/run.sh": "docker compose run test-py39\n", "compose.yml": "services:\n  test-py39:\n    build: .\n"}
    after, _ = edit(PROJECT | files, "drop 3.9")
    assert after == settings("3.10", "3.11", "3.12") | files


@pytest.mark.parametrize(
    ("name", "text", "file"),
    [
        ("CMakeLists.txt", "add_subdirectory(py311)\nadd_subdirectory(py312)\n", "py{}/CMakeLists.txt"),
        ("setup.py", "setup(packages=['pkg.py311', 'pkg.py312'])\n", "src/pkg/py{}/__init__.py"),
    ],
)
def test_a_list_of_folders_does_not_gain_one_that_is_missing(name, text, file):
    files = {name: text, file.format(311): "old\n", file.format(312): "new\n"}
    after, report = edit(PROJECT | files, "add 3.13")
    assert after[name] == text
    assert "there is no" in str(report.findings)


@pytest.mark.parametrize(("module", "moves"), [("py39.py", False), ("py39/__init__.py", False), ("other.py", True)])
def test_a_setting_that_names_a_module_stays_with_it(module, moves):
    after, _ = edit(PROJECT | {"setup.cfg": "[tool]\ntarget = py39\n", module: ""}, "drop 3.9")
    assert ("py310" in after["setup.cfg"]) == moves


def test_the_jobs_of_lists_in_an_expression_are_counted():
    axis = """${{ fromJSON(inputs.all && '["3.9", "3.10", "3.11", "3.12"]' || '["3.12"]') }}"""
    text = f"jobs:\n  test:\n    strategy:\n      matrix:\n        os: [linux, macos]\n        python: {axis}\n"
    (group,) = edit(PROJECT | {CI: text}, "drop 3.9")[1].data["jobs"]
    assert (group["gained"], group["lost"]) == ([], ["linux, 3.9", "macos, 3.9"])
