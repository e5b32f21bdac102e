"""conda's environment files and recipes, and its specifications of Python on a command line."""

import re

from wheellock.pythons.sites.model import BRANCH, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.tree import line_start

RANGE = Site("conda", Role.SPECIFIER)
PIN = Site("conda", Role.CHOICE)
SKIP_OF_OLDER = Site("conda's skip", Role.FLOOR)
SKIP_OF_NEWER = Site("conda's skip", Role.CEILING)
SKIP_FROM = Site("conda's skip", Role.CEILING, exclusive=True)
VARIANTS = Site("conda variants", Role.CHOICE)

# With an `and`, a selector holds for some platforms only.
_SKIP = re.compile(r"^\s*skip: *true +# *\[(?!.*\b(?:and|not)\b).*\bpy *(<|>=?) *$", re.IGNORECASE)


class Conda(Recognizer):
    """A specification such as ``python=3.9`` or ``python >=3.9,<3.13``."""

    scope = Scope.SETTING
    formats = ("yaml", "script")
    cues = ("conda", "mamba", "dependencies:", "requirements:", "skip:")

    def site(self, place: Place) -> Site | None:
        if self.source.is_named(r"/conda_build_config\.yaml$") and place.path == "python":
            return VARIANTS
        if place.follows(r"(^|[\s\"'\[])python ?[<>=!~][\d.*,<>=!~ ]*$") and not place.under(r"\bmatrix\.|\.name$"):
            if self._is_for_some_pythons(place):
                return BRANCH
            if (place.specifier and len(place.specifier.admitted) != 1) or place.follows(">"):
                return RANGE
            return PIN if place.under("^dependencies") else None
        return None

    def comment(self, place: Place) -> Site | None:
        """A recipe's `skip: true  # [py<39]`, which is no comment to conda."""
        skip = _SKIP.match(place.before)
        if not skip or place.precedes(r"\b(and|not)\b"):
            return None
        return {"<": SKIP_OF_OLDER, ">": SKIP_OF_NEWER, ">=": SKIP_FROM}[skip[1]]

    def _is_for_some_pythons(self, place: Place) -> bool:
        """Whether a selector, or a Jinja test in the line above, limits the line to some Pythons."""
        start = line_start(self.source.text, place.mention.start)
        above = self.source.text[line_start(self.source.text, max(start - 1, 0)) : start]
        return place.precedes(r"# *\[.*\bpy *[<>=!3]") or bool(searcher(r"\{%-? *(el)?if py\b")(above))


RECOGNIZER = Conda
