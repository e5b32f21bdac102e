"""How much work a search takes, and which sdists it builds."""

import pytest

from tests.locks.resolve.sdists import SETUP, old_sdist
from wheellock.core.platform import Platform
from wheellock.locks.resolve.request import Upgrade

FOREIGN = Platform.parse("linux-s390x")


def publish_family(index, shape, size=80):
    """Members that must all have one version, and a bystander that a careless search would move too."""
    names = [f"member{number}" for number in range(size)]
    for version in "123":
        for at, name in enumerate(names):
            needed = names[at + 1 : at + 2] if shape == "chain" else names[1:] if at == 0 else []
            index.wheel(name, version, requires=[f"{each}=={version}" for each in needed])
        index.wheel("newcomer", version, requires=[f"bystander>={version}"]), index.wheel("bystander", version)
    return names


@pytest.mark.parametrize("shape", ["star", "chain"])
@pytest.mark.parametrize("way", ["shortcut", "uv"])
def test_a_family_moves_in_a_bounded_number_of_runs(resolving, no_shortcut, index, shape, way):
    names = publish_family(index, shape, 80 if way == "shortcut" else 12)
    if way == "uv":
        no_shortcut()
    locked = " ".join(f"{name}==1" for name in [*names, "bystander"])
    answer = resolving("newcomer member0>=2 bystander", locked=locked)
    assert answer.pins == {**dict.fromkeys(names, "3"), "bystander": "1", "newcomer": "1"}
    assert resolving.runs.total() <= (6 if way == "uv" else 0)


def test_packages_that_cap_each_other_are_upgraded_together(resolving, index):
    for version in "12":
        index.wheel("app", version, requires=[f"lib=={version}"]), index.wheel("lib", version)
    upgrade = Upgrade(names=frozenset({"app", "lib"}))
    assert resolving("lib app", locked="app==1 lib==1", upgrade=upgrade).pins == {"app": "2", "lib": "2"}


def test_an_upgrade_goes_as_far_as_it_can(resolving, index):
    index.wheel("app", "1"), index.wheel("app", "2", requires=["lib>=2"]), index.wheel("app", "3", requires=["absent"])
    index.wheel("lib", "1"), index.wheel("lib", "2")
    answer = resolving("app lib", locked="app==1 lib==1", upgrade=Upgrade(names=frozenset({"app"})))
    assert answer.pins == {"app": "2", "lib": "2"}


def test_an_upgrade_does_not_read_the_releases_in_between(resolving, index):
    for version in range(1, 60):
        index.wheel("sdk", str(version), requires=[f"core=={version}"]), index.wheel("core", str(version))
    answer = resolving("sdk", locked="sdk==1 core==1", upgrade=Upgrade(names=frozenset({"sdk"})))
    assert answer.pins == {"sdk": "59", "core": "59"}
    assert len(index.requests) < 20


def test_an_upgrade_past_many_impossible_releases_takes_the_newest_that_fits(resolving, index):
    for version in range(1, 12):
        index.wheel("app", str(version), requires=["absent"] if version > 3 else [])
    assert resolving("app", locked="app==1", upgrade=Upgrade(names=frozenset({"app"}))).pins == {"app": "3"}


def test_a_pin_moves_rather_than_let_in_a_pre_release(resolving, index):
    index.wheel("new", "0.1a1"), index.wheel("new", "1", requires=["lib>=2"])
    index.wheel("lib", "1"), index.wheel("lib", "2")
    assert resolving("lib new", locked="lib==1").pins == {"lib": "2", "new": "1"}


def test_a_cap_lowers_the_package_and_not_its_dependant_without_end(resolving, index):
    """As with numpy and numba: the oldest versions of the dependant have no cap, and nobody wants them."""
    index.wheel("grid", "1"), index.wheel("grid", "2"), index.wheel("speedup", "1")
    for version in range(2, 12):
        index.wheel("speedup", str(version), requires=["grid<2"])
    assert resolving("grid speedup").pins == {"grid": "1", "speedup": "11"}
    assert not resolving.runs


def test_two_packages_that_pin_a_third_meet(resolving, index):
    """As with boto3 and aiobotocore."""
    for version in range(1, 60):
        index.wheel("sdk", str(version), requires=[f"core=={version}"]), index.wheel("core", str(version))
    for version in range(1, 10):
        index.wheel("aio", str(version), requires=[f"core>={version},<={version + 1}"])
    assert resolving("sdk aio").pins == {"sdk": "10", "aio": "9", "core": "10"}
    assert not resolving.runs


def test_a_yanked_version_that_a_later_dependant_pins(resolving, index):
    index.wheel("lib", "1"), index.wheel("lib", "2", yanked=True), index.wheel("app", requires=["lib==2"])
    assert resolving("lib app").pins == {"lib": "2", "app": "1.0"}


def test_a_yanked_version_is_not_taken_for_a_dependant_that_was_not(resolving, index):
    index.wheel("app", "2", requires=["lib>=2"]), index.wheel("app", "1", requires=["lib==2", "absent"])
    index.wheel("lib", "2", yanked=True)
    assert resolving("app").codes == ["conflict"]


def test_sdists_that_were_backtracked_to_and_do_not_build_are_passed_over(resolving, index, tmp_path):
    index.wheel("grid", "1"), index.wheel("grid", "2"), index.wheel("speedup", "20", requires=["grid<2"])
    for version in range(1, 10):
        index.sdist("speedup", str(version), dynamic=f"open({str(tmp_path / f'built{version}')!r}, 'w') and 1 / 0")
    assert resolving("grid speedup").pins == {"grid": "1", "speedup": "20"}
    assert len(list(tmp_path.glob("built*"))) <= 3


def test_an_older_wheel_than_an_sdist_that_does_not_build_is_reported(resolving, index):
    index.wheel("app", "3", requires=["absent"]), index.sdist("app", "2", dynamic="1 / 0"), index.wheel("app", "1")
    answer = resolving("app")
    assert (answer.pins, answer.codes) == ({"app": "1"}, ["build-failed"])
    assert resolving("app>=2").obstacle.code == "build-failed"


def test_a_broken_archive_is_fatal_only_as_a_first_choice(resolving, index):
    index.wheel("app", "3", requires=["absent"]), index.wheel("app", "1")
    index.sdist("app", "2").data = b"not an archive"
    assert resolving("app").pins == {"app": "1"}
    assert resolving("app<3").codes == ["bad-distribution"]


def test_an_index_that_fails_is_fatal_even_while_backtracking(resolving, index):
    index.wheel("app", "3", requires=["absent"]), index.wheel("app", "2"), index.wheel("app", "1")
    index.fail(401, path="app-2")
    assert resolving("app").obstacle


def test_another_targets_wheel_speaks_for_an_sdist_that_cannot_be_built_here(resolving, index):
    index.wheel("app", tag="cp38-cp38-win32", requires=["lib"]), index.sdist("app", dynamic="1 / 0"), index.wheel("lib")
    for platform in None, FOREIGN:
        answer = resolving("app", platform=platform)
        assert (answer.pins.keys(), answer.codes) == ({"app", "lib"}, ["assumed-dependencies", "no-wheel"])


@pytest.mark.parametrize(
    ("script", "is_locked"),
    [
        ("setup(install_requires=['lib'])", True),
        ("setup(scripts=[] if sys.platform == 'win32' else ['run'])", True),
        ("setup(install_requires=['lib'] if sys.platform == 'win32' else [])", False),
    ],
)
def test_an_sdist_is_built_for_another_platform_unless_it_asks_which_that_is(resolving, index, script, is_locked):
    old_sdist(index, "app", {"setup.py": script}, builds=["lib"]), index.wheel("lib")
    answer = resolving("app", platform=FOREIGN)
    if is_locked:
        assert (answer.pins.keys(), answer.codes) == ({"app", "lib"}, ["assumed-dependencies"])
    else:
        assert answer.obstacle.code == "no-interpreter"


def test_pip_tools_runs_only_where_the_order_of_search_matters(resolving, index):
    index.wheel("app", requires=["lib<2"]), index.wheel("lib", "1"), index.wheel("lib", "2")
    rules = {"resolver": "pip-tools"}
    assert resolving("app", rules=rules).pins == {"app": "1.0", "lib": "1"}
    assert not resolving.runs
    assert resolving("lib app", rules=rules).pins == {"app": "1.0", "lib": "1"}
    assert resolving.runs == {"pip-tools": 1}


@pytest.mark.parametrize(
    ("members", "is_read"),
    [
        ({"setup.py": f"{SETUP}install_requires=['lib'])"}, True),
        ({"setup.py": f"{SETUP})", "setup.cfg": "[options]\ninstall_requires =\n  lib\n"}, True),
        ({"setup.py": f"{SETUP}install_requires=needs())"}, False),
        ({"setup.py": f"{SETUP}install_requires=['lib'])", "app.egg-info/requires.txt": "lib\nother\n"}, False),
        ({"setup.py": f"{SETUP})", "setup.cfg": "[options]\ninstall_requires = file: OUTSIDE\n"}, False),
    ],
)
def test_plain_scripts_are_read_and_not_run(resolving, index, tmp_path, members, is_read):
    (outside := tmp_path / "needs.txt").write_text("lib\n")
    old_sdist(index, "app", {name: text.replace("OUTSIDE", str(outside)) for name, text in members.items()})
    index.wheel("lib"), index.wheel("other")
    answer = resolving("app", rules={"may_build": False})
    assert answer.pins == {"app": "1.0", "lib": "1.0"} if is_read else answer.obstacle.code == "needs-build"
