"""What is read from a project's files is what its real build backend gives, or is left to a build."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from tests.support.trees import write_tree
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError, UsageError
from wheellock.core.plan import Plan
from wheellock.core.text import decode
from wheellock.index.metadata import parse_metadata
from wheellock.locks.inputs.editing import rewrite, spelling_of
from wheellock.locks.inputs.projects.declarations import read_declarations
from wheellock.locks.inputs.projects.metadata import built_declarations, stated_metadata
from wheellock.locks.inputs.projects.model import ProjectFiles
from wheellock.locks.inputs.projects.setup_script import UNKNOWN, setup_arguments
from wheellock.locks.inputs.reading import read_inputs

SETUP = "from setuptools import setup\n"
CFG = """\
[metadata]
name = Shop
version = attr: shop.__version__
[options]
python_requires = >=3.9
install_requires =
    web >= 1  # why
    # gone
    colours; sys_platform == "win32"
[options.extras_require]
test = checker; linter
docs = file: docs.txt
"""
SCRIPT = f"""{SETUP}
VERSION = "2.0"
TESTS = ["checker"]
options = dict(name="Shop", install_requires=("web >= 1",))
if __name__ == "__main__":
    print(VERSION)
    setup(
        version=VERSION,
        py_modules=[],
        extras_require={{
            "test": TESTS, "dev": [*TESTS] + ["linter"], ":os_name == 'nt'": "colours", "x:os_name == 'a'": ["y"]
        }},
        **options,
    )
"""
DYNAMIC = """\
[project]
name = "Shop"
dynamic = ["version", "dependencies", "optional-dependencies"]
[tool.setuptools.dynamic]
version = { file = "VERSION" }
dependencies = { file = ["needs.list"] }
optional-dependencies.docs = { file = "docs.txt" }
"""
POETRY = """\
[tool.poetry]
name = "shop"
version = "3"
[tool.poetry.dependencies]
python = "^3.9"
web = "^1.2"
arrays = [{ version = "~1.1", python = "<3.12" }, { version = "2.*", python = ">=3.12", extras = ["fast"] }]
colours = { version = "*", platform = "win32" }
checker = { version = ">=1", optional = true }
[tool.poetry.extras]
test = ["checker"]
[tool.poetry.group.dev.dependencies]
linter = "^0.3"
"""
HATCH = """\
[build-system]
build-backend = "hatchling.build"
[project]
name = "shop"
dynamic = ["version", "dependencies", "optional-dependencies"]
[tool.hatch.version]
path = "shop/__init__.py"
[tool.hatch.metadata.hooks.requirements_txt]
files = ["needs.list"]
optional-dependencies.docs = ["docs.txt"]
"""
OTHERS = {
    "shop/__init__.py": '__version__ = "1.5"\n',
    "docs.txt": "pages\n",
    "needs.list": "# all\nweb >= 1\n",
    "VERSION": "4\n",
}


def stated(folder):
    return stated_metadata(read_declarations(ProjectFiles(folder, Plan())))


def meaning(requires):
    """Who is needed, for each of some environments."""
    environments = [
        {"extra": extra, "python_version": python, "os_name": system, "sys_platform": platform}
        for extra in ("", "test", "dev", "docs", "x")
        for python in ("3.9", "3.13")
        for system, platform in (("nt", "win32"), ("a", "linux"))
    ]
    parsed = [Requirement(text) for text in requires]
    return [
        {(each.name, each.specifier, *each.extras) for each in parsed if not each.marker or each.marker.evaluate(env)}
        for env in environments
    ]


@pytest.mark.parametrize(
    ("name", "text", "backend"),
    [
        ("setup.cfg", CFG, "setuptools.build_meta"),
        ("setup.py", SCRIPT, "setuptools.build_meta"),
        ("pyproject.toml", DYNAMIC, "setuptools.build_meta"),
        ("pyproject.toml", POETRY, "poetry.core.masonry.api"),
    ],
    ids=["setup.cfg", "setup.py", "dynamic", "poetry"],
)
def test_static_reading_agrees_with_the_backend(tmp_path, name, text, backend):
    ours = stated(write_tree(tmp_path, {name: text, **OTHERS}))
    script = f"import {backend} as backend; backend.prepare_metadata_for_build_wheel('.')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    built = parse_metadata(next(tmp_path.glob("*.dist-info/METADATA")).read_bytes())
    assert (ours.name, ours.version, set(ours.extras)) == (built.name, built.version, set(built.extras))
    assert meaning(ours.requires) == meaning(built.requires)
    again = stated_metadata(built_declarations(built.name, built.requires, built.extras, tmp_path))
    assert meaning(again.requires) == meaning(built.requires)


def test_hatch_takes_its_dependencies_from_files(tmp_path):
    ours = stated(write_tree(tmp_path, {"pyproject.toml": HATCH, **OTHERS}))
    assert (ours.version, ours.requires) == ("1.5", ("web>=1", 'pages; extra == "docs"'))


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": f"{SETUP}a = ['web']\nif x: a.append('b')\nsetup(name='s', install_requires=a)"},
        {"setup.py": f"{SETUP}a = ['web']\nif x: a = ['b']\nsetup(name='s', install_requires=a)"},
        {"setup.py": f"{SETUP}a = ['web']\nb = {{'k': a}}\nb['k'] += ['c']\nsetup(name='s', install_requires=a)"},
        {"setup.py": f"{SETUP}a = ['web']\nb = grow(a)\nsetup(name='s', install_requires=a)"},
        {"setup.py": f"{SETUP}a = ['web']\ndef main(a): setup(name='s', install_requires=a)"},
        {"setup.py": f"{SETUP}setup(name='s', **load())"},
        {"setup.py": f"{SETUP}setup(name='s', install_requires=['web'], extras_require=load())"},
        {"setup.py": f"{SETUP}setup(pbr=True)", "setup.cfg": CFG},
        {"setup.py": "from other import setup\nsetup(name='s')"},
        {"setup.py": "print 'old'"},
        {"pyproject.toml": DYNAMIC, "needs.list": "-r docs.txt"},
        {"pyproject.toml": f"{HATCH}[tool.hatch.metadata.hooks.custom]"},
    ],
)
def test_what_only_running_could_tell_is_left_to_a_build(read, files):
    inputs = read(files | {name: text for name, text in OTHERS.items() if name not in files})
    assert (inputs.entries, len(inputs.pending)) == ([], 1)


@pytest.mark.parametrize(
    ("name", "text", "holder"),
    [("setup.cfg", CFG, "setup.cfg"), ("setup.py", SCRIPT, "setup.py"), ("pyproject.toml", DYNAMIC, "needs.list")],
    ids=["setup.cfg", "setup.py", "dynamic"],
)
def test_a_requirement_is_credited_to_the_source_and_can_be_split_where_it_stands(read, tmp_path, name, text, holder):
    web = read({name: text, **OTHERS}).entries[0]
    assert (web.via, web.path.name) == (f"Shop ({name})", holder)
    assert "web >= 1" in web.path.read_text().splitlines()[web.line - 1]
    assert read({name: text}, tool="uv").entries[0].via == f"shop ({name})"
    halves = [spelling_of(web).where("os_name == 'nt'"), spelling_of(web).at("==", 2).where("os_name != 'nt'")]
    [change] = rewrite([(web, halves)])
    change.path.write_bytes(change.new)
    after = [str(entry.requirement) for entry in read({}, source=name).entries[:2]]
    assert after == ['web>=1; os_name == "nt"', 'web==2; os_name != "nt"']


def test_extras_and_groups_are_taken_from_any_kind_of_project(read):
    def names(*arguments, **family):
        return {entry.name for entry in read(*arguments, **family).entries}

    assert names({"setup.cfg": CFG, **OTHERS}, all_extras=True) == {"web", "colours", "checker", "linter", "pages"}
    assert names({"p/pyproject.toml": POETRY}, groups=("dev",)) == {"web", "arrays", "colours", "linter"}
    assert names({}, source=(), groups=("p/pyproject.toml:dev",)) == {"linter"}
    assert "pages" in names({}, source=("setup.cfg", "p/pyproject.toml"), extras=("docs",))
    with pytest.raises(UsageError, match="no extra doc"):
        read({}, source=("setup.cfg", "p/pyproject.toml"), extras=("doc",))


STATEMENTS = ["a = ['x']", "a = b", "b = ['y']", "b = a + ['z']", "b = [*a]", "a += ['w']", "b.append('v')", "del a[0]"]
STATEMENTS += [
    "if a: a = ['u']",
    "c = {'k': a}",
    "c['k'].clear()",
    "for a in [['t']]: pass",
    "(a := ['s'])",
    "a, b = b, a",
]


@given(st.lists(st.sampled_from(STATEMENTS), max_size=5), st.sampled_from(["a", "b", "a + b", "[*b, 'q']"]))
def test_a_value_that_is_read_is_the_one_that_running_gives(tmp_path_factory, statements, value):
    body = "\n".join(["b = ['y']", *statements, f"setup(install_requires={value})"])
    read = setup_arguments(decode(tmp_path_factory.getbasetemp(), (SETUP + body).encode()))["install_requires"]
    ran = {}
    try:
        exec(body, {"setup": ran.update})
    except (NameError, IndexError):
        return
    assert read is UNKNOWN or read == ran["install_requires"]


@pytest.mark.parametrize(
    ("lock", "asked"),
    [("shop[a] @ file:///me/shop\n", "shop[a] @ file:."), ("# shop\n", "shop[a] @ file:."), ("", "web")],
)
def test_a_project_that_names_its_own_extra_is_read_as_its_lock_shows(tmp_path, lock, asked):
    text = '[project]\nname = "shop"\nversion = "1"\noptional-dependencies = { a = ["web"], all = ["shop[a]"] }'
    write_tree(tmp_path, {"pyproject.toml": text})
    inputs = read_inputs(tmp_path, LockFamily("pyproject.toml", extras=("all",)), tool="pip-compile", lock_text=lock)
    assert [str(entry.requirement) for entry in inputs.entries] == [asked]


def test_a_script_may_have_an_encoding_of_its_own(read):
    script = f"# coding: latin-1\n{SETUP}setup(name='shop', author='Jos\xe9', install_requires=['web'])"
    assert [entry.name for entry in read({"setup.py": script.encode("latin-1")}).entries] == ["web"]


def test_a_group_is_judged_only_when_it_is_asked_for(read):
    files = {"pyproject.toml": '[dependency-groups]\nodd = [1]\ndev = ["a"]\n[tool.uv]\ndev-dependencies = ["b"]'}
    assert [entry.name for entry in read(files, groups=("dev",)).entries] == ["a", "b"]
    with pytest.raises(InputError, match=r"dependency-groups\.odd"):
        read(files, groups=("odd",))
