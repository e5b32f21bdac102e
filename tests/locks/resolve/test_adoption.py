"""The pins of a sound lock stay, whatever wheellock's own rules would have chosen."""

import pytest
from packaging.version import Version

from tests.locks.resolve.sdists import old_sdist
from tests.support.locking import OWN
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.request import HashRules, Upgrade

EVERYTHING = Upgrade(everything=True)


def pin(name, version, *files, via=()):
    return Pin(name, Version(version), frozenset(file.sha256 for file in files), via=via)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"requires_python": f">=3.6,<{OWN.dotted}"}, "requires-python"),
        ({"requires_python": "~=3.6.1"}, "requires-python"),
        ({"requires_python": f">={OWN.dotted}.90"}, "patch-level"),
        ({"yanked": True}, "yanked"),
        ({"tag": "py3-none-linux_s390x"}, "no-wheel"),
        ({"requires": ["lib (>=1.0.*)"]}, "invalid-metadata"),
        ({"requires": ["lib>dev"]}, "invalid-metadata"),
    ],
)
def test_a_pin_that_would_not_be_chosen_stays_until_it_is_upgraded(resolving, index, fields, code):
    index.wheel("app", "1.0", requires=["lib"]), index.wheel("lib")
    index.wheel("app", "2.0", **{"requires": ["lib"], **fields})
    answer = resolving("app", locked="app==2.0 lib==1.0")
    assert (answer.pins, answer.codes) == ({"app": "2.0", "lib": "1.0"}, [code])
    assert resolving("app").pins["app"] == "1.0"
    if code != "patch-level":
        assert resolving("app", locked="app==2.0 lib==1.0", upgrade=EVERYTHING).pins["app"] == "1.0"
    assert not resolving.runs


@pytest.mark.parametrize("fields", [{"requires_python": ">=3.99"}, {"tag": "cp399-cp399-linux_x86_64"}])
def test_a_pin_for_another_python_is_not_sound(resolving, index, fields):
    index.wheel("app", "1.0"), index.wheel("app", "2.0", **fields)
    assert resolving("app", locked="app==2.0").pins == {"app": "1.0"}


def test_invalid_metadata_is_locked_where_nothing_else_will_do(resolving, index):
    index.wheel("app", requires=["lib (>=2.*,<3)"])
    index.wheel("lib", "1.0"), index.wheel("lib", "2.0"), index.wheel("lib", "3.0")
    answer = resolving("app")
    assert (answer.pins, answer.codes) == ({"app": "1.0", "lib": "2.0"}, ["invalid-metadata"])


def test_what_an_old_pin_always_needed_is_told_only_in_detail(resolving, index):
    index.sdist("app"), index.wheel("app", tag="cp38-cp38-win32")
    assert [(each.code, each.minor) for each in resolving("app").findings] == [("no-wheel", False)]
    assert [(each.code, each.minor) for each in resolving("app", locked="app==1.0").findings] == [("no-wheel", True)]


def test_a_pre_release_and_the_spelling_of_a_version_stay(resolving, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0rc1"), index.wheel("lib", "1.0.0")
    assert resolving("app lib", locked="app==2.0rc1 lib==1.0").pins == {"app": "2.0rc1", "lib": "1.0"}


def test_a_lock_made_for_the_first_patch_release_stays(resolving, index):
    index.wheel("app", requires=[f"late ; python_full_version >= '{OWN.dotted}.1'"]), index.wheel("late")
    answer = resolving("app", locked="app==1.0")
    assert (answer.pins, answer.codes) == ({"app": "1.0"}, ["patch-level"])


def test_only_the_pins_are_asked_for(resolving, index):
    for version in "123":
        index.wheel("app", version, requires=["lib"]), index.wheel("lib", version)
    resolving("app", locked="app==1 lib==2")
    fetched = sorted(path.rstrip("/").rpartition("/")[2].partition("-py3")[0] for path in index.requests)
    assert fetched == ["app", "app-1", "lib", "lib-2"]


def test_a_subset_of_the_hashes_stays(resolving, index):
    wheel, _ = index.wheel("app"), index.sdist("app")
    answer = resolving("app", locked=[pin("app", "1.0", wheel)])
    assert (answer.packages["app"].files.keys(), answer.codes) == ({wheel.sha256}, ["late-files"])


@pytest.mark.parametrize(("lost", "severity"), [("sdist", "warning"), ("wheel", "error")])
def test_a_mirror_may_lack_files_of_another_tools_lock_but_not_the_targets(resolving, index, lost, severity):
    files = {"wheel": index.wheel("app"), "sdist": index.sdist("app")}
    index.remove(files[lost])
    if lost == "wheel":
        index.wheel("app", files={"app.py": "replaced"})
    locked = [pin("app", "1.0", *files.values())]
    [finding] = resolving("app", locked=locked, hashes=HashRules(tolerates_unlisted=True)).findings
    assert (finding.code, finding.severity) == ("hash-changed", severity)
    assert [each.severity for each in resolving("app", locked=locked).findings] == ["error"]


def test_a_broken_wheel_is_no_sound_pin(resolving, index):
    index.metadata, index.wheel("app").data = False, b"not a wheel"
    assert resolving("app", locked="app==1.0").codes == ["bad-distribution"]


# Omitted packages


def test_an_omitted_package_moves_nothing(resolving, index):
    index.wheel("app", requires=["engine"]), index.wheel("old"), index.wheel("new")
    index.wheel("engine", "1.0", requires=["old"]), index.wheel("engine", "2.0", requires=["new"])
    locked = [pin("app", "1.0"), pin("old", "1.0", via=("engine",))]
    answer = resolving("app", locked=locked, omitted=frozenset({"engine", "unused"}))
    assert (answer.pins, answer.codes) == ({"app": "1.0", "engine": "1.0", "old": "1.0"}, [])
    assert not resolving.runs
    assert "/simple/unused/" not in index.requests


# Sdists


def test_a_pin_is_not_built_where_a_wheel_agrees_with_the_lock(resolving, index):
    index.wheel("app", tag="cp38-cp38-win32", requires=["lib"]), index.sdist("app", dynamic="1 / 0"), index.wheel("lib")
    answer = resolving("app", locked="app==1.0 lib==1.0", rules={"may_build": False})
    assert (answer.pins, answer.codes) == ({"app": "1.0", "lib": "1.0"}, ["no-wheel"])
    assert not index.downloads()


@pytest.mark.parametrize("via", [("app",), ()])
@pytest.mark.parametrize("requires", [["other"], []])
def test_a_pin_is_built_where_a_wheel_disagrees_with_the_lock(resolving, index, requires, via):
    index.wheel("app", tag="cp38-cp38-win32", requires=requires), index.sdist("app", dynamic="['lib']")
    index.wheel("lib"), index.wheel("other")
    assert resolving("app", locked=[pin("app", "1.0"), pin("lib", "1.0", via=via)]).pins == {"app": "1.0", "lib": "1.0"}


def test_a_pin_is_not_built_where_its_egg_info_agrees_with_the_lock(resolving, index):
    old_sdist(index, "app", {"app.egg-info/requires.txt": "lib\n", "setup.py": "1 / 0"}), index.wheel("lib")
    assert resolving("app", locked="app==1.0 lib==1.0", rules={"may_build": False}).pins.keys() == {"app", "lib"}
    assert resolving("app", locked="app==1.0", rules={"may_build": False}).obstacle.code == "needs-build"


@pytest.mark.parametrize("via", [("app",), ()])
def test_a_pin_that_does_not_build_here_keeps_its_dependencies(resolving, index, via):
    index.sdist("app", dynamic="1 / 0"), index.wheel("lib")
    answer = resolving("app", locked=[pin("app", "1.0"), pin("lib", "1.0", via=via)])
    assert (answer.pins, answer.codes) == ({"app": "1.0", "lib": "1.0"}, ["assumed-dependencies"])


@pytest.mark.parametrize("locked", [None, "app==1.0"])
def test_where_no_code_may_run_a_needed_build_is_an_obstacle(resolving, index, tmp_path, locked):
    index.sdist("app", dynamic=f"open({str(tmp_path / 'built')!r}, 'w') and []")
    answer = resolving("app", locked=locked, rules={"may_build": False})
    assert (answer.pins, answer.obstacle.code) == (None, "needs-build")
    assert not (tmp_path / "built").exists()


# Several indexes


@pytest.fixture
def later(resolving, make_index):
    resolving.indexes.append(make_index())
    return resolving.indexes[-1]


@pytest.mark.parametrize("hashed", [True, False])
def test_a_pin_stays_on_a_later_index_until_it_moves(resolving, index, later, hashed):
    index.wheel("certs", "1.0"), later.wheel("certs", "3.0")
    file = later.wheel("certs", "2.0")
    locked = [pin("certs", "2.0", *[file][:hashed])]
    answer = resolving("certs", locked=locked)
    assert (answer.packages["certs"].files.keys(), answer.codes) == ({file.sha256}, ["index-collision"])
    assert resolving("certs", locked=locked, upgrade=EVERYTHING).pins == {"certs": "1.0"}


def test_the_hash_tells_which_index_a_pin_is_on(resolving, index, later):
    first, second = index.wheel("lib"), later.wheel("lib", files={"lib.py": "other"})
    for files in [first], [second], [first, second]:
        answer = resolving("lib", locked=[pin("lib", "1.0", *files)])
        assert answer.packages["lib"].files.keys() == {file.sha256 for file in files}
        assert answer.codes == ["index-collision"]
    assert resolving("lib", locked="lib==1.0").packages["lib"].files.keys() == {first.sha256}


def test_a_namesake_on_a_later_index_does_not_stand_in_for_a_lost_pin(resolving, index, later):
    lost = index.wheel("lib", "2.0")
    index.remove(lost), index.wheel("lib", "1.0"), later.wheel("lib", "2.0", files={"lib.py": "other"})
    assert "pin-vanished" in resolving("lib", locked=[pin("lib", "2.0", lost)]).codes


@pytest.mark.parametrize("line", ["lib>=2", "app"])
def test_a_lock_that_the_first_index_blocks_names_the_other(resolving, index, later, line):
    index.wheel("lib", "1.0"), later.wheel("lib", "2.0"), index.wheel("app", requires=["lib>=2"])
    [finding] = resolving(line).findings
    assert f"{later.url} has lib 2.0" in finding.message
    assert "[index.packages]" in finding.fix


def test_a_mirror_is_no_collision_unless_it_is_ahead(resolving, index, later):
    later.publish(index.wheel("lib"))
    assert resolving("lib").codes == []
    later.wheel("lib", "2.0")
    assert resolving("lib").codes == ["index-collision"]
