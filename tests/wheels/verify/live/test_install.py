import hashlib
import socket
import sys

import pytest

from tests.support.dists import build_wheel

LOCK = f"requirements_lock_3_{sys.version_info.minor}.txt"


def needs_lib(version):
    return f"import importlib.metadata as m; assert m.version('lib') == '{version}'"


def test_the_report_can_serve_as_evidence(verify, tmp_path):
    [entry] = verify().json["wheels"]
    content = (tmp_path / entry["path"]).read_bytes()
    assert entry == {
        "path": "my dist/demo-1.0-py3-none-any.whl",
        "sha256": hashlib.sha256(content).hexdigest(),
        "size": len(content),
        "earned_tag": "any",
        "ok": True,
        "live": "passed",
    }


def test_dependencies_are_installed_and_the_wheel_is_not_taken_from_the_index(verify, index):
    index.wheel("lib")
    index.wheel("demo", files={"demo/__init__.py": "raise ImportError"})
    assert verify(requires=["lib"], code="import lib").status == 0


def test_a_dependency_that_does_not_exist_is_the_fault_of_the_wheel(verify, index):
    result = verify(requires=["absent-lib"])
    assert (result.status, result.codes, result.live) == (1, ["install-failed"], ["failed"])
    assert "absent-lib" in result.messages


@pytest.mark.parametrize(("status", "path"), [(503, ""), (401, ""), (403, ""), (403, "/files/")])
def test_an_outage_is_not_the_fault_of_the_wheel(verify, index, status, path):
    index.wheel("lib")
    index.fail(status, path=path)
    result = verify(requires=["lib"], env={"PIP_INDEX_URL": index.url_with("me:hunter2hunter2")})
    assert (result.status, result.live) == (3, ["unable"])
    assert "hunter2" not in result.output


@pytest.mark.parametrize(("retries", "status"), [(0, 3), (1, 0)])
def test_pips_retries_apply(verify, index, retries, status):
    index.wheel("lib")
    index.fail(503, times=1)
    assert verify(requires=["lib"], env={"PIP_RETRIES": retries}).status == status


@pytest.mark.parametrize("variable", ["PIP_TIMEOUT", "PIP_DEFAULT_TIMEOUT"])
def test_pips_timeout_applies(verify, variable):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/simple"
        result = verify(requires=["lib"], env={"PIP_INDEX_URL": url, "PIP_RETRIES": 0, variable: 0.5})
    assert result.status == 3
    assert "no answer" in result.messages


def test_a_refusal_does_not_let_a_public_package_in(verify, index, make_index):
    index.wheel("lib")
    private = make_index()
    private.fail(403)
    assert verify(requires=["lib"], env={"PIP_EXTRA_INDEX_URL": private.url}).status == 3


def test_the_lock_gives_versions_and_hashes_but_not_for_the_project_itself(verify, index, tmp_path):
    old, _ = index.wheel("lib", "1.0"), index.wheel("lib", "2.0")
    others = f"demo==0.9 --hash=sha256:{'1' * 64}\nunused==1 --hash=sha256:{'2' * 64}\n"
    (tmp_path / LOCK).write_text(f"{others}lib==1.0 --hash=sha256:{old.sha256}\n")
    assert verify(requires=["lib"]).checks[f"import demo with the pins of {LOCK}"]["status"] == "passed"
    (tmp_path / LOCK).write_text(f"lib==1.0 --hash=sha256:{'0' * 64}\n")
    result = verify(requires=["lib"])
    assert (result.status, result.codes) == (1, ["install-failed"])
    assert LOCK in result.messages
    assert "Hash mismatch" in result.messages


@pytest.mark.parametrize(("works_with", "blamed"), [("1.0", "import demo failed"), ("2.0", "with the pins of")])
def test_a_failure_lists_the_versions_that_differ_from_the_locks(verify, index, tmp_path, works_with, blamed):
    for name, version in (("lib", "1.0"), ("lib", "2.0"), ("same", "1.0")):
        index.wheel(name, version)
    (tmp_path / LOCK).write_text("lib==1.0\nsame==1.0\n")
    result = verify(requires=["lib", "same"], code=needs_lib(works_with))
    assert (result.status, result.codes) == (1, ["import-failed"])
    assert result.messages.startswith(blamed)
    assert result.messages.endswith("differ in:\nlib: 2.0 plain, 1.0 locked")


def test_a_fault_that_both_installs_show_is_said_once_and_not_put_down_to_versions(verify, index, tmp_path):
    index.wheel("lib", "1.0")
    index.wheel("lib", "2.0")
    (tmp_path / LOCK).write_text("lib==1.0\n")
    assert verify(requires=["lib"], code="1 / 0").messages == "import demo failed: ZeroDivisionError: division by zero"


def test_a_lock_that_contradicts_the_wheel_counts_only_if_it_is_named(verify, index, tmp_path):
    index.wheel("lib", "1.0")
    index.wheel("lib", "2.0")
    (tmp_path / LOCK).write_text("lib==1.0\n")
    (tmp_path / "any name.txt").write_text("lib==1.0 ; os_name != 'none'\nlib==2.0 ; os_name == 'none'\n")
    assert verify(requires=["lib>=2"]).status == 0
    assert verify("--lock", "any name.txt", requires=["lib>=2"]).codes == ["install-failed"]
    assert verify("--no-lock", requires=["lib"], code=needs_lib("2.0")).status == 0
    assert verify("--no-lock", "--lock", LOCK).status == 2


def test_the_indexes_of_the_lock_and_of_the_settings_are_used(verify, make_index, tmp_path):
    first, second = make_index(), make_index()
    first.wheel("lib")
    second.wheel("other")
    (tmp_path / LOCK).write_text(f"--extra-index-url {first.url}\nlib==1.0\n")
    settings = f'[index.packages]\nother = "{second.url}"'
    assert verify(requires=["lib", "other"], code="import lib, other", settings=settings).status == 0


@pytest.mark.parametrize("output", ["locks/{python}.txt", "locks/pylock.{python}.toml"])
def test_a_lock_that_wheellock_wrote_is_used(verify, wheellock, index, tmp_path, output):
    index.wheel("lib", "1.0")
    build_wheel(tmp_path / "vendor", "local")
    (tmp_path / "requirements.in").write_text("lib\n./vendor/local-1.0-py3-none-any.whl\n")
    (tmp_path / "wheellock.toml").write_text(f'[[lock]]\noutput = "{output}"\n')
    assert wheellock("lock", "--python", f"3.{sys.version_info.minor}").status == 0
    index.wheel("lib", "2.0")
    # Users cannot get the local wheel, so only the pinned install succeeds.
    result = verify("--ignore=install-failed", requires=["lib", "local"], code=needs_lib("1.0"))
    assert (result.codes, result.live, result.checks["install"]["status"]) == ([], ["passed"], "passed")


def test_a_broken_lock_is_a_finding(verify, tmp_path):
    (tmp_path / LOCK).write_text("<<<<<<< ours\nlib==1\n=======\nlib==2\n>>>>>>> theirs\n")
    result = verify()
    assert (result.status, result.json["findings"][0]["path"]) == (1, LOCK)


def test_a_wheel_finds_the_unpublished_wheels_of_its_release(verify, tmp_path):
    build_wheel(tmp_path / "my dist", "demo-core")
    assert verify(requires=["demo-core==1.0"], code="import demo_core").live == ["passed", "passed"]


def test_extras_are_installed_and_imported_with(verify, index):
    index.wheel("cuda")
    wheel = {"requires": ['cuda; extra == "and-cuda"', 'gone; extra == "b"']}
    wheel["headers"] = ["Provides-Extra: and-cuda", "Provides-Extra: b"]
    result = verify(settings='extras = ["and_cuda"]\nsnippets = ["import cuda"]', **wheel)
    assert (result.status, result.checks["import demo [and-cuda]"]["status"]) == (0, "passed")
    assert verify(settings='extras = ["b", "typo"]', **wheel).codes == ["extra-unknown", "install-failed"]


def test_an_extra_that_breaks_another_is_inconsistent(verify, index):
    index.wheel("lib", "1.0")
    index.wheel("lib", "2.0")
    index.wheel("old", requires=["lib<2"])
    requires, headers = ['old; extra == "a"', 'lib>=2; extra == "b"'], ["Provides-Extra: a", "Provides-Extra: b"]
    result = verify(settings='extras = ["a", "b"]', requires=requires, headers=headers)
    assert result.codes == ["dependencies-inconsistent"]
    assert "lib<2" in result.messages


def test_a_wheel_for_another_platform_is_skipped(verify):
    result = verify("--strict", tag="cp339-cp339-win_arm64")
    assert (result.status, result.codes, result.live) == (0, [], ["skipped"])


def test_a_missing_python_exits_3_unless_static(verify):
    result = verify(requires_python=">=3.39")
    assert (result.status, result.codes, result.live) == (3, ["no-interpreter"], ["unable"])
    result = verify("--static", "--strict", requires_python=">=3.39")
    assert (result.status, result.codes, result.live) == (0, [], ["not-run"])


@pytest.mark.parametrize("flags", [("--ignore", "liter"), ("--bats", "absent.bats")])
def test_wrong_usage(verify, flags):
    assert verify(*flags).status == 2
