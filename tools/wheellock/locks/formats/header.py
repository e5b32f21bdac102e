"""The comment at the top of a lock: which tool made it, for which target, and by which command."""

import contextlib
import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.text import with_plain_spaces

Tool = Literal["wheellock", "pip-compile", "uv"]

_FIRST_COMMENT = re.compile(r"(?:#[^\n]*\n)*")
# A licence and a blank line may stand above another tool's header.
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*")
_GENERATOR = re.compile(r"(?i)\b(?:auto-?)?generated (?:by|with|via|using) `?(?P<name>[\w-]+)")
_TOOLS: dict[str, Tool] = {
    "wheellock": "wheellock",
    "pip-compile": "pip-compile",
    "pip-compile-multi": "pip-compile",
    "uv": "uv",
}
_TARGETS = re.compile(
    r"""
    with\ python\ (?P<pythons>3\.\d+t?(?:,\ 3\.\d+t?)*)
    (?:\ on\ (?P<platforms>[\w-]+(?:,\ [\w-]+)*))?  # Only wheellock names these.
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The one line that wheellock may add to another tool's header, or put on a lock that has none.
_OPTIONS_LINE = re.compile(r"^# wheellock options: (.*)\n", re.MULTILINE)
_COMMAND = re.compile(
    r"""
    (?:command|run): [ \t]*\n              # "by the following command:" or "To update, run:"
    (?: \#[ \t]*\n )*
    (?P<lines> (?: \#[ \t]{2,}\S.*\n )+ )  # The command is indented.
    """,
    re.VERBOSE,
)


class Header(msgspec.Struct, frozen=True):
    """The opening comment of a lock, be it ours, pip-compile's or uv's, and what it records."""

    # The comment and the rest of the file, with LF line ends.
    comment: str = ""
    body: str = ""
    # The program that the comment names, even one that wheellock does not know.
    generator: str | None = None
    pythons: tuple[Python, ...] = ()
    platforms: tuple[Platform, ...] = ()
    command: str | None = None
    # The flags that shape the lock and are not in the command.
    options: str = ""
    digest: str | None = None

    @property
    def tool(self) -> Tool | None:
        return _TOOLS.get(self.generator or "")


def read_header(text: str) -> Header:
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if text.startswith("#", text.rfind("\n") + 1):
        text += "\n"  # The last line may be the header's own, in a lock with no pins.
    preamble, comment = _start(_PREAMBLE, text), _start(_FIRST_COMMENT, text)
    if not (generator := _GENERATOR.search(with_plain_spaces(preamble))):
        noted = _OPTIONS_LINE.match(text)
        return Header(noted[0], text[noted.end() :], options=noted[1]) if noted else Header(body=text)
    if generator.start() >= len(comment):
        comment = text[: generator.start()] + text[generator.start() :].partition("\n")[0] + "\n"
        comment += _start(_FIRST_COMMENT, text[len(comment) :])
    words = with_plain_spaces(comment)
    command = _COMMAND.search(words)
    options = _OPTIONS_LINE.search(words) or re.search(r"# options: (.*)", words)
    digest = re.search(r"# digest: (\w+)", words)
    return Header(
        comment,
        text[len(comment) :],
        generator["name"].lower(),
        *_targets(words),
        "\n".join(line.lstrip("#").strip() for line in command["lines"].splitlines()) if command else None,
        options[1] if options else "",
        digest[1] if digest else None,
    )


def _start(pattern: re.Pattern[str], text: str) -> str:
    return found[0] if (found := pattern.match(text)) else ""


def own_header(targets: Sequence[Target], command: str, options: str, digest: str) -> str:
    pythons = ", ".join(dict.fromkeys(str(target.python) for target in targets))
    platforms = ", ".join(dict.fromkeys(str(target.platform) for target in targets))
    facts = [f" options: {options}"] if options else []
    return _framed(f"wheellock with Python {pythons} on {platforms}", command, [*facts, f" digest: {digest}", ""])


def with_comments_of(old: Header, header: str) -> str:
    """A new header between the lines that the user has put around the old one, such as a licence."""
    if not (generator := _GENERATOR.search(old.comment)):
        return header
    above = old.comment[: old.comment.rfind("\n", 0, generator.start()) + 1]
    # A bare # belongs to the header's frame, as does pip-compile-multi's checksum.
    above = re.sub(r"(?m)^(?:# SHA1:\w+\n)?#\n\Z", "", above)
    end = re.search(r"# digest: \w+\n#\n", old.comment)
    return above + header + (old.comment[end.end() :] if end else "")


def pip_compile_header(python: Python, command: str) -> str:
    return _framed(f"pip-compile with Python {python.dotted}", command, [])


def with_options_line(comment: str, options: str) -> str:
    """Another tool's header with the flags that its command cannot hold. With none, it has no such line."""
    line = f"# wheellock options: {options}\n" if options else ""
    return comment if line and line in comment else _OPTIONS_LINE.sub("", comment) + line


def _framed(maker: str, command: str, closing: list[str]) -> str:
    opening = ["", f" This file is autogenerated by {maker}", " by the following command:", ""]
    lines = [*opening, *(f"    {line}" for line in command.splitlines()), "", *closing]
    return "".join(f"#{line}\n" for line in lines)


def _targets(comment: str) -> tuple[tuple[Python, ...], tuple[Platform, ...]]:
    if named := _TARGETS.search(comment):
        with contextlib.suppress(ValueError):
            platforms = named["platforms"].split(", ") if named["platforms"] else ()
            return tuple(map(Python.parse, named["pythons"].split(", "))), tuple(map(Platform.parse, platforms))
    return (), ()
