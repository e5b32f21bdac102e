"""The files that the wheel installs, and where they go."""

import re
import unicodedata
from collections.abc import Iterator

from wheellock.core.sizes import human_size
from wheellock.core.wording import few
from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.imports import is_hollow, is_stray
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

_CODE_SUFFIXES = (".py", ".pyi", ".pyc", ".pth", ".start")
_SCHEMES = ("purelib", "platlib", "scripts", "headers", "data")
_LITTER_NAMES = frozenset(
    """.ds_store thumbs.db desktop.ini __macosx .git .hg .svn .idea .vscode .tox .nox .venv .pytest_cache .mypy_cache
    .ruff_cache .ipynb_checkpoints .coverage .env .pypirc .netrc nohup.out""".split()  # noqa: SIM905
)
_LITTER_STARTS, _LITTER_ENDS = ("._", ".#", ".nfs0"), ("~", "#", ".swp", ".swo", ".orig", ".rej", ".bak")
_NOT_ON_WINDOWS = re.compile(
    r"""
      [<>:"|?*] | [.\ ] $
    | ^ (?: con | prn | aux | nul | com[1-9] | lpt[1-9] ) (?: \. | $ )    # The names of devices.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Windows allows 260 characters, and the way to site-packages takes some.
_LONGEST_PATH = 200
_WORTH_SHARING = 1 << 20
_LEAVE_OUT = "Leave it out of the build: clean the tree, or narrow the package discovery and the included files."


@rule(
    "no-code",
    WARNING,
    "The wheel installs no module, stub, binary or .data folder, or only an `__init__.py` with a version in it.",
    "Correct the backend's package discovery. For a package that only has dependencies or data, ignore this code.",
)
def no_code(wheel: Wheel) -> Iterator[WheelProblem]:
    has_sources = any(name.endswith(_CODE_SUFFIXES) or ".data/" in name for name in wheel.files)
    if not wheel.files:
        yield defect(f"the wheel is empty: it has no code, no module or package, only {wheel.dist_info}")
    elif not (wheel.scan.binaries or wheel.extensions or has_sources):
        yield defect(f"the wheel has no code, no module or package, only {few(wheel.files)}")
    elif is_hollow(wheel):
        yield defect(f"the wheel has no code but a version or a docstring, in {few(wheel.files)}")


@rule(
    "data-folder",
    ERROR,
    "A member of the .data folder is not under purelib, platlib, scripts, headers or data.",
    "Move it under one of those five.",
)
def data_folder(wheel: Wheel) -> Iterator[WheelProblem]:
    for name in wheel.files:
        top, *below = name.split("/", 2)
        if below and top.endswith(".data") and (len(below) < 2 or below[0] not in _SCHEMES):
            yield defect(f"{name} is in no folder of .data that installers know", name)


@rule("path-collision", ERROR, "Two members install to one path, or a file has a folder's name.", "Keep one of them.")
def path_collisions(wheel: Wheel) -> Iterator[WheelProblem]:
    for name in wheel.files:
        path = installed_path(name)
        if (other := wheel.installed.get(path, name)) != name:
            yield defect(f"{name} and {other} both install as {path}", name)
        elif path in wheel.folders:
            yield defect(f"{name} is both a file and a folder", name)


@rule(
    "case-collision",
    ERROR,
    "Two paths differ only in case, which macOS and Windows ignore. A warning for folders, and in a Linux wheel.",
    "Rename or remove one of them. A stale build folder can hold a file's old spelling.",
)
def case_collisions(wheel: Wheel) -> Iterator[WheelProblem]:
    linux = all("linux" in tag for tag in wheel.name.platforms)
    first: dict[str, str] = {}
    files = (installed_path(name) for name in wheel.scan.members if not name.endswith("/"))
    for path in (*sorted(wheel.folders), *files):
        if (other := first.setdefault(unicodedata.normalize("NFC", path).lower(), path)) != path:
            message = f"{other} and {path} differ only in case, and collide on macOS and Windows"
            yield defect(message, path, tolerable=linux or path in wheel.folders)


@rule(
    "path-unportable",
    ERROR,
    "Windows cannot create a path. A warning in a pure wheel, and for a path that is only long.",
    "Rename the file.",
)
def unportable_paths(wheel: Wheel) -> Iterator[WheelProblem]:
    windows = any(tag.startswith("win") for tag in wheel.name.platforms)
    if not (windows or "any" in wheel.name.platforms):
        return
    for name in wheel.files:
        if any(map(_NOT_ON_WINDOWS.search, name.split("/"))):
            yield defect(f"{name} is not a valid path on Windows", name, tolerable=not windows)
        elif len(name) > _LONGEST_PATH:
            yield defect(f"{name} is too long a path for Windows in its default set-up", name, tolerable=True)


@rule(
    "top-level-stray",
    WARNING,
    "Tests, docs, a README or the like install straight into site-packages, where projects overwrite each other.",
    _LEAVE_OUT,
)
def top_level_strays(wheel: Wheel) -> Iterator[WheelProblem]:
    first_members = {path.partition("/")[0]: member for path, member in reversed(wheel.installed.items())}
    for top, member in sorted(first_members.items()):
        if is_stray(wheel, top.removesuffix(".py")):
            yield defect(f"{top} installs at the top level of site-packages ({member})", member)
        elif top not in wheel.folders and not (top.endswith(_CODE_SUFFIXES) or is_library_name(top)):
            yield defect(f"{top} is no module, and installs at the top level of site-packages", member)


@rule("bytecode", WARNING, "Compiled bytecode from the build tree is packed.", _LEAVE_OUT)
def bytecode(wheel: Wheel) -> Iterator[WheelProblem]:
    for name in wheel.files:
        if name.endswith((".pyc", ".pyo")) or "__pycache__/" in name:
            yield defect(f"{name} is bytecode, which installers make for themselves", name)


@rule("litter", WARNING, "A file of an editor, a desktop, a tool's cache or version control is packed.", _LEAVE_OUT)
def litter(wheel: Wheel) -> Iterator[WheelProblem]:
    for name in wheel.scan.members:
        parts = name.lower().split("/")
        file = parts[-1]
        is_temporary = file.startswith(_LITTER_STARTS) or file.endswith(_LITTER_ENDS)
        if file and (is_temporary or not _LITTER_NAMES.isdisjoint(parts)):
            yield defect(f"{name} is a leftover of an editor or tool on the machine that built the wheel", name)


@rule(
    "duplicate-content",
    WARNING,
    "Two members of 1 MiB or more have the same bytes, as when the links to a library are packed as copies.",
    "Pack one of them; for a library, the one with its SONAME.",
)
def duplicate_content(wheel: Wheel) -> Iterator[WheelProblem]:
    first: dict[bytes, str] = {}
    for name, member in wheel.scan.members.items():
        if member.size >= _WORTH_SHARING and (other := first.setdefault(wheel.scan.digests[name], name)) != name:
            yield defect(f"{name} is a copy of {other} ({human_size(member.size)})", name)
