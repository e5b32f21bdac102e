"""The table of the places where projects name a Python, and of what each place means."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    LIST = auto()  # Names every Python.
    CHOICE = auto()  # A list where it has siblings for consecutive Pythons, else a pin or a sample.
    CASE = auto()  # Like a choice, but what it says of one Python need not hold for the next: never moved.
    FLOOR = auto()
    CEILING = auto()
    LABEL = auto()  # Moves if a pin in its file does.
    CONDITION = auto()  # Moves if the pins of its job do.
    EXCLUSION = auto()  # Follows the axis of its matrix.
    SKIP = auto()  # Looks like a list, and means the opposite.
    GATE = auto()  # Compares the running Python with a version: never edited, but a drop may decide it for good.
    LOOK = auto()  # Only a person can tell.
    KEEP = auto()


class Context(NamedTuple):
    """Where a version stands. ``keys`` are those that it lies under, joined by dots; ``below`` is the next lines."""

    kind: str
    file: str
    keys: str
    before: str
    after: str
    line: str
    below: str


@dataclass(frozen=True)
class Site:
    """
    Each pattern must be found in the field of ``Context`` that has its name, whatever the case.
    With ``certain``, the place itself shows that a number is a Python's. With ``binding``, disagreeing fails a check.
    ``threading`` is the suffix for a project's first free-threaded Python, if this site can take one.
    """

    name: str
    role: Role
    kind: str = ""
    file: str = ""
    keys: str = ""
    before: str = ""
    after: str = ""
    line: str = ""
    below: str = ""
    certain: bool = False
    binding: bool = False
    threading: str = ""

    def matches(self, context: Context) -> bool:
        for field, text in zip(context._fields, context, strict=True):
            if (pattern := getattr(self, field)) and not re.search(pattern, text, re.IGNORECASE):
                return False
        return True


COMMENT = Site("a comment or a name in code", Role.KEEP)
OTHER_INTERPRETER = Site("PyPy or another interpreter, which has a life cycle of its own", Role.LOOK)
NOT_A_PYTHON = Site("the version of something else", Role.KEEP)
UNSURE = Site("a version that may or may not be a Python's", Role.LOOK)
CLASSIFIERS = Site(
    "classifiers", Role.LIST, "python|toml|ini|script", before=r"Language :: Python :: $", certain=True, binding=True
)
SETTINGS = Site("settings", Role.LIST, "toml", keys=r"^(tool\.wheellock\.)?pythons$", binding=True, threading="t")
PIN = Site("pin", Role.CHOICE)
_REQUIRES = r"requires[-_]python|python[-_]requires"
_POETRY = r"^tool\.poetry\.dependencies\.python$"
REQUIRES_PYTHON = "requires-python"
MATRIX, TOX, ARRAY, BRANCH, TOOL_TARGET = "matrix", "tox", "array", "branch", "tool target"

_EDITED = "yaml|toml|ini|python|bazel|script"
_NEGATIVE = r"(skip|exclu[ds]|unsupported|ignore|disable|xfail|broken|deny|block|black_?list)"
_AT_LEAST = r"(>=?|\^|~=?|==)\s*$"
_OR_LATER = r"^[`*\"']*(\+|%2B|,? \(?(or|and) (any )?(later|newer|higher|above|greater|up|more recent))"
_NO_OLDER = r"(>=|≥|&gt;=|%3E%3D|at least|minimum\b[^.]{0,40})\s*(c?python\s*)?[`*]*$"
_RANGE = r"(\s?[-–]\s?|\.\.| to | through | thru | up to )(python )?"  # noqa: RUF001
_FRONT_PAGE = (
    r"(^|/)(readme|install|contribut|index|intro|overview|quick_?-?start|getting[-_]?started|setup|build|develop|faq"
    r"|about|requirements|hacking|support|compat)[^/]*(/index\.\w+)?$"
)
_PAST = (
    r"\b(since|as of|new in|added|dropped|drops?|removed|last|until|prior|previous(ly)?|deprecated|no longer|was|were"
    r"|starting|introduced|version(changed|added)|only (available|on|in))\b|^\s*\|"
)
_FEATURE = r"(^|[.(,] ?|\b(if|when) .*|available )(on|in|with|for|under|using) c?python\s*$|for python versions"

# The first match wins.
SITES = (
    CLASSIFIERS,
    Site("a marker", Role.GATE, before=r"\bpython_(full_)?version\s*([<>]=?|[=!~]=)\s*\\?[\"']$", certain=True),
    Site("a marker", Role.GATE, "toml", keys=r"dependencies\..+\.python$"),
    Site(
        "version guard",
        Role.FLOOR,
        file=r"(^|/)[^/]*setup\.py",
        before=r"if (not )?(sys\.)?version_info\S*\s*(<|(?(1)>=|<))\s*\($",
        below=r"^([ \t].*\n)*?[ \t].*\b(raise|exit)\b",
        certain=True,
    ),
    Site(
        "version guard",
        Role.FLOOR,
        "python",
        keys=r"^if .*version_info",
        line=r"requir|need|must|least|or later|\d\+",
        after=r"^(?!\))",
    ),
    Site("a version test", Role.GATE, before=r"version_info\S*\s*([<>]=?|[=!]=)\s*\($", certain=True),
    Site(
        OTHER_INTERPRETER.name,
        Role.LOOK,
        before=r"pypy3? (versions? )?(3\.\d+(,|,? and|,? or| to| through| ?-)? ?)*$",
        certain=True,
    ),
    SETTINGS,
    Site("lock family", Role.CHOICE, "toml", keys=r"^(tool\.wheellock\.)?lock\.pythons$", threading="t"),
    Site("a setting", Role.LOOK, "toml", keys=r"^tool\.wheellock\."),
    Site(REQUIRES_PYTHON, Role.FLOOR, _EDITED, keys=f"({_REQUIRES})$|{_POETRY}", before=_AT_LEAST, binding=True),
    Site(REQUIRES_PYTHON, Role.FLOOR, _EDITED, before=rf"({_REQUIRES})\W*{_AT_LEAST}", binding=True),
    Site(REQUIRES_PYTHON, Role.CEILING, _EDITED, keys=f"({_REQUIRES})$|{_POETRY}", before=r"<=?\s*$", binding=True),
    Site(
        "a package's version", Role.KEEP, before=r"\w(?<!\bpython)(?<!\bpy)\]?\s?[=<>~!]=$|\brev: *\W?$", certain=True
    ),
    Site("a package's version", Role.KEEP, "toml", keys=r"(dependencies|packages)\.(?!python$)", certain=True),
    Site("a stable ABI's minimum", Role.LOOK, line=r"abi3|limited[-_]api|py[-_]api"),
    # Documents.
    Site("history", Role.KEEP, "prose", line=_PAST),
    Site("a fact about a feature", Role.LOOK, "prose", before=_FEATURE),
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, after=_OR_LATER),
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, before=_NO_OLDER),
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, after=rf"^{_RANGE}3\.\d"),
    Site(
        "documented floor",
        Role.FLOOR,
        "prose",
        before=r"\b(requires?|supports?|needs?) c?python (versions? )?[`*]*$",
        after=_OR_LATER,
    ),
    Site("documented range", Role.CEILING, "prose", _FRONT_PAGE, before=rf"3\.\d+{_RANGE}$"),
    Site(
        "documented floor",
        Role.FLOOR,
        "prose",
        "readme",
        before=r"^\W*(requires|supported versions)\W*$",
        after=_OR_LATER,
        certain=True,
    ),
    Site("a command in a document", Role.LOOK, "prose", before=r"(\bpy|\bcp|python)$"),
    Site("a document", Role.CASE, "prose", _FRONT_PAGE),
    Site("a document", Role.LOOK, "prose"),
    Site("a recorded path", Role.KEEP, "source", before="lib/python$"),
    Site("source code", Role.LOOK, "source"),
    # Places that look like lists or pins, and are not.
    Site("a web address", Role.LOOK, before=r"https?://\S*$"),
    Site("matrix exclusion", Role.EXCLUSION, "yaml", keys=r"(matrix|^jobs)\.(exclude|allow_failures)\."),
    Site("a skip list", Role.SKIP, keys=rf"{_NEGATIVE}[^.]*$"),
    Site("a skip list", Role.SKIP, before=rf"{_NEGATIVE}\w*\s*[=:]"),
    Site("condition", Role.CONDITION, "yaml", keys=r"\.(if|when|condition|only_if)$"),
    Site("condition", Role.CONDITION, "yaml", before=r"\$\{\{.*([=!]=\s*|(with|contains)\(.*)'[^']*$"),
    Site("an upper bound", Role.LOOK, before=r"(<=?|!=|\s-l[te])\s*[\"'(]?$"),
    Site("a list of special cases", Role.SKIP, "python|bazel", keys=r"(^|\.)if [^()]* in [\[({].*[])}]$"),
    Site(BRANCH, Role.CASE, keys=r"(^|\.)(el)?if .*3[._, ]*\d|3[._]?\d+[\"'*]*\)(\.|$)"),
    Site(BRANCH, Role.CASE, "script|yaml", line=r"^\s*((el)?if(n?eq)?\b|\[\[? |[^\s(]+(\s*\|\s*[^\s(]+)*\)(\s|$))"),
    Site("tox condition", Role.CASE, "ini", keys=r"^testenv", line=r"^\s+!?(py|3)[\d.{},!py ]*:\s"),
    Site(
        "tox condition",
        Role.CHOICE,
        "ini",
        keys=r"^testenv",
        before=r"^\s+[\w.,{}-]*$",
        after=r"^[\w.,{}-]*:\s",
        certain=True,
    ),
    Site("tox section", Role.CASE, "ini|toml", keys=r"^(testenv:|(tool\.tox\.)?env\.)(py)?3\.?\d+(\.|$)"),
    Site("override", Role.CASE, "toml", keys=r"overrides\.(select|matrix|name)"),
    # Floors and ranges.
    Site(TOOL_TARGET, Role.FLOOR, before=r"--py$", after="^-plus"),
    Site(TOOL_TARGET, Role.FLOOR, before=r"(min[-_a-z]*(python|py)[-_a-z]*|(python|py)[-_]min[-_a-z]*)\W+$"),
    Site(TOOL_TARGET, Role.FLOOR, "toml|ini", keys=r"(mypy|pyright|pylint|\bty\b|pyrefly).*py(thon)?[-_]?version$"),
    Site(TOOL_TARGET, Role.FLOOR, before=r"(target[-_]version\s*=\s*\"?py|find_package\(\s*python\w*\s+)$"),
    Site(TOOL_TARGET, Role.CEILING, keys=r"max[-_a-z]*python[-_a-z]*$"),
    Site(TOOL_TARGET, Role.CEILING, before=r"--max-py(thon)?-version\W+$"),
    Site("floor", Role.FLOOR, after=_OR_LATER),
    Site("floor", Role.FLOOR, before=r">=\s*$"),
    Site("range", Role.FLOOR, before=r"\{[^}]*$", after=r"^(-|\.\.)\d+[,}]"),
    Site("range", Role.CEILING, before=r"\{([^}]*,)?\d+(-|\.\.)$", after="^[,}]"),
    # Lists and pins.
    Site("Bazel locks", Role.LIST, "bazel", keys=r"\.requirements\.3", binding=True, threading="-ft"),
    Site("Bazel default", Role.CHOICE, "bazel", keys=r"default"),
    Site("Bazel", Role.LIST, "bazel", keys=r"^load$|python\.toolchain|versions$|requirements_3| in$", binding=True),
    Site(TOX, Role.CHOICE, "ini|toml", keys=r"env_?list$", binding=True, threading="t"),
    Site("cibuildwheel", Role.CHOICE, keys=r"cibw_build$|cibuildwheel.*\.build$", binding=True, threading="t"),
    Site(MATRIX, Role.CHOICE, "yaml|toml", keys=r"matrix\.(?!include\.)", binding=True, threading="t"),
    Site("matrix record", Role.CHOICE, "yaml", keys=r"matrix\.", binding=True),
    Site("required check", Role.CHOICE, "yaml", r"mergify", line=r"(check|status)-success", certain=True),
    Site("label", Role.LABEL, "yaml", keys=r"(name|alias|\bid|label|title|prefix|description)$", certain=True),
    Site("nox", Role.CHOICE, "python", r"noxfile", keys="python|version", binding=True),
    Site("CI", Role.CHOICE, "yaml", keys=r"python[-_.]?versions?$|^python$", binding=True),
    Site(ARRAY, Role.CHOICE, "script", before=r"versions=\(", binding=True),
    PIN,
)
