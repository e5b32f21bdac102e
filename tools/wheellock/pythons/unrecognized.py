"""The scanner for mentions that no recognizer knows. It edits on plain evidence only, and otherwise suggests."""

import re

from wheellock.pythons.sites.jobs import LABEL_KEY
from wheellock.pythons.sites.model import BRANCH, LABEL, NOT_A_PYTHON, PIN, SKIP_LIST, UNSURE, Role, Site
from wheellock.pythons.sites.naming import NEGATIVE, OR_LATER, Subject
from wheellock.pythons.sites.place import Place
from wheellock.pythons.syntax.file_kinds import SOURCE
from wheellock.pythons.syntax.tree import Kind, innermost_record

LIST = Site("list", Role.CHOICE)
SETTING = Site("pin", Role.CHOICE)
PYTHON_VERSION = Site("pin", Role.CHOICE, binding=True)
FLOOR = Site("floor", Role.FLOOR)
BOUND = Site("an upper bound", Role.LOOK)
SPECIAL_CASES = Site("a list of special cases", Role.SKIP)
UNKNOWN = Site("a setting or text that wheellock does not recognize", Role.LOOK)
CONSTANT = Site("a constant in source code", Role.SUSPECT)
UNREAD_BUILD_FILE = Site("a build file in a language that wheellock does not edit", Role.SUSPECT)
COMPARISON = Site("a comparison of versions", Role.KEEP)
CODE = Site("source code", Role.KEEP)

_INTERPRETER = re.compile(
    r"""(?:[\w.-]+/)* (?:python[:@-]?|py|cp) 3[\w.*-]*   # python3.9, python:3.9-slim, py39, cp39-cp39 or cp39-*.
    | [\w./-]+/bin/python[\d.]*                         # /opt/python/3.9/bin/python3.""",
    re.IGNORECASE | re.VERBOSE,
)
_PYTHON_CONSTANT = re.compile(
    r"^\W*(?:\w+ )*\w*(?:PYTHON|PY_|_PY|py(?:thon)?_versions?\b)\w*[^=\n]*= *[^=\n]*(?:\n[^=\n]*)*\Z", re.MULTILINE
)
_CONSTANT_REACH = 200
_MATCHED = r"""(\.(startswith|endswith|find|index|count|replace)\(\(?|^\s*case )["'][^"']*$"""
_BUILD_FILE = r"\.(nix|hcl|ac|spec|groovy|gradle|jsonnet|star|cue|dhall)$|/(earthfile|pkgbuild|vagrantfile|brewfile)$"


def scan(place: Place) -> Site:
    if place.source.kind is SOURCE:
        return _in_source_code(place)
    if not place.is_python and _labels_its_record(place):
        return LABEL
    if not place.is_python:
        return UNSURE if place.source.kind.name != "prose" and place.evidence.leaves_doubt else NOT_A_PYTHON
    return _as_exception(place) or _as_bound(place) or _as_choice(place)


def _labels_its_record(place: Place) -> bool:
    """As `name: mypy 3.9` does in a hook that has --python-version=3.9."""
    record = innermost_record(place.nodes)
    if place.source.kind.name != "yaml" or not record or not LABEL_KEY.fullmatch(place.key):
        return False
    alike = place.source.index.within(record, place.mention.python)
    return any(Place(place.source, mention).is_python for mention in alike)


def _in_source_code(place: Place) -> Site:
    """Code is never edited. A constant that is named for Pythons, or holds their tags, is worth a look."""
    start = place.mention.start
    is_literal = place.follows(r"[\"'(](py|cp|python)?$")
    if is_literal and _PYTHON_CONSTANT.search(place.source.text[max(start - _CONSTANT_REACH, 0) : start]):
        return CONSTANT
    if place.follows(r"[=:] *[\"']cp$") and not place.source.is_named(r"/test|\.svg$"):
        return CONSTANT
    if not place.is_python:
        return NOT_A_PYTHON
    # Only conda reads such a line, and pip's files are never edited.
    if place.follows(r"^python *[>=]=? *$") and place.source.name.endswith(".txt"):
        return UNKNOWN
    is_comment = place.follows(r"(^|\s)(#|//|dnl\b)")
    return UNREAD_BUILD_FILE if place.source.is_named(_BUILD_FILE) and not is_comment else CODE


def _as_exception(place: Place) -> Site | None:
    """What looks like a list or a pin, and singles some Pythons out."""
    if place.under(rf"{NEGATIVE}[^.]*$|(^|\.)exclude\.") or place.follows(rf"{NEGATIVE}\w*\s*[=:]"):
        return SKIP_LIST
    if place.follows(r"[<>=]=?\s*\($") and not place.follows(r"[^<>=!]=\s*\($"):
        return COMPARISON
    if place.under(r"(^|\.)if [^()]* in [\[({].*[])}]$"):
        return SPECIAL_CASES
    if place.source.kind.name in ("python", "bazel") and (place.follows(_MATCHED) or place.under(r"^config_setting")):
        return BRANCH
    return BRANCH if place.under(r"(^|\.)(el)?if .*3[._, ]*\d|\.(if|when|condition|only_if)$") else None


def _as_bound(place: Place) -> Site | None:
    if place.follows(r"(<=?|!=)\s*[\"'(]?$"):
        return BOUND
    return FLOOR if place.precedes(OR_LATER) or place.follows(r">=\s*$") else None


def _as_choice(place: Place) -> Site:
    """Plain evidence is a list of consecutive Pythons, a setting that is named for Python, or an interpreter's name."""
    if place.run > 1 and _is_in_sentence(place):
        return UNKNOWN
    if place.run > 1:
        # cfg(Py_3_9) is a name in some code, which the project's Pythons do not decide.
        return UNKNOWN if place.follows(r"\w\(\w*$") and place.mention.named else LIST
    if LABEL_KEY.fullmatch(place.key) or (place.key == "PATH" and place.mention.named):
        return LABEL
    evidence = place.evidence
    if _INTERPRETER.fullmatch(place.source.value(place.nodes[-1])) and not place.follows(r"(lib|include)/python$"):
        return PIN
    if evidence.is_whole_value and place.key == "python-version":
        return PYTHON_VERSION
    is_option = place.follows(r"--?[\w-]*py[\w-]*[= ]$")
    if evidence.is_whole_value or (is_option and evidence.name_says is Subject.PYTHON):
        return SETTING
    return LABEL if _is_beside_its_option(place) else UNKNOWN


def _is_in_sentence(place: Place) -> bool:
    """Whether its list is a small part of a string in a script, which may be text to search for or to write."""
    leaf, series = place.nodes[-1], place.membership[1]
    if place.source.kind.name != "python" or not series or not leaf.holds(series.parent.start):
        return False
    return bool(re.search(r"[a-z]{2} ", place.source.text[series.parent.end : leaf.end] + " "))


def _is_beside_its_option(place: Place) -> bool:
    """As a report's path is in [--python-version=3.9, --report=out/python-3.9]."""
    arguments = next((node for node in reversed(place.nodes) if node.kind is Kind.LIST), place.nodes[-1])
    text = place.source.text[arguments.start : arguments.end]
    return bool(re.search(rf"--python[\w-]*[= ]{re.escape(place.mention.python.dotted)}\b", text))
