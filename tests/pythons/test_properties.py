"""Generated lists in every layout, and the cases with random damage."""

import ast
import tomllib

import yaml
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.pythons.test_sites import CASES, PROJECT
from tests.pythons.trees import check, edit, settings, sides

# What comes before the items, each item, what comes between them, and what comes after.
LAYOUTS = [
    ("ci.yml", "matrix:\n  python: [", "'3.{}'", ", ", "]\n  os: [a]\n"),
    ("ci.yml", "matrix:\n  python: [\n", '    "3.{}"', ",\n", "\n  ]\n"),
    ("ci.yml", "matrix:\n  include:\n", "  - python: '3.{0}'\n    tox: py3{0}", "\n\n", "\n"),
    ("tox.toml", "env_list = [ ", '"py3{}"', ", ", " ]\n"),
    ("tox.toml", "", "[env.py3{0}]\nbase_python = 'python3.{0}'", "\n\n", "\n"),
    ("tox.ini", "[tox]\nenvlist = py{", "3{}", ",", "}-cov,docs\n"),
    ("tox.ini", "[tox]\nenvlist =\n", "\tpy3{}", ",\n", "\n"),
    ("noxfile.py", "PYTHONS = [\n", '    "3.{}",', "\n", "\n]\n"),
    ("BUILD", "", 'py_binary(\n    name = "py3{0}",\n    python_version = "3.{0}",\n)', "\n\n", "\n"),
    ("a.sh", 'PYTHONS="', "3.{}", " ", '"\n'),
    ("a.sh", "  if ", "[ $V = py3{0} ]; then\n    run python3.{0}", "\n  elif ", "\n  fi\n"),
    ("a.sh", "", "python3.{} -m build", " && \\\n", "\nls dist\n"),
    ("a.sh", "if [[ ", '$TAG == *"cp3{}"*', " || ", " ]]; then build; fi\n"),
    ("a.sh", "if [ ", '"3.{}" = "$PYTHON"', " -o ", " ]; then build; fi\n"),
    ("a.sh", "[[ ", "$PYTHON != 3.{}", " && ", " ]] && exit 1\n"),
    ("a.sh", "[[ $PYTHON =~ ^3\\.(", "{}", "|", ")$ ]] || exit 1\n"),
    ("a.sh", "[[ $PYTHON =~ ^(", "3\\.{}", "|", ")$ ]] || exit 1\n"),
    ("a.sh", 'echo "python=[', '\\"3.{}\\"', ",", ']" >> outputs\n'),
    ("Dockerfile", "RUN apt update && \\\n", "  apt install python3.{}-dev", " && \\\n", "\n"),
    ("Makefile", "PYTHONS = \\\n", "\t3.{}", " \\\n", "\n"),
]
PARSERS = {".yml": yaml.compose, ".toml": tomllib.loads, ".py": ast.parse}


@hypothesis_settings(max_examples=200)
@given(st.sampled_from(LAYOUTS), st.integers(7, 20), st.integers(3, 6), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_a_list_keeps_its_layout_and_order(layout, oldest, length, descending, newline):
    name, head, item, separator, tail = layout

    def project(minors):
        items = separator.join(map(item.format, sorted(minors, reverse=descending)))
        return settings(*(f"3.{minor}" for minor in minors)) | {name: (head + items + tail).replace("\n", newline)}

    minors = range(oldest, oldest + length)
    assert edit(project(minors[:-1]), f"add 3.{minors[-1]}")[0] == project(minors)
    assert edit(project(minors), f"drop 3.{oldest}")[0] == project(minors[1:])


def parses(name, text):
    try:
        PARSERS.get(name[name.rfind(".") :], str)(text)
    except (SyntaxError, ValueError, yaml.YAMLError):
        return False
    return True


PIECES = [*"\n\r\t :,-#'\"[]{}()\\&*?|>=é\x0c\x85", "3.9", "3.12", "py310", "exclude:", "    ", "---\n", "elif ", ""]
DAMAGE = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4)


@hypothesis_settings(max_examples=400)
@given(st.sampled_from(sorted(CASES)), DAMAGE)
def test_no_text_makes_an_editor_fail_or_break_a_file(about, damage):
    name, text = CASES[about]["file"], sides(CASES[about]["diff"])[0]
    for share, length, piece in damage:
        start = int(share * len(text))
        text = text[:start] + piece + text[start + length :]
    after, _ = edit(PROJECT | {name: text}, CASES[about]["command"])
    assert parses(name, after[name]) or not parses(name, text)
    assert check(after).summary
