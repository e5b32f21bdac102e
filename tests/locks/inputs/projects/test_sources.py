"""Where uv's and Poetry's settings say that packages come from."""

import pytest

from tests.support.dists import build_wheel
from tests.support.locking import OWN
from wheellock.core.errors import InputError
from wheellock.core.platform import Platform
from wheellock.core.target import Target

pytestmark = pytest.mark.windows

OURS, THEIRS = "https://ours.invalid/simple", "https://theirs.invalid/simple"
INDEXES = f"""
[[tool.uv.index]]
name = "ours"
url = "{OURS}"
explicit = true
[[tool.uv.index]]
name = "theirs"
url = "{THEIRS}"
"""


def project(name, needs=(), more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(needs)}\n{more}\n'


def sourced(source, more=""):
    return {"pyproject.toml": project("shop", ["corp[x]>=1"], f"{more}\n[tool.uv.sources]\ncorp = {source}{INDEXES}")}


@pytest.mark.parametrize("tool", ["wheellock", "uv", "pip-compile"])
def test_a_package_is_tied_to_its_index_whoever_made_the_lock(read, tool):
    named = read(sourced('{ index = "ours" }'), tool=tool).named_indexes
    assert (named.ties, dict(named.labels)["ours"]) == ((("corp", OURS),), OURS)
    assert named.extra_index_urls == (() if tool == "pip-compile" else (THEIRS,))


def test_a_tie_holds_for_a_requirements_file_and_for_an_installed_project(read):
    files = sourced('{ index = "ours" }')
    assert read({"r.in": "corp", **files}).named_indexes.ties == (("corp", OURS),)
    assert read({"r.in": "-e ."}, tool="uv").named_indexes.ties == (("corp", OURS),)


def test_a_tie_may_depend_on_the_target_or_the_extra(read):
    inputs = read(
        sourced(
            """[{ index = "ours", marker = "os_name == 'nt'" }, { index = "theirs", marker = "os_name != 'nt'" }]"""
        )
    )
    targets = (Target(OWN, Platform.parse(each)) for each in ("windows-amd64", "linux-x86_64"))
    assert [inputs.named_indexes_for(target).ties for target in targets] == [(("corp", OURS),), (("corp", THEIRS),)]
    files = sourced('{ index = "ours", extra = "gpu" }', 'optional-dependencies.gpu = ["corp"]')
    assert (len(read(files).ties), len(read(files, extras=("gpu",)).ties)) == (0, 1)


@pytest.mark.parametrize(
    ("source", "url"),
    [
        (
            '{ git = "https://a.invalid/c", tag = "v1", subdirectory = "py" }',
            "git+https://a.invalid/c@v1#subdirectory=py",
        ),
        ('{ url = "https://a.invalid/corp-1.0.tar.gz" }', "https://a.invalid/corp-1.0.tar.gz"),
        ('{ path = "corp-1.0-py3-none-any.whl" }', "file:corp-1.0-py3-none-any.whl"),
        ('{ path = "corp", editable = true }', "file:corp"),
    ],
)
def test_a_path_or_an_address_replaces_the_index(read, tmp_path, source, url):
    build_wheel(tmp_path, "corp")
    [entry] = read({**sourced(source), "corp/pyproject.toml": project("corp")}).entries
    assert (str(entry.requirement), entry.via) == (f"corp[x] @ {url}", "shop (pyproject.toml)")
    assert entry.editable == ("editable" in source)


@pytest.mark.parametrize(
    "source", ['{ index = "typo" }', "{ workspace = true }", '{ registry = "x" }', "{}", '"text"', '{ path = "gone" }']
)
def test_a_source_that_cannot_be_honoured_is_refused(read, source):
    with pytest.raises(InputError) as refusal:
        read(sourced(source))
    assert refusal.value.finding.path.name == "pyproject.toml"


def test_the_members_of_a_workspace_are_found_through_each_other(read):
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\na.workspace = true\nb.workspace = true'
    members = {"libs/one/pyproject.toml": project("a", ["b"]), "libs/two/pyproject.toml": project("b", ["a"])}
    entries = read({"pyproject.toml": project("shop", ["a"], workspace), **members}).entries
    found = {(entry.name, entry.spelling, entry.editable, entry.constraint) for entry in entries}
    assert {("a", "./libs/one", True, False), ("b", "./libs/two", True, True)} <= found


def test_uvs_constraints_and_overrides_apply_unless_pip_compile_made_the_lock(read):
    keys = ("constraint-dependencies", "override-dependencies", "build-constraint-dependencies")
    files = {"r.in": "a", "pyproject.toml": "[tool.uv]\n" + "".join(f'{key} = ["b<2"]\n' for key in keys)}
    inputs = read(files)
    assert [entry.via for entry in inputs.entries] == ["-r r.in", "-c (workspace)", "--override (workspace)"]
    assert len(inputs.build_constraints) == 1
    assert len(read(files, tool="pip-compile").entries) == 1


def test_uv_toml_names_indexes_too(read, tmp_path):
    inputs = read({"r.in": "a", "uv.toml": f'find-links = ["links"]\n[pip]\nindex-url = "{OURS}"'})
    assert (inputs.index_url, inputs.find_links) == (OURS, [str(tmp_path / "links")])


@pytest.mark.parametrize(
    ("priority", "main", "extras"), [("primary", OURS, []), ("supplemental", None, [OURS]), ("explicit", None, [])]
)
def test_poetrys_sources(read, priority, main, extras):
    text = f"""
[project]
name = "shop"
dependencies = ["corp", "forked"]
[tool.poetry.dependencies]
corp = {{ source = "ours" }}
forked = {{ git = "git@a.invalid:me/forked.git", branch = "next" }}
[[tool.poetry.source]]
name = "ours"
url = "{OURS}"
priority = "{priority}"
"""
    inputs = read({"pyproject.toml": text})
    assert (inputs.index_url, inputs.extra_index_urls, inputs.named_indexes.ties) == (main, extras, (("corp", OURS),))
    assert inputs.entries[1].requirement.url == "git+ssh://git@a.invalid/me/forked.git@next"
