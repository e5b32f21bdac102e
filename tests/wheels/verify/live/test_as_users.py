"""Other Pythons, inner extensions, libraries of dependencies, and builds from the sdist."""

import pytest

from tests.support.binaries import ARCH, CPYTHON, EXTENSION_SUFFIX, extension, library, rpath
from tests.support.dists import build_wheel
from tests.support.locking import OWN
from tests.support.sdists import build_sdist

MANYLINUX = f"{CPYTHON}-{CPYTHON}-manylinux_2_34_{ARCH}"
ONE_PYTHON = f"=={OWN}.*"


def test_the_far_end_of_the_promised_pythons_is_imported_under(verify, other_python):
    low, high = sorted((OWN, other_python))
    wheel = {"requires_python": f">={low},<3.{high.minor + 1}"}
    result = verify(code=f"import sys; assert sys.version_info[1] != {other_python.minor}", **wheel)
    assert result.messages == f"under Python {other_python}, import demo failed: AssertionError"


def test_the_pythons_that_were_not_tried_are_named(verify):
    result = verify(requires_python=f">={OWN}", headers=["Classifier: Programming Language :: Python :: 3.15"])
    [skipped] = [name for name, check in result.checks.items() if check["status"] == "skipped"]
    tried = [name for name in result.checks if name.startswith("import demo under")]
    assert "3.15" in skipped or tried == ["import demo under Python 3.15"]
    assert str(OWN) not in skipped


def test_a_wheel_for_pypy_is_skipped(verify):
    result = verify(tag=f"pp311-pypy311_pp73-manylinux_2_17_{ARCH}")
    assert (result.status, result.live) == (0, ["skipped"])


def test_a_yanked_dependency_is_a_warning(verify, index):
    index.wheel("lib", yanked=True)
    result = verify(requires=["lib==1.0"], requires_python=ONE_PYTHON)
    assert (result.status, result.codes) == (0, ["dependency-yanked"])


@pytest.mark.parametrize(
    ("name", "head", "importer", "expected"),
    [
        ("_solver", "int solve(void) { return 1; }", "from . import _solver", (0, [])),
        ("_solver", "int solve(void);", "from . import _solver", (1, ["extension-failed"])),
        ("solver", "int solve(void);", "", (1, ["extension-failed"])),
        ("_solver", "int solve(void);", "", (0, ["extension-failed"])),
        (
            "solver",
            "int solve(void);",
            "try: from . import solver\nexcept ImportError: pass",
            (0, ["extension-failed"]),
        ),
        ("_solver", "int solve(void);", "import optional_framework", (0, [])),
    ],
)
def test_an_extension_that_the_top_level_does_not_reach_is_loaded(verify, name, head, importer, expected):
    binary = extension("-s", name=name, head=head, value="solve()")
    result = verify(
        files={"demo/inner/__init__.py": importer, f"demo/inner/{name}{EXTENSION_SUFFIX}": binary}, tag=MANYLINUX
    )
    assert (result.status, result.codes) == expected


def test_an_extension_that_crashes_does_not_hide_the_next(verify):
    crash = "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }"
    files = {
        f"demo/first{EXTENSION_SUFFIX}": extension("-s", name="first", head=crash),
        f"demo/second{EXTENSION_SUFFIX}": extension("-s", name="second", head="int solve(void);", value="solve()"),
    }
    first, second = verify(files=files, tag=MANYLINUX).messages.splitlines()
    assert "demo.first crashed" in first
    assert "undefined symbol: solve" in second


@pytest.mark.parametrize(("flags", "expected"), [((), (0, [])), (("-lgomp",), (1, ["library-missing"]))])
def test_a_dependency_excuses_only_the_libraries_that_it_brings(verify, index, flags, expected):
    brought = {f"tensor/lib/{name}": library(name) for name in ("libtensor.so", "libcore.so")}
    index.wheel("tensor", tag=MANYLINUX, files=brought)
    binary = extension("-s", rpath("$ORIGIN/../tensor/lib"), *flags, link=tuple(brought.values()))
    result = verify(files={f"demo/_native{EXTENSION_SUFFIX}": binary}, tag=MANYLINUX, requires=["tensor"])
    assert (result.status, result.codes) == expected
    assert result.live == ["failed" if flags else "passed"]


def test_no_code_sees_the_password_of_an_index(wheellock, make_index, tmp_path):
    private, spy = make_index(login=("ci", "hunter2hunter2")), "import os; assert 'hunter2' not in str(os.environ)\n"
    private.wheel("lib", files={"lib.py": spy})
    build_sdist(
        tmp_path / "dist", {"demo/__init__.py": "import lib"}, requires=["lib"], needs=["lib"], prelude="import lib\n"
    )
    (tmp_path / "wheellock.toml").write_text(f'[index]\nextra-urls = ["{private.url_with("ci:${TOKEN}")}"]\n')
    result = wheellock("verify", "dist", "--format=json", env={"TOKEN": "hunter2hunter2"})
    assert (result.codes, result.json["sdists"][0]["live"]) == ([], "passed")


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"prelude": "open('requirements.txt')\n"}, "build-failed", "FileNotFoundError"),
        ({"needs": ["absent-tool"]}, "build-failed", "absent-tool"),
        ({"prelude": "import time; time.sleep(60)\n"}, "build-failed", "time limit"),
        ({"files": {"demo/__init__.py": "import absent"}}, "import-failed", "as built from the sdist"),
        ({"files": {"demo/cli.py": ""}, "packed": ["demo/__init__.py"]}, "module-not-packed", "demo.cli"),
    ],
)
def test_an_sdist_is_built_and_its_wheel_imported(wheellock, index, tmp_path, options, code, words):
    path = build_sdist(tmp_path / "dist", **options)
    (tmp_path / "wheellock.toml").write_text(f"wheels.build-timeout = {3 if words == 'time limit' else 600}")
    assert wheellock("verify", path, "--static").status == 0
    [finding] = wheellock("verify", path, "--format=json").json["findings"]
    assert (finding["code"], words in finding["message"]) == (code, True)


def test_one_traceback_is_printed_once(wheellock, tmp_path):
    for tag in ("py3-none-any", f"{CPYTHON}-none-any", f"py3-none-manylinux_2_17_{ARCH}"):
        build_wheel(tmp_path / "dist", tag=tag, files={"demo/__init__.py": "1 / 0"})
    output = wheellock("verify", "dist").stdout
    assert (output.count("Traceback"), output.count("[import-failed]"), output.count("demo 1.0")) == (1, 1, 1)
    assert "passed" not in output


def test_a_lock_for_one_python_of_many_is_tried_under_that_python(verify, index, tmp_path, other_python):
    index.wheel("lib", "1.0")
    index.wheel("lib", "2.0", files={"lib/__init__.py": "new = 1"})
    (tmp_path / "wheellock.toml").write_text(f'pythons = ["{OWN}", "{other_python}"]')
    (tmp_path / f"requirements_lock_{other_python.slug}.txt").write_text("lib==1.0\n")
    assert verify(requires=["lib"], code="from lib import new").messages.startswith("with the pins of")


def test_an_undefined_symbol_is_found_behind_a_failed_import(verify):
    files = {
        f"demo/_solver{EXTENSION_SUFFIX}": extension("-s", name="_solver", head="int solve(void);", value="solve()")
    }
    result = verify(code="import undeclared\nfrom . import _solver", files=files, tag=MANYLINUX)
    assert result.codes == ["import-failed", "extension-failed"]
    assert "the symbol solve is undefined" in result.messages


def test_an_sdist_that_builds_an_empty_wheel_does_not_pass_in_silence(wheellock, tmp_path):
    path = build_sdist(tmp_path / "dist", packed=[])
    assert wheellock("verify", path, "--format=json").codes == ["no-code"]


def test_the_sdist_must_build_the_data_that_the_wheel_has(wheellock, tmp_path):
    code = {"demo/__init__.py": ""}
    build_wheel(tmp_path / "dist", files=code | {"demo/templates/page.html": ""}, requires_python=ONE_PYTHON)
    build_sdist(tmp_path / "dist", code, requires_python=ONE_PYTHON)
    [finding] = wheellock("verify", "dist", "--format=json").json["findings"]
    assert (finding["code"], "demo/templates/" in finding["message"]) == ("data-not-in-sdist", True)


def test_a_script_that_leads_nowhere_is_reported_once(verify):
    files = {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\ndemo = demo.cli:main\n"}
    assert verify(files=files, requires_python=ONE_PYTHON).codes == ["entry-point-missing"]


DJANGO = {
    "django/__init__.py": "def setup(): ...",
    "django/core/exceptions.py": "class ImproperlyConfigured(Exception): ...",
    "django/conf.py": "from django.core.exceptions import ImproperlyConfigured\n"
    "class Settings:\n"
    "    def configure(self, **values): self.__dict__.update(values)\n"
    "    def __getattr__(self, name): raise ImproperlyConfigured('settings are not configured')\n"
    "settings = Settings()",
}


@pytest.mark.parametrize(
    ("rest", "expected"),
    [("", (0, "passed")), ("settings.OF_THE_USER", (0, "skipped")), ("import undeclared", (1, "failed"))],
)
def test_a_django_app_is_imported_inside_a_project(verify, index, rest, expected):
    index.wheel("django", files=DJANGO)
    code = f"from django.conf import settings\nsettings.SECRET_KEY\n{rest}"
    result = verify(code=code, requires=["django"], requires_python=ONE_PYTHON)
    assert (result.status, *result.live) == expected


@pytest.mark.parametrize(("code", "expected"), [("import demo.gone", "module-missing"), ("print 1", "syntax-too-new")])
def test_an_import_that_fails_as_the_static_checks_said_is_reported_once(verify, code, expected):
    result = verify(code=code, requires_python=f">={OWN}")
    assert (result.codes, result.live) == ([expected], ["failed"])


@pytest.mark.parametrize(("module", "fails"), [("demo", False), ("undeclared", True)])
def test_the_imports_of_a_script_file_are_tried_and_it_is_not_run(verify, module, fails):
    script = {"demo-1.0.data/scripts/run": f"#!python\nimport {module}\nraise SystemExit(1)"}
    result = verify("--ignore=not-executable", files=script, requires_python=ONE_PYTHON)
    assert ("script-failed" in result.codes) == fails


@pytest.mark.parametrize(
    ("python", "expected"), [("cp39", (["syntax-too-new"], ["failed"])), ("cp310", ([], ["skipped"]))]
)
def test_of_wheels_for_one_python_each_the_oldest_is_parsed_on_any_machine(verify, python, expected):
    result = verify(code="match 1:\n    case 1: pass", tag=f"{python}-{python}-win_ia64", requires_python=">=3.9")
    assert (result.codes, result.live) == expected
