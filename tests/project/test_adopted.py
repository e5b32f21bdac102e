"""Whole commands on projects whose locks another tool made."""

import pytest

from tests.project.test_discovery import LEAF, PYPROJECT, pip_compile, uv
from tests.support.command import run_wheellock
from tests.support.dists import build_wheel
from tests.support.peers import locks_in, publish
from tests.support.trees import contents, write_tree

UV = "pip compile requirements.in -o requirements.txt"
ENGINE = "engine==1.0\n"
EXTRAS = PYPROJECT + 'optional-dependencies = { test = ["checker"], new = ["newcomer"] }\n'


class Repository:
    """A folder, and the command run in it."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        write_tree(self.root, files)

    def read(self, name="requirements.txt"):
        return (self.root / name).read_text()

    def pins(self, name="requirements.txt"):
        return [line for line in self.read(name).splitlines() if line[:1].isalpha()]

    def run(self, command, status=0):
        result = run_wheellock(*command.split(), cwd=self.root)
        assert result.status == status, result.output
        return result


@pytest.fixture
def repo(tmp_path, index):
    publish(index), publish(index, "1.1")
    for version, python in ("1.0", "cp311"), ("1.0", "cp312"), ("2.0", "cp313"):
        for platform in "manylinux_2_17_x86_64", "manylinux_2_17_aarch64", "macosx_11_0_arm64", "win_amd64":
            index.wheel("engine", version, f"{python}-{python}-{platform}")
    return Repository(write_tree(tmp_path / "repo", {"requirements.in": "leaf\n"}))


# No false pass


@pytest.mark.parametrize("marker", ['os_name == "java"', 'sys_platform == "darwin" and python_version < "3.9"'])
@pytest.mark.parametrize("header", [pip_compile("pip-compile", ""), uv(UV, "")], ids=["stated", "guessed"])
def test_a_marker_that_hides_a_needed_pin_fails_the_check_and_goes(repo, header, marker):
    repo.write({"requirements.in": "checker\n", "requirements.txt": f"{header}checker==1.0\nleaf==1.0 ; {marker}\n"})
    repo.run("lock --check", status=1)
    repo.run("lock")
    assert repo.pins() == ["checker==1.0", "leaf==1.0"]


def test_a_lock_that_is_missing_under_a_table_with_a_star_fails_the_check(repo):
    table = 'pythons = ["3.11"]\n[[lock]]\nsource = "*.in"\noutput = "*.txt"\n'
    repo.write({"wheellock.toml": table, "dev.in": "-c limits.in\nleaf\n", "limits.in": "leaf<1.1\n"})
    repo.write({"MANIFEST.in": "include LICENSE\n"})
    repo.run("lock")
    assert locks_in(repo.root).keys() == {"dev.txt", "requirements.txt"}
    (repo.root / "dev.txt").unlink()
    assert "missing-lock" in repo.run("lock --check --format=json", status=1).codes


@pytest.mark.parametrize("header", ["wheellock", "pip-compile"])
def test_a_pin_that_has_lost_an_extra_fails_the_check(repo, header):
    repo.write({"requirements.in": "tokens[crypto]\n"})
    repo.run(f"lock --python 3.11 -o requirements.txt --header {header}")
    sound = repo.read()
    repo.write({"requirements.txt": sound.replace("tokens[crypto]", "tokens")})
    repo.run("lock --check", status=1)
    repo.run("lock")
    assert repo.read() == sound


def test_an_emptied_lock_fails_the_check(repo):
    repo.write({"requirements.txt": ""})
    assert "stale" in repo.run("lock --check --format=json", status=1).codes


def test_a_change_to_the_tools_own_settings_is_seen(repo):
    body = "bus==1.0 ; sys_platform == 'linux'\nterminal==1.0 ; sys_platform == 'linux'\n"
    repo.write({"requirements.in": "terminal\n", "requirements.txt": uv(f"{UV} --universal -p 3.11", body)})
    repo.write({"pyproject.toml": "[tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\n"})
    repo.run("lock --check")
    repo.write({"pyproject.toml": ""})
    repo.run("lock --check", status=1)


def test_a_rebuilt_wheel_in_a_folder_that_only_the_lock_names_is_seen(repo):
    build_wheel(repo.root / "wheels", "mine")
    repo.write({"requirements.in": "mine\n", "requirements.txt": pip_compile("pip-compile -f wheels", "mine==1.0\n")})
    repo.run("lock --check")
    build_wheel(repo.root / "wheels", "mine", requires=["leaf"])
    repo.run("lock --check", status=1)


def test_a_guessed_target_and_a_missing_last_newline_still_get_the_quick_check(repo):
    repo.write({"requirements.in": "compat\n", "requirements.txt": uv(UV, "backport==1.0\ncompat==1.0")})
    repo.run("lock --check")
    repo.run("lock --check --offline")


# No rival, and no lock replaced by another


def test_a_lock_that_git_ignores_is_found(repo):
    repo.write({".gitignore": "*.txt\n", "requirements.txt": pip_compile("pip-compile")})
    repo.run("lock --python 3.11")
    assert locks_in(repo.root).keys() == {"requirements.txt"}


def test_a_lock_that_cannot_be_read_is_named(repo):
    repo.write({"requirements.txt": pip_compile("pip-compile").encode() + b"# caf\xe9\n"})
    before = contents(repo.root)
    assert "encoding" in repo.run("init").output
    assert "encoding" in repo.run("lock --python 3.11", status=2).output
    assert contents(repo.root) == before


def test_an_export_of_poetrys_lock_is_not_adopted(repo):
    (repo.root / "requirements.in").unlink()
    export = f'leaf==1.0 ; python_version >= "3.9" \\\n    --hash=sha256:{"0" * 64}\n'
    repo.write({"pyproject.toml": PYPROJECT, "poetry.lock": "", "requirements.txt": export})
    assert "lock" not in repo.run("init --python 3.11 --format=json").json["settings"]


def test_another_input_does_not_replace_a_lock_with_the_default_name(repo):
    lock = pip_compile("pip-compile --output-file=requirements_lock_3_11.txt requirements.in")
    repo.write({"dev.in": "cipher\n", "requirements_lock_3_11.txt": lock})
    assert "-o FILE" in repo.run("lock dev.in", status=2).output


def test_an_extra_picks_among_the_locks_of_one_source(repo):
    base, test = (f"pip compile pyproject.toml -p 3.11 {flags}" for flags in ("-o a.txt", "--extra test -o b.txt"))
    repo.write({"pyproject.toml": EXTRAS, "a.txt": uv(base), "b.txt": uv(test, f"checker==1.0\n{LEAF}")})
    repo.run("lock pyproject.toml --extra new", status=2)
    repo.run("lock pyproject.toml --extra test -U")
    assert (repo.read("a.txt"), repo.pins("b.txt")) == (uv(base), ["checker==1.1", "leaf==1.1"])


def test_a_lock_with_mixed_line_ends_keeps_each(repo):
    lock = pip_compile("pip-compile", "checker==1.0\r\nleaf==1.0\r\n")
    repo.write({"requirements.in": "checker\n", "requirements.txt": lock})
    repo.run("lock -P leaf")
    assert locks_in(repo.root) == {"requirements.txt": lock.replace("leaf==1.0", "leaf==1.1")}


def test_a_lock_with_any_suffix_is_found_but_not_its_backup(repo):
    lock = pip_compile("pip-compile -o requirements.frozen requirements.in")
    repo.write({"requirements.frozen": lock, "requirements.frozen.bak": lock})
    assert [each["output"] for each in repo.run("init --format=json").json["settings"]["lock"]] == [
        "requirements.frozen"
    ]


# Flags


def test_an_omission_is_remembered_before_the_package_is_needed(repo):
    repo.write({"requirements.txt": pip_compile("make")})
    repo.run("lock --omit cipher")
    repo.write({"requirements.in": "web\n"})
    repo.run("lock")
    assert repo.pins() == ["leaf==1.0", "tokens[crypto]==1.1", "web==1.1"]


def test_a_universal_lock_names_an_omitted_package_only_while_it_is_needed(repo):
    lock = uv(f"{UV} -p 3.11 --universal --no-emit-package cipher")
    repo.write({"requirements.txt": lock})
    repo.run("lock -U")
    assert repo.read() == lock.replace("==1.0", "==1.1")


def test_a_flag_is_remembered_beside_what_init_wrote(repo):
    command = "pip compile pyproject.toml -p 3.11 --extra test -o requirements.txt"
    repo.write({"pyproject.toml": EXTRAS, "requirements.txt": uv(command, f"checker==1.0\n{LEAF}")})
    for each in "init", "lock --extra new", "lock --check", "lock -U":
        repo.run(each)
    assert repo.pins() == ["checker==1.1", "leaf==1.1", "newcomer==1.1"]


@pytest.mark.parametrize("kind", ["", " --universal"])
def test_an_omitted_package_stays_so_until_it_is_asked_back(repo, kind):
    footer = "\n# The following packages were excluded from the output:\n# leaf\n"
    lock = uv(f"{UV} -p 3.11{kind} --no-emit-package leaf", f"checker==1.0\n{footer}")
    repo.write({"requirements.in": "checker\n", "requirements.txt": lock})
    repo.run("lock --omit leaf --no-hashes --strip-extras")
    assert repo.read() == lock
    repo.run("lock --omit=")
    assert repo.read() == uv(f"{UV} -p 3.11{kind}", "checker==1.0\nleaf==1.1\n")


def test_several_targets_are_remembered_by_another_tools_lock(repo):
    repo.write({"requirements.in": "compat\n", "requirements.txt": pip_compile("pip-compile", "compat==1.0\n")})
    repo.run("lock --python 3.9 --python 3.11")
    assert len(repo.run("lock -U --format=json").json["locks"][0]["targets"]) == 2
    assert repo.pins() == ['backport==1.1 ; python_version < "3.11"', "compat==1.1"]


# New targets


def test_a_platform_picks_its_own_lock_or_starts_one_like_its_sibling(repo):
    def lock(name, platform, body):
        return {name: uv(f"pip compile requirements.in -p 3.11 --python-platform {platform} -o {name}", body)}

    locks = lock("a.txt", "linux", "bus==1.0\nterminal==1.0\n") | lock("b.txt", "macos", "terminal==1.0\n")
    repo.write({"requirements.in": "terminal\n", **locks})
    repo.run("lock --platform macos")
    repo.run("lock --platform windows", status=2)
    assert locks_in(repo.root) == locks
    repo.run("lock --platform windows -o c.txt")
    command = "pip compile --python-platform=x86_64-pc-windows-msvc requirements.in -p 3.11 -o c.txt"
    assert repo.read("c.txt") == uv(command, "colours==1.1\nterminal==1.0\n")


def test_a_lock_of_a_series_is_named_in_full_and_gets_no_secret_of_its_siblings(repo, index):
    def lock(python, url):
        command = f"pip-compile -i {url} -o py{python.replace('.', '')}.txt requirements.in"
        return pip_compile(command, f"--index-url {url}\n\n{LEAF}", python)

    repo.write({"py311.txt": lock("3.11", index.url_with("ci:hunter2"))})
    repo.run("lock -o py312.txt")
    assert repo.read("py312.txt") == lock("3.12", index.url)


# Adding and dropping Pythons


def test_add_moves_a_blocker_through_layers_whose_inputs_are_named_for_their_python(repo):
    (repo.root / "requirements.in").unlink()
    files = {"py312.in": ENGINE, "dev-py312.in": "-c py312.txt\nengine\n"}
    files |= {f"{name[:-3]}.txt": pip_compile(f"pip-compile {name}", ENGINE, "3.12") for name in files}
    repo.write(files)
    repo.run("python add 3.13", status=1)
    repo.run("python add 3.13 --split-pins")
    assert {name: repo.read(name) for name in files} == files
    assert repo.read("dev-py313.in") == "-c py313.txt\nengine\n"
    assert [repo.pins(name)[0].split()[0] for name in ("py313.txt", "dev-py313.txt")] == ["engine==2.0"] * 2
    repo.run("lock --check")


def test_add_follows_a_constraint_that_only_the_header_names(repo):
    dev = uv("pip compile dev.in -c py312.txt -p 3.12 -o dev-py312.txt")
    base = uv("pip compile requirements.in -p 3.12 -o py312.txt")
    repo.write({"dev.in": "leaf\n", "py312.txt": base, "dev-py312.txt": dev})
    repo.run("python add 3.13")
    assert repo.read("dev-py313.txt") == dev.replace("312", "313").replace("3.12", "3.13")


@pytest.mark.parametrize("line", ["engine", "engine==1.0"])
def test_add_judges_a_universal_lock_and_forks_its_blocker(repo, line):
    repo.write({"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "requirements.in": line})
    repo.write({"requirements.txt": uv(f"{UV} --universal -p 3.11", ENGINE)})
    repo.run("python add 3.13", status=1)
    repo.run("python add 3.13 --split-pins")
    assert repo.pins() == ["engine==1.0 ; python_full_version < '3.13'", "engine==2.0 ; python_full_version >= '3.13'"]
    repo.run("lock --check --online")


def test_drop_hands_an_inputs_only_lock_to_the_next_python(repo):
    lock = pip_compile("pip-compile -o py311.txt requirements.in")
    repo.write({"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "py311.txt": lock})
    repo.run("python drop 3.11")
    assert locks_in(repo.root) == {"py312.txt": lock.replace("311", "312").replace("3.11", "3.12")}
    repo.run("lock --check")


def test_drop_keeps_a_lock_that_another_is_made_from(repo):
    repo.write({"wheellock.toml": 'pythons = ["3.11", "3.12"]\n', "dev.in": "-c py311.txt\nleaf\n"})
    repo.write(
        {
            "py311.txt": pip_compile("pip-compile -o py311.txt requirements.in"),
            "dev.txt": pip_compile("pip-compile dev.in"),
        }
    )
    assert "dev.txt is made from it" in repo.run("python drop 3.11").output
    repo.run("lock --check")


def test_the_fix_for_a_blocker_in_locks_with_fixed_names_works(repo, index):
    index.wheel("engine", "2.0")
    repo.write({"requirements.in": "engine\n", "dev.in": "-r requirements.txt\n"})
    repo.write({f"{name}.txt": pip_compile(f"pip-compile {name}.in", ENGINE) for name in ("requirements", "dev")})
    assert repo.run("python ready 3.13", status=1).output.count("Run `wheellock lock -P engine`") == 1
    repo.run("lock -P engine")
    repo.run("python ready 3.13")


def test_add_says_that_a_universal_lock_starts_later(repo):
    repo.write({"wheellock.toml": 'pythons = ["3.11"]\n', "requirements.txt": uv(f"{UV} --universal -p 3.11")})
    assert "lock -o requirements.txt --python 3.10" in repo.run("python add 3.10").output
    repo.run("lock -o requirements.txt --python 3.10")
    assert repo.read() == uv(f"{UV} --universal -p 3.10")


def test_a_new_index_line_leaves_a_command_that_ends_in_an_old_one_alone(repo, index):
    lock = pip_compile(f"pip-compile --index-url {index.url}", f"--index-url {index.url}\n\n{LEAF}")
    repo.write({"requirements.in": "--only-binary leaf\nleaf\ncipher\n", "requirements.txt": lock})
    repo.run("lock")
    assert repo.read() == lock.replace("\n\nleaf", "\n--only-binary leaf\n\ncipher==1.1\nleaf")


@pytest.mark.parametrize("likeliest", [None, "windows-amd64", "macos-arm64"])
def test_a_lock_with_markers_behind_a_script_is_not_universal_if_it_lacks_other_systems(repo, likeliest):
    if likeliest:
        repo.write({"wheellock.toml": f'platforms = ["{likeliest}"]\n'})
    lock = uv("", "bus==1.0 ; sys_platform == 'linux'\nterminal==1.0\n").replace("uv \n", "nox -s deps\n")
    repo.write({"requirements.in": "terminal\n", "requirements.txt": lock})
    for each in "lock --check", "lock --check --offline", "init", "lock -P terminal":
        repo.run(each)
    assert repo.read() == lock.replace("terminal==1.0", "terminal==1.1")


def test_a_pin_for_early_patch_releases_keeps_its_marker(repo, index):
    index.wheel("builder", requires=["leaf; python_full_version < '3.11.2'"])
    lock = uv(f"{UV} -p 3.11 --no-strip-markers", "builder==1.0\nleaf==1.0 ; python_full_version < '3.11.2'\n")
    repo.write({"requirements.in": "builder\n", "requirements.txt": lock})
    repo.run("lock --check")
    repo.run("lock --online")
    assert repo.read() == lock
