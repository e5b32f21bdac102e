import pytest

from tests.support.locking import OWN, said


def publish(index, name, *versions, **contents):
    return [index.wheel(name, version, **contents) for version in versions]


def test_pre_releases(either, index):
    publish(index, "nightly", "3.0.0.dev1", "3.0.5.dev2", "3.1.0.dev1")
    publish(index, "only-pre", "0.9", "1.0b1")
    for name in ("named", "named-below", "plain"):
        publish(index, name, "1.0", "2.0rc1")
    index.wheel("app", requires=["only-pre>0.9", "named-below>=1.0rc1"])
    either.write("nightly ~= 3.0.0.dev\napp\nnamed>=1.0rc1\nplain\n")
    either.lock()
    expected = {"nightly": "3.0.5.dev2", "only-pre": "1.0b1", "named": "2.0rc1", "named-below": "2.0rc1"}
    assert either.pins() == {"app": "1.0", "plain": "1.0", **expected}


def test_pre_and_prefer_binary_in_the_input(either, index):
    publish(index, "app", "1.0", "2.0rc1"), index.wheel("lib", "1.0"), index.sdist("lib", "2.0")
    either.write("--pre\n--prefer-binary\napp\nlib\n")
    either.lock()
    assert either.pins() == {"app": "2.0rc1", "lib": "1.0"}


def test_the_whole_of_requires_python(either, index):
    for name, specifier in [("upper", f"<{OWN.dotted}"), ("hole", f"!={OWN.dotted}.*"), ("patch", f">={OWN.dotted}.1")]:
        index.wheel(name, "1.0"), index.wheel(name, "2.0", requires_python=specifier)
    index.wheel("unlisted", "1.0")
    index.wheel("unlisted", "2.0", requires_python="<3").requires_python = None
    either.write("upper\nhole\npatch\nunlisted\n")
    result = either.lock()
    assert either.pins() == {"upper": "1.0", "hole": "1.0", "patch": "1.0", "unlisted": "1.0"}
    assert "2.0 needs Python" in said(result, "patch-level")


def test_yanks(either, index):
    for name in ("open", "exact", "below"):
        index.wheel(name, "1.0"), index.wheel(name, "2.0", yanked="broken")
    later = index.wheel("later", requires=["below==2.0"])
    either.write("open\nexact==2.0\nlater\n")
    assert either.lock().codes == ["yanked"] * 2
    assert either.pins() == {"open": "1.0", "exact": "2.0", "later": "1.0", "below": "2.0"}
    later.yanked = True
    assert either.lock("--check", "--online").codes == ["yanked"] * 3


def test_unknown_extras_and_local_versions_are_reported(either, index):
    publish(index, "torch", "1.0", "1.0+cpu", "1.0+cu121"), publish(index, "exact", "1.0+cpu", "1.0+cu121")
    either.write("torch==1.0\nexact[nope]==1.0+cpu\n")
    result = either.lock()
    assert either.pins() == {"torch": "1.0+cu121", "exact": "1.0+cpu"}
    assert "1.0+cpu" in said(result, "local-version")
    assert said(result, "unknown-extra").startswith("requirements.in:2:")


def test_a_pin_does_not_slide_to_a_local_version(project, index):
    index.wheel("torch")
    project.write("torch\n")
    project.lock()
    index.wheel("torch", "1.0+cpu")
    assert project.lock("--online").codes == ["local-version"]
    assert project.pins() == {"torch": "1.0"}


def test_a_newcomer_yields_to_pins_and_a_forced_move_is_the_least(either, index):
    index.wheel("lib"), index.wheel("other"), index.wheel("app", requires=["lib", "other"])
    either.write("app\n")
    either.lock()
    index.wheel("lib", "2.0"), index.wheel("other", "2.0"), index.wheel("app", "2.0", requires=["lib", "other"])
    index.wheel("new", "1.0", requires=["lib"]), index.wheel("new", "2.0", requires=["lib>=2", "app"])
    either.write("new\napp\n")
    either.lock()
    assert either.pins() == {"new": "1.0", "app": "1.0", "lib": "1.0", "other": "1.0"}
    either.write("new>=2\napp\n")
    either.lock()
    assert either.pins() == {"new": "2.0", "app": "1.0", "lib": "2.0", "other": "1.0"}


def test_upgrades(project, index, wheellock):
    index.wheel("app", requires=["lib"]), publish(index, "lib", "1.0"), index.wheel("other")
    project.write("other\nlib\napp\n")
    project.lock()
    index.wheel("app", "2.0", requires=["lib>=2"]), index.wheel("lib", "2.0"), publish(index, "other", "2.0", "3.0")
    project.lock("-P", "other<3")
    assert project.pins() == {"app": "1.0", "lib": "1.0", "other": "2.0"}
    assert "1.0 -> 2.0" in wheellock("lock", "-P", "App").stdout
    assert project.pins() == {"app": "2.0", "lib": "2.0", "other": "2.0"}
    assert "other" in said(project.lock("-P", "othr", status=2), "unknown-package")
    project.lock("-U")
    assert project.pins()["other"] == "3.0"


@pytest.mark.parametrize(("settings", "beta"), [("", "1.0b2"), ('nightlies = { tb-nightly = "tb" }', "1.0b1")])
def test_nightlies(project, index, settings, beta):
    index.wheel("tb-nightly", "1.0a1"), index.wheel("beta", "1.0b1"), index.wheel("lib")
    project.write("tb-nightly\nbeta\nlib\n"), project.write(settings, "wheellock.toml")
    project.lock()
    index.wheel("tb-nightly", "1.0a2"), index.wheel("beta", "1.0b2"), index.wheel("lib", "2.0")
    project.lock("--nightlies")
    assert project.pins() == {"tb-nightly": "1.0a2", "beta": beta, "lib": "1.0"}


def test_exclude_newer(project, index):
    old = index.wheel("app", "1.0", uploaded="2024-05-01T23:00:00.5Z")
    (
        index.sdist("app", "1.0", uploaded="2024-06-01T00:00:00Z"),
        index.wheel("app", "2.0", uploaded="2024-05-02T00:00:00Z"),
    )
    project.write("app\n")
    project.lock("--exclude-newer=2024-05-01")
    assert project.hashes("app") == {old.sha256}
    index.json = False
    assert "no-upload-time" in project.lock("--exclude-newer=2024-05-02").codes


def test_a_conflict_names_the_target_and_the_lines(either, index):
    index.wheel("app", requires=["middle"]), index.wheel("middle", requires=["lib<2"]), index.wheel("bystander")
    publish(index, "lib", "1.0", "2.0")
    either.write("bystander\napp\nlib>=2\n")
    message = said(either.lock(status=1), "conflict")
    assert all(
        part in message for part in (str(OWN), "app (requirements.in:2)", "lib>=2 (requirements.in:3)", "middle")
    )
    assert "bystander" not in message


def test_all_locks_are_written_or_none(project, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0", requires_python=">=3.12")
    project.write("app<2\n")
    project.lock(pythons=["3.11", "3.12"])
    project.write("app>=2\n")
    result = project.lock(pythons=(), status=1)
    assert "requirements.in:1: cannot lock for 3.11" in said(result, "no-version")
    assert "needs Python >=3.12" in said(result, "no-version")
    assert "No lock was written" in result.json["summary"]
    assert project.pins("3.12") == {"app": "1.0"}


def test_a_dependency_by_url_must_be_in_the_input(project, index):
    url = index.url_of(index.wheel("lib"))
    index.wheel("app", requires=[f"lib @ {url}"])
    project.write("app\n")
    assert project.lock(status=1).codes == ["url-dependency"]
    project.write(f"app\nlib @ {url}\n")
    project.lock()
    assert f"lib @ {url}" in project.body()


def test_versions_that_pip_would_pass_over(project, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0", requires=["lib >= 1.*.*"])
    index.wheel("app", "3.0", "cp38-cp38-win32")
    project.write("app\n")
    project.lock()
    assert project.pins() == {"app": "1.0"}


def test_ambient_settings_do_not_steer(either, index):
    publish(index, "app", "1.0", "2.0")
    either.write("app\n"), either.write('[tool.uv.pip]\nresolution = "lowest"\n', "pyproject.toml")
    (either.root / "links").mkdir()
    limits = either.write("app<2", "limits.txt")
    either.lock(env={"UV_RESOLUTION": "lowest", "PIP_CONSTRAINT": limits, "PIP_FIND_LINKS": either.root / "links"})
    assert either.body().startswith("app==2.0")


def test_a_conflict_says_why_a_dependency_cannot_be_used(project, index):
    index.wheel("app", requires=["native ; extra == 'fast'"], headers=["Provides-Extra: fast"])
    index.wheel("native", "1.0", "cp38-cp38-win32")
    project.write("app[fast]\n")
    assert "native 1.0 has no sdist, and no wheel that fits" in said(project.lock(status=1), "conflict")


def test_a_conflict_with_a_file_named_by_url(project, index):
    url = index.url_of(index.wheel("lib"))
    index.wheel("app", requires=["lib>=2"])
    project.write(f"app\nlib @ {url}\n")
    assert "lib (requirements.in:2)" in said(project.lock(status=1), "conflict")


def test_an_upgrade_does_not_move_a_dependant_and_says_so(project, index):
    index.wheel("app", requires=["lib<2"]), index.wheel("lib")
    project.write("app\n")
    project.lock()
    index.wheel("app", "2.0", requires=["lib"]), index.wheel("lib", "2.0")
    assert "app needs lib<2" in said(project.lock("-P", "lib"), "held-back")
    assert project.pins() == {"app": "1.0", "lib": "1.0"}
