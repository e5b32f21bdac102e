"""Dockerfiles. The commands after RUN are the shell's."""

import re

from wheellock.core.python import Python
from wheellock.pythons.sites.model import LABEL, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.lines import command_before

IMAGE = Site("image", Role.CHOICE)
OF_BASE_IMAGE = Site("a Python that the base image provides", Role.LOOK)

# The newest Python that has an official image on each old release of Debian.
_LAST_MINORS = {"stretch": 7, "buster": 11, "bullseye": 13}
_CHOOSES = r"^\s*(FROM|ARG)\s|(\s(install|create|add)|\s--python|https?:)\b[^;&|]*$"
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
        if instruction[1] in ("RUN", "CMD", "ENTRYPOINT") and self._is_of_base_image(place):
            return OF_BASE_IMAGE
        # A variable that nothing here reads may only record what the base image has.
        if instruction[1] == "ENV" and not place.mention.named and not place.evidence.is_used and place.run < 2:
            return LABEL
        return LABEL if instruction[1] in ("LABEL", "COPY", "ADD", "WORKDIR") else None

    def _is_of_base_image(self, place: Place) -> bool:
        """Whether it runs a Python that no line of the file chooses. The images for building wheels have them all."""
        if not place.follows(r"python$") or "from " not in self.source.lowered:
            return False
        if any(name in self.source.lowered for name in ("manylinux", "musllinux")):
            return False
        alike = (mention for mention in self.source.mentions if mention.python == place.mention.python)
        return not any(searcher(_CHOOSES)(command_before(self.source.text, mention.start)) for mention in alike)


def is_image_of_old_system(place: Place, python: Python) -> bool:
    """Whether the image may not exist for this Python, as with python:3.9-alpine3.13 and Red Hat's python-39."""
    if not place.follows(r"python:$"):
        return place.follows(r"/(ubi|rhel)\d+/python-$")
    debian = re.match(r"(?:-slim)?-(\w+)", place.after)
    return place.precedes(r"^-alpine3") or bool(debian and python.minor > _LAST_MINORS.get(debian[1], python.minor))


RECOGNIZER = Docker
