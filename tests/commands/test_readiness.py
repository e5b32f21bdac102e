import subprocess
import tomllib

import pytest

from tests.support.binaries import HOST
from tests.support.programs import needs
from tests.support.trees import contents, pins

SETTINGS = 'pythons = ["3.11", "3.12"]\n'


def native(index, name, version, *minors, sdist=True, **options):
    for minor in minors:
        index.wheel(name, version, f"cp3{minor}-cp3{minor}-{HOST}", **options)
    if sdist:
        index.sdist(name, version, **options)


@pytest.fixture
def project(tmp_path, index, wheellock):
    """Locks the given input. ``array`` has wheels for 3.13 from 2.1; ``capped`` allows it from 2.0."""
    native(index, "array", "1.0", 11, 12)
    native(index, "array", "2.0", 11, 12)
    native(index, "array", "2.1rc1", 11, 12, 13)
    native(index, "array", "2.1", 11, 12, 13)
    native(index, "array", "3.0", 11, 12, 13)
    index.wheel("capped", "1.0", requires_python="<3.13")
    index.wheel("capped", "2.0")
    index.wheel("plain")

    def make(requirements):
        (tmp_path / "wheellock.toml").write_text(SETTINGS)
        (tmp_path / "requirements.in").write_text(requirements)
        assert wheellock("lock").status == 0
        return tmp_path

    return make


def statuses(result):
    return {pin["name"]: pin["status"] for pin in result.json["pins"]}


def test_each_pin_gets_its_status_and_nothing_is_built(project, index, wheellock):
    native(index, "fast", "1.0", 11, 12, 13)
    index.sdist("source")
    project('array == 1.0\nplain\nfast\nsource\ncapped == 1.0 ; python_version < "3.13"\n')
    index.requests.clear()
    result = wheellock("python", "ready", "3.13", "--format", "json")
    assert statuses(result) == {
        "array": "blocked",
        "plain": "pure",
        "fast": "wheel",
        "source": "source",
        "capped": "unneeded",
    }
    assert (result.status, index.downloads()) == (1, [])


def test_a_blocker_names_the_first_stable_version_and_the_line(project, wheellock):
    project("plain\narray == 1.0\ncapped < 2\n")
    array, capped = wheellock("python", "ready", "3.13", "--format", "json").json["findings"]
    assert (array["path"], array["line"], capped["line"]) == ("requirements.in", 2, 3)
    assert "2.1 is the first" in array["message"]
    assert "needs Python <3.13; 2.0 is the first" in capped["message"]


def test_a_blocker_names_the_dependant_that_holds_it(project, index, wheellock):
    index.wheel("frames", "1.0", requires=["array<2"])
    project("frames\n")
    (pin, _) = wheellock("python", "ready", "3.13", "--format", "json").json["pins"]
    assert pin["held_by"] == ["frames==1.0 (needs array<2)"]


def test_what_only_old_pythons_depend_on_does_not_block(project, index, wheellock):
    index.wheel("backport", requires=["array==1.0"])
    index.wheel("app", requires=['backport; python_version < "3.13"'])
    project("app\n")
    result = wheellock("python", "ready", "3.13", "--format", "json")
    assert (result.status, statuses(result)["array"]) == (0, "unneeded")


def test_an_outage_is_not_a_verdict(project, index, wheellock):
    project("plain\n")
    index.fail(403)
    assert wheellock("python", "ready", "3.13").status == 3


@pytest.mark.parametrize("requirements", ["array == 1.0\n", "plain\nmissing ; python_version >= '3.13'\n"])
def test_add_changes_nothing_unless_the_lock_can_be_made(project, wheellock, requirements):
    root = project(requirements)
    before = contents(root)
    assert wheellock("python", "add", "3.13").status == 1
    assert contents(root) == before


def test_allow_sdist_keeps_the_pin(project, wheellock):
    root = project("array == 1.0\n")
    assert wheellock("python", "add", "3.13", "--allow-sdist").status == 0
    assert pins(root / "requirements_lock_3_13.txt") == {"array": "1.0"}


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("array == 1.0  # why", 'array == 1.0 ; python_version < "3.13"  # why', "array == 2.1"),
        ("Array~=1.0", 'Array~=1.0 ; python_version < "3.13"', "Array~=2.1"),
        ("array >= 1, \\\n  < 2", 'array >= 1, < 2 ; python_version < "3.13"', "array >= 2.1"),
        ("array==1.*", 'array==1.* ; python_version < "3.13"', "array==2.*"),
    ],
)
def test_split_pins_gives_the_new_python_the_nearest_version(project, wheellock, line, old, new):
    root = project(f"{line}\nplain")
    assert wheellock("python", "add", "3.13", "--split-pins").status == 0
    assert (root / "requirements.in").read_text() == f'{old}\n{new} ; python_version >= "3.13"\nplain'
    assert [pins(root / f"requirements_lock_3_{minor}.txt")["array"] for minor in (11, 12, 13)] == ["1.0", "1.0", "2.1"]
    assert wheellock("lock", "--check", "--offline").status == 0
    assert wheellock("python", "ready", "3.13").status == 0


def test_split_pins_moves_a_dependant_as_far_as_it_must(project, index, wheellock):
    for version, bound in (("1.0", "<2"), ("1.1", "<2"), ("1.2", "<3"), ("1.3", "<4")):
        index.wheel("frames", version, requires=[f"array{bound}"])
    root = project("frames==1.0 ; os_name == 'posix' or os_name == 'nt'\n")
    assert wheellock("python", "add", "3.13", "--split-pins").status == 0
    assert pins(root / "requirements_lock_3_13.txt") == {"array": "2.1", "frames": "1.2"}
    assert pins(root / "requirements_lock_3_12.txt") == {"array": "1.0", "frames": "1.0"}


def test_split_pins_edits_pyproject_beside_the_other_edits(project, tmp_path, wheellock):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "demo"\ndependencies = [\n  "array==1.0",  # why\n]\n\n'
        f'[tool.wheellock]\n{SETTINGS}[[tool.wheellock.lock]]\nsource = "pyproject.toml"\n'
    )
    assert wheellock("lock").status == 0
    assert wheellock("python", "add", "3.13", "--split-pins").status == 0
    document = tomllib.loads((tmp_path / "pyproject.toml").read_text())
    assert document["project"]["dependencies"] == [
        "array==1.0 ; python_version < '3.13'",
        "array==2.1 ; python_version >= '3.13'",
    ]
    assert document["tool"]["wheellock"]["pythons"] == ["3.11", "3.12", "3.13"]
    assert wheellock("lock", "--check", "--offline").status == 0


def test_an_older_python_gets_the_nearest_older_version(project, index, wheellock):
    for version, floor in (("1.0", "3.8"), ("1.1", "3.9"), ("2.0", "3.11")):
        index.wheel("modern", version, requires_python=f">={floor}")
    root = project("modern==2.0\n")
    assert wheellock("python", "add", "3.10", "--split-pins").status == 0
    assert (root / "requirements.in").read_text().endswith('modern==1.1 ; python_version <= "3.10"\n')


def test_a_line_split_by_hand_is_no_blocker(project, wheellock):
    root = project('array == 1.0 ; python_version < "3.13"\narray >= 2 ; python_version >= "3.13"\n')
    assert wheellock("python", "add", "3.13").status == 0
    assert pins(root / "requirements_lock_3_13.txt") == {"array": "2.1"}


@needs("git")
def test_a_dry_run_is_the_diff_of_the_real_run(project, wheellock):
    root = project("array == 1.0\n")
    before = contents(root)
    diff = wheellock("python", "add", "3.13", "--split-pins", "--dry-run").stdout
    assert contents(root) == before
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=root, check=True)
    assert "already added" in wheellock("python", "add", "3.13", "--split-pins").stdout
    assert wheellock("lock", "--check", "--offline").status == 0


@pytest.mark.parametrize("json", [True, False])
def test_with_no_cache_each_page_is_fetched_once_and_any_spelling_of_a_version_counts(
    project, index, wheellock, tmp_path, json
):
    native(index, "padded", "1.0.0", 11, 12)
    native(index, "padded", "01.0", 13, sdist=False)
    native(index, "near", "1.1", 11, 12)
    project("padded\nnear\nplain\n")
    native(index, "near", "1.10", 13)
    index.json, index.requests = json, []
    result = wheellock("python", "ready", "3.13", "--format=json", env={"WHEELLOCK_CACHE_DIR": str(tmp_path / "new")})
    assert statuses(result) == {"padded": "wheel", "near": "blocked", "plain": "pure"}
    pages = [path for path in index.requests if path.startswith("/simple/")]
    assert sorted(pages) == ["/simple/near/", "/simple/padded/", "/simple/plain/"]


def test_a_cached_wheel_that_has_gone_is_not_counted(project, index, wheellock):
    project("plain\n")
    index.wheel("plain", "2.0")
    index.remove(index.files["plain"]["plain-1.0-py3-none-any.whl"])
    assert statuses(wheellock("python", "ready", "3.13", "--format=json")) == {"plain": "blocked"}
