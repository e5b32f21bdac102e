"""Locks whose header, Bazel rule or Makefile records more than their inputs do."""

import json

import pytest

from tests.project.test_adopted import UV, repo  # noqa: F401
from tests.project.test_discovery import LEAF, PYPROJECT, pip_compile, uv
from tests.support.advisories import fixed_in
from tests.support.peers import run_peer

# ruff: noqa: F811


def findings(result):
    return json.loads(result.stdout)["findings"]


def follow(repo, fix, **names):
    command = fix.split("`wheellock ")[1].partition("`")[0]
    return repo.run(" ".join(names.get(word, word) for word in command.split()))


@pytest.mark.parametrize("flags", ["", "--universal --generate-hashes"])
def test_a_lock_without_dependencies_changes_as_under_uv(repo, index, flags):
    index.wheel("rival", "1.0", requires=["leaf>=9", "absent"])
    repo.write({"requirements.in": "web==1.0\nrival\nleaf\n"})
    command = f"uv {UV} --no-deps --python-version 3.11 {flags}"
    run_peer(repo.root, index, command)
    repo.run("lock --check")
    before = repo.read()
    repo.write({"requirements.in": "web==1.1\nrival\nleaf\nchecker\n"})
    repo.run("lock --check", status=1)
    repo.run("lock")
    ours = repo.read()
    repo.write({"requirements.txt": before})
    run_peer(repo.root, index, command)
    assert ours == repo.read()
    repo.run("lock --header wheellock")
    repo.run("lock -U")
    assert [pin.partition("=")[0] for pin in repo.pins()] == ["checker", "leaf", "rival", "web"]


@pytest.mark.parametrize("command", ["lock", "lock -U", "lock --check", "audit --fix --database osv"])
def test_a_table_does_not_let_a_lock_with_an_unknown_option_be_damaged(repo, command):
    lock = pip_compile("pip-compile --all-build-deps pyproject.toml", f"{LEAF}newcomer==1.0\n")
    table = '[[tool.wheellock.lock]]\nsource = "pyproject.toml"\noutput = "requirements.txt"\n'
    repo.write({"pyproject.toml": PYPROJECT + table, "requirements.txt": lock})
    repo.write({"osv/a.json": json.dumps(fixed_in("leaf", "1.1"))})
    assert "--all-build-deps" in repo.run(command, status=1).stdout
    assert repo.read() == lock


@pytest.mark.parametrize("source", ["-", "gone.in", "pins.txt"])
def test_the_fix_for_a_lock_with_no_input_adopts_it(repo, source):
    (repo.root / "requirements.in").unlink()
    repo.write({"pins.txt": pip_compile(f"pip-compile -o pins.txt {source}")})
    [finding] = findings(repo.run("lock --format=json", status=2))
    repo.write({"direct.in": "leaf\n"})
    follow(repo, finding["fix"], FILE="direct.in")
    assert repo.pins("pins.txt") == ["leaf==1.0"]
    assert repo.run("lock --check").stdout == "1 lock up to date.\n"


@pytest.mark.parametrize("command", ["make upgrade", "pip-compile"])
@pytest.mark.parametrize(
    "sed", ["sed -i.tmp '/^leaf==/d' requirements.txt", 'sed "/^[l|L]eaf==/d" ./requirements.txt >x']
)
def test_a_pin_that_the_makefile_deletes_stays_out(repo, command, sed):
    lock = pip_compile(command, "checker==1.0\n    # via -r requirements.in\n    # via checker\n")
    repo.write({"requirements.in": "checker\n", "requirements.txt": lock, "Makefile": f"upgrade:\n\t{sed}\n"})
    repo.run("lock --check")
    repo.run("lock -U")
    assert repo.pins() == ["checker==1.1"]
    assert "leaf" not in repo.read()
    repo.write({"Makefile": f"upgrade:\n\t{sed.replace('requirements', 'other')}\n"})
    repo.run("lock --check", status=1)


def test_a_deleted_pin_keeps_the_version_of_the_other_locks(repo, index):
    index.wheel("checker", "2.0", requires=["newcomer"])
    base = pip_compile("pip-compile", f"checker==1.0\n{LEAF}")
    repo.write({"requirements.in": "checker\n", "requirements.txt": base, "test.in": "-r requirements.in\n"})
    repo.write({"test.txt": pip_compile("pip-compile test.in"), "Makefile": "a:\n\tsed -i '/^checker==/d' test.txt\n"})
    repo.run("lock --check")


def test_a_lock_whose_line_for_the_project_was_deleted_stays_so(repo):
    lock = pip_compile("pip-compile", f"{LEAF}    # via shop\n")
    repo.write({"requirements.in": "-e .\n", "pyproject.toml": PYPROJECT, "requirements.txt": lock})
    repo.run("lock --check")
    repo.run("lock -U")
    assert repo.read() == lock.replace("leaf==1.0", "leaf==1.1")


def test_locks_on_another_python_are_pointed_out(repo):
    repo.write({"requirements.txt": pip_compile("pip-compile")})
    assert "other-python" in repo.run("init --python 3.12 --format=json").codes
    assert "locks-unchanged" in repo.run("python add 3.13 --format=json").codes


def test_requirements_that_a_bazel_rule_lists_are_its_input(repo):
    build = 'pip_compile(\n name = "t",\n requirements_in = [\n  "leaf<1.1",\n ],\n requirements_txt = "t.txt",\n)\n'
    lock = uv("", f"{LEAF}    # via -r tools/_t.in\n").replace("#    uv ", "#    bazel run @@//tools:t")
    repo.write({"MODULE.bazel": "", "tools/BUILD.bazel": build, "tools/t.txt": lock})
    (repo.root / "requirements.in").unlink()
    repo.run("init")
    repo.run("lock")
    assert repo.read("tools/t.txt") == lock
    repo.write({"tools/BUILD.bazel": build.replace('"leaf<1.1"', '"leaf>1", "cipher"')})
    assert "tools/BUILD.bazel:4 asks for leaf>1" in repo.run("lock --check", status=1).stdout
    repo.run("lock")
    assert repo.read("tools/t.txt").endswith(
        "cipher==1.1\n    # via -r tools/_t.in\nleaf==1.1\n    # via -r tools/_t.in\n"
    )


@pytest.mark.parametrize("header", ["wheellock", "pip-compile"])
def test_an_address_that_a_flag_gave_is_never_written(repo, make_index, header):
    private = make_index()
    private.wheel("leaf", "0.5")
    repo.run(f"lock --python 3.11 -o requirements.txt --header {header} --extra-index-url {private.url}")
    assert repo.pins() == ["leaf==0.5 \\"]
    assert private.base not in repo.read()


def test_an_index_that_changes_no_pin_changes_no_lock(repo, make_index):
    repo.write({"requirements.txt": pip_compile("pip-compile")})
    assert "Nothing to write" in repo.run(f"lock --extra-index-url {make_index().url}").stdout


NATIVE = {
    "uv.lock": '[[package]]\nname = "Leaf"\nversion = "1.0"\n'
    '[[package]]\nname = "web"\nversion = "1.0"\nsource.editable = "."',
    "poetry.lock": '[[package]]\nname = "leaf"\nversion = "1.0"\nfiles = [{file = "a", hash = "sha256:0"}]\n',
    "pdm.lock": '[[package]]\nname = "leaf"\nversion = "1.0"\n',
    "Pipfile.lock": '{"_meta": {}, "default": {"leaf": {"version": "==1.0", "hashes": []}}}',
}


@pytest.mark.parametrize("name", NATIVE)
def test_a_project_managers_lock_is_audited_and_never_written(repo, name):
    (repo.root / "requirements.in").unlink()
    repo.write({name: NATIVE[name], "osv/a.json": json.dumps(fixed_in("leaf", "1.1"))})
    repo.write({"osv/b.json": json.dumps(fixed_in("web", "1.1", "DEMO-2"))})
    report = json.loads(repo.run("audit --fix --database osv --format=json", status=1).stdout)
    assert [(each["name"], each["locks"]) for each in report["advisories"]] == [("leaf", [name])]
    assert repo.read(name) == NATIVE[name]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PYPROJECT},
        {"pyproject.toml": PYPROJECT, "uv.lock": NATIVE["uv.lock"]},
        {"pyproject.toml": "[tool.ruff]\n", "setup.cfg": "[metadata]\nname = a\n[options]\ninstall_requires = leaf\n"},
        {"requirements.txt": "leaf\n"},
        {"ci/requirements.in": "leaf\n"},
    ],
)
@pytest.mark.parametrize("command", ["lock", "outdated"])
def test_a_project_with_no_locks_is_told_how_to_start(repo, files, command):
    (repo.root / "requirements.in").unlink()
    repo.write({**files, "wheellock.toml": 'pythons = ["3.11"]\n'})
    [finding] = findings(repo.run(f"{command} --format=json", status=2))
    follow(repo, finding["fix"])
    assert repo.run("lock --check").stdout == "1 lock up to date.\n"


@pytest.mark.parametrize("licence", ["# Licence.\n\n", "# Licence.\n"])
def test_comments_around_our_header_stay(repo, licence):
    repo.run("lock --python 3.11 -o requirements.txt -P leaf==1.0")
    repo.write({"requirements.txt": licence + repo.read().replace("#\nleaf", "#\n# A note.\nleaf")})
    repo.run("lock -U")
    assert repo.read().startswith(f"{licence}#\n# This file is autogenerated by wheellock")
    assert "#\n# A note.\nleaf==1.1" in repo.read()
    repo.run("lock --check --offline")


def test_a_universal_lock_never_takes_a_package_from_another_platforms_index(repo, make_index):
    vendor = make_index()
    vendor.wheel("leaf", "1.0+cpu")
    source = "[tool.uv.sources]\nleaf = { index = 'cpu', marker = 'sys_platform == \"linux\"' }\n"
    table = f"[[tool.uv.index]]\nname = 'cpu'\nurl = '{vendor.url}'\nexplicit = true\n"
    repo.write({"pyproject.toml": PYPROJECT + source + table})
    lock = "lock pyproject.toml --python 3.11 --no-hashes -o requirements.txt"
    assert "uv-source" in repo.run(f"{lock} --universal", status=1).stdout
    repo.run(f"{lock} --no-universal --platform linux-x86_64 --platform macos-arm64")
    assert sorted(repo.pins()) == ['leaf==1.0+cpu ; sys_platform == "linux"', 'leaf==1.1 ; sys_platform == "darwin"']


def test_a_header_with_bare_carriage_returns_is_read(repo):
    repo.write({"requirements.txt": pip_compile("pip-compile --no-emit-index-url", python="3.9").replace("\n", "\r")})
    assert repo.run("lock --check --format=json").json["locks"][0]["python"] == "3.9"


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_a_universal_lock_for_other_systems_than_this_one_is_sound(repo, index, system):
    settings = f"[tool.uv]\nenvironments = [\"sys_platform == '{system}'\"]"
    repo.write({"requirements.in": "terminal\n", "pyproject.toml": settings})
    run_peer(repo.root, index, f"uv {UV} --universal --python-version 3.11")
    repo.run("lock --check")
    repo.write({"requirements.in": "terminal\nleaf\n"})
    repo.run("lock --check", status=1)


def test_a_header_with_no_last_newline_keeps_its_command(repo):
    repo.write({"requirements.in": "terminal\n", "requirements.txt": uv(f"{UV} --universal -p 3.11", "").rstrip()})
    repo.run("lock")
    assert "colours==1.1 ; sys_platform == 'win32'" in repo.pins()
    repo.run("lock --check")
