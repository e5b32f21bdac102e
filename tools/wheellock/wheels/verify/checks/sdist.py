"""The archive of a source distribution. Its metadata meets the same rules as a wheel's."""

import re
from collections.abc import Collection, Iterator, Sequence

from packaging.version import Version

from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.model.imports import is_for_developers, is_hollow
from wheellock.wheels.model.omissions import Omissions, common_omissions, paths_once_installed
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.sdist import Sdist
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, Rule, defect, rule

_PRIVATE_NAMES = frozenset((".env", ".git", ".netrc", ".pypirc", ".ssh"))
_GENERATED = re.compile(r"^_|version|_pb2|generated")

UNREADABLE = Rule(
    "bad-sdist",
    ERROR,
    "The sdist is damaged, has several top-level folders, or has no PKG-INFO.",
    "Build it with `python -m build --sdist`.",
)
MODULE_NOT_PACKED = Rule(
    "module-not-packed",
    ERROR,
    "A module of the package is in the sdist (or, for `release check`, the project) and in no wheel. Tests do not "
    "count. A warning unless that leaves the wheel with no code.",
    "Correct the backend's package discovery, so that it finds every subpackage.",
)
MODULE_NOT_IN_SDIST = Rule(
    "module-not-in-sdist",
    WARNING,
    "A public module of the wheel has no source in the sdist, so a wheel that is built from that may lack it.",
    "Pack it in the sdist. If the build generates it, waive this for that module.",
)
DATA_NOT_IN_SDIST = Rule(
    "data-not-in-sdist",
    WARNING,
    "The released wheel has a data file that the package needs, and the wheel that is built from the sdist does not.",
    "Pack it in the sdist. With setuptools, list it in MANIFEST.in.",
)
DATA_NOT_PACKED = Rule(
    "data-not-packed",
    WARNING,
    "The sdist (or, for `release check`, the project) has `py.typed`, `templates/`, `static/`, `locale/`, or a file "
    "that the package's code names, and no wheel does.",
    "List it in the backend's package data.",
)


@rule(
    "sdist-member",
    ERROR,
    "A member is a device or a pipe, or a link that leads out of the sdist. A warning for a link that leads nowhere.",
    "Replace it with the file itself, or leave it out.",
)
def unsafe_members(sdist: Sdist) -> Iterator[WheelProblem]:
    links = [member for member in sdist.members if member.kind == "link"]
    for member in sdist.members:
        if member.kind == "special":
            yield defect(f"{member.name} is a device or a pipe, which installers refuse", member.name)
    for link in links:
        top, _, path = (link.target or "").partition("/")
        if top != sdist.folder:
            yield defect(f"{link.name} is a link to {link.target}, outside the sdist", link.name)
        elif path and path not in sdist.files and not any(file.startswith(f"{path}/") for file in sdist.files):
            yield defect(f"{link.name} is a link to {path}, which is not in the sdist", link.name, tolerable=True)


@rule(
    "sdist-name",
    ERROR,
    "The file name is not the normalised name and version with `.tar.gz`, as PyPI requires (PEP 625).",
    "Build with a recent backend, such as setuptools 69.3 or later.",
)
def file_name(sdist: Sdist) -> Iterator[WheelProblem]:
    normal = f"{sdist.project.replace('-', '_')}-{Version(sdist.version)}.tar.gz"
    if sdist.path.name != normal:
        yield defect(f"PyPI takes this sdist only under the name {normal}")


@rule(
    "sdist-no-build",
    ERROR,
    "The sdist has neither pyproject.toml nor setup.py, so pip cannot build it.",
    "Pack the project's pyproject.toml at the top of the sdist.",
)
def build_files(sdist: Sdist) -> Iterator[WheelProblem]:
    if sdist.files.isdisjoint(("pyproject.toml", "setup.py")):
        yield defect("the sdist has neither pyproject.toml nor setup.py")


@rule(
    "sdist-private",
    WARNING,
    "The top of the sdist has a file or folder that often holds passwords, such as `.pypirc`, `.env` or `.git`.",
    "Leave it out of the sdist. If it was ever uploaded, change the passwords in it.",
)
def private_files(sdist: Sdist) -> Iterator[WheelProblem]:
    for name in sorted(_PRIVATE_NAMES.intersection(file.partition("/")[0] for file in sdist.files)):
        yield defect(f"{name} is packed, and would be public", name)


def compare(sdist: Sdist, wheels: Sequence[Wheel]) -> Iterator[WheelProblem]:
    """What the wheels of a release lack of their sdist, and the reverse."""
    paths = [paths_once_installed(sdist.files, wheel) for wheel in wheels]
    modules, data_files = common_omissions(wheels, paths)
    has_code = not all(map(is_hollow, wheels))
    for module in modules:
        yield MODULE_NOT_PACKED.problem(f"{module} is in the sdist, and not in the wheel", module, tolerable=has_code)
    for path in data_files:
        yield DATA_NOT_PACKED.problem(f"{path} is in the sdist, and not in the wheel", path)
    for module in _only_in_wheel(wheels[0], paths[0], sdist):
        yield MODULE_NOT_IN_SDIST.problem(f"{module} is in the wheel, and not in the sdist", module)


def compare_built(sdist: Sdist, built: Wheel, released: Sequence[Wheel]) -> Iterator[WheelProblem]:
    """What the released wheels have, and users who build from the sdist do not get. Extensions may be optional."""
    paths = set.intersection(*(paths_once_installed(wheel.installed, wheel) for wheel in released))
    omissions = Omissions(built, {path for path in paths if not is_library_name(path)})
    reported = set(_only_in_wheel(released[0], paths_once_installed(sdist.files, released[0]), sdist))
    ending = "is in the released wheel, and not in the one that the sdist builds"
    for module in omissions.modules:
        if module not in reported and not _GENERATED.search(module.rpartition(".")[2]):
            yield MODULE_NOT_IN_SDIST.problem(f"{module} {ending}", module)
    for path in omissions.data_files():
        yield DATA_NOT_IN_SDIST.problem(f"{path} {ending}", path)


def _only_in_wheel(wheel: Wheel, in_sdist: Collection[str], sdist: Sdist) -> Iterator[str]:
    """Builds generate and move modules, so one counts only if it is public, and nothing in the sdist has its name."""
    packages = {
        path.removesuffix("/__init__.py").replace("/", ".") for path in in_sdist if path.endswith("/__init__.py")
    }
    names = {part.partition(".")[0] for file in sdist.files for part in file.split("/")}
    for module, member in sorted(wheel.modules.items()):
        package, _, name = module.rpartition(".")
        is_suspect = package in packages and member.endswith(".py") and name not in names
        if is_suspect and not (_GENERATED.search(name) or is_for_developers(module.partition(".")[2])):
            yield module
