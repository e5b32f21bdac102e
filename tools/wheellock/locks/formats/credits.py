"""The entries of a "via" comment that name an input, as opposed to a package."""

import re
from functools import cache

import msgspec

_FILE = re.compile(r"(?P<flag>-r|-c|--override) ++(?P<file>.+?)(?: \(line \d+\))?")
_PROJECT = re.compile(
    r"""
    (?: \S.*\  )?                                                         # the project's name
    \( (?P<file> [^()]*? (?: pyproject\.toml | setup\.py | setup\.cfg ) )
    (?: : (?P<group>[^():]+) )? \)
    """,
    re.VERBOSE,
)
_ANNOTATION = re.compile(r"#(?: via | {3})([^\n]+)")


class Credit(msgspec.Struct, frozen=True):
    """An input as a lock names it: "-r dev.in", "-c base.txt", "shop (setup.py)" or "shop (pyproject.toml:test)"."""

    # Empty for a project's own file.
    flag: str
    file: str
    group: str | None = None

    @property
    def is_constraint(self) -> bool:
        return self.flag in ("-c", "--override")


@cache
def parse_credit(text: str) -> Credit | None:
    """None for the name of a package."""
    if named := _FILE.fullmatch(text):
        return Credit(named["flag"], named["file"])
    if named := _PROJECT.fullmatch(text):
        return Credit("", named["file"], named["group"])
    return None


def credits_in(text: str) -> set[Credit]:
    """All that a lock names, found without parsing its pins."""
    entries = {entry.strip() for annotation in set(_ANNOTATION.findall(text)) for entry in annotation.split(", ")}
    return set(filter(None, map(parse_credit, entries)))
