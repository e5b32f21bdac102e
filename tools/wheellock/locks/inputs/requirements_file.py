"""What each line of a requirements file says: a requirement, or options. A file is parsed once a run."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile
from wheellock.locks.inputs.entries import is_plain, make_entry
from wheellock.locks.inputs.lines import Line, logical_lines, quoted, refuse_merge_markers
from wheellock.locks.inputs.model import Entry

_OPTION = re.compile(r"(--[\w-]++|-[a-zA-Z])[= ]*+(.*)")
_NEXT_OPTION = re.compile(r"(?<! ) ++(?=--[a-z]|-[rcifC] )")
_OTHER_NAMES = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
    "-C": "--config-settings",
    "--pypi-url": "--index-url",
}
_FLAGS = ("--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes")
# These steer a build, not the choice of versions.
_BUILD_OPTIONS = ("--config-settings", "--global-option", "--install-option")
_WITH_VALUE = (
    "--requirement",
    "--constraint",
    "--editable",
    "--index-url",
    "--extra-index-url",
    "--find-links",
    "--trusted-host",
    "--only-binary",
    "--no-binary",
    "--use-feature",
    "--hash",
    *_BUILD_OPTIONS,
)
_HASH = re.compile(r"sha256:(?P<sha256>[0-9a-fA-F]{64})|sha(?:384|512):[0-9a-fA-F]+")


class Option(msgspec.Struct, frozen=True):
    """An option for the whole file, by its long name."""

    name: str
    value: str
    line: int


class RequirementLine(msgspec.Struct, frozen=True):
    """A line with one requirement. ``plain`` is its entry, unless that depends on the disk or on a variable."""

    text: str
    path: Path | None
    line: int | None
    span: tuple[int, int] | None = None
    # What the span holds, with any line continuations.
    typed: str | None = None
    hashes: frozenset[str] = frozenset()
    editable: bool = False
    plain: Entry | None = None

    def entry(self, folder: Path) -> Entry:
        if self.plain:
            return self.plain
        entry = make_entry(self.text, folder, self.path, self.line, editable=self.editable)
        return replace(entry, span=self.span, text=self.typed, hashes=self.hashes)


@lru_cache(maxsize=256)
def parse_requirements_file(file: TextFile) -> tuple[Option | RequirementLine, ...]:
    refuse_merge_markers(file)
    return tuple(each for line in logical_lines(file) for each in _parse_line(line, file))


def _parse_line(line: Line, file: TextFile) -> Iterable[Option | RequirementLine]:
    path = file.path
    first, *others = _NEXT_OPTION.split(line.text)
    if not first.startswith("-"):
        hashes = _hashes(_options(others, path, line), path)
        start, end = line.span(len(first))
        found = RequirementLine(first, path, line.number, (start, end), file.text[start:end], hashes)
        return [replace(found, plain=found.entry(path.parent)) if is_plain(first) else found]
    options = list(_options([first, *others], path, line))
    if options[0].name == "--editable":
        _hashes(options[1:], path)
        return [RequirementLine(options[0].value, path, line.number, editable=True)]
    if misplaced := next((each for each in options if each.name in ("--hash", "--editable")), None):
        fix = "Put it on a requirement's line, or end the line before it with a backslash."
        raise InputError("invalid-option", f"{misplaced.name} cannot be used here", path, line.number, fix)
    return options


def _options(texts: Iterable[str], path: Path, line: Line) -> Iterator[Option]:
    for text in texts:
        parts = _OPTION.fullmatch(text)
        name, value = (_long_name(parts[1]), _unquoted(parts[2])) if parts else ("", "")
        if name not in (_WITH_VALUE if value else _FLAGS):
            message = f"{quoted(text)} is not an option for a requirements file, or its value is wrong"
            fix = "Correct it. wheellock takes the options that pip allows in such a file."
            raise InputError("invalid-option", message, path, line.number, fix)
        yield Option(name, value, line.number)


def _long_name(name: str) -> str:
    """pip takes any start of a long option that fits no other, such as --extra-index."""
    if name in _FLAGS or name in _WITH_VALUE:
        return name
    fitting = [each for each in (*_FLAGS, *_WITH_VALUE) if each.startswith(name)]
    return fitting[0] if len(fitting) == 1 else _OTHER_NAMES.get(name, name)


def _unquoted(value: str) -> str:
    """Only a value that starts with a quote is quoted: another may end in a marker's."""
    return value.replace(value[0], "", 2) if value.startswith(("'", '"')) else value


def _hashes(options: Iterable[Option], path: Path) -> frozenset[str]:
    """The sha256 digests. Longer ones may stand beside them, but not alone, as they would go unchecked."""
    given = [each for each in options if each.name not in _BUILD_OPTIONS]
    matches = [_HASH.fullmatch(each.value) if each.name == "--hash" else None for each in given]
    digests = frozenset(found["sha256"].lower() for found in matches if found and found["sha256"])
    for option, found in zip(given, matches, strict=True):
        if not (found and digests):
            fix = "A requirement may be followed by --hash=sha256: and 64 hexadecimal digits."
            message = f"{quoted(f'{option.name} {option.value}'.strip())} cannot be used here"
            raise InputError("invalid-option", message, path, option.line, fix)
    return digests
