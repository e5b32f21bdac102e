"""tox, in tox.ini, setup.cfg, tox.toml or pyproject.toml, with the plugins that map CI's Pythons to environments."""

import re
from collections.abc import Iterator, Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup
from wheellock.pythons.sites.model import NOT_A_PYTHON, PIN, SKIP_LIST, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.words import expand_braces

ENVIRONMENTS = Site("tox", Role.CHOICE, binding=True, threading="t", environments=True)
FACTORS = Site("tox", Role.CHOICE, binding=True)
CI_MAP = Site("tox for CI", Role.CHOICE)
PYTHON_CONDITION = Site("tox condition", Role.CASE)
WORKAROUND = Site("tox condition", Role.CASE, disposable=True)
ENVIRONMENT_CONDITION = Site("tox condition", Role.CHOICE)
SECTION = Site("tox section", Role.CASE)
BORROWED = Site("a tox section that another takes its settings from", Role.LOOK)

_ENVIRONMENT_LIST = r"(?:(?:tool\.|tox:)?tox\.)?env_?list"
# An environment has one Python, so in py312-celery{39,310} the later numbers are another product's.
_AFTER_PYTHON_FACTOR = r"\bpy(3\.?\d+t?|\d*\{[^{}]*\})(-[\w.]*(\{[^{}]*\})?)*-[\w.]*(\{[^{}]*)?$"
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
        if not place.mention.named and place.follows(_AFTER_PYTHON_FACTOR):
            return NOT_A_PYTHON
        if self._is_borrowed_section(place):
            return BORROWED
        if place.under(rf"^{_ENVIRONMENT_LIST}$"):
            return ENVIRONMENTS
        if place.under(r"\benv_base\..*\.factors$") and place.run > 1:
            return FACTORS
        if place.under(r"\.ignore_(outcome|errors)(\.|$)"):
            return SKIP_LIST
        if place.under(r"^(gh-actions|gh|travis)\.python"):
            return CI_MAP
        if place.under(r"^testenv") and place.in_line(r"^(\w+ *=)?\s+!?(py|3)[\d.{},!py ]*:\s"):
            return WORKAROUND if self._is_workaround(place) else PYTHON_CONDITION
        if place.under(r"^testenv") and place.follows(r"^\s+[\w.,{}!-]*$") and place.precedes(r"^[\w.,{}!-]*:\s"):
            return PYTHON_CONDITION if self._would_reach_others(place) else ENVIRONMENT_CONDITION
        if place.under(r"^(testenv:|(tool\.tox\.)?env\.)(py)?3\.?\d+(\.|$)"):
            return SECTION
        return PIN if place.is_python else None

    def _is_workaround(self, place: Place) -> bool:
        """Whether it gives one Python a package or a variable, and each of its environments has a twin for the next."""
        if not place.under(r"\.(deps|set_?env)(\.|$)") or not place.in_line(r"^\s+py3\.?\d+:\s"):
            return False
        python = place.mention.python
        listed = {str(job) for group in self.jobs(()) for job in group.jobs}
        moved = {respelt(name, python, Python(3, python.minor + 1)) for name in listed}
        return moved < listed

    def _is_borrowed_section(self, place: Place) -> bool:
        """Whether it lies in [testenv:py39], or in a reference to it, in a file that has {[testenv:py39]deps}."""
        if place.follows(r"\{\[testenv:py$") and place.after.startswith("]"):
            return True
        return place.under(r"^testenv:py3\d+(\.|$)") and f"{{[{place.keys[0]}]" in self.source.text

    def _would_reach_others(self, place: Place) -> bool:
        """Whether a condition such as py39-django, once moved, would apply to environments that the next Python has."""
        condition = place.line.strip().partition(":")[0]
        if "!" in condition:
            return True
        python = place.mention.python
        moved = respelt(condition, python, Python(3, python.minor + 1))
        alternatives = {one for word in _ENVIRONMENT.findall(moved) for one in expand_braces(word)}
        alternatives -= {one for word in _ENVIRONMENT.findall(condition) for one in expand_braces(word)}
        listed = [set(str(job).split("-")) for group in self.jobs(()) for job in group.jobs]
        return any(set(one.split("-")) <= factors for one in alternatives for factors in listed)

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        for _, entry in self.source.find(_ENVIRONMENT_LIST):
            words = _ENVIRONMENT.findall(self.source.value(entry.children[-1]))
            names = dict.fromkeys(name for word in words for name in expand_braces(word))
            yield JobGroup("tox", [entry], [Job.of({"": name}) for name in names], noun="environment")


RECOGNIZER = Tox
