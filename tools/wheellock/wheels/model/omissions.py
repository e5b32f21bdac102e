"""What a wheel lacks, of the files that its packages have somewhere else: in a source tree, or an earlier wheel."""

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from packaging.utils import canonicalize_name

from wheellock.wheels.model.imports import is_for_developers, is_stray, own_packages
from wheellock.wheels.model.wheel import Wheel

_MODULE = re.compile(r"\.(?:py|so|pyd)$")
_TOP_LEVEL = re.compile(r"(?P<name>\w+)(?:/__init__)?\.py")
# What goes into a build, or is there for those who read the source.
_NOT_NEEDED_AT_RUN_TIME = re.compile(
    r"""
      \. (?: [chi] | [ch](?:c|h|pp|xx) | cuh? | f\d* | rs | go | java | tsx? | pyx | px[di] | pyf | py[ico] | in | src
           | tp | proto | cmake | build | md | rst | so[.\d]* | dylib | dll | lib | a | exe ) $
    | (?: ^ | / ) (?: \. | (?: readme | licen[cs]e | copying | makefile | cmakelists | requirements ) [^/]* $ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FOUND_BY_CONVENTION = ("py.typed", "templates", "static", "locale")
_SOURCE_FOLDERS = ("src", "include", "lib", "vendor", "third_party")
_QUOTED_PATH = re.compile(rb"""["']([\w./-]{3,200})["']""")


def paths_once_installed(files: Collection[str], wheel: Wheel) -> set[str]:
    """The files of a source tree that lie in the wheel's packages, under the paths that they would be installed at."""
    paths: set[str] = set()
    homes: set[str] = set()
    for package in own_packages(wheel):
        folder = package.replace(".", "/") + "/"
        # The package may lie under src/, or have copies among tests. The one that shares most with the wheel counts.
        candidates = [each for file in files if folder in file for each in _splits(file, folder)]
        shared = Counter(start for start, path in candidates if path in wheel.installed)
        home = max(sorted(shared, key=len), key=shared.__getitem__, default=None)
        paths.update(path for start, path in candidates if start == home)
        if home is not None:
            homes.add(home and f"{home}/")
    return paths.union(*(_imported_neighbours(files, home, wheel) for home in homes))


def _imported_neighbours(files: Collection[str], home: str, wheel: Wheel) -> set[str]:
    """The packages and modules beside the wheel's own that it imports, and that neither it nor a dependency has."""
    beside = (_TOP_LEVEL.fullmatch(file.removeprefix(home)) for file in files if file.startswith(home))
    candidates = {match["name"]: match[0] for match in beside if match}
    declared = {canonicalize_name(each.name) for each in wheel.requirements}

    def is_absent(name: str) -> bool:
        is_supplied = wheel.supplies(name) or canonicalize_name(name) in declared or name in sys.stdlib_module_names
        return not (is_supplied or is_stray(wheel, name) or is_for_developers(name))

    if not (absent := list(filter(is_absent, candidates))):
        return set()
    statement = re.compile(rf"(?m)^[ \t]*(?:from|import) ({'|'.join(absent)})\b".encode())
    sources = (source for module, source in wheel.sources() if not is_for_developers(module))
    return {candidates[name.decode()] for source in sources for name in statement.findall(source)}


def _splits(file: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each way to read a path as a start and a path in ``folder``. There are two for demo/demo/cli.py."""
    parts = file.split("/")
    for length in range(len(parts)):
        if (rest := "/".join(parts[length:])).startswith(folder):
            yield "/".join(parts[:length]), rest


def common_omissions(wheels: Sequence[Wheel], paths: Sequence[Collection[str]]) -> tuple[list[str], list[str]]:
    """The modules and the data files that every wheel lacks. What one platform's wheel leaves out may be meant."""
    omissions = list(map(Omissions, wheels, paths))
    modules = set.intersection(*(set(each.modules) for each in omissions))
    return sorted(modules), sorted(set.intersection(*(set(each.data_files()) for each in omissions)))


class Omissions:
    """The difference between a wheel and ``paths``, which are below site-packages."""

    def __init__(self, wheel: Wheel, paths: Collection[str]) -> None:
        self._wheel, self._paths = wheel, paths
        self._absent = sorted(
            path for path in paths if path not in wheel.installed and not is_for_developers(path.partition("/")[2])
        )

    @cached_property
    def modules(self) -> list[str]:
        """The outermost packages and modules that are absent, by dotted name."""
        found = {self._outermost_absent(path) for path in self._absent if _MODULE.search(path)}
        return sorted(filter(None, found))

    def data_files(self) -> list[str]:
        """The absent files that the package is likely to read. A whole folder of them stands as ``folder/``."""
        absent_packages = tuple(module.replace(".", "/") + "/" for module in self.modules)
        found: set[str] = set()
        for path in self._absent:
            if "/" not in path or path.startswith(absent_packages) or _MODULE.search(path):
                continue
            place = self._outermost_absent_folder(path) or path
            if not _NOT_NEEDED_AT_RUN_TIME.search(path) and self._is_read(place):
                found.add(place)
        return sorted(found)

    def _outermost_absent_folder(self, path: str) -> str | None:
        folders = (path[: slash.start()] for slash in re.finditer("/", path))
        return next((f"{folder}/" for folder in folders if folder not in self._wheel.folders), None)

    def _is_read(self, place: str) -> bool:
        name = posixpath.basename(place.rstrip("/"))
        if name in _FOUND_BY_CONVENTION:
            return True
        is_telling = name not in _SOURCE_FOLDERS if place.endswith("/") else "." in name
        return is_telling and name in self._quoted_names

    def _outermost_absent(self, path: str) -> str | None:
        *folders, file = path.split("/")
        parts = [*folders, file.partition(".")[0]]
        if parts[-1] == "__init__":
            parts.pop()
        if not all(map(str.isidentifier, parts)) or ".".join(parts) in self._wheel.modules:
            return None
        for length in range(1, len(parts) + 1):
            if not self._wheel.supplies(module := ".".join(parts[:length])):
                # Scripts that lie deep in a folder with no __init__, as among C sources, are not the package's modules.
                is_package = f"{'/'.join(parts[:length])}/__init__.py" in self._paths
                return module if is_package or length >= len(parts) - 1 else None
        # Its folder is there, but without an __init__.
        return f"{'.'.join(parts)}.__init__"

    @cached_property
    def _quoted_names(self) -> set[str]:
        """Each part of each string in the wheel's modules that could be a path."""
        sources = (source for module, source in self._wheel.sources() if not is_for_developers(module))
        paths = {path for source in sources for path in _QUOTED_PATH.findall(source)}
        return {part for path in paths for part in path.decode().split("/")}
