"""Reads the Requires-Dist lines of a release for one target. All of it is cached, for all locks of a run."""

import contextlib
import re
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import Specifier
from packaging.utils import canonicalize_name

from wheellock.core.requirements import holds, parse_requirement
from wheellock.core.target import NEWEST_PATCH, Target
from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.request import Dependency

# What a package needs with no extra.
BASE = ""

_QUOTED_WORD = re.compile(r"""["']([\w.-]+)["']""")
_NEEDS_AN_EXTRA = re.compile(
    r"""
    (?: \( [^()]* \) \s* and \s+        # (a or b) and ...
      | (?!.*\bor\b) .* \s and \s+      # a and b and ...
    )?
    extra \s* == \s* ["'] [\w.-]+ ["']
    """,
    re.VERBOSE,
)
_NAME_AND_EXTRAS = re.compile(r"[A-Za-z0-9][\w.-]*\s*(?:\[[\w\s,.-]*\])?")
_CLAUSE = re.compile(r"(===?|[<>~!]=|[<>])\s*([\w.*+!-]+)")
_PATCH_VARIABLES = ("python_full_version", "implementation_version")


class Needs(msgspec.Struct, frozen=True):
    """What a release needs with no extra, or what one extra adds, by the patch releases of Python that need it."""

    always: tuple[Dependency, ...] = ()
    early_patches: tuple[Dependency, ...] = ()
    late_patches: tuple[Dependency, ...] = ()
    # Lines that pip refuses. What could be made of them is among the dependencies.
    invalid: tuple[str, ...] = ()


@lru_cache(maxsize=1 << 16)
def needs_of(name: str, requires: tuple[str, ...], extra: str, target: Target | None) -> Needs:
    """With no target, what is needed anywhere."""
    always, early, late, invalid = list[Dependency](), list[Dependency](), list[Dependency](), list[str]()
    for line, marker, dependency, is_valid in _parsed(name, requires, extra):
        on_first, on_newest = _applies(marker, extra, target) if marker else (True, True)
        if not (on_first or on_newest):
            if _parse_marker(marker) is None:
                invalid.append(line)
            continue
        if not is_valid:
            invalid.append(line)
        if dependency:
            (always if on_first and on_newest else early if on_first else late).append(dependency)
    return Needs(tuple(always), tuple(early), tuple(late), tuple(invalid))


class _ParsedLine(NamedTuple):
    """A Requires-Dist line, and what could be made of it."""

    line: str
    marker: str
    dependency: Dependency | None
    is_valid: bool


@lru_cache(maxsize=1 << 16)
def _parsed(name: str, requires: tuple[str, ...], extra: str) -> list[_ParsedLine]:
    """The lines that may belong to the extra, on any target."""
    parsed = []
    for line, text, marker in _lines(requires):
        if _may_apply(marker, extra):
            try:
                requirement: Requirement | None = parse_requirement(text)
                is_valid = True
            except ValueError:
                requirement, is_valid = repaired(text), False
            found = None
            if requirement:
                found = Dependency(canonicalize_name(requirement.name), requirement, name, extra, marker)
            parsed.append(_ParsedLine(line, marker, found, is_valid))
    return parsed


def extras_of(metadata: Metadata) -> set[str]:
    """Old metadata may have an extra in its markers alone."""
    named = (extra for _, _, marker in _lines(metadata.requires) for extra in _extras_named(marker))
    return {*map(canonicalize_name, metadata.extras), *named}


def extras_asked(requirement: Requirement) -> list[str]:
    """BASE, then the requirement's own."""
    return [BASE, *sorted(map(canonicalize_name, requirement.extras))] if requirement.extras else [BASE]


def split_marker(text: str) -> tuple[str, str]:
    # In a URL, a semicolon starts the marker only after a space.
    requirement, *marker = re.split(r"\s;|;\s", text, maxsplit=1) if "@" in text else text.split(";", 1)
    return requirement.strip(), "".join(marker).strip()


def repaired(text: str) -> Requirement | None:
    """What old versions of pip made of a requirement such as ``lib (>=5.1.*)``: a clause with no sense is left out."""
    if not (named := _NAME_AND_EXTRAS.match(text)):
        return None
    clauses = []
    for operator, version in _CLAUSE.findall(text, named.end()):
        takes_wildcard = operator in ("==", "!=")
        with contextlib.suppress(ValueError):
            clauses.append(str(Specifier(operator + (version if takes_wildcard else version.rstrip(".*")))))
    try:
        return parse_requirement(named[0] + ",".join(clauses))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def _lines(requires: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Each line, its requirement and its marker."""
    return [(line, *split_marker(line)) for line in requires]


def _may_apply(marker: str, extra: str) -> bool:
    """By the marker's words. Most lines of a large package are for extras that nobody asks for, and parsing is slow."""
    if extra != BASE:
        return extra in _extras_named(marker)
    return not _NEEDS_AN_EXTRA.fullmatch(marker)


@cache
def _applies(marker: str, extra: str, target: Target | None) -> tuple[bool, bool]:
    """Whether the extra is what makes the marker hold: on the first patch release, and on the newest."""
    if (parsed := _parse_marker(marker)) is None:
        return False, False
    if target is None:
        return (extra in (_extras_named(marker) or {BASE}),) * 2

    def on(patch: int) -> bool:
        markers = target.markers(patch)
        return holds(parsed, markers, extra) and (extra == BASE or not holds(parsed, markers))

    on_newest = on(NEWEST_PATCH)
    return on(0) if any(each in marker for each in _PATCH_VARIABLES) else on_newest, on_newest


@cache
def _extras_named(marker: str) -> frozenset[str]:
    compared = (part for part in re.split(r"\s(?:and|or)\s", marker) if "extra" in part)
    return frozenset(canonicalize_name(word) for part in compared for word in _QUOTED_WORD.findall(part))


@cache
def _parse_marker(marker: str) -> Marker | None:
    try:
        return Marker(marker)
    except (ValueError, RecursionError):
        return None
