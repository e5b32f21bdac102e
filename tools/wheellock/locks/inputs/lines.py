"""The syntax of a requirements file, which inputs and locks share."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from packaging.requirements import Requirement

from wheellock.core.errors import InputError
from wheellock.core.requirements import parse_requirement
from wheellock.core.secrets import redact
from wheellock.core.text import TextFile, with_plain_spaces

_PHYSICAL_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_COMMENT = re.compile(r"(?:^|(?<=\s))#")
_OPTION = re.compile(r"(?<=\s)--(?=[a-z])")
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_LONGEST_QUOTATION = 200
SYNTAX_FIX = "Write it as pip reads it, such as `name >= 1.0, < 2`."


class Line(msgspec.Struct):
    """
    A line with its continuations. ``text`` has no comment; ``comments`` are its own and those of the lines that
    follow. ``pieces`` are the start and length, in the file, of each part of ``text``.
    """

    number: int
    text: str
    comments: list[str]
    pieces: list[tuple[int, int]]

    def span(self, length: int) -> tuple[int, int]:
        """Where the first ``length`` characters of ``text`` lie in the file."""
        for start, size in self.pieces:
            if length <= size:
                return self.pieces[0][0], start + length
            length -= size
        raise ValueError(length)

    def split_options(self) -> tuple[str, list[str]]:
        """A requirement, and the options after it, without their dashes."""
        requirement, *options = (part.strip() for part in _OPTION.split(self.text))
        return requirement, options


def logical_lines(file: TextFile) -> list[Line]:
    lines: list[Line] = []
    text = with_plain_spaces(file.text)
    for number, pieces, comment in _joined(text):
        if content := "".join(text[start : start + size] for start, size in pieces).rstrip():
            lines.append(Line(number, content, [], pieces))
        if comment and lines:
            lines[-1].comments.append(comment)
    return lines


def _joined(text: str) -> Iterator[tuple[int, list[tuple[int, int]], str]]:
    first, pieces = 0, list[tuple[int, int]]()
    for number, match in enumerate(_PHYSICAL_LINE.finditer(text), 1):
        code, *comment = _COMMENT.split(match[1], maxsplit=1)
        continued = not comment and code.rstrip().endswith("\\") and match.end() < len(text)
        code = code.rstrip().removesuffix("\\")
        indent = 0 if pieces else len(code) - len(code.lstrip())
        if code[indent:]:
            first = first if pieces else number
            pieces.append((match.start() + indent, len(code) - indent))
        if not continued:
            yield first, pieces, "".join(comment).strip()
            pieces = []


def refuse_merge_markers(file: TextFile, fix: str = "Finish the merge, then lock again.") -> None:
    # A plain search of a large lock takes a tenth of the pattern's time.
    may_have_one = "<" * 7 in file.text or ">" * 7 in file.text
    if may_have_one and (match := _MERGE_MARKER.search(file.text)):
        line = file.text.count("\n", 0, match.start()) + 1
        raise InputError("merge-conflict", "the file holds merge conflict markers", file.path, line, fix)


def requirement_at(text: str, path: Path | None, line: int | None, fix: str = SYNTAX_FIX) -> Requirement:
    try:
        return parse_requirement(text)
    except ValueError as problem:
        message = f"{quoted(text)} is not a requirement: {problem}"
        raise InputError("invalid-requirement", message, path, line, fix) from None


def quoted(text: str) -> str:
    """The start of a line, for a message. Credentials are masked first, as a part of one would not be recognized."""
    return repr(redact(text)[:_LONGEST_QUOTATION])
