"""Spack's environments and settings."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

EXTERNAL = Site("a Python that the system provides to Spack", Role.LOOK)


class Spack(Recognizer):
    """An external package is one that is installed already, so its version is a fact about the machine."""

    scope = Scope.SETTING
    formats = ("yaml",)
    cues = ("externals",)

    def site(self, place: Place) -> Site | None:
        return EXTERNAL if place.under(r"\bpackages\.python\.externals\.") and place.is_python else None


RECOGNIZER = Spack
