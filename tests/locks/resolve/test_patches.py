import pytest

from tests.support.locking import OWN, said

LATE = f">={OWN.dotted}.90"
EARLY = f"python_full_version < '{OWN.dotted}.90'"


def severities(result):
    return [each["severity"] for each in result.json["findings"] if each["code"] == "patch-level"]


@pytest.mark.parametrize("on_the_page", [True, False])
def test_a_lock_installs_on_early_patch_releases(either, index, on_the_page):
    index.wheel("app", "1.0", requires=[f"backport ; {EARLY}"]), index.wheel("backport")
    index.wheel("app", "2.0", requires_python=LATE).requires_python = LATE if on_the_page else None
    either.write("app\n")
    assert severities(either.lock()) == ["note"]
    assert either.pins() == {"app": "1.0", "backport": "1.0"}
    either.install()
    assert either.lock("--check", "--online").codes == []


def test_a_later_patch_is_taken_where_nothing_else_will_do_and_then_stays(either, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0", requires_python=LATE)
    either.write("app\n")
    either.lock()
    assert LATE in said(either.lock("-P", "app>=2.0"), "patch-level")
    index.wheel("app", "3.0", requires_python=LATE)
    assert severities(either.lock("-U")) == ["warning"]
    assert either.pins() == {"app": "3.0"}


def test_needs_that_clash_between_patches_follow_the_newest(either, index):
    index.wheel("app", requires=[f"lib<2 ; {EARLY}", f"lib>=2 ; {EARLY.replace('<', '>=')}"])
    index.wheel("lib", "1.0"), index.wheel("lib", "2.0")
    either.write("app\n")
    assert "also needs lib<2" in said(either.lock(), "patch-level")
    assert either.pins() == {"app": "1.0", "lib": "2.0"}
    either.lock("--check", "--online")


def test_a_lock_made_under_a_later_patch_is_adopted_as_it_is(project, index):
    file = index.wheel("app", requires=[f"backport ; {EARLY}"])
    index.wheel("backport")
    project.write("app\n"), project.write(f"app==1.0 --hash=sha256:{file.sha256}\n", project.path().name)
    assert severities(project.lock("--check")) == ["warning"]


def test_a_broken_patch_that_is_singled_out_holds_nothing_back(project, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0", requires_python=f"!={OWN.dotted}.0")
    project.write("app\n")
    assert severities(project.lock()) == ["note"]
    assert project.pins() == {"app": "2.0"}


def test_a_marker_for_later_patches_does_not_hide_a_pin_from_its_dependant(project, index):
    index.wheel("app", requires=["lib"]), index.wheel("lib")
    project.write(f"app\nlib ; {EARLY.replace('<', '>=')}\n")
    project.lock()
    project.install()


def test_a_file_named_by_url_may_need_a_later_patch(either, index):
    either.write(f"app @ {index.url_of(index.wheel('app', requires_python=LATE))}\n")
    assert severities(either.lock()) == ["warning"]
