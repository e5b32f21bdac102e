"""conda's environment files and recipes, and its specifications of Python on a command line."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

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
        if place.follows(r"(^|[\s\"'\[])python ?[<>=!~][\d.*,<>=!~ ]*$") and not place.under(r"\bmatrix\."):
            if (place.specifier and len(place.specifier.admitted) != 1) or place.follows(">"):
                return RANGE
            return PIN if place.under("^dependencies") else None
        return None


RECOGNIZER = Conda
