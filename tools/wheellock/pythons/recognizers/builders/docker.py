"""Dockerfiles. The commands after RUN are the shell's."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from wheellock.core.python import Python
from wheellock.pythons.sites.model import LABEL, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.lines import command_before
from wheellock.pythons.syntax.tree import Node

IMAGE = Site("image", Role.CHOICE)
OF_BASE_IMAGE = Site("a Python that the base image provides", Role.LOOK)
FIXED_STAGE = Site("the last stage has a Python of its own, which the earlier ones must match", Role.LOOK)

# The newest Python that has an official image on each old release of Debian.
_LAST_MINORS = {"jessie": 6, "stretch": 7, "buster": 11, "bullseye": 13}
_CHOOSES = r"^\s*(FROM|ARG)\s|(\s(install|create|add)|\s--python(?![= ]/)|https?:)\b[^;&|]*$"
_STAGE = re.compile(
    r"""^FROM \s+ (?:--\S+\s+)* (?P<image>\S+) (?:[ ]+AS[ ]+(?P<name>\S+))?
    (?P<body> .* (?:\n(?!FROM\s).*)* )  # Up to the next stage.""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_INSTALLS_DEFAULT_PYTHON = r"\b(?:install|add)\b[^&;]*\spython3\s"
_INSTRUCTION = re.compile(r"\s*([A-Z]+)\s")


class Docker(Recognizer):
    """The instructions that choose a Python, and those that only describe it."""

    scope = Scope.SETTING
    formats = ("script",)
    files = r"/(docker|container)file[^/]*$|\.dockerfile$|\.docker$"

    def site(self, place: Place) -> Site | None:
        # A continued line lies under the one that starts its instruction.
        instruction = _INSTRUCTION.match(place.keys[0] if place.keys else place.line)
        if not instruction or not place.is_python:
            return None
        if any(f"python{place.mention.python.dotted}/" in body for body in self._stages_with_fixed_python):
            return FIXED_STAGE
        if instruction[1] == "FROM":
            return IMAGE
        if instruction[1] in ("RUN", "CMD", "ENTRYPOINT") and self._is_of_base_image(place):
            return OF_BASE_IMAGE
        # A variable that nothing here reads may only record what the base image has.
        if instruction[1] == "ENV" and not place.mention.named and not place.evidence.is_used and place.run < 2:
            return LABEL
        return LABEL if instruction[1] in ("LABEL", "COPY", "ADD", "WORKDIR") else None

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        """The stages that are named after a Python."""
        named = (stage for stage in self._stages if "3" in (stage["name"] or ""))
        return {stage["name"]: [self.source.root.trail(stage.start("name"))[1]] for stage in named}

    @cached_property
    def _stages(self) -> list[re.Match[str]]:
        return list(_STAGE.finditer(self.source.text))

    @cached_property
    def _stages_with_fixed_python(self) -> list[str]:
        """The text of each later stage that has a Python of its own, as distroless images do."""
        own_stages, found = {stage["name"] for stage in self._stages}, []
        for stage in self._stages[1:]:
            image = stage["image"]
            is_chosen_here = image in own_stages or "$" in image or any(one.named for one in find_mentions(image))
            if not is_chosen_here and ("python" in image or re.search(_INSTALLS_DEFAULT_PYTHON, stage["body"])):
                found.append(stage["body"])
        return found

    def _is_of_base_image(self, place: Place) -> bool:
        """Whether it runs a Python that no line of the file chooses. The images for building wheels have them all."""
        if not place.follows(r"python$") or "from " not in self.source.lowered:
            return False
        if any(name in self.source.lowered for name in ("manylinux", "musllinux")):
            return False
        alike = (mention for mention in self.source.mentions if mention.python == place.mention.python)
        return not any(searcher(_CHOOSES)(command_before(self.source.text, mention.start)) for mention in alike)


def image_of_old_system(place: Place, python: Python) -> str | None:
    """An image that may not exist for this Python, such as python:3.9-alpine3.13 or Red Hat's python-39."""
    if place.follows(r"/(ubi|rhel)\d+/python-$|\brh-python$"):
        return place.word()
    if place.follows(r"python:$"):
        return place.word() if _is_old_system(place.after, python) else None
    variants = (variant for variant in place.evidence.image_variants if _is_old_system(variant, python))
    return next((f"python:{place.mention.python}{variant}" for variant in variants), None)


def is_tag_with_other_release(place: Place) -> bool:
    """As clang10_py38 is. Such images are built only for some of the pairs."""
    is_image = place.under(r"\b(image|container)$") or place.follows(r"^FROM ")
    return is_image and place.follows(r"[a-z]\d[\d.]*(?<!_64)[-_]py(thon)?$")


def _is_old_system(variant: str, python: Python) -> bool:
    debian = re.match(r"(?:-slim)?-(\w+)", variant)
    return variant.startswith("-alpine3") or bool(debian and python.minor > _LAST_MINORS.get(debian[1], python.minor))


RECOGNIZER = Docker
