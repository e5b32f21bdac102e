"""conda's environment files and recipes, and its specifications of Python on a command line."""

from wheellock.pythons.sites.model import BRANCH, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.tree import line_start

RANGE = Site("conda", Role.SPECIFIER)
PIN = Site("conda", Role.CHOICE)
VARIANTS = Site("conda variants", Role.CHOICE)


class Conda(Recognizer):
    """A specification such as ``python=3.9`` or ``python >=3.9,<3.13``."""

    scope = Scope.SETTING
    formats = ("yaml", "script")
    cues = ("conda", "mamba", "dependencies:", "requirements:")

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

    def _is_for_some_pythons(self, place: Place) -> bool:
        """Whether a selector, or a Jinja test in the line above, limits the line to some Pythons."""
        start = line_start(self.source.text, place.mention.start)
        above = self.source.text[line_start(self.source.text, max(start - 1, 0)) : start]
        return place.precedes(r"# *\[.*\bpy *[<>=!3]") or bool(searcher(r"\{%-? *(el)?if py\b")(above))


RECOGNIZER = Conda
