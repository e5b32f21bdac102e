"""Nightly packages: telling them by name, and turning a requirement on one into one on its stable successor."""

import re
from collections.abc import Mapping

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

_CLAUSE = re.compile(
    r"""
    (?P<operator> === | [=~<>!]= | [<>^~] )    # The last two are Poetry's.
    (?P<space> \s* )
    (?P<version> [^\s,;)"']+ )
    """,
    re.VERBOSE,
)
_PRERELEASE_AFTER_PLACEHOLDER = re.compile(r"(?<=[\d}@])\.?(?:dev|a|b|rc)\d*$")
_REQUIREMENT = re.compile(
    r"""
    (?P<name> [A-Za-z0-9][\w.-]* )
    (?P<versions> (?: [^;@] | @\w+@ )* )    # With any extras before them, and perhaps a template's @VERSION@.
    (?P<marker> ;.* )?                      # An address would follow an @, and such a requirement does not match.
    """,
    re.VERBOSE | re.DOTALL,
)


def has_nightly_name(name: str) -> bool:
    words = canonicalize_name(name).split("-")
    return len(words) > 1 and "nightly" in words


def stable_versions(specifiers: str) -> str:
    """The same series without its pre-releases, as it was spelled: ``~= 3.0.0.dev`` becomes ``~= 3.0.0``."""
    return _CLAUSE.sub(_stable_clause, specifiers)


def with_successor(requirement: str, successors: Mapping[str, str]) -> str:
    """Unchanged unless it is on a nightly that has a successor. The keys of ``successors`` are canonical."""
    parts = _REQUIREMENT.fullmatch(requirement)
    successor = successors.get(canonicalize_name(parts["name"])) if parts else None
    if not (parts and successor):
        return requirement
    return successor + stable_versions(parts["versions"]) + (parts["marker"] or "")


def _stable_clause(clause: re.Match[str]) -> str:
    operator = clause["operator"]
    try:
        version = Version(clause["version"])
    except InvalidVersion:  # A wildcard, or a template's placeholder.
        return clause[0] if operator == "!=" else _PRERELEASE_AFTER_PLACEHOLDER.sub("", clause[0])
    if operator == "!=" or not version.is_prerelease:
        return clause[0]
    return f"{'>=' if operator == '>' else operator}{clause['space']}{version.base_version}"
