"""Ranges of Pythons as tox and cibuildwheel write them, ``py3{9-12}``, ``cp31[0-2]``; and ``range(9, 13)``."""

import re

from msgspec.structs import replace

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.naming import NEGATIVE
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

START = Site("range", Role.FLOOR, binding=True, range_end=True)
END = Site("range", Role.CEILING, binding=True, range_end=True)
LABEL_END = Site("range", Role.CEILING)
SPECIAL_CASES = Site("a range of special cases", Role.LOOK)

_SET = r"(3\\?\.?1?|[(|]1)\["
_TEST_OR_ARM = r"=~|^\s*[^\s(=]+\)(\s|$)"
_ENDS = re.compile(r"(?<!\d)(\d{1,3})(?:-|\.\.)(\d{1,3})")


class Ranges(Recognizer):
    """The two ends of a range within braces or brackets, and the end of one such as 3.9-3.12."""

    scope = Scope.PHRASE

    def site(self, place: Place) -> Site | None:
        if place.follows(rf"(\{{[^}}]*|{_SET})$") and place.precedes(r"^(-|\.\.)\d+[],}]"):
            site = END if _descends(place) else START
        elif place.follows(rf"(\{{([^}}]*,)?|{_SET})\d+(-|\.\.)$") and place.precedes(r"^[],}]"):
            site = START if _descends(place) else END
        elif place.mention.stem and place.follows(r"\brange\((\d+, *)?$"):
            site = START if place.before.endswith("(") else END
        elif place.mention.stem and place.follows(r"\(seq (\d+ )?$"):
            site = START if place.before.endswith("seq ") else END
        elif place.mention.stem and place.follows(r"\bin (\d+\.\.)?$") and place.in_line(r"\bin \d+\.\.\d+\)"):
            site = START if place.before.endswith("in ") != _descends(place) else END
        elif place.follows(r"\b3\.\d+(-| - )$") and place.is_python:
            return LABEL_END
        else:
            return None
        # cp3[0-9] is a pattern for any Python.
        if not place.is_python or place.follows(r"3\[[01]-$"):
            return None
        is_special = place.under(rf"({NEGATIVE}[^.]*|select)$") or place.follows(rf"{NEGATIVE}\w*\s*=")
        if is_special:
            return SPECIAL_CASES
        # A test may well pick out only some of the Pythons.
        return replace(site, binding=False, range_end=False) if place.in_line(_TEST_OR_ARM) else site


def _descends(place: Place) -> bool:
    """As a shell's python3.{14..10} does."""
    ends = place.covering(_ENDS)
    return bool(ends and int(ends[1]) > int(ends[2]))


RECOGNIZER = Ranges
