"""Tells from the words that lead up to a number whether it is the version of a Python."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from wheellock.core.python import Python

# Patterns that several recognizers share: a word that turns a list into its opposite, and what makes a version a floor.
NEGATIVE = r"(skip|exclu[ds]|unsupported|ignore|disable|xfail|broken|deny|block|black_?list)"
_LATER = "later|newer|higher|above|greater|better|beyond|up|more recent"
OR_LATER = rf"^(\.x)?[`*\"']*(\+|%2B|,?[ -]\(?(or|and)[ -](any )?({_LATER})| (on|up)wards?\b)"
# Work that one job of a matrix does for all. A test that picks that job follows it to the next Python.
SIDE_WORK = r"""(?x) (?<![a-z\d]) (?: minimum | minimal | oldest | lowest | coverage | coveralls | codecov | upload
    | publish | deploy | sdist | lint | flake8 | mypy | docs | cibuildwheel | build\ [\w ]*wheels? ) (?![a-z\d])"""
NEWEST_PYPY = Python(3, 11)

_AND_LATER = re.compile(r"\d(?:\+| (?:or|and) [a-z])|>=? ?3")
_TOKEN = re.compile(r"[A-Za-z_][\w-]*")
# Links, and earlier items of a list, say nothing of this item.
_NOISE = re.compile(r"https?://[^\s>)]*[>)]|(?<![\w.-])(?:(?:pypy|graalpy)-?)?\d[\w.-]*")
# The name of a script says nothing of its arguments.
_SCRIPT_SUFFIX = re.compile(r"(?<=\w)\.py\b(?![-_.])")
_PYTHON = re.compile(
    r"""(?<![a-z\d]) (?:                          # Not in numpy or h5py.
        c?python | interpreters?$ | cp\d
        | py(?:v|vers?(?:ions?)?|env|py)?(?![a-z])  # py, PY_VER, pyver, pyenv; not pytest.
        | tox(?:env)?$ | nox$
    )
    | versionspec                                   # Azure's UsePythonVersion.
    | language_version                              # pre-commit.
    | env_?list                                     # tox.
    | requirements_(?:lock_?)?(?:\d|$)              # Bazel's locks and their targets.""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
# Words that name no other product, so the search goes on past them: "Python, at least version 3.9".
_FILLER = re.compile(
    r"""a|all|and|at|are|be|between|build|case|choices|currently|defaults?|description|do|echo|else|equ?|export
    |fallback|find|for|foreach|framework|from|fromjson|full|global|higher|in|install|is|items|latest|least|list|local|lower|lowest|main|max|maximum
    |min|minimum|minor|neq?|newer|newest|number|of|older|oldest|on|options|or|pin|required|requirements|sessions|set|spec|stable
    |support|supported|system|tags?|target|tests?|tested|the|through|to|type|unit|up|use|v|values?|vers?|versions?|with""",
    re.VERBOSE,
)
# Keys that group settings of any kind: what lies above them says nothing of what lies within.
_CONTAINERS = frozenset({"matrix", "include", "exclude", "env", "environment", "variables", "parameters", "run", "arg"})
_TWO_NAMES = re.compile(r"py(?:thon)?[-_](?!image)([a-z]+)[-_]ver(?:sions?)?$", re.IGNORECASE | re.ASCII)
_PYTHON_AND_MORE = re.compile(r"py(?:thon)?[-_]([a-z]+)", re.IGNORECASE | re.ASCII)
_SUGGESTIVE = re.compile(
    r"versions|(?:supported|default)[_-]version|for(?:each)?\W+version in", re.IGNORECASE | re.ASCII
)


class Subject(Enum):
    """What a number is the version of."""

    PYTHON = auto()
    LIKELY = auto()  # Named like SUPPORTED_VERSIONS, which does not say of what.
    MIXED = auto()  # Named like PYTHON_GDAL_VERSION, which may be either's.
    UNKNOWN = auto()
    OTHER = auto()


def speaks_of_later(remark: str) -> bool:
    """As "needed on 3.9+" does, which still holds once 3.9 is gone."""
    return bool(_AND_LATER.search(remark))


def may_name_package(key: str) -> bool:
    """Whether a key is like PYTHON_NLTK, whose second word may be that of a package for Python."""
    second = _PYTHON_AND_MORE.fullmatch(key)
    return bool(second and not _FILLER.fullmatch(second[1].lower()) and not _PYTHON.search(second[1]))


def subject_of(labels: Iterable[str]) -> Subject:
    """The labels run from the nearest outwards: the text before the number, then the keys that it lies under."""
    verdict = Subject.UNKNOWN
    for label in labels:
        # The name of a job says nothing of the inputs that it passes on.
        if label == "with":
            return Subject.UNKNOWN
        if _SUGGESTIVE.search(label):
            verdict = Subject.LIKELY
        for token in reversed(_TOKEN.findall(_NOISE.sub(" ", _SCRIPT_SUFFIX.sub(" script", label)))):
            if _PYTHON.search(token):
                between = _TWO_NAMES.search(token)
                return Subject.MIXED if between and not _FILLER.fullmatch(between[1].lower()) else Subject.PYTHON
            if token.lower() in _CONTAINERS:
                return verdict
            if len(token) > 1 and not all(map(_FILLER.fullmatch, re.findall("[a-z]+", token.lower()))):
                return Subject.OTHER
    return verdict
