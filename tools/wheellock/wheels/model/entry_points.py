"""Reads entry_points.txt."""

import configparser
import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.utils import canonicalize_name

_TARGET = re.compile(r"(?P<module>[\w.-]+)\s*(?::\s*(?P<attribute>[\w.]+)\s*)?(?:\[(?P<extras>.*)\])?")


class EntryPoint(NamedTuple):
    """A line of entry_points.txt. ``module`` is None where ``value`` does not have the form module:attribute."""

    group: str
    name: str
    value: str
    module: str | None
    attribute: str | None
    extras: frozenset[str]

    @property
    def is_script(self) -> bool:
        return self.group in ("console_scripts", "gui_scripts")


def parse_entry_points(content: bytes) -> Iterator[EntryPoint]:
    """Raises ValueError unless the content is INI in UTF-8."""
    parser = _CaseSensitiveParser(delimiters=("=",))
    try:
        parser.read_string(content.decode(), "entry_points.txt")
    except configparser.Error as problem:
        raise ValueError(" ".join(str(problem).split())) from None
    for group in parser.sections():
        for name, value in parser[group].items():
            module, attribute, extras = match.groups() if (match := _TARGET.fullmatch(value)) else (None,) * 3
            wanted = frozenset(map(canonicalize_name, re.findall(r"[\w.-]+", extras or "")))
            yield EntryPoint(group, name, value, module, attribute, wanted)


class _CaseSensitiveParser(configparser.RawConfigParser):
    """An INI parser that keeps the case of keys, as installers do."""

    def optionxform(self, optionstr: str) -> str:
        return optionstr
