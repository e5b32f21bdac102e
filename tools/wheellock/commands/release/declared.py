"""The nightlies that the project's own package metadata depends on. The files are read as text, and never run."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.nightlies import with_successor
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile
from wheellock.locks.upgrade.nightlies import is_nightly, may_be_prerelease
from wheellock.project.project import Project

_PACKAGE_METADATA = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|\w*setup\w*\.py)(?:\.(?:tpl|in|tmpl|template|j2))?$"
)
_NOT_DEPENDENCIES = ("[tool.wheellock", "[dependency-groups")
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
_OWN_NAME = re.compile(r"name\s*=", re.IGNORECASE)
_STARTS_ITEM = re.compile(r"(?:^|[\[,]|append\(|=\s*\()\s*$")
_ENDS_ITEM = re.compile(r"\s*(?:[,\])]|$)")
_COMPARISON = re.compile(r"\bin\s*[\[(][^\])]*$")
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


def declared_nightlies(project: Project, edits: Plan) -> Iterator[Declaration]:
    """In the files as they will be once ``edits`` are applied."""
    for name in filter(_PACKAGE_METADATA.search, project.files):
        with contextlib.suppress(InputError):
            for each in _requirements(edits.read(project.root / name)):
                if is_nightly(each.name, project.settings) and not may_be_prerelease(each.name, project.settings):
                    yield each


def swap_declared(declarations: Sequence[Declaration], successors: Mapping[str, str], edits: Plan) -> None:
    for file in dict.fromkeys(each.file for each in declarations):
        text = file.text
        # From the end, so that the earlier offsets hold.
        for each in reversed([each for each in declarations if each.file == file]):
            end = each.start + len(each.requirement)
            text = text[: each.start] + with_successor(each.requirement, successors) + text[end:]
        edits.edit(file, text)


def _requirements(file: TextFile) -> Iterator[Declaration]:
    is_cfg, is_python = ".cfg" in file.path.suffixes, ".py" in file.path.suffixes
    pattern = _IN_SETUP_CFG if is_cfg else _QUOTED
    table, offset = "", 0
    # The indentation of an `if` that is taken only by nightly builds. What stands under it is right as it is.
    nightly_branch: int | None = None
    for number, line in enumerate(file.text.split("\n"), 1):
        start, offset = offset, offset + len(line) + 1
        code, indent = line.partition("#")[0].rstrip(), len(line) - len(line.lstrip())
        table = line if line.startswith("[") else table
        if not code or table.startswith(_NOT_DEPENDENCIES) or (nightly_branch is not None and indent > nightly_branch):
            continue
        nightly_branch = indent if is_python and _tests_for_nightly(code) else None
        if nightly_branch is not None or _CHOOSES_BY_CALL.search(code):
            continue
        for match in pattern.finditer(code):
            is_requirement = not _OWN_NAME.match(code) if is_cfg else match["rest"] or _is_list_item(match)
            if is_requirement:
                name = canonicalize_name(match["name"])
                yield Declaration(file, number, start + match.start("requirement"), name, match["requirement"])


def _tests_for_nightly(code: str) -> bool:
    condition = _CONDITION.search(code)
    return bool(condition and "nightly" in condition["test"].lower() and not _NEGATION.search(condition["test"]))


def _is_list_item(match: re.Match[str]) -> bool:
    """A bare name is a requirement only there. Elsewhere it is a key, the project's own name or one to compare with."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    return bool(_STARTS_ITEM.search(before) and _ENDS_ITEM.match(after) and not _COMPARISON.search(before))
