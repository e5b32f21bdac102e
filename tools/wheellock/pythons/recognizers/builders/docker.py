"""Dockerfiles. The commands after RUN are the shell's."""

import re

from wheellock.core.python import Python
from wheellock.pythons.sites.model import LABEL, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

IMAGE = Site("image", Role.CHOICE)

# The newest Python that has an official image on each old release of Debian.
_LAST_MINORS = {"stretch": 7, "buster": 11, "bullseye": 13}
_INSTRUCTION = re.compile(r"\s*([A-Z]+)\s")


class Docker(Recognizer):
    """The instructions that choose a Python, and those that only describe it."""

    scope = Scope.SETTING
    formats = ("script",)
    files = r"/(docker|container)file[^/]*$|\.dockerfile$"

    def site(self, place: Place) -> Site | None:
        # A continued line lies under the one that starts its instruction.
        instruction = _INSTRUCTION.match(place.keys[0] if place.keys else place.line)
        if not instruction or not place.is_python:
            return None
        if instruction[1] == "FROM":
            return IMAGE
        # A variable that nothing here reads may only record what the base image has.
        if instruction[1] == "ENV" and not place.mention.named and not place.evidence.is_used and place.run < 2:
            return LABEL
        return LABEL if instruction[1] in ("LABEL", "COPY", "ADD", "WORKDIR") else None


def is_image_of_old_system(place: Place, python: Python) -> bool:
    """Whether the image may not exist for this Python, as with python:3.9-alpine3.13 and Red Hat's python-39."""
    if not place.follows(r"python:$"):
        return place.follows(r"/(ubi|rhel)\d+/python-$")
    debian = re.match(r"(?:-slim)?-(\w+)", place.after)
    return place.precedes(r"^-alpine3") or bool(debian and python.minor > _LAST_MINORS.get(debian[1], python.minor))


RECOGNIZER = Docker
