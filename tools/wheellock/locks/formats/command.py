"""The command line in a lock's header. It is parsed, and never run."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from wheellock.locks.formats.header import Tool

_PROGRAMS: dict[Tool, re.Pattern[str]] = {
    "wheellock": re.compile(r"(?:^|[\s/])wheellock lock(?:\s|$)"),
    "uv": re.compile(r"(?:^|[\s/\\])uv(?:\.exe)? pip compile(?:\s|$)"),
    "pip-compile": re.compile(r"(?:^|[\s/\\])(?:pip-compile(?:\.exe)?|piptools compile)(?:\s|$)"),
}
# Each other spelling of an option, and the one that is used here.
_SPELLINGS = {
    "b": "build-constraint",
    "build-constraints": "build-constraint",
    "c": "constraint",
    "constraints": "constraint",
    "default-index": "index-url",
    "f": "find-links",
    "i": "index-url",
    "index": "extra-index-url",
    "no-emit-package": "omit",
    "o": "output-file",
    "overrides": "override",
    "p": "python",
    "P": "upgrade-package",
    "unsafe-package": "omit",
}
_TAKES_VALUE = frozenset(
    """
    allow-insecure-host annotation-style build-constraint build-deps-for cache-dir cert client-cert color config
    config-file config-setting constraint custom-compile-command directory exclude-newer exclude-newer-package
    excludes extra extra-index-url find-links fork-strategy format group header index-strategy index-url
    keyring-provider link-mode max-rounds newline no-binary no-build-isolation-package omit only-binary output-file
    override pip-args platform prerelease project python python-platform python-version refresh-package resolution
    resolver torch-backend trusted-host upgrade-package uploaded-prior-to
    """.split()  # noqa: SIM905
)
# shlex takes quadratic time over a long word, and no real command comes near this length.
_LONGEST_QUOTED = 1 << 16
_SHELL_OPERATORS = ("&&", "||", "|", ";", "<", "#")
# These change what a lock holds, in ways that wheellock cannot repeat.
_UNSUPPORTED = ("all-build-deps", "build-deps-for", "only-build-deps", "excludes", "torch-backend")
# Options that no tool has. They stand for a pin that a script deletes from the finished lock, and for the name of a
# Bazel rule that lists its requirements itself.
DELETED = "deleted-by-script"
INLINE_RULE = "inline-rule"
Option = tuple[str, str]


class Command(msgspec.Struct, frozen=True):
    """A call of pip-compile, `uv pip compile` or `wheellock lock`. Paths are as written."""

    sources: tuple[str, ...] = ()
    # Each option's name without dashes, and its value or "". Later ones win.
    options: tuple[Option, ...] = ()

    def values(self, name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(value for each, value in self.options if each == name and value))

    def value(self, name: str) -> str | None:
        return next((value for each, value in reversed(self.options) if each == name and value), None)

    def switch(self, name: str) -> bool | None:
        """True for --NAME, False for --no-NAME, and None if neither is given."""
        return next((each == name for each, _ in reversed(self.options) if each in (name, f"no-{name}")), None)

    @property
    def unsupported_option(self) -> str | None:
        return next((f"--{name}" for name, _ in self.options if name in _UNSUPPORTED), None)

    def with_defaults(self, options: Iterable[Option]) -> "Command":
        """Under options from a settings file, each of which the command's own replaces."""
        given = {name for name, _ in self.options}
        return Command(self.sources, (*(each for each in options if each[0] not in given), *self.options))


def program_of(text: str) -> Tool | None:
    return next((tool for tool, program in _PROGRAMS.items() if program.search(text)), None)


def parse_command(text: str) -> Command | None:
    """None for a command that hides the call, such as `make upgrade`."""
    tool = program_of(text)
    return tool and parse_arguments(_words(_PROGRAMS[tool].split(text, maxsplit=1)[1]))


def parse_options(text: str) -> tuple[Option, ...]:
    return parse_arguments(_words(text)).options


def parse_arguments(words: Sequence[str]) -> Command:
    sources, options = [], []
    for name, value, _ in _arguments(words):
        if name is None:
            sources.append(value)
        elif value != "None":  # How some releases of pip-tools write an option that was not given.
            options.append((name, value))
    return Command(tuple(sources), tuple(options))


def options_in_table(table: Mapping[str, object]) -> Iterator[Option]:
    """The options that a table of pip-tools' or uv's settings stands for."""
    for key, value in table.items():
        name = key.replace("_", "-")
        name = _SPELLINGS.get(name, name)
        if isinstance(value, bool):
            opposite = name.removeprefix("no-") if name.startswith("no-") else f"no-{name}"
            yield (name if value else opposite), ""
        else:
            values = value if isinstance(value, list) else [value]
            yield from ((name, each) for each in values if isinstance(each, str))


def amended(text: str, replaced: Iterable[str], added: Sequence[str]) -> str:
    """The command without the options named in ``replaced``, and with the words ``added`` after its program."""
    tool = program_of(text)
    assert tool, "only a known program's command is amended"
    start = next(_PROGRAMS[tool].finditer(text)).end()
    names = {name for each in replaced for name in (each, f"no-{each}")}
    kept = [word for name, _, words in _arguments(_words(text[start:])) if name not in names for word in words]
    return f"{text[:start].rstrip()} {shlex.join([*added, *kept])}".rstrip()


def _words(text: str) -> list[str]:
    # A backslash in a header is a Windows path, never an escape.
    text = text.replace("\\\n", " ").partition("\n")[0].replace("\\", "/")
    try:
        words = shlex.split(text) if len(text) <= _LONGEST_QUOTED else text.split()
    except ValueError:
        words = text.split()
    ends = (at for at, word in enumerate(words) if word in _SHELL_OPERATORS or word.startswith(">"))
    return words[: next(ends, None)]


def _arguments(words: Sequence[str]) -> Iterator[tuple[str | None, str, list[str]]]:
    """Each option's name, or None for a source; its value; and the words that spell it."""
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-") or word == "-":
            yield None, word, [word]
            continue
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
        else:
            name, value = word[1], word[2:].lstrip("=")
        name = _SPELLINGS.get(name, name)
        if name in _TAKES_VALUE and not value and "=" not in word:
            value = next(remaining, "")
            yield name, value, [word, value]
        else:
            yield name, value, [word]
