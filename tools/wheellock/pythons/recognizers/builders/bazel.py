"""Bazel and rules_python."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.naming import NEGATIVE
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer

LOCKS = Site("Bazel locks", Role.LIST, binding=True, threading="-ft", ships=True)
VERSIONS = Site("Bazel", Role.LIST, binding=True)
DEFAULT = Site("Bazel default", Role.CHOICE)


class Bazel(Recognizer):
    """A WORKSPACE, MODULE, BUILD or .bzl file."""

    formats = ("bazel",)

    def site(self, place: Place) -> Site | None:
        if place.under(rf"(^|\.)if |{NEGATIVE}[^.]*$") or not place.is_python:
            return None
        if place.under(r"\.requirements\.3"):
            return LOCKS
        if place.under("default"):
            return DEFAULT
        return VERSIONS if place.under(r"^load$|python\.toolchain|versions$|requirements_3| in$") else None


RECOGNIZER = Bazel
