"""Tests and lists that pick out some Pythons in order to do less for them. An edit would change who is left out."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.naming import SIDE_WORK
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import searcher

_END_OF_BRANCH = r";;|\b(?:fi|else|elif|esac|done)\b"
_DOES_LESS = r"\b(?:continue|return|exit|skip\w*)\b|\|\| *(?:true\b|:)"
_NAMED_FOR_EXCEPTIONS = re.compile(
    r"(?<![A-Z])(?:NO|WITHOUT|FLAKY|EOL|EXPERIMENTAL|PRE_?RELEASE|ALLOW\w*FAIL\w*)_\w*PY|PY\w*_WITHOUT_"
)
# The ways to compare with one Python in Groovy, PowerShell, Meson, CMake, shells and the expressions of CI services.
_LEADS_OPERAND = r"""(?x) (?: \s (?:[=!]=|=~|-eq|-ne|-like|-match) \s+ | \[\ [^\]]*\ =\  | STREQUAL:[^,]*, | \bcase\s
    | \b (?:startsWith|endsWith|contains|eq|ne) \( (?:[^(),]*,\ ?)? | \ -[km]\ .*\bnot\  ) ["'*^]* [\w:\\/.-]* $"""
_ENDS_OPERAND = r"""^[\w*.-]*["'] ([=!]= |\{)"""
_CONDITION_PATHS = r"\.(only|except)\.variables$|\.condition\.|\bmatrix\.(only|except)\."


def is_compared(use: Use) -> bool:
    """Whether what looks like a pin is a test for its Python, other than one that picks a job for work."""
    place = use.place
    is_test = place.follows(_LEADS_OPERAND) or place.precedes(_ENDS_OPERAND) or place.under(_CONDITION_PATHS)
    return is_test and not place.in_line(SIDE_WORK)


def lists_exceptions(use: Use, series: Series, pythons: Sequence[Python]) -> bool:
    """Whether the series is such a list. One that has all of the project's ``pythons`` is not."""
    place = use.place
    if {one.version for one in series.members} >= {one.version for one in pythons}:
        return False
    if _NAMED_FOR_EXCEPTIONS.search(place.key) or _NAMED_FOR_EXCEPTIONS.search(place.before.partition("=")[0]):
        return True
    is_within_line = place.nodes[-1].holds(series.parent.start) and series.parent not in place.nodes
    if not is_script(place) or not is_within_line:
        return False
    if place.follows(r"""(!= ["'*]*\w*|!\([^()]*)$"""):
        return True
    # After ! or before ||, the branch runs for the Pythons that are not listed.
    is_inverted = place.follows(r"! ") or place.precedes(r"\] \|\| [^[]")
    return use.site.role is Role.CASE and not is_inverted and bool(searcher(_DOES_LESS)(_branch(use)))


def is_passed_over(use: Use) -> bool:
    """As a script does that builds with every Python of its image but this one."""
    place = use.place
    if not use.mention.named or use.python.free_threaded or not is_script(place):
        return False
    is_taken_out = place.follows(r"^[^#]*(\bgrep -\w*v [^|]*|\brm -\w+ .*/opt/python/cp)$")
    return is_taken_out or (place.follows(r"^[^#!]*$") and place.precedes(r"^[^#]*(\)|then|&&) continue\b"))


def _branch(use: Use) -> str:
    """What runs if the test holds."""
    opens_block = use.place.precedes(r"(\bthen|\)|\]) *$")
    text = f"{use.place.after}\n{use.place.below}" if opens_block else use.place.after
    return re.split(_END_OF_BRANCH, text)[0]
