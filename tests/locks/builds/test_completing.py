"""Real builds and real git, with in-tree backends so that little need come from the index."""

import base64
import shutil
import subprocess

import pytest

from tests.support.index import BACKEND
from tests.support.locking import OWN
from tests.support.trees import contents, write_tree
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.platform import Platform, host_platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.session import IndexSession
from wheellock.locks.builds.builder import Builder
from wheellock.locks.builds.completing import complete_inputs
from wheellock.locks.inputs.reading import read_inputs
from wheellock.system.pip_settings import PipSettings

PASSWORD = "hunter2-hunter2"


def built(name, requires="[]", before="", needs=(), headers=""):
    """A project whose dependencies are a Python expression. ``before`` runs as its backend is imported."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{headers}"
    system = f'[build-system]\nrequires = {list(needs)}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    backend = BACKEND.format(stem=f"{name}-1.0", metadata=metadata, requires=requires)
    return {"pyproject.toml": system, "backend.py": before + backend}


def static(name, needs=()):
    return {"pyproject.toml": f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(needs)}\n'}


def commit(folder, files):
    if not shutil.which("git"):
        pytest.skip("needs git")
    write_tree(folder, files)
    for command in ("init -qb main", "add -A", "-c user.name=t -c user.email=t@t.test commit -qm change"):
        git(folder, command)
    return git(folder, "rev-parse HEAD")


def git(folder, command):
    return subprocess.run(
        ["git", *command.split()], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my project"


@pytest.fixture
def complete(root, index):
    """One run. Gives the entries by name, and the metadata of those that are source trees."""

    def complete(files, locked=None, may_build=True, python=OWN, platform=None, **family):
        write_tree(root, files)
        inputs = read_inputs(root, LockFamily(**{"source": "r.in", **family}))
        with IndexSession(Progress()) as session:
            client = session.client(IndexPolicy((IndexSource(index.url),), (), {}, PipSettings()))
            builder = Builder(client, python, Progress(), constraints=inputs.build_constraints, may_build=may_build)
            target = Target(python, Platform.parse(platform) if platform else host_platform())
            complete.inputs = inputs = complete_inputs(inputs, target, builder, locked or {})
            assert not inputs.pending
            entries = {entry.name: entry for entry in inputs.entries}
            return entries, {name: builder.tree_metadata(entry) for name, entry in entries.items() if entry.tree}

    return complete


def test_a_dynamic_project_is_built_in_a_copy_and_only_once(complete, root, tmp_path):
    litter = f"open('shop.egg-info', 'w'); open({str(tmp_path / 'ran')!r}, 'a').write('x')\n"
    requires = """[*open("needs.list").read().split(), 'b; extra == "t"', 'c; extra == "u"']"""
    files = built("shop", requires, litter, headers="Provides-Extra: t\n") | {"needs.list": "a"}
    entries, _ = complete(files, source="pyproject.toml", extras=("t",))
    assert {name: entry.via for name, entry in entries.items()} == dict.fromkeys("ab", "shop (pyproject.toml)")
    assert contents(root).keys() == files.keys()
    ran = (tmp_path / "ran").read_text()
    assert complete({"lock.txt": "a==1"}, source="pyproject.toml", may_build=False)[0].keys() == {"a"}
    assert (tmp_path / "ran").read_text() == ran
    with pytest.raises(CannotRunError, match="runs nobody's code"):
        complete({"needs.list": "z"}, source="pyproject.toml", may_build=False)
    assert complete({}, source="pyproject.toml")[0].keys() == {"z"}


@pytest.mark.posix
def test_a_build_sees_its_repositorys_tags_and_neighbours_and_changes_neither(complete, root):
    requires = "[os.popen('git describe --tags --dirty').read().strip(), open('../NEEDS').read()]"
    commit(
        root, {"NEEDS": "a", "r.in": "-e py", **{f"py/{name}": text for name, text in built("lib", requires).items()}}
    )
    git(root, "tag tagged")
    before = contents(root)
    assert complete({})[1]["lib"].requires == ("tagged", "a")
    assert contents(root) == before


@pytest.mark.windows
def test_a_backend_gets_its_needs_under_the_build_constraints(complete, index, root, monkeypatch):
    for version in "12":
        index.wheel("tool", version, files={"tool.py": f"NEEDS = ['got{version}']"})
    files = built("shop", "tool.NEEDS", "import tool\n", ["tool"]) | {"build.in": "tool<2"}
    assert complete(files, source="pyproject.toml")[0].keys() == {"got2"}
    assert complete({}, source="pyproject.toml", build_constraint="build.in")[0].keys() == {"got1"}
    monkeypatch.setenv("PIP_BUILD_CONSTRAINT", str(root / "build.in"))
    assert complete({}, source="pyproject.toml")[0].keys() == {"got1"}


@pytest.mark.windows
def test_a_failed_build_shows_its_last_lines_and_no_secret(complete):
    failure = f"print('noise\\n' * 99); raise OSError('no pg_config at https://me:{PASSWORD}@a.invalid')\n"
    with pytest.raises(CannotRunError) as refusal:
        complete(built("shop", f"exec({failure!r})"), source="pyproject.toml")
    lines = str(refusal.value).splitlines()
    assert (len(lines), lines[-1]) == (13, "OSError: no pg_config at https://****@a.invalid")
    assert [line.strip() for line in lines if "File " in line] == ['File "<string>", line 1, in <module>']
    with pytest.raises(CannotRunError, match="No module named 'absent'"):
        complete(built("shop", before="import absent\n"), source="pyproject.toml")


@pytest.mark.parametrize(("requires", "warnings"), [("['a']", 0), ("(['a'] if sys.version_info else [])", 1)])
def test_a_project_is_built_under_the_nearest_python_with_a_warning_if_it_could_tell(complete, requires, warnings):
    assert complete(built("shop", requires), source="pyproject.toml", python=Python(3, 98))[0].keys() == {"a"}
    assert len(complete.inputs.warnings) == warnings


def test_a_script_that_looks_at_the_system_is_not_believed_in_silence(complete):
    complete(built("shop") | {"setup.py": "if sys.platform: pass"}, source="setup.py", platform="linux-s390x")
    assert [each.code for each in complete.inputs.warnings] == ["built-elsewhere"]


def test_a_branch_is_pinned_and_its_locked_commit_is_kept(complete, tmp_path):
    first = commit(tmp_path / "lib", static("lib", ["old"]))
    address = f"git+{(tmp_path / 'lib').as_uri()}"
    second = commit(tmp_path / "lib", static("lib", ["new"]))
    git(tmp_path / "lib", "-c user.name=t -c user.email=t@t.test tag -am two v2")

    def pinned(revision, locked=None):
        entries, metadata = complete({"r.in": address + revision}, locked and {"lib": f"{address}@{locked}"})
        return entries["lib"].tree.commit, *metadata["lib"].requires

    assert pinned("") == pinned("@main") == pinned("@main", "2" * 40) == (second, "new")
    assert pinned("@main", first) == pinned(f"@{first[:8]}") == pinned(f"@{first}", second) == (first, "old")
    assert pinned("@v2", first) == (second, "new")
    with pytest.raises(InputError, match="no branch, tag or commit typo"):
        pinned("@typo")
    (tmp_path / "lib").rename(tmp_path / "gone")
    assert pinned("@main", first) == (first, "old")
    with pytest.raises(CannotRunError, match="git cannot read"):
        pinned("@main")


def test_a_repository_may_name_its_dependencies_by_address(complete, tmp_path):
    commit(tmp_path / "inner", {f"py/{name}": text for name, text in built("inner", "['leaf']").items()})
    commit(tmp_path / "outer", static("outer", [f"inner @ git+{(tmp_path / 'inner').as_uri()}#subdirectory=py"]))
    entries, metadata = complete({"r.in": f"outer @ git+{(tmp_path / 'outer').as_uri()}"})
    assert (entries["inner"].constraint, metadata["inner"].requires) == (True, ("leaf",))
    with pytest.raises(InputError, match="holds outer 1, not a version of other"):
        complete({"r.in": f"other @ git+{(tmp_path / 'outer').as_uri()}"})


def serve(index, files, login=None):
    plain = index.answer

    def answer(path, headers):
        if login and headers["Authorization"] != "Basic " + base64.b64encode(login.encode()).decode():
            return 401, "text/plain", b""
        data = files.get(path.partition("?")[0].lstrip("/"))
        return plain(path, headers) if data is None else (200, "text/plain", data)

    index.answer = answer


def test_a_repositorys_password_is_sent_but_never_reaches_its_backend(complete, tmp_path, make_index, monkeypatch):
    seen = f"['leak'] if {PASSWORD!r} in str(os.environ) + open('.git/config').read() else []".replace("2-", "2' '-")
    commit(tmp_path / "lib", built("lib", f"({seen})"))
    git(tmp_path / "lib", "update-server-info")
    host = make_index()
    serve(host, contents(tmp_path / "lib/.git"), f"me:{PASSWORD}")
    monkeypatch.setenv("LOGIN", PASSWORD)
    assert complete({"r.in": f"lib @ git+{host.base.replace('://', '://me:${LOGIN}@')}/"})[1]["lib"].requires == ()


def test_an_archive_is_named_by_its_metadata(complete, index):
    serve(index, {"archive/main.tar.gz": index.sdist("lib").data})
    assert complete({"r.in": f"{index.base}/archive/main.tar.gz"})[0].keys() == {"lib"}


@pytest.mark.windows
def test_remote_constraints_are_fetched_anew_with_their_includes(complete, index):
    files = {"c/common.txt": b"a<2\n-c more.txt\n", "c/more.txt": b"b<2\n-c common.txt\n"}
    serve(index, files)
    entries, _ = complete({"r.in": f"\n-c {index.base}/c/common.txt"})
    assert (entries["b"].via, entries["b"].constraint, entries["b"].line) == (f"-c {index.base}/c/more.txt", True, 2)
    assert complete.inputs.has_remote_files
    files["c/more.txt"] = b"b<3"
    assert str(complete({})[0]["b"].requirement) == "b<3"


@pytest.mark.parametrize(
    "line", ["-i https://a.invalid", "a @ https://a.invalid/${HOME}/a-1.zip", "-r file:///r.in", "-e .", "<html>"]
)
def test_a_remote_file_names_no_index_variable_or_path(complete, index, line):
    serve(index, {"c.txt": line.encode()})
    with pytest.raises(InputError, match=r"c\.txt") as refusal:
        complete({"r.in": f"-r {index.base}/c.txt"})
    assert refusal.value.finding.path.name == "r.in"


def test_a_repository_of_poetrys_does_not_lose_the_address_of_a_dependency(complete, tmp_path):
    text = '[tool.poetry]\nname = "lib"\nversion = "1"\ndependencies.inner = { path = "../inner" }'
    commit(tmp_path / "lib", {"pyproject.toml": text})
    with pytest.raises(CannotRunError, match="only a build can tell"):
        complete({"r.in": f"lib @ git+{(tmp_path / 'lib').as_uri()}"}, may_build=False)


@pytest.mark.parametrize("name", ['f"deps/{part}.txt"', 'os.path.join("deps", part + ".txt")', '"deps/%s.txt" % part'])
def test_a_list_whose_name_the_build_computes_is_watched(complete, root, name):
    files = built("shop", f"open({name}).read().split()", "import os\npart = 'main'\n")
    assert complete(files | {"deps/main.txt": "a"}, source="pyproject.toml")[0].keys() == {"a"}
    before = read_inputs(root, LockFamily("pyproject.toml")).pending
    assert complete({"deps/main.txt": "other"}, source="pyproject.toml")[0].keys() == {"other"}
    assert read_inputs(root, LockFamily("pyproject.toml")).pending != before
