"""Requirements and environments that are spelt out for each Python, so that a new one gets none of them."""

import re

from wheellock.core.python import Python
from wheellock.pythons.recognizers.text.version_tests import MARKER
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.specifiers import admitted_by
from wheellock.pythons.syntax.tree import Kind, items

_COMPARISON = re.compile(r"""python_(?:full_)?version\s*([<>]=?|[=!~]=)\s*\\?["']([\d.*]+)""")
_REQUIREMENT = r"""(?<![\w.-])(?P<name>{name})(?![\w.-])[^;\n"']*;(?P<marker>[^;\n]*)"""
_ANY_REQUIREMENT = re.compile(_REQUIREMENT.format(name=r"[A-Za-z][\w.-]*"))


def gap_in_markers(use: Use, neighbour: Python, new: Python) -> str | None:
    """What is left with no marker for the new Python, though the mention's marker admits its neighbour."""
    if use.site is not MARKER:
        return None
    place = use.place
    holder = next((node for node in reversed(place.nodes) if node.kind in (Kind.LIST, Kind.BLOCK)), place.nodes[0])
    if place.under(r"^(tool\.uv\.)?environments$"):
        own = place.source.value(place.nodes[-1])
        name, markers = "uv's environments", [place.source.value(item) for item in items(holder)] or [own]
    elif requirement := place.covering(_ANY_REQUIREMENT):
        alike = re.compile(_REQUIREMENT.format(name=re.escape(requirement["name"])), re.IGNORECASE)
        own, name = requirement["marker"], f"the markers of {requirement['name']}"
        markers = [found["marker"] for found in alike.finditer(place.source.text, holder.start, holder.end)]
        # One bound for every line is that of a backport, which the new Python does not need.
        if len({tuple(_COMPARISON.findall(marker)) for marker in markers}) < 2:
            return None
    else:
        return None
    return name if _admits(own, neighbour) and not any(_admits(marker, new) for marker in markers) else None


def _admits(marker: str, python: Python) -> bool:
    """On some platform, as all else that the marker tests is taken to hold."""
    alternatives = map(_COMPARISON.findall, marker.split(" or "))
    return any(all(_holds(operator, version, python) for operator, version in one) for one in alternatives)


def _holds(operator: str, version: str, python: Python) -> bool:
    """python_version has no patch level, so that "> 3.12" is false of 3.12.1."""
    if version == python.dotted:
        return operator in ("==", "<=", ">=", "~=")
    return Python(*python.version) in admitted_by(operator + version)
