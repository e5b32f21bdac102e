"""Rewrites requirements where they stand, in a requirements file, pyproject.toml, setup.cfg or setup.py."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from packaging.markers import Marker

from wheellock.core.errors import InputError
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile, read_text
from wheellock.locks.inputs.model import Entry

_PARTS = re.compile(
    r"""
    (?P<name>[\w.-]+)
    (?P<extras>\s*\[[^\]]*\])?
    (?P<versions>[^;]*?) \s*
    (?: ;\s* (?P<marker>.*) )?
    """,
    re.DOTALL | re.VERBOSE,
)
_REST_OF_LINE = re.compile(r"(?:[^\r\n#]*\\[ \t]*\r?\n)*[^\r\n]*")


class Spelling(msgspec.Struct, frozen=True):
    """A requirement as the user typed it. ``versions`` keeps the spaces before it."""

    name: str
    extras: str
    versions: str
    marker: str

    def __str__(self) -> str:
        return f"{self.name}{self.extras}{self.versions}" + (f" ; {self.marker}" if self.marker else "")

    def where(self, condition: str) -> "Spelling":
        marker = str(Marker(self.marker) & Marker(condition)) if self.marker else condition
        return msgspec.structs.replace(self, marker=marker)

    def at(self, operator: str, version: object) -> "Spelling":
        """With one clause, spaced like the ones it replaces."""
        space = " " if self.versions[:1].isspace() else ""
        return msgspec.structs.replace(self, versions=f"{space}{operator}{space}{version}")


def spelling_of(entry: Entry) -> Spelling:
    if entry.text is None or entry.span is None or entry.requirement.url:
        message = f"cannot rewrite the requirement on {entry.name}"
        raise InputError("cannot-rewrite", message, entry.path, entry.line, "Change it by hand.")
    match = _PARTS.fullmatch(re.sub(r"\\\s*\n\s*", "", entry.text))
    assert match, "a requirement starts with its name"
    return Spelling(**match.groupdict(""))


def rewrite(
    replacements: Iterable[tuple[Entry, Sequence[Spelling]]], read: Callable[[Path], TextFile] = read_text
) -> Plan:
    """The first spelling takes the entry's place and keeps its comment; the others follow it."""
    places: dict[Path, dict[tuple[int, int], Sequence[Spelling]]] = {}
    for entry, spellings in replacements:
        if entry.path and entry.span:
            places.setdefault(entry.path, {})[entry.span] = spellings
    plan = Plan()
    for path, spans in places.items():
        file = read(path)
        text, splice = file.text, _in_list if path.suffix in (".toml", ".py") else _in_requirements
        for (start, end), spellings in sorted(spans.items(), key=lambda item: item[0], reverse=True):
            text = splice(file, text[:start], [str(each) for each in spellings], text[end:])
        plan.edit(file, text)
    return plan


def _in_requirements(file: TextFile, before: str, texts: list[str], after: str) -> str:
    rest = next(_REST_OF_LINE.finditer(after))[0]
    indent = before.rpartition("\n")[2]
    return before + (file.newline + indent).join([texts[0] + rest, *texts[1:]]) + after[len(rest) :]


def _in_list(file: TextFile, before: str, texts: list[str], after: str) -> str:
    quote, indent = before[-1], before[:-1].rpartition("\n")[2]
    gap = " " if indent.strip() else file.newline + indent
    inner = "'" if quote == '"' else '"'
    return before + f"{quote},{gap}{quote}".join(text.replace(quote, inner) for text in texts) + after
