import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.trees import contents, pins, write_tree
from wheellock.commands.release.declared import declared_nightlies, swap_declared
from wheellock.core.config.loading import load_config
from wheellock.core.plan import Plan
from wheellock.project.project import Project

SETTINGS = 'pythons = ["3.11", "3.12"]\n[nightlies]\nLayers_Nightly = "layers"\n'


@pytest.fixture
def branch(tmp_path, index, wheellock):
    for name, version in (("layers-nightly", "3.0.0.dev7"), ("board-nightly", "2.1.0a5"), ("plain", "1.0")):
        index.wheel(name, version)

    def make(requirements, **files):
        write_tree(tmp_path, {"wheellock.toml": SETTINGS, "requirements.in": requirements, **files})
        assert wheellock("lock").status == 0
        for name, version in (
            ("board-nightly", "2.1.0a6"),
            ("plain", "2.0"),
            ("layers", "3.0.0rc1"),
            ("layers", "2.0"),
        ):
            index.wheel(name, version)
        return tmp_path

    return make


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("layers-nightly ~= 3.0.0.dev  # why", "layers ~= 3.0.0  # why"),
        ("Layers_Nightly==3.0.0.dev7", "layers==3.0.0"),
        ("layers-nightly>3.0.0.dev1,<4 ; os_name == 'posix'", "layers>=3.0.0,<4 ; os_name == 'posix'"),
    ],
)
def test_nightlies_are_swapped_or_frozen_and_other_pins_stay(branch, index, wheellock, before, after):
    root = branch(f"{before}\r\nboard-nightly ~= 2.1.0.a\r\nplain\r\n")
    index.wheel("layers", "3.0.0")
    assert wheellock("release", "pin").status == 0
    assert (root / "requirements.in").read_bytes().decode() == f"{after}\r\nboard-nightly == 2.1.0a5\r\nplain\r\n"
    assert pins(root / "requirements_lock_3_12.txt") == {"layers": "3.0.0", "board-nightly": "2.1.0a5", "plain": "1.0"}
    pinned = contents(root)
    assert (wheellock("release", "pin").status, contents(root)) == (0, pinned)
    assert wheellock("lock", "--check", "--offline").status == 0


def test_an_unpublished_successor_changes_nothing(branch, wheellock):
    root = branch("plain\nlayers-nightly ~= 3.0.0.dev\nboard-nightly\n")
    before = contents(root)
    result = wheellock("release", "pin", "--format", "json")
    assert (result.status, result.codes, result.json["findings"][0]["line"]) == (1, ["successor-unpublished"], 2)
    assert contents(root) == before


def test_a_dry_run_shows_the_diff(branch, wheellock):
    root = branch("board-nightly\n")
    before = contents(root)
    assert "\n+board-nightly==2.1.0a5\n" in wheellock("release", "pin", "--dry-run").stdout
    assert contents(root) == before


def test_a_nightly_locked_at_two_versions_is_frozen_at_each(branch, index, wheellock):
    index.wheel("board-nightly", "2.2.0a1", requires_python=">=3.12")
    root = branch("board-nightly\n")
    assert wheellock("release", "pin").status == 0
    assert (root / "requirements.in").read_text().splitlines() == [
        'board-nightly==2.1.0a5 ; python_version == "3.11"',
        'board-nightly==2.2.0a1 ; python_version == "3.12"',
    ]


def test_declared_nightlies_with_no_successor_are_listed_with_their_lines(branch, wheellock):
    files = {
        "pkg/setup.py": "setup(\nname='demo-nightly',\n# 'old-nightly'\ninstall_requires=['board-nightly>=2'])\n",
        "setup.cfg": "[options]\ninstall_requires =\n    board_nightly\n",
        "pyproject.toml": '[project]\ndependencies = ["board-nightly"]\n[dependency-groups]\ndev = ["x-nightly"]\n',
    }
    branch("plain\n", **files)
    result = wheellock("release", "pin", "--format", "json")
    places = [(found["path"], found["line"]) for found in result.json["findings"]]
    assert (result.status, places) == (0, [("pkg/setup.py", 4), ("pyproject.toml", 2), ("setup.cfg", 3)])


SETUP = """\
project_name = 'layers_nightly'
REQUIRED = ['plain', '{0}',
    "{1}",  # layers-nightly until the branch is cut
]
if 'nightly' in project_name:
    REQUIRED.append('layers-nightly >= 3.0.0.dev')
if project_name in ('layers_nightly', 'other'):
    pass
EITHER = [standard_or_nightly('layers', 'layers-nightly')]
SOURCES = {{'layers-nightly': 1}}
"""


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("tools/setup.py.tpl", SETUP),
        ("setup.py", SETUP.replace("\n", "\r\n")),
        ("pkg/pyproject.toml", "\ufeff[project]\nname = 'layers-nightly'\ndependencies = ['{0}', \"{1}\"]\n"),
        ("setup.cfg", "[metadata]\nname = layers-nightly\n[options]\ninstall_requires =\n    {0}\n    {1}  # why\n"),
    ],
)
def test_declared_nightlies_are_swapped_and_nothing_else(tmp_path, index, wheellock, path, template):
    before = template.format("layers-nightly", "Layers_Nightly[gpu] ~= 3.0.0.dev ; os_name == 'posix'")
    write_tree(tmp_path, {"wheellock.toml": SETTINGS, path: before.encode()})
    assert wheellock("release", "pin").status == 1
    assert (tmp_path / path).read_bytes().decode() == before
    index.wheel("layers", "3.0.0")
    assert wheellock("release", "pin").status == 0
    after = template.format("layers", "layers[gpu] ~= 3.0.0 ; os_name == 'posix'")
    assert (tmp_path / path).read_bytes().decode() == after


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("pyproject.toml", '[tool.poetry.dependencies]\n{} = "^3.0.0{}"\n'),
        ("pyproject.toml", '[tool.poetry.dependencies]\n{} = {{ version = ">=3.0.0{}", optional = true }}\n'),
        ("setup.py", 'NEEDS = """\n{}>=3.0.0{}\nlib\n""".split()\n'),
        ("setup.py", 'NEEDS = [f"{}>={{SERIES}}.0{}"]\n'),
        ("setup.py.in", 'NEEDS = ["{}>=@SERIES@{}"]\n'),
        ("setup.py", 'EXTRAS = {{"a": ("{}",)}}\n'),
    ],
)
def test_other_ways_to_declare_a_nightly(tmp_path, index, wheellock, path, template):
    index.wheel("layers", "3.0.0")
    write_tree(tmp_path, {"wheellock.toml": SETTINGS, path: template.format("layers-nightly", ".dev0")})
    assert wheellock("release", "pin", "--format=json").codes == []
    assert (tmp_path / path).read_text() == template.format("layers", "")


@pytest.mark.parametrize("line", ['NEEDS = ["layers-nightly" + BOUND]', 'NEEDS = ["layers-nightly @ file:///a.whl"]'])
def test_a_nightly_that_cannot_be_edited_is_reported(tmp_path, wheellock, line):
    write_tree(tmp_path, {"wheellock.toml": SETTINGS, "setup.py": line})
    assert wheellock("release", "pin", "--format=json").codes == ["declared-nightly"]
    assert (tmp_path / "setup.py").read_text() == line


def test_a_pyproject_that_is_also_the_input_is_edited_once(tmp_path, index, wheellock):
    index.wheel("layers-nightly", "3.0.0.dev7")
    index.wheel("layers", "3.0.0")
    pyproject = '[project]\nname = "demo"\nversion = "1"\ndependencies = ["{}"]\n'
    settings = SETTINGS + '[[lock]]\nsource = "pyproject.toml"\noutput = "requirements.txt"\n'
    write_tree(tmp_path, {"wheellock.toml": settings, "pyproject.toml": pyproject.format("layers-nightly>=3.0.dev0")})
    assert wheellock("lock").status == wheellock("release", "pin").status == 0
    assert (tmp_path / "pyproject.toml").read_text() == pyproject.format("layers>=3.0")
    assert pins(tmp_path / "requirements.txt") == {"layers": "3.0.0"}
    assert wheellock("lock", "--check", "--offline").status == 0


PIECES = [
    "'a-nightly'",
    '"a_nightly >= 1.dev0"',
    "'a-nightly[x]>1a0;b'",
    "if nightly:",
    "\n",
    "\r\n",
    "  ",
    "[",
    "]",
    ",",
    "#",
    "'",
]


@given(st.sampled_from(["setup.py", "setup.cfg", "pyproject.toml"]), st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_swap_changes_only_the_name_and_its_prerelease_and_is_final(tmp_path, name, pieces):
    write_tree(tmp_path, {"wheellock.toml": "", name: "".join(pieces).encode()})
    project, path = Project(load_config(tmp_path)), tmp_path / name
    edits = Plan()
    swap_declared(list(declared_nightlies(project, edits)), {"a-nightly": "a"}, edits)
    assert not list(declared_nightlies(project, edits))
    before, after = (
        re.sub(r"[-_]nightly|\.dev0|a0|=", "", file.text) for file in (Plan().read(path), edits.read(path))
    )
    assert before == after
