"""
The places where projects name a Python. The first row that matches wins.

To teach wheellock a new place, add a row. Above it, write a file name and a text for which it wins: a test tries each.
"""

from wheellock.pythons.sites.model import Role, Site

# Names that the code asks for.
CLASSIFIERS, SETTINGS, REQUIRES_PYTHON, TOOL_TARGET = "classifiers", "settings", "requires-python", "tool target"
MATRIX, TOX, ARRAY, BRANCH, RANGE, PIN = "matrix", "tox", "array", "branch", "range", "pin"

# Mentions that never reach the table.
COMMENT = Site("a comment or a name in code", Role.KEEP)
OTHER_INTERPRETER = Site("PyPy or another interpreter, which has a life cycle of its own", Role.LOOK)
NOT_A_PYTHON = Site("the version of something else", Role.KEEP)
UNSURE = Site("a version that may or may not be a Python's", Role.LOOK)

_BUILD_FILES = "yaml|toml|ini|python|bazel|script"
_SETUP = r"setup\.py[^/]*$"
_FRONT_PAGE = (
    r"(^|/)(readme|install|contribut|index|intro|overview|quick_?-?start|getting[-_]?started|setup|build|develop|faq"
    r"|about|requirements|hacking|support|compat)[^/]*(/index\.\w+)?$"
)

_COMPARED = r"\s*([<>]=?|[=!~]=)\s*"
_AT_LEAST = r"(>=?|\^|~=?|==)\s*$"
_REQUIRES = r"(requires[-_]python|python[-_]requires)"
_REQUIRES_KEY = rf"{_REQUIRES}$|^tool\.poetry\.dependencies\.python$"
_TOO_OLD = r"(if (sys\.)?version_info\S*\s*<|(if not|assert) \(?(sys\.)?version_info\S*\s*>=)\s*\($"
_GIVES_UP = r"\b(raise|exit|assert)\b"
# Any name but the interpreter's, or a variable's: h5py, opencv-python and python-dateutil are packages.
_PACKAGE = r"(?<![\w.${-])(?!(c?python|py)(?![\w.-]))[a-z][\w-]*+(?<!version)(\[[\w,-]*\])?"
_NEGATIVE = r"(skip|exclu[ds]|unsupported|ignore|disable|xfail|broken|deny|block|black_?list)"
_CHECKER = r"(mypy|pyright|pylint|\bty\b|pyrefly)"
_SHELL_TEST = r"(el)?if(n?eq)?\b|\[\[? "
_CASE_ARM = r"[^\s(]+(\s*\|\s*[^\s(]+)*\)(\s|$)"

_OR_LATER = r"^[`*\"']*(\+|%2B|,? \(?(or|and) (any )?(later|newer|higher|above|greater|up|more recent))"
_NO_OLDER = r"(>=|≥|&gt;=|%3E%3D|at least|minimum\b[^.]{0,40})\s*(c?python\s*)?[`*]*$"
_TO = r"(\s?[-–]\s?|\.\.| to | through | thru | up to )(python )?"  # noqa: RUF001
_NEEDS = r"(requires?|supports?|needs?|supported versions|(works|runs) (on|with))"
_PAST = (
    r"\b(since|as of|new in|added|dropped|drops?|removed|last|until|prior|previous(ly)?|deprecated|no longer|was|were"
    r"|starting|introduced|version(changed|added)|only (available|on|in))\b|^\s*\|"
)
_FEATURE = r"(^|[.(,] ?|\b(if|when) .*|available )(on|in|with|for|under|using) c?python\s*$|for python versions"
_AFTER_PYPY = r"pypy3? (versions? )?(3\.\d+(,|,? and|,? or| to| through| ?-)? ?)*$"

_TESTS_OF_THE_RUNNING_PYTHON = (
    # requirements.in: tomli; python_version < "3.11"
    Site("a marker", Role.GATE, before=rf"\bpython_(full_)?version{_COMPARED}\\?[\"']$", certain=True),
    # pyproject.toml: tool.poetry.dependencies = {tomli = {python = "<3.11"}}
    Site("a marker", Role.GATE, "toml", keys=r"dependencies\..+\.python$"),
    # setup.py: if sys.version_info < (3, 9): raise OSError
    Site("version guard", Role.FLOOR, file=_SETUP, before=_TOO_OLD, line=_GIVES_UP, certain=True),
    # setup.py: if sys.version_info < (3, 9):\n    sys.exit(1)
    Site(
        "version guard",
        Role.FLOOR,
        file=_SETUP,
        before=_TOO_OLD,
        below=rf"^([ \t].*\n)*?[ \t].*{_GIVES_UP}",
        certain=True,
    ),
    # a.py: if sys.version_info >= (3, 11):
    Site("a version test", Role.GATE, before=rf"version_info\S*{_COMPARED}\($", certain=True),
    # a.py: if (3, 11) <= sys.version_info:
    Site("a version test", Role.GATE, after=rf"^[\d, ]*\){_COMPARED}(sys\.)?version_info", certain=True),
    # a.c: #if PY_VERSION_HEX < 0x030B0000
    Site("a version test", Role.GATE, before=rf"(_HEX|_MINOR_VERSION|version_info(\.minor|\[1\])){_COMPARED}$"),
    # setup.py: if sys.version_info < OLDEST: print("Python 3.9 is required")
    Site(
        "version guard", Role.FLOOR, "python", keys=r"^if .*version_info", line=r"requir|need|must|least|or later|\d\+"
    ),
)

_METADATA = (
    # setup.py: classifiers = ["Programming Language :: Python :: 3.9"]
    Site(CLASSIFIERS, Role.LIST, _BUILD_FILES, before=r"Language :: Python :: $", certain=True, binding=True),
    # wheellock.toml: pythons = ["3.9"]
    Site(SETTINGS, Role.LIST, "toml", keys=r"^(tool\.wheellock\.)?pythons$", binding=True, threading="t"),
    # wheellock.toml: lock = [{pythons = ["3.9"]}]
    Site("lock family", Role.CHOICE, "toml", keys=r"^(tool\.wheellock\.)?lock\.pythons$", threading="t"),
    # pyproject.toml: tool.wheellock.wheels.bats = ["py39.bats"]
    Site("a setting", Role.LOOK, "toml", keys=r"^tool\.wheellock\."),
    # pyproject.toml: requires-python = ">=3.9"
    Site(REQUIRES_PYTHON, Role.FLOOR, _BUILD_FILES, keys=_REQUIRES_KEY, before=_AT_LEAST, binding=True),
    # pyproject.toml.in: requires-python = ">=3.9"
    Site(REQUIRES_PYTHON, Role.FLOOR, _BUILD_FILES, before=rf"{_REQUIRES}\W*{_AT_LEAST}", binding=True),
    # pyproject.toml: requires-python = "<3.13"
    Site(REQUIRES_PYTHON, Role.CEILING, _BUILD_FILES, keys=_REQUIRES_KEY, before=r"<=?\s*$", binding=True),
)

_OTHER_THINGS = (
    # README.md: PyPy versions 3.9 and 3.10
    Site(OTHER_INTERPRETER.name, Role.LOOK, before=_AFTER_PYPY, certain=True),
    # README.md: pip install opencv-python==3.9
    Site("a package's version", Role.KEEP, before=rf"{_PACKAGE}[=<>~!]=$", certain=True),
    # setup.py: requires = ["opencv-python >= 3.9"]
    Site("a package's version", Role.KEEP, _BUILD_FILES, before=rf"{_PACKAGE}{_COMPARED}$", certain=True),
    # environment.yml: dependencies: [python-graphviz=3.9]
    Site("a package's version", Role.KEEP, "yaml", keys="dependencies$", before=rf"{_PACKAGE} ?= ?$", certain=True),
    # Pipfile: packages.python-dateutil = "3.9"
    Site("a package's version", Role.KEEP, "toml", keys=r"(dependencies|packages)\.(?!python$)", certain=True),
    # ci.yml: uses: actions/setup-python@3.9
    Site("a package's version", Role.KEEP, "yaml", keys=r"(^|\.)(rev|uses)$", before=r"(@|rev: *)\W?v?$", certain=True),
    # setup.cfg: py_limited_api = cp39
    Site("a stable ABI's minimum", Role.LOOK, line=r"abi3|limited[-_]api|py[-_]api"),
)

_DOCUMENTS_AND_SOURCE = (
    # README.md: New in Python 3.9.
    Site("history", Role.KEEP, "prose", line=_PAST),
    # README.md: On Python 3.9+, this is faster.
    Site("a fact about a feature", Role.LOOK, "prose", before=_FEATURE),
    # README.md: Python 3.9 or later
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, after=_OR_LATER),
    # README.md: Python >= 3.9
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, before=_NO_OLDER),
    # README.md: Python 3.9 to 3.12
    Site("documented floor", Role.FLOOR, "prose", _FRONT_PAGE, after=rf"^{_TO}3\.\d"),
    # docs/tutorial.md: This requires Python 3.9+.
    Site("documented floor", Role.FLOOR, "prose", before=rf"\b{_NEEDS} c?python (versions? )?[`*]*$", after=_OR_LATER),
    # README.md: Works with 3.9+.
    Site("documented floor", Role.FLOOR, "prose", "readme", before=rf"^\W*{_NEEDS}\W*$", after=_OR_LATER, certain=True),
    # README.md: Python 3.9 to 3.12
    Site("documented range", Role.CEILING, "prose", _FRONT_PAGE, before=rf"3\.\d+{_TO}$"),
    # README.md: tox -e py39
    Site("a command in a document", Role.LOOK, "prose", before=r"(\bpy|\bcp|python)$"),
    # README.md: ```\nPYTHONS = 3.9 3.10\n```
    Site("code in a document", Role.LOOK, "prose", keys="code"),
    # README.rst: PYTHONS = ["3.9", "3.10"]
    Site("code in a document", Role.LOOK, "prose", before="[\"']$"),
    # README.md: Python 3.9, 3.10 and 3.11
    Site("a document", Role.CASE, "prose", _FRONT_PAGE),
    # docs/tutorial.md: Python 3.9
    Site("a document", Role.LOOK, "prose"),
    # a.py: "/usr/lib/python3.9/os.py"
    Site("a recorded path", Role.KEEP, "source", before="lib/python$"),
    # a.py: PYTHON = "3.9"
    Site("source code", Role.LOOK, "source"),
)

# They look like lists or pins, and are not.
_SPECIAL_CASES = (
    # a.sh: curl https://example.org/python/3.9/
    Site("a web address", Role.LOOK, before=r"https?://\S*$"),
    # ci.yml: matrix: {exclude: [{python: "3.9"}]}
    Site("matrix exclusion", Role.EXCLUSION, "yaml", keys=r"(matrix|^jobs)\.(exclude|allow_failures)\."),
    # pyproject.toml: tool.cibuildwheel.skip = "cp39-*"
    Site("a skip list", Role.SKIP, keys=rf"{_NEGATIVE}[^.]*$"),
    # a.sh: export CIBW_SKIP="cp39-*"
    Site("a skip list", Role.SKIP, before=rf"{_NEGATIVE}\w*\s*[=:]"),
    # ci.yml: test: {if: matrix.python == '3.9'}
    Site("condition", Role.CONDITION, "yaml", keys=r"\.(if|when|condition|only_if)$"),
    # ci.yml: coverage: ${{ matrix.python == '3.9' }}
    Site("condition", Role.CONDITION, "yaml", before=r"\$\{\{.*([=!]=\s*|(with|contains)\(.*)'[^']*$"),
    # a.sh: conda install "python<3.9"
    Site("an upper bound", Role.LOOK, before=r"(<=?|!=|\s-l[te])\s*[\"'(]?$"),
    # a.bzl: deps = [] if PYTHON in ("3.9", "3.10") else DEPS
    Site("a list of special cases", Role.SKIP, "python|bazel", keys=r"(^|\.)if [^()]* in [\[({].*[])}]$"),
    # noxfile.py: if session.python == "3.9": lint()
    Site(BRANCH, Role.CASE, keys=r"(^|\.)(el)?if .*3[._, ]*\d|3[._]?\d+[\"'*]*\)(\.|$)"),
    # a.sh: py39) lint ;;
    Site(BRANCH, Role.CASE, "script|yaml", line=rf"^\s*({_SHELL_TEST}|{_CASE_ARM})"),
    # tox.ini: [testenv]\ndeps =\n  py39: tomli
    Site("tox condition", Role.CASE, "ini", keys=r"^testenv", line=r"^\s+!?(py|3)[\d.{},!py ]*:\s"),
    # tox.ini: [testenv]\ndeps =\n  py39-oldest: numpy
    Site(
        "tox condition",
        Role.CHOICE,
        "ini",
        keys="^testenv",
        before=r"^\s+[\w.,{}-]*$",
        after=r"^[\w.,{}-]*:\s",
        certain=True,
    ),
    # tox.ini: [testenv:py39]
    Site("tox section", Role.CASE, "ini|toml", keys=r"^(testenv:|(tool\.tox\.)?env\.)(py)?3\.?\d+(\.|$)"),
    # pyproject.toml: tool.cibuildwheel.overrides = [{select = "cp39-*"}]
    Site("override", Role.CASE, "toml", keys=r"overrides\.(select|matrix|name)"),
)

_BOUNDS = (
    # .pre-commit-config.yaml: args: [--py39-plus]
    Site(TOOL_TARGET, Role.FLOOR, before=r"--py$", after="^-plus"),
    # .flake8: min_python_version = 3.9
    Site(TOOL_TARGET, Role.FLOOR, before=r"(min[-_a-z]*(python|py)[-_a-z]*|(python|py)[-_]min[-_a-z]*)\W+$"),
    # mypy.ini: [mypy]\npython_version = 3.9
    Site(TOOL_TARGET, Role.FLOOR, "toml|ini", keys=rf"{_CHECKER}.*py(thon)?[-_]?version$"),
    # ruff.toml: target-version = "py39"
    Site(TOOL_TARGET, Role.FLOOR, before=r"target[-_]version\s*=\s*[\"']?py$"),
    # CMakeLists.txt: find_package(Python 3.9)
    Site(TOOL_TARGET, Role.FLOOR, before=r"find_package\(\s*python\w*\s+$"),
    # pyproject.toml: tool.pyproject-fmt.max_supported_python = "3.12"
    Site(TOOL_TARGET, Role.CEILING, keys=r"max[-_a-z]*python[-_a-z]*$"),
    # .pre-commit-config.yaml: args: [--max-py-version=3.12]
    Site(TOOL_TARGET, Role.CEILING, before=r"--max-py(thon)?-version\W+$"),
    # a.sh: echo "Python 3.9 or later"
    Site("floor", Role.FLOOR, after=_OR_LATER),
    # environment.yml: dependencies: [python >=3.9]
    Site("floor", Role.FLOOR, before=r">=\s*$"),
    # tox.ini: envlist = py3{9-12}
    Site(RANGE, Role.FLOOR, before=r"(\{[^}]*|31\[)$", after=r"^(-|\.\.)\d+[],}]", binding=True),
    # ci.yml: CIBW_BUILD: cp31[0-2]-*
    Site(RANGE, Role.CEILING, before=r"(\{([^}]*,)?|31\[)\d+(-|\.\.)$", after="^[],}]", binding=True),
)

_LISTS_AND_PINS = (
    # WORKSPACE: python_init_repositories(requirements = {"3.9": "//:lock_3_9.txt"})
    Site("Bazel locks", Role.LIST, "bazel", keys=r"\.requirements\.3", binding=True, threading="-ft"),
    # WORKSPACE: default_python_version = "3.9"
    Site("Bazel default", Role.CHOICE, "bazel", keys=r"default"),
    # MODULE.bazel: python.toolchain(python_version = "3.9")
    Site("Bazel", Role.LIST, "bazel", keys=r"^load$|python\.toolchain|versions$|requirements_3| in$", binding=True),
    # tox.ini: envlist = py39, py310
    Site(TOX, Role.CHOICE, "ini|toml", keys=r"env_?list$", binding=True, threading="t"),
    # pyproject.toml: tool.cibuildwheel.build = "cp39-* cp310-*"
    Site("cibuildwheel", Role.CHOICE, keys=r"cibw_build$|cibuildwheel.*\.build$", binding=True, threading="t"),
    # ci.yml: matrix: {python: ["3.9", "3.10"]}
    Site(MATRIX, Role.CHOICE, "yaml|toml", keys=r"matrix\.(?!include\.)", binding=True, threading="t"),
    # ci.yml: matrix: {include: [{python: "3.9"}]}
    Site("matrix record", Role.CHOICE, "yaml", keys=r"matrix\.", binding=True),
    # .mergify.yml: conditions: [check-success=test (3.9)]
    Site("required check", Role.CHOICE, "yaml", r"mergify", line=r"(check|status)-success", certain=True),
    # ci.yml: name: Set up 3.9
    Site("label", Role.LABEL, "yaml", keys=r"(name|alias|\bid|label|title|prefix|description)$", certain=True),
    # noxfile.py: PYTHONS = ["3.9", "3.10"]
    Site("nox", Role.CHOICE, "python", r"noxfile", keys="python|version", binding=True),
    # ci.yml: with: {python-version: "3.9"}
    Site("CI", Role.CHOICE, "yaml", keys=r"python[-_.]?versions?$|^python$", binding=True),
    # a.sh: SUPPORTED_VERSIONS=("3_9" "3_10")
    Site(ARRAY, Role.LIST, "script", before=r"supported\w*=\(", binding=True),
    # a.sh: PYTHONS=(3.9 3.10)
    Site(ARRAY, Role.CHOICE, "script", before=r"(versions|pythons)=\(", binding=True),
    # Dockerfile: FROM python:3.9-slim
    Site(PIN, Role.CHOICE),
)

SITES = (
    *_TESTS_OF_THE_RUNNING_PYTHON,
    *_METADATA,
    *_OTHER_THINGS,
    *_DOCUMENTS_AND_SOURCE,
    *_SPECIAL_CASES,
    *_BOUNDS,
    *_LISTS_AND_PINS,
)
