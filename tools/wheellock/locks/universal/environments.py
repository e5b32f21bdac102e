"""
The meaning of a marker, as the set of environments in which it holds.

Markers compare variables with constants, so a few values of each variable stand for all the others. Every combination
of those values is one bit of an integer, and `and`, `or` and `not` become `&`, `|` and `~`.
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from packaging.markers import Marker

from wheellock.core.errors import InputError
from wheellock.core.requirements import holds

# A set of environments. It has a meaning only with the `Environments` that made it.
Region = int
PythonRelease = tuple[int, ...]

MOST_ENVIRONMENTS = 1 << 23
_PYTHON = "python_full_version"
_UNNAMED = "unnamed"
_TOKEN = re.compile(
    r"""
    [()] | \bor\b
    | (?P<variable>\w+) \s (?P<operator>[<>=!~]+|in|not\ in) \s (?P<value>"[^"]*"|'[^']*')
    | (?P<first_value>"[^"]*"|'[^']*') \s (?P<first_operator>[<>=!~]+|in|not\ in) \s (?P<last_variable>\w+)
    """,
    re.VERBOSE,
)
# uv writes `platform_system == "Windows"` as `sys_platform == 'win32'`, and so on.
_SYS_PLATFORMS = {
    "Windows": "win32",
    "Darwin": "darwin",
    "Linux": "linux",
    "AIX": "aix",
    "Emscripten": "emscripten",
    "Android": "android",
}
# What holds on every machine that exists. Tools differ in how much of this they use to shorten a marker.
_REAL = """
    python_version < '4'
    and (sys_platform == 'win32' and os_name == 'nt' or sys_platform != 'win32' and os_name != 'nt')
    and (sys_platform != 'linux' and sys_platform != 'darwin' or os_name == 'posix')
    and (implementation_name == 'cpython' and platform_python_implementation == 'CPython'
        or implementation_name != 'cpython' and platform_python_implementation != 'CPython')
    and (implementation_name == 'pypy' and platform_python_implementation == 'PyPy'
        or implementation_name != 'pypy' and platform_python_implementation != 'PyPy')
""".replace("\n", " ")


class _Comparison(NamedTuple):
    """One test in a marker. Both variables for the Python version count as python_full_version."""

    variable: str
    value: str
    text: str


class Environments:
    """
    Every kind of environment that some markers tell apart, on Pythons from ``oldest`` up.

    Any marker may be asked about, but the answer is exact only for those that it was made with: see ``refined``.
    """

    def __init__(self, oldest: PythonRelease, markers: Iterable[str | None] = ()) -> None:
        self._oldest = oldest
        self._markers = {_REAL, *filter(None, markers)}
        self._values = _telling_values(oldest, self._markers)
        self._size = math.prod(map(len, self._values.values()))
        if self._size > MOST_ENVIRONMENTS:
            message = f"the markers tell apart {self._size:,} kinds of environment; the limit is {MOST_ENVIRONMENTS:,}"
            raise InputError("too-many-environments", message, fix="Use fewer markers, or a lock for each target.")
        self.everywhere: Region = (1 << self._size) - 1
        self._regions: dict[tuple[str, str], Region] = {}
        self._compared: dict[_Comparison, Region] = {}
        self.real = self.where(_REAL)

    def where(self, marker: str | None, extra: str = "") -> Region:
        """Raises ValueError for what is not a marker."""
        if not marker:
            return self.everywhere
        if (marker, extra) not in self._regions:
            self._regions[marker, extra] = self._evaluate(marker, extra)
        return self._regions[marker, extra]

    def refined(self) -> "Environments":
        """Environments that are exact for every marker asked about so far: these same ones, if they already are."""
        markers = self._markers.union(marker for marker, _ in self._regions)
        return self if _telling_values(self._oldest, markers) == self._values else Environments(self._oldest, markers)

    def _evaluate(self, marker: str, extra: str) -> Region:
        # Within each pair of brackets: the alternatives that are complete, and the one that is being read.
        complete, current = 0, self.everywhere
        outer: list[tuple[Region, Region]] = []
        for token in _tokens(marker):
            if isinstance(token, _Comparison):
                current &= self._compare(token, extra)
            elif token == "or":
                complete, current = complete | current, self.everywhere
            elif token == "(":
                outer.append((complete, current))
                complete, current = 0, self.everywhere
            else:
                inner = complete | current
                complete, current = outer.pop()
                current &= inner
        return complete | current

    def _compare(self, comparison: _Comparison, extra: str) -> Region:
        if comparison.variable not in self._values:
            return self.everywhere if _holds(comparison, extra if comparison.variable == "extra" else _UNNAMED) else 0
        if comparison not in self._compared:
            names = list(self._values)
            run = math.prod(len(self._values[name]) for name in names[: names.index(comparison.variable)])
            bits = "".join(str(int(_holds(comparison, value))) * run for value in self._values[comparison.variable])
            self._compared[comparison] = int(bits * (self._size // len(bits)), 2)
        return self._compared[comparison]


@cache
def _holds(comparison: _Comparison, value: str) -> bool:
    if comparison.variable == "extra":
        return holds(_marker(comparison.text), {}, value)
    variables = {comparison.variable: value}
    if comparison.variable == _PYTHON:
        variables["python_version"] = value.rpartition(".")[0]
    return holds(_marker(comparison.text), variables)


_marker = cache(Marker)


@cache
def _tokens(marker: str) -> tuple[str | _Comparison, ...]:
    """Brackets, `or` and comparisons: `and` is what lies between the rest."""
    try:
        normalized = str(Marker(marker))
    except RecursionError:
        raise ValueError("its marker is nested too deeply") from None
    return tuple(_comparison(found) if found.lastgroup else found[0] for found in _TOKEN.finditer(normalized))


def _comparison(found: re.Match[str]) -> _Comparison:
    variable, text = found["variable"] or found["last_variable"], found[0]
    operator, value = found["operator"] or found["first_operator"], (found["value"] or found["first_value"])[1:-1]
    if variable == "platform_system" and operator in ("==", "!=") and value in _SYS_PLATFORMS:
        return _Comparison("sys_platform", _SYS_PLATFORMS[value], f"sys_platform {operator} '{_SYS_PLATFORMS[value]}'")
    if variable in ("python_version", _PYTHON):
        # As uv does, take 3.11.0a6 for 3.11.0.
        return _Comparison(_PYTHON, value, re.sub(r"(?<=\d)\.?(a|b|rc|dev|post)\d+", "", text))
    return _Comparison(variable, value, text)


def _telling_values(oldest: PythonRelease, markers: Iterable[str]) -> dict[str, list[str]]:
    """For each variable, values on both sides of every comparison."""
    values = {_PYTHON: {_dotted(oldest)}}
    for comparison in {token for marker in markers for token in _tokens(marker) if isinstance(token, _Comparison)}:
        if comparison.variable == _PYTHON:
            values[_PYTHON].update(_dotted(each) for each in _pythons_around(comparison.value) if each > oldest)
        elif comparison.variable != "extra":
            values.setdefault(comparison.variable, {_UNNAMED}).update(_words_around(comparison))
    return {variable: sorted(values[variable]) for variable in sorted(values)}


def _pythons_around(text: str) -> Iterator[PythonRelease]:
    for numbers in re.findall(r"(?<![\w.])(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?", text):
        major, minor, patch = (int(each or 0) for each in numbers)
        yield from ((major, minor, patch), (major, minor + 1, 0))
        if numbers[1]:
            yield major, minor, patch + 1


def _words_around(comparison: _Comparison) -> Iterator[str]:
    yield comparison.value
    if " in " in comparison.text:
        yield from re.findall(r"[\w.-]+", comparison.value)
    elif re.search(" [<>~]", comparison.text):
        yield from ("0", f"{comparison.value}.1")


def _dotted(release: PythonRelease) -> str:
    return ".".join(map(str, release))
