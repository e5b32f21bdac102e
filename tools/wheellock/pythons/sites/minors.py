"""Minor versions that stand alone, and become Pythons where they are used: ``3.${{ matrix.minor }}``."""

import re
from collections.abc import Iterator
from itertools import islice

from wheellock.core.python import Python
from wheellock.pythons.sites.spellings import Mention

_USE = re.compile(
    r"""3\.? (?: \$\{\{\ *matrix\.(?P<axis>[\w-]+)\ *\}\}   # GitHub Actions.
    | \{0\}',\ *matrix\.(?P<argument>[\w-]+)                # Its format().
    | (?: \$\{? | \{ ) (?P<variable>[A-Za-z_]\w*)          # Shells and f-strings.
    )""",
    re.VERBOSE,
)
# python3., Python :: 3., python-version: "3., cp3 and py3.
_LEAD = re.compile(
    r"(?:python(?:[-_]version|s)?[\s:=\"'@]*(?:\[\s*f[\"']|\$\{\{ *format\(')?|(?<![a-z])(?:cp|py|py -))\Z",
    re.IGNORECASE,
)
_LEAD_REACH = 40
# Each gives the values of one name, and matches only if all of them are numbers.
_AXIS = r"""(?x) (?<![\w.-]) {name}: (
    [ ]* \[ [\d\s,'"]+ \]                           # [9, 10]
    | (?: \s*\n [ ]*-[ ]+ ['"]?\d+['"]? (?=\s|\Z) )+  # One to a line.
    | [ ]+ ['"]?\d+['"]? (?=[\s,}}]|\Z)              # In a record.
)"""
_LOOP = r"""(?x) \b (?: for\  | foreach\ ?\(\$ ) {name}\ in\ (
    range\(\d+,\ *\d+\) | [(\[] [\d\s,'"]+ [)\]]      # Python.
    | \d+ (?:\ \d+)+ (?=\ *(?:;|\r?\n))              # A shell.
    | \$\(seq\ \d+\ \d+\) | \{{\d+\.\.\d+\}}
    | \d+\.\.\d+ (?=\))                             # PowerShell.
)"""
_MINORS = range(6, 30)
_MOST_USES = 50


def bare_minors(text: str) -> Iterator[Mention]:
    axes = set()
    for use in islice(filter(_is_of_python, _USE.finditer(text)), _MOST_USES):
        if use["variable"] and (loops := list(re.finditer(_LOOP.format(name=use["variable"]), text))):
            # Another loop may give the same name to something else, so only the nearest counts.
            yield from _mentions(text, _loop_of(use.start(), loops, text))
        else:
            # Most CI services hand an axis to the job as a variable.
            axes.add(use["axis"] or use["argument"] or use["variable"])
    for axis in sorted(axes):
        for values in *re.finditer(_AXIS.format(name=re.escape(axis)), text), *_lists_in_expressions(axis, text):
            yield from _mentions(text, values)


def _is_of_python(use: re.Match[str]) -> bool:
    is_named = re.fullmatch(r"py(thon)?3?([-_]minor.*)?", use["axis"] or "")
    return bool(is_named or _LEAD.search(use.string, max(use.start() - _LEAD_REACH, 0), use.start()))


def _lists_in_expressions(axis: str, text: str) -> Iterator[re.Match[str]]:
    """As in minor: ${{ fromJSON(inputs.all && '[9, 10, 11]' || '[11]') }}."""
    for line in re.finditer(rf"(?m)^ *{re.escape(axis)}: \$\{{\{{.*", text):
        yield from re.compile(r"'(\[[\d, ]+\])'").finditer(text, *line.span())


def _loop_of(use: int, loops: list[re.Match[str]], text: str) -> re.Match[str]:
    """A comprehension names its variable after the use, and any other loop before it."""
    above = [loop for loop in loops if loop.start() < use]
    below = loops[len(above) :]
    is_comprehension = (
        below and text.count("\n", use, below[0].start()) < 2 and not text.startswith((":", ";"), below[0].end())
    )
    return below[0] if is_comprehension or not above else above[-1]


def _mentions(text: str, values: re.Match[str]) -> list[Mention]:
    numbers = list(re.compile(r"\d+").finditer(text, *values.span(1)))
    if not all(len(number[0]) < 3 and int(number[0]) in _MINORS for number in numbers):
        return []
    return [Mention(*number.span(), Python(3, int(number[0])), "", named=True, stem="3") for number in numbers]
