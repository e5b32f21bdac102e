"""Debian packaging."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

FLOOR = Site("Debian", Role.FLOOR)
DISTRIBUTION = Site("a package of the distribution", Role.LOOK)


class Debian(Recognizer):
    """debian/control, in which one field gives the oldest Python."""

    scope = Scope.SETTING
    formats = ("script",)
    files = r"/debian/control$"

    def site(self, place: Place) -> Site | None:
        if place.follows(r"^X-Python3-Version: *>= *$"):
            return FLOOR
        return DISTRIBUTION if place.is_python else None


RECOGNIZER = Debian
