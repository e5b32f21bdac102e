"""Regular expressions that list Pythons, as ``cp3(9|10|11)`` and ``3\\.9|3\\.10`` do."""

from wheellock.pythons.sites.model import SKIP_LIST, Role, Site
from wheellock.pythons.sites.naming import NEGATIVE
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

GROUP = Site("a regular expression", Role.CASE)
SINGLE = Site("a regular expression", Role.LOOK)


class Patterns(Recognizer):
    """A group grows and shrinks as an arm of a case does, unless it picks out what to leave."""

    scope = Scope.PHRASE

    def site(self, place: Place) -> Site | None:
        is_in_group = place.mention.braced and place.follows(r"\([\dt|]*$")
        is_alternative = "grep " in place.before and place.in_line(r"\d\|[a-z]*3") and place.run > 2
        if not (is_in_group or is_alternative or place.mention.joint == "\\.") or not place.is_python:
            return None
        if not is_in_group and place.run < 2:
            return SINGLE
        is_passed_over = place.in_line(rf"{NEGATIVE}|\b(grep -\w*v|continue|rm)\b") or place.under(NEGATIVE)
        return SKIP_LIST if is_passed_over and not place.follows(r"!|\bnot\b") else GROUP


RECOGNIZER = Patterns
