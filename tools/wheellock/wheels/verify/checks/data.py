"""Whether the wheel has the data files that its code reads. Nothing is run, so any platform will do."""

import posixpath
import re
from collections.abc import Iterator

from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.imports import is_for_developers, own_packages
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import WARNING, defect, rule

# A module that finds a file of its package has one of these in it. The last is for pkgutil and pkg_resources.
_CLUES = (b"__file__", b"importlib", b"pkg")
# Any other name with no suffix is likely a program or a folder that is made later.
_DATA_NAMES = ("VERSION", "assets", "data", "locale", "migrations", "resources", "schemas", "static", "templates")
_FILE_NAME_IN_PATH = re.compile(
    rb"""
    (?: , | / | with_name\( | joinpath\( ) \s*    # As the last part of a path that is being built.
    ["'] (?: [\w./-]* / )? ( [\w.-]+ \. [A-Za-z]\w{0,7} | %s ) ["']
    (?= \s* (?: ,? \s* \) | $ ) )
    """
    % "|".join(_DATA_NAMES).encode(),
    re.VERBOSE | re.MULTILINE,
)
_NOT_DATA = re.compile(
    r"""
    \. (?: py[icd]?                                          # Other checks judge modules.
         | so[.\d]* | dylib | dll | exe | lib | libs | a     # A binary may be for another platform.
         | env | log | pid | lock                            # Users or the program itself write these.
       ) $
    """,
    re.VERBOSE,
)
_TEMPLATE_NAME = re.compile(
    rb"""
    (?: template\w* \s* [=(] | render\w* \( (?: \s* request, )? ) \s*
    ["'] ( \w+ / [\w/.-]+ \.html ) ["']
    """,
    re.VERBOSE,
)


@rule(
    "data-missing",
    WARNING,
    "The code reads a file or template of its own package that is not in the wheel, and does not allow for that.",
    "List it in the backend's package data, and in MANIFEST.in if the project has one.",
)
def data_files(wheel: Wheel) -> Iterator[WheelProblem]:
    file_names = {posixpath.basename(path).encode() for path in (*wheel.installed, *wheel.folders)}
    has_html = any(name.endswith(b".html") for name in file_names)
    readers: dict[str, str] = {}
    for module, source in wheel.sources():
        names_template = not has_html and b".html" in source
        builds_path = _may_read_absent_file(source, file_names)
        if not (names_template or builds_path) or is_for_developers(module.partition(".")[2]):
            continue
        absent = list(_own_templates(module, source)) if names_template else []
        if builds_path:
            absent += _absent_paths(wheel, module, source)
        for path in absent:
            readers.setdefault(path, wheel.modules[module])
    for path, member in sorted(readers.items()):
        if posixpath.dirname(path) not in readers:
            yield defect(f"{member} reads {path}, which is not in the wheel", path)


def _own_templates(module: str, source: bytes) -> Iterator[str]:
    """Django and Flask find a template by a name that starts with that of its package."""
    names = (name.decode() for name in _TEMPLATE_NAME.findall(source))
    return (name for name in names if name.partition("/")[0] in module.split("."))


def _may_read_absent_file(source: bytes, file_names: set[bytes]) -> bool:
    """A quick look, which spares most modules a parse."""
    if b"PackageLoader" in source:
        return True
    if not any(clue in source for clue in _CLUES):
        return False
    absent = set(_FILE_NAME_IN_PATH.findall(source)) - file_names
    return any(not _NOT_DATA.search(name.decode()) for name in absent)


def _absent_paths(wheel: Wheel, module: str, source: bytes) -> Iterator[str]:
    from wheellock.wheels.model.resources import needed_paths

    packages = tuple(f"{name.replace('.', '/')}/" for name in own_packages(wheel))
    for path in needed_paths(installed_path(wheel.modules[module]), source):
        is_data_file = posixpath.splitext(path)[1] and not _NOT_DATA.search(path)
        is_data = is_data_file or path.endswith("/") or posixpath.basename(path) in _DATA_NAMES
        is_present = path in wheel.installed or path.rstrip("/") in wheel.folders
        if is_data and path.startswith(packages) and not (is_present or is_for_developers(path.partition("/")[2])):
            yield path
