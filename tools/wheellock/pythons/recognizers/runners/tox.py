"""tox, in tox.ini, setup.cfg, tox.toml or pyproject.toml, with the plugins that map CI's Pythons to environments."""

import re
from collections.abc import Iterator, Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup
from wheellock.pythons.sites.model import PIN, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.words import expand_braces

ENVIRONMENTS = Site("tox", Role.CHOICE, binding=True, threading="t", environments=True)
CI_MAP = Site("tox for CI", Role.CHOICE)
PYTHON_CONDITION = Site("tox condition", Role.CASE)
ENVIRONMENT_CONDITION = Site("tox condition", Role.CHOICE)
SECTION = Site("tox section", Role.CASE)

_ENVIRONMENT_LIST = r"(?:(?:tool\.|tox:)?tox\.)?env_?list"
_ENVIRONMENT = re.compile(r"""(?:[^\s,{}"'\[\]]|\{[^{}]*\})+""")


class Tox(Recognizer):
    """The configuration of tox."""

    formats = ("ini", "toml")
    cues = ("tox",)

    def site(self, place: Place) -> Site | None:
        if not self.source.is_named(r"/tox[^/]*$") and not place.under(r"^(tool\.)?tox\b|^testenv|^gh\b"):
            return None
        is_factor = place.is_python or (place.mention.joint == "." and place.follows(r"(^|[\s,=\"'{!])$"))
        if not is_factor:
            return None
        if place.under(rf"^{_ENVIRONMENT_LIST}$"):
            return ENVIRONMENTS
        if place.under(r"^(gh-actions|gh|travis)\.python"):
            return CI_MAP
        if place.under(r"^testenv") and place.in_line(r"^\s+!?(py|3)[\d.{},!py ]*:\s"):
            return PYTHON_CONDITION
        if place.under(r"^testenv") and place.follows(r"^\s+[\w.,{}!-]*$") and place.precedes(r"^[\w.,{}!-]*:\s"):
            return ENVIRONMENT_CONDITION
        if place.under(r"^(testenv:|(tool\.tox\.)?env\.)(py)?3\.?\d+(\.|$)"):
            return SECTION
        return PIN if place.is_python else None

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        for _, entry in self.source.find(_ENVIRONMENT_LIST):
            words = _ENVIRONMENT.findall(self.source.value(entry.children[-1]))
            names = dict.fromkeys(name for word in words for name in expand_braces(word))
            yield JobGroup("tox", [entry], [Job.of({"": name}) for name in names], noun="environment")


RECOGNIZER = Tox
