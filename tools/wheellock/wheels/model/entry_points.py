"""Reads entry_points.txt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.utils import canonicalize_name

_TARGET = re.compile(
    r"""
    (?P<module> [\w.-]+ ) \s*
    (?: : \s* (?P<attribute> [\w.]+ ) \s* )?
    (?: \[ (?P<extras> .* ) \] )?
    """,
    re.VERBOSE,
)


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
    if not content:
        return
    import configparser

    parser = configparser.RawConfigParser(delimiters=("=",))
    # Installers keep the case of names.
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(content.decode(), "entry_points.txt")
    except configparser.Error as problem:
        raise ValueError(" ".join(str(problem).split())) from None
    for group in parser.sections():
        for name, value in parser[group].items():
            module, attribute, extras = match.groups() if (match := _TARGET.fullmatch(value)) else (None,) * 3
            wanted = frozenset(map(canonicalize_name, re.findall(r"[\w.-]+", extras or "")))
            yield EntryPoint(group, name, value, module, attribute, wanted)
