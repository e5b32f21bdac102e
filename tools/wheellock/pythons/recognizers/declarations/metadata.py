"""Project metadata: classifiers and ``requires-python``, in pyproject.toml, setup.cfg, setup.py and their templates."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

CLASSIFIERS = Site("classifiers", Role.LIST, binding=True, declares=True, release_lines=True)
REQUIRES_PYTHON = Site("requires-python", Role.SPECIFIER, binding=True, declares=True)
ALTERNATIVES = Site("requires-python with alternatives", Role.SUSPECT)
ONE_JOB = Site("a job for this Python alone", Role.LOOK, provides=True)
EXTRA = Site("an extra that users install by name", Role.LOOK)
GROUP = Site("a dependency group's own floor", Role.KEEP)

_REQUIRES = r"(requires[-_]python|python[-_]requires)"


class ProjectMetadata(Recognizer):
    """What a package tells installers and indexes of its Pythons."""

    scope = Scope.PHRASE
    cues = ("language :: python", "requires-python", "requires_python", "python_requires", "python-requires", "poetry")

    def site(self, place: Place) -> Site | None:
        if place.before.endswith("Language :: Python :: "):
            return CLASSIFIERS
        if place.under(r"(extras_require|optional-dependencies)\.py3\d+$"):
            return EXTRA
        is_key = place.under(rf"{_REQUIRES}$|^tool\.poetry\.dependencies\.python$")
        if not (is_key or place.follows(rf"{_REQUIRES}[\W\d]*$")) or not place.specifier:
            return None
        if place.under(r"\bdependency-groups\."):
            return GROUP
        # CIBW_PROJECT_REQUIRES_PYTHON often singles out the Pythons of one job.
        if place.in_line("CIBW_") and len(place.specifier.admitted) == 1:
            return ONE_JOB
        return ALTERNATIVES if "||" in place.line else REQUIRES_PYTHON


RECOGNIZER = ProjectMetadata
