"""Dockerfiles. The commands after RUN are the shell's."""

import re

from wheellock.pythons.sites.model import LABEL, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

IMAGE = Site("image", Role.CHOICE)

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


RECOGNIZER = Docker
