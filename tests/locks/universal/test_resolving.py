"""What a universal lock keeps, and what it must not."""

import pytest
from packaging.requirements import Requirement

from tests.locks.universal.support import lines, parse
from wheellock.core.python import Python
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.request import Upgrade
from wheellock.system.interpreters import find_interpreter

SOUND = """\
app==1.0
    # via -r requirements.in
arrays==1.0 ; python_full_version < '3.12'
    # via app
arrays==2.0 ; python_full_version >= '3.12'
    # via app
colours==1.0 ; sys_platform == 'win32'
    # via app
leaf==1.0
    # via app
"""
LINES = lines(parse(SOUND))


@pytest.fixture
def app(universal, index):
    index.wheel("app", requires=["arrays", "leaf", 'colours; platform_system == "Windows"'])
    for name in "arrays", "colours", "leaf":
        index.wheel(name)
    index.wheel("arrays", "2.0", requires_python=">=3.12")
    index.wheel("leaf", "2.0")
    universal.wanted = ["app"]
    return universal


def limits(*texts):
    return tuple(Entry(Requirement(text), constraint=True) for text in texts)


@pytest.mark.parametrize(
    ("now", "then"),
    [
        ("leaf==1.0", "leaf==1.0"),
        ("sys_platform == 'win32'", 'platform_system == "Windows"'),
        ("sys_platform == 'win32'", "os_name == 'nt'"),
        ("python_full_version", "python_version"),
        ("leaf==1.0", "leaf==2.0"),
        ("leaf==1.0", "leaf==1.0 ; python_version >= '3.8' and python_version < '4'"),
        ("leaf==1.0", "leaf==1.0 ; sys_platform == 'linux'\n    # via app\nleaf==2.0 ; sys_platform != 'linux'"),
        ("leaf==1.0", "leaf==1.0 ; sys_platform == 'linux'\n    # via app\nleaf==1.0 ; sys_platform != 'linux'"),
        ("leaf==1.0", "leaf==0.1 ; python_version < '3.9'\n    # via app\nleaf==1.0 ; python_version >= '3.9'"),
        ("-r requirements.in", "-r /another/machine/requirements.in"),
    ],
)
def test_a_sound_lock_comes_back_as_it_is_with_no_resolver(app, now, then):
    old = SOUND.replace(now, then)
    resolution = app.resolve(old, hashes=None)
    assert (list(resolution.pins), resolution.findings, app.runs) == (parse(old), (), 0)


@pytest.mark.parametrize(
    ("sound", "broken"),
    [
        ("colours==1.0 ; sys_platform == 'win32'\n    # via app\n", ""),
        ("arrays==1.0 ; python_full_version < '3.12'\n    # via app\n", ""),
        ("'win32'", "'darwin'"),
        (" ; sys_platform == 'win32'", ""),
        ("'win32'", "'win32' and platform_machine == 'AMD64'"),
        ("sys_platform == 'win32'", "python_version < '3'"),
        ("< '3.12'", "< '3.11'"),
        ("< '3.12'", "< '3.13'"),
        (">= '3.12'", ">= '3.11'"),
        (">= '3.12'", ">= '3.12.1'"),
        ("arrays==1.0", "arrays==2.0"),
        ("leaf==1.0", "leaf==1.0 ; sys_platform == 'linux'\nleaf==1.0"),
        ("leaf==1.0", "spare==1.0\nleaf==1.0"),
        ("leaf==1.0", "spare==1.0 ; sys_platform == 'aix'\nleaf==1.0"),
    ],
)
def test_a_broken_lock_is_mended(app, sound, broken):
    assert app.lock(SOUND.replace(sound, broken)) == LINES


def test_an_upgrade_keeps_the_spelling_of_markers_that_mean_the_same(app, index):
    index.wheel("arrays", "3.0", requires_python=">=3.13")
    index.wheel("colours", "2.0")
    old = SOUND.replace("python_full_version", "python_version").replace("sys_platform == 'win32'", 'os_name == "nt"')
    assert app.lock(old, names=["arrays", "colours"])[1:5] == [
        "arrays==1.0 ; python_version < '3.12'",
        "arrays==2.0 ; python_full_version == '3.12.*'",
        "arrays==3.0 ; python_full_version >= '3.13'",
        'colours==2.0 ; os_name == "nt"',
    ]


def test_a_plain_upgrade_needs_no_resolver(app):
    assert (app.lock(SOUND, names=["leaf"]), app.runs) == ([*LINES[:-1], "leaf==2.0"], 0)


def test_lines_for_older_pythons_stay_and_no_new_marker_reaches_them(app, index):
    index.wheel("arrays", "3.0", requires_python=">=3.13")
    assert app.lock(SOUND, python="3.12", names=["arrays"])[1:4] == [
        "arrays==1.0 ; python_full_version < '3.12'",
        "arrays==2.0 ; python_full_version >= '3.12' and python_full_version < '3.13'",
        "arrays==3.0 ; python_full_version >= '3.13'",
    ]


def test_lines_for_other_systems_stay_until_their_dependant_goes(app):
    only_linux = {"environments": ("sys_platform == 'linux'",)}
    assert app.lock(SOUND, **only_linux) == LINES
    app.wanted = ["leaf"]
    assert app.lock(SOUND, **only_linux) == ["leaf==1.0"]


@pytest.mark.parametrize(
    ("setting", "rules"),
    [
        (
            """environments = ["os_name == 'nt'", "os_name == 'posix'"]""",
            {"environments": ("os_name == 'nt'", "os_name == 'posix'")},
        ),
        ('fork-strategy = "fewest"', {"fork_strategy": "fewest"}),
        (
            """required-environments = ["sys_platform == 'darwin'"]""",
            {"required_environments": ("sys_platform == 'darwin'",)},
        ),
    ],
)
def test_uvs_settings_are_honoured(app, index, setting, rules):
    index.wheel("leaf", "3.0", "py3-none-win_amd64")
    usual = lines(parse(app.uv()))
    (app.root / "pyproject.toml").write_text(f"[tool.uv]\n{setting}\n")
    theirs = app.uv()
    assert app.lock(**rules) == lines(parse(theirs)) != usual
    runs = app.runs
    assert (app.lock(theirs, **rules), app.runs) == (lines(parse(theirs)), runs)


def test_a_local_version_is_forked_from_the_platforms_that_it_lacks(universal, index):
    index.wheel("engine", "2.0+cpu", "cp312-cp312-manylinux_2_28_x86_64")
    index.wheel("engine", "2.0", "cp312-cp312-macosx_11_0_arm64")
    universal.wanted = ["engine"]
    ours = universal.lock()
    assert ours == lines(parse(universal.uv()))
    assert len(ours) == 2


def test_a_release_with_wheels_for_older_pythons_alone_is_passed_over(universal, index):
    index.wheel("engine", "1.0", "cp38-abi3-win_amd64")
    index.wheel("engine", "2.0", "cp39-cp39-win_amd64")
    index.wheel("engine", "3.0", "py2-none-any")
    universal.wanted = ["engine"]
    assert universal.lock() == lines(parse(universal.uv())) == ["engine==1.0"]


def test_an_omitted_package_is_followed_but_not_written(app):
    old = SOUND.partition("app==1.0\n    # via -r requirements.in\n")[2]
    assert (app.lock(old, omitted=frozenset({"app"})), app.runs) == (LINES[1:], 0)


@pytest.mark.parametrize("written", ["kit[all]==1.0", "kit[all,fast]==1.0"])
def test_extras_that_a_package_asks_of_itself_may_be_written_or_not(universal, index, written):
    index.wheel("kit", requires=['kit[fast]; extra == "all"', 'leaf; extra == "fast"'], headers=["Provides-Extra: all"])
    index.wheel("leaf")
    universal.wanted = ["kit[all]"]
    assert (universal.lock(f"{written}\nleaf==1.0"), universal.runs) == ([written, "leaf==1.0"], 0)


def test_a_stripped_lock_is_told_its_extras(universal, index):
    index.wheel("kit", headers=["Provides-Extra: all"])
    universal.wanted = ["kit", "kit[all]; os_name == 'nt'"]
    assert universal.lock("kit==1.0", keep_extras=False) == ["kit[all]==1.0"]
    assert universal.lock("kit==1.0") == ["kit==1.0", "kit[all]==1.0 ; os_name == 'nt'"]


def test_exclude_newer_holds_for_pins_and_a_cooldown_does_not(app, index):
    index.wheel("leaf", "3.0", uploaded="2999-01-01T00:00:00Z")
    old = SOUND.replace("leaf==1.0", "leaf==3.0")
    assert app.lock(old, rules={"exclude_newer": "2025-01-01"})[-1] == "leaf==2.0"
    assert app.lock(old, rules={"exclude_newer": "7d"})[-1] == "leaf==3.0"
    assert app.lock(SOUND, names=["leaf"], rules={"exclude_newer": "7d"})[-1] == "leaf==2.0"


def test_the_smallest_move_is_made_for_each_marker(app, index):
    for version in "3.0", "4.0":
        index.wheel("leaf", version)
    assert app.lock(SOUND, upgrade=Upgrade(limits=limits("leaf>1"), smallest=True))[-1] == "leaf==2.0"
    split = limits("leaf>1,<3; python_version < '3.11'", "leaf>2; python_version >= '3.11'")
    assert app.lock(SOUND, upgrade=Upgrade(limits=split, smallest=True))[-2:] == [
        "leaf==2.0 ; python_full_version < '3.11'",
        "leaf==3.0 ; python_full_version >= '3.11'",
    ]


@pytest.mark.skipif(not find_interpreter(Python(3, 10)), reason="needs Python 3.10")
def test_a_chosen_sdist_is_built_and_no_other(universal, index):
    index.sdist("old", "1.0", dynamic="[\"leaf<2; os_name == 'nt'\"]")
    index.sdist("old", "0.9", dynamic="1 / 0")
    index.wheel("leaf"), index.wheel("leaf", "2.0")
    universal.wanted = ["old"]
    assert universal.resolve(rules={"may_build": False}).obstacle.code == "needs-build"
    assert universal.lock() == ["leaf==1.0 ; os_name == 'nt'", "old==1.0"]


def test_a_locked_sdist_that_does_not_build_here_needs_what_the_lock_says(universal, index):
    index.sdist("old", dynamic="1 / 0")
    index.wheel("leaf")
    universal.wanted = ["old"]
    old = "leaf==1.0 ; os_name == 'nt'\n    # via old\nold==1.0\n    # via -r requirements.in\n"
    resolution = universal.resolve(old, hashes=None)
    assert list(resolution.pins) == parse(old)
    assert [each.code for each in resolution.findings] == ["assumed-dependencies"]


def test_pins_are_checked_as_in_any_lock(app, index):
    old = app.uv()
    index.wheel("colours", files={"replaced.py": ""})
    index.files["app"]["app-1.0-py3-none-any.whl"].yanked = True
    index.remove(index.files["leaf"]["leaf-2.0-py3-none-any.whl"])
    assert [each.code for each in app.resolve(old).findings] == ["yanked", "hash-changed", "pin-vanished"]


def test_a_cap_on_the_oldest_python_is_ignored_as_in_uv_but_reported(universal, index):
    index.wheel("dated", requires_python="<3.10")
    universal.wanted = ["dated"]
    resolution = universal.resolve()
    assert (lines(resolution.pins), [each.code for each in resolution.findings]) == (
        ["dated==1.0"],
        ["requires-python"],
    )


def test_a_conflict_names_the_environments_that_have_it(app):
    app.wanted = ["arrays>=2; sys_platform == 'win32'", "arrays<2; sys_platform != 'win32'"]
    [finding] = app.resolve().findings
    assert finding.code == "conflict"
    assert "cannot lock where " in finding.message
    assert "win32" in finding.message
    assert "Python>=3.12" in finding.message


def test_a_dependency_by_url_is_refused_and_never_fetched(universal, index):
    address = index.url_of(index.wheel("leaf"))
    index.wheel("app", requires=[f"leaf @ {address} ; os_name == 'nt'"])
    universal.wanted = ["app"]
    assert [each.code for each in universal.resolve().findings] == ["url-dependency"]
    assert not index.downloads()


def test_a_dependency_by_url_is_no_fault_in_a_release_that_is_passed_over(universal, index):
    index.wheel("app", "2.0", requires=[f"leaf @ {index.base}/leaf-1.0.tar.gz"]), index.wheel("app")
    index.wheel("plugin", requires=["app<2"])
    universal.wanted = ["app", "plugin"]
    assert universal.lock() == ["app==1.0", "plugin==1.0"]


def test_an_index_that_is_down_is_an_obstacle(app, index):
    index.fail(403, path="colours")
    resolution = app.resolve(SOUND)
    assert (resolution.pins, bool(resolution.obstacle)) == (None, True)
