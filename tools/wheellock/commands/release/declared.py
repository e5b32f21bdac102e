"""The nightlies that the project's own package metadata depends on. The files are read as text, and never run."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.nightlies import with_successor
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile
from wheellock.locks.upgrade.nightlies import is_nightly, may_be_prerelease
from wheellock.project.project import Project

_PACKAGE_METADATA = re.compile(
    r"""
    (?: ^ | / ) (?: pyproject\.toml | setup\.cfg | \w* setup \w* \.py )
    (?: \. (?: tpl | in | tmpl | template | j2 ) )? $
    """,
    re.VERBOSE,
)
_NOT_DEPENDENCIES = ("[tool.wheellock", "[dependency-groups")
_POETRY_DEPENDENCIES = "[tool.poetry.dependencies]"
_QUOTED = re.compile(
    r"""
    (?P<quote> ["'] )
    (?P<requirement>
        (?P<name> [A-Za-z][\w.-]* )
        (?P<rest> \s* (?: [\[;(<>~!] | == ) (?: (?!(?P=quote)) . )* )?    # Extras, versions or a marker.
    )
    (?P=quote)
    """,
    re.VERBOSE,
)
_IN_SETUP_CFG = re.compile(
    r"""
    ^ (?: \s+ | \w+ \s* = \s* )    # A line of a list, or a list of one beside its key.
    (?P<requirement> (?P<name> [A-Za-z][\w.-]* ) (?P<rest> \s* (?: [\[;(<>~!] | == ) .*? )? )
    \s* $
    """,
    re.VERBOSE,
)
_IN_POETRY_TABLE = re.compile(r"^ \s* (?P<requirement> (?P<name> [A-Za-z][\w.-]* ) (?P<rest> \s* = .* ) )", re.VERBOSE)
# As in a string of several lines.
_ALONE_ON_ITS_LINE = re.compile(
    r"""^ \s* (?P<requirement> (?P<name> [A-Za-z][\w.-]* ) (?P<rest> \s* (?: [<>] | [<>~!=]= ) \s* \d [^"']* ) ) $""",
    re.VERBOSE,
)
# A string that starts with a name, and is no key of a dictionary.
_MENTION = re.compile(r"""["'] (?P<name> [A-Za-z][\w.-]*+ ) (?! ["'] \s* : )""", re.VERBOSE)
_OWN_NAME = re.compile(r"name\s*=", re.IGNORECASE)
_STARTS_ITEM = re.compile(r"(?: ^ | [\[,] | append\( | [=:] \s* \( ) \s* $", re.VERBOSE)
_ENDS_ITEM = re.compile(r"\s* (?: [,\])] | $ )", re.VERBOSE)
_COMPARISON = re.compile(r"\b in \s* [\[(] [^\])]* $", re.VERBOSE)
_CONDITION = re.compile(r"\b(?:el)?if\b(?P<test>.*)")
# As standard_or_nightly("keras", "keras-nightly") does.
_CHOOSES_BY_CALL = re.compile(r"nightly\w*\(", re.IGNORECASE)
_NEGATION = re.compile(r"\bnot\b|!=")


class Declaration(NamedTuple):
    """A requirement on a nightly in a package's metadata. ``start`` is its offset in the file's text."""

    file: TextFile
    line: int
    start: int
    name: str
    requirement: str


class _Line(NamedTuple):
    """A line without its comment. ``start`` is its offset in the file, and ``table`` the heading above it."""

    number: int
    start: int
    code: str
    table: str


def declared_nightlies(project: Project, edits: Plan) -> Iterator[Declaration]:
    """In the files as they will be once ``edits`` are applied."""
    for file in _metadata_files(project, edits):
        for each in _requirements(file):
            if is_nightly(each.name, project.settings) and not may_be_prerelease(each.name, project.settings):
                yield each


def other_mentions(project: Project, edits: Plan, names: Collection[str]) -> Iterator[Declaration]:
    """Strings that start with one of ``names``, in a form that is too unusual to edit, such as a sum of strings."""
    for file in _metadata_files(project, edits):
        for line in _release_lines(file):
            if _OWN_NAME.search(line.code) or _CONDITION.search(line.code):
                continue
            for match in _MENTION.finditer(line.code):
                if (name := canonicalize_name(match["name"])) in names:
                    yield Declaration(file, line.number, line.start + match.start("name"), name, match["name"])


def swap_declared(declarations: Sequence[Declaration], successors: Mapping[str, str], edits: Plan) -> None:
    for file in dict.fromkeys(each.file for each in declarations):
        text = file.text
        # From the end, so that the earlier offsets hold.
        for each in reversed([each for each in declarations if each.file == file]):
            end = each.start + len(each.requirement)
            text = text[: each.start] + with_successor(each.requirement, successors) + text[end:]
        edits.edit(file, text)


def _metadata_files(project: Project, edits: Plan) -> Iterator[TextFile]:
    for name in filter(_PACKAGE_METADATA.search, project.files):
        with contextlib.suppress(InputError):
            yield edits.read(project.root / name)


def _release_lines(file: TextFile) -> Iterator[_Line]:
    """The lines that can declare a dependency of a release."""
    is_python = ".py" in file.path.suffixes
    table, offset = "", 0
    # The indentation of an `if` that is taken only by nightly builds. What stands under it is right as it is.
    nightly_branch: int | None = None
    for number, text in enumerate(file.text.split("\n"), 1):
        start, offset = offset, offset + len(text) + 1
        code, indent = text.partition("#")[0].rstrip(), len(text) - len(text.lstrip())
        table = text if text.startswith("[") else table
        is_in_nightly_branch = nightly_branch is not None and indent > nightly_branch
        if not code or table.startswith(_NOT_DEPENDENCIES) or is_in_nightly_branch:
            continue
        nightly_branch = indent if is_python and _tests_for_nightly(code) else None
        if nightly_branch is None and not _CHOOSES_BY_CALL.search(code):
            yield _Line(number, start, code, table)


def _requirements(file: TextFile) -> Iterator[Declaration]:
    for line in _release_lines(file):
        for match in _requirements_in(line, file.path.suffixes):
            name = canonicalize_name(match["name"])
            yield Declaration(file, line.number, line.start + match.start("requirement"), name, match["requirement"])


def _requirements_in(line: _Line, suffixes: Sequence[str]) -> Iterable[re.Match[str]]:
    if ".cfg" in suffixes:
        return () if _OWN_NAME.match(line.code) else _IN_SETUP_CFG.finditer(line.code)
    if line.table.startswith(_POETRY_DEPENDENCIES):
        return _IN_POETRY_TABLE.finditer(line.code)
    quoted = [match for match in _QUOTED.finditer(line.code) if match["rest"] or _is_list_item(match)]
    return quoted or _ALONE_ON_ITS_LINE.finditer(line.code)


def _tests_for_nightly(code: str) -> bool:
    condition = _CONDITION.search(code)
    return bool(condition and "nightly" in condition["test"].lower() and not _NEGATION.search(condition["test"]))


def _is_list_item(match: re.Match[str]) -> bool:
    """A bare name is a requirement only there. Elsewhere it is a key, the project's own name or one to compare with."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    return bool(_STARTS_ITEM.search(before) and _ENDS_ITEM.match(after) and not _COMPARISON.search(before))
