"""What a wheel lacks, of the files that its packages have somewhere else: in the sdist, or in an earlier wheel."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from wheellock.wheels.model.imports import is_for_developers, own_packages
from wheellock.wheels.model.wheel import Wheel

_MODULE = re.compile(r"\.(?:py|so|pyd)$")
# What goes into a build, or is there for those who read the source.
_NOT_NEEDED_AT_RUN_TIME = re.compile(
    r"""
      \. (?: [chi] | [ch](?:c|h|pp|xx) | cuh? | f\d* | rs | go | java | tsx? | pyx | px[di] | pyf | py[ico] | in | src
           | tp | proto | cmake | build | md | rst | so[.\d]* | dylib | dll | lib | a | exe ) $
    | (?: ^ | / ) (?: \. | (?: readme | licen[cs]e | copying | makefile | cmakelists | requirements ) [^/]* $ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED_PATH = re.compile(rb"""["']([\w./-]{3,200})["']""")


def installed_paths_of_sdist(files: Collection[str], wheel: Wheel) -> list[str]:
    """The sdist's files that lie in the wheel's packages, under the paths that they would be installed at."""
    paths = []
    for package in own_packages(wheel):
        folder = package.replace(".", "/") + "/"
        # The package may lie under src/, or have copies among tests. The one that shares most with the wheel counts.
        splits = (f"/{file}".partition(f"/{folder}") for file in files)
        candidates = [(start, folder + rest) for start, found, rest in splits if found]
        shared = Counter(start for start, path in candidates if path in wheel.installed)
        home = max(sorted(shared, key=len), key=shared.__getitem__, default=None)
        paths += [path for start, path in candidates if start == home]
    return paths


class Omissions:
    """The difference between a wheel and ``paths``, which are below site-packages."""

    def __init__(self, wheel: Wheel, paths: Collection[str]) -> None:
        self._wheel = wheel
        self._absent = sorted(
            path for path in paths if path not in wheel.installed and not is_for_developers(path.partition("/")[2])
        )

    @cached_property
    def modules(self) -> list[str]:
        """The outermost packages and modules that are absent, by dotted name."""
        found = {self._outermost_absent(path) for path in self._absent if _MODULE.search(path)}
        return sorted(filter(None, found))

    def data_files(self) -> Iterator[str]:
        """The absent files that the wheel's code names, or whose folder it names, and the marker of typed code."""
        for path in self._absent:
            folder, name = posixpath.split(path)
            in_absent_package = any(path.startswith(module.replace(".", "/") + "/") for module in self.modules)
            if not folder or _MODULE.search(path) or _NOT_NEEDED_AT_RUN_TIME.search(path) or in_absent_package:
                continue
            names_folder = folder not in self._wheel.folders and posixpath.basename(folder) in self._quoted_names
            if name == "py.typed" or names_folder or ("." in name and name in self._quoted_names):
                yield path

    def _outermost_absent(self, path: str) -> str | None:
        *folders, file = path.split("/")
        parts = [*folders, file.partition(".")[0]]
        if parts[-1] == "__init__":
            parts.pop()
        if not all(map(str.isidentifier, parts)) or ".".join(parts) in self._wheel.modules:
            return None
        for length in range(1, len(parts) + 1):
            if not self._wheel.supplies(module := ".".join(parts[:length])):
                return module
        # Its folder is there, but without an __init__.
        return f"{'.'.join(parts)}.__init__"

    @cached_property
    def _quoted_names(self) -> set[str]:
        """Each part of each string in the wheel's modules that could be a path."""
        sources = (source for module, source in self._wheel.sources() if not is_for_developers(module))
        paths = {path for source in sources for path in _QUOTED_PATH.findall(source)}
        return {part for path in paths for part in path.decode().split("/")}
