"""The oldest and newest Pythons that linters, formatters, type checkers and CMake are told about."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

OLDEST = Site("tool target", Role.FLOOR, lags=True)
NEWEST = Site("tool target", Role.CEILING)
LIMIT = Site("an upper limit", Role.CEILING, limits=True)
TARGETS = Site("tool targets", Role.CHOICE)

_LEADS_OLDEST = r"""(?x)
    (?: min[-_a-z]*(?:python|py)[-_a-z]* | (?:python|py)[-_]min[-_a-z]*           # flake8, setup-cfg-fmt, conda-forge.
      | required_python\w* )                                                     # A constant of setup.py.
      ["']? \s* [:=\s] [\s"'(\[-]*$
    | target[-_]version \s*=\s* ["']?py$                                         # ruff.
    | find_package\( \s* python\w* \s+$                                          # CMake.
"""
# Some projects mean the newest Python by such a constant, and some the first that is too new.
_LEADS_LIMIT = r"""^\s*(\w*max\w*py\w*|py\w*max\w*) *= *["'(]$"""
_LEADS_END_OF_RANGE = r"find_package\( *python\w* +3[\d.]+<?$"
_CUES = ("min", "required", "target", "find_package")
_TYPE_CHECKER = r"(mypy|pyright|pylint|\bty\b|pyrefly)"


class Linters(Recognizer):
    """A tool's target, in its own file, in pyproject.toml or among the arguments of a pre-commit hook."""

    scope = Scope.PHRASE

    def site(self, place: Place) -> Site | None:
        if place.before.endswith(("...", "...<")) and place.follows(_LEADS_END_OF_RANGE):
            return NEWEST
        if not place.is_python:
            return None
        lead = place.before.lower()
        leads_oldest = any(cue in lead for cue in _CUES) and place.follows(_LEADS_OLDEST)
        if leads_oldest or (place.before.endswith("--py") and place.after.startswith("-plus")):
            return OLDEST
        if self.source.kind.name in ("toml", "ini") and place.under(rf"{_TYPE_CHECKER}.*py(thon)?[-_]?version$"):
            return OLDEST
        if "max" in lead and self.source.kind.name == "python" and place.follows(_LEADS_LIMIT):
            return LIMIT
        if place.under(r"max[-_a-z]*python[-_a-z]*$") or place.follows(r"--max-py(thon)?-version\W+$"):
            return NEWEST
        return TARGETS if place.under(r"target[-_]versions?$") or place.follows(r"--target-version\W+py$") else None

    def comment(self, place: Place) -> Site | None:
        """The one in ruff's sample settings, which many projects have copied."""
        is_sample = place.before.strip() == "# Assume Python" and place.after.strip() in ("", ".")
        repeats_target = place.below.startswith(f'target-version = "py3{place.mention.python.minor}"')
        return OLDEST if is_sample and repeats_target else None


RECOGNIZER = Linters
