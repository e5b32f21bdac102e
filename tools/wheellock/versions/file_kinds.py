"""What a file is, by its name and first lines: how to read it, or why it is never edited."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from wheellock.versions.formats.lines import parse_ini, parse_prose, parse_script
from wheellock.versions.formats.python import parse_python, parse_python_template
from wheellock.versions.formats.toml import parse_toml
from wheellock.versions.formats.tree import Node
from wheellock.versions.formats.yaml import parse_yaml


@dataclass(frozen=True)
class FileKind:
    """``path`` is searched for in the path with a slash before it. A kind that has no ``parse`` is only reported."""

    name: str
    path: str
    parse: Callable[[str], Node] | None = None


_TEMPLATE = r"\.(?:tpl|tmpl|in|template|j2|jinja2?)"
_PROSE = r"\.(?:md|mdx|markdown|rst|txt|adoc)"
_HISTORY = r"(?:change[-_]?(?:s|logs?)|history|news|rel(?:ease)?[-_]?notes?|releases?|what'?s[-_]?new|announce|blog)"
_TOOLING = r"(?:\.?ci|\.github|\.circleci|\.kokoro|_?build\w*|tools?|scripts?|dev|bin|packaging|release|docker)"

LOCK = FileKind("a lock", r"(?:[/._-]|/py)lock(?:[._-][^/]*)?\.(?:txt|toml|json|ya?ml)$|\.lock$")
GENERATED = FileKind("generated", r"\.egg-info/")
HISTORY = FileKind("history", rf"/{_HISTORY}(?:[^/]*{_PROSE}|(?:\.d|fragments)?/.*(?:{_PROSE}|\.yaml)|)$")
SOURCE = FileKind("source", "")
PROSE = FileKind(
    "prose", rf"/readme$|(?:/(?:readme|install|contributing)[^/]*|/docs?/.*)\.txt$|(?!\.txt){_PROSE}$", parse_prose
)
SCRIPT = FileKind(
    "script",
    r"\.(?:sh|bash|zsh|bat|cmd|ps1|mk|cmake|env|bazelrc|dockerfile|tool-versions)$|/\.python-versions?[^/]*$"
    r"|/(?:docker|container|make|just|jenkins)file[^/]*$|/(?:cmakelists|runtime)\.txt$|/meson\.build$"
    rf"|/(?:pyrightconfig|devcontainer|asv\.conf)\.json$|/{_TOOLING}/(?:.*/)?[^./]+$|/meta\.yaml$"
    rf"|\.(?:toml|ya?ml|sh){_TEMPLATE}$",
    parse_script,
)

# The first match wins.
FILE_KINDS = (
    FileKind("vendored", r"/(?:_?vendor(?:ed)?|third[-_]?party|3rdparty|_?extern(?:al)?|site-packages|node_modules)/"),
    FileKind("test data", r"/(?:fixtures?|test[-_]?data|_*snapshots_*)/|/tests?/(?:[^/]+/|[^/]*\.toml$)"),
    FileKind("a notebook", r"\.ipynb$"),
    LOCK,
    GENERATED,
    HISTORY,
    FileKind("an example or a menu", r"/issue_template|/mkdocs\.yml$"),
    FileKind("bazel", r"/(?-i:BUILD|WORKSPACE)$|\.(?:bazel|bzl|bzlmod)$", parse_python),
    FileKind("python", rf"setup[^/]*\.py{_TEMPLATE}$", parse_python_template),
    FileKind(
        "python",
        rf"/(?:[^/]*setup|setup_[^/]*|noxfile[^/]*|toxfile|tasks|dodo|owlbot)\.py$"
        rf"|^(?=/{_TOOLING}/).*/{_TOOLING}/[^/]*\.py$|^/(?:\.?ci|\.github)/.*\.py$",
        parse_python,
    ),
    PROSE,
    SCRIPT,
    FileKind("yaml", r"\.ya?ml$", parse_yaml),
    FileKind("toml", r"\.toml$|/pipfile$", parse_toml),
    FileKind("ini", rf"\.(?:ini|cfg)(?:{_TEMPLATE})?$|/\.(?:flake8|pylintrc)$|/pylintrc$", parse_ini),
    SOURCE,
)
_PATHS = [(re.compile(kind.path, re.IGNORECASE), kind) for kind in FILE_KINDS]
_GENERATED_HEADER = re.compile(
    r"^\W+(?:generated (?:by|from|with)|.*(?:do not edit|@generated|auto(?:matically |-)?generated (?:by|from|file)"
    r"|file (?:is|was|has been) (?:auto\w*[- ]?)?generated))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER, _HEADER_LINES = 2000, 20


def kind_by_name(name: str) -> FileKind:
    return next(kind for path, kind in _PATHS if path.search(f"/{name}"))


def kind_of(name: str, text: str) -> FileKind:
    kind = kind_by_name(name)
    if kind is SOURCE and name.endswith(".txt") and "--hash=" in text:
        return LOCK
    # Build scripts are often scaffolded once and then kept by hand, the template's notice still below their licence.
    header = re.split(r"\n\s*\n", text[:_HEADER])[0] if kind.name == "python" else text
    if (kind.parse or kind is SOURCE) and says_generated(header):
        return GENERATED
    return SCRIPT if kind is SOURCE and re.match(r"#!.{0,40}\b(?:ba|z)?sh\b", text) else kind


def says_generated(text: str) -> bool:
    header = text[:_HEADER].lower()
    lines = header.splitlines()[:_HEADER_LINES] if "generated" in header or "not edit" in header else []
    return any(_GENERATED_HEADER.match(line[:200]) for line in lines)
