"""Finds the DLLs that a wheel needs and a fresh Windows machine lacks."""

import os
import posixpath
import re
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import read_binary_file
from wheellock.wheels.platforms.windows.dlls import is_redistributable, is_supplied
from wheellock.wheels.rename.bundling.backend import Dependencies, LibraryLink
from wheellock.wheels.rename.options import RenameOptions

# It delay-loads concrt140.dll, but only on Windows XP. A bundled copy has a hash in its name.
_CPP_LIBRARY = re.compile(r"msvcp140(?:-\w+)?\.dll", re.IGNORECASE)


class DllFinder:
    """
    The search for one wheel's DLLs. Windows knows a DLL by its name alone, in any case, so a name that the wheel has
    is not looked for outside it. ``imports`` has, for each file, the members and libraries that it loads.
    """

    def __init__(self, members: Mapping[str, Pe], options: RenameOptions) -> None:
        self._members, self._lib_dirs = members, [os.path.abspath(folder) for folder in options.lib_dirs]
        self._exclude = [pattern.lower().replace("\\", "/") for pattern in options.exclude]
        self._by_file_name: dict[str, list[str]] = {}
        for member in members:
            self._by_file_name.setdefault(posixpath.basename(member).lower(), []).append(member)
        self.facts = dict(members)
        self.imports: dict[str, list[str]] = {}
        self.dependencies = Dependencies()

        self._queue = deque(members)
        while self._queue:
            file = self._queue.popleft()
            pe = self.facts[file]
            names = dict.fromkeys(name.lower() for name in (*pe.needed, *pe.delay_needed, *pe.forwards_to))
            self.imports[file] = [target for name in names for target in self._follow(file, name)]

    def members_named(self, name: str) -> list[str]:
        return self._by_file_name.get(name.lower(), [])

    def _follow(self, file: str, name: str) -> list[str]:
        """Note what must be done about one import, and return the files that it may load."""
        if is_supplied(name) or is_excluded(name, self._exclude):
            return []
        if members := self.members_named(name):
            return members
        pe = self.facts[file]
        is_required = name in map(str.lower, pe.needed)
        if not is_required and name == "concrt140.dll" and _CPP_LIBRARY.fullmatch(os.path.basename(file)):
            return []
        if not (found := self._find(name, pe.machine)):
            self.dependencies.problems += self._unmet(file, name, is_required=is_required)
            return []
        path, library = found
        if is_excluded(Path(path).as_posix().lower(), self._exclude):
            self.dependencies.excluded.add(name)
            return []
        if path not in self.facts:
            self.facts[path] = self.dependencies.libraries[path] = library
            self._queue.append(path)
        self.dependencies.links.append(LibraryLink(file, name, path))
        if is_redistributable(name) and _toolset(library) < _toolset(pe):
            self.dependencies.problems.append(_runtime_too_old(file, pe, name, path, library))
        return [path]

    def _find(self, name: str, machine: str) -> tuple[str, Pe] | None:
        for folder in (*self._lib_dirs, *_usual_folders(is_runtime=is_redistributable(name))):
            if (file_name := _file_names(folder).get(name)) is None:
                continue
            facts = read_binary_file(path := os.path.join(folder, file_name))
            if isinstance(facts, Pe) and facts.machine == machine:
                return path, facts
            fault = f"is built for {facts.machine}, not {machine}" if isinstance(facts, Pe) else "is not a sound DLL"
            self.dependencies.unsuitable.setdefault(name, f"{path} {fault}")
        return None

    def _unmet(self, file: str, name: str, *, is_required: bool) -> Iterator[WheelProblem]:
        if is_redistributable(name):
            message = f"{file} needs {name}, which is there only where the Visual C++ runtime is installed"
            yield WheelProblem("msvc-runtime", file, message, library=name, tolerable=True)
        elif not is_required:
            use = "forwards some of its functions to" if name in self.facts[file].forwards_to else "delay-loads"
            message = f"{file} {use} {name}, which is not in the wheel, Windows or Python"
            yield WheelProblem("library-missing", file, message, library=name, tolerable=True)
        elif file not in self._members:
            message = f"{file}, which would be bundled, needs {name}, which is not part of Windows or Python"
            yield WheelProblem("library-missing", file, message, library=name)


@cache
def _usual_folders(*, is_runtime: bool) -> list[str]:
    """
    PATH, on Windows. Of all that lies in Windows' own folders only the Visual C++ runtime may be copied: the rest
    belongs to this machine's system and drivers.
    """
    if sys.platform != "win32":
        return []
    windows = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"))
    folders = [Path(entry.strip('"')) for entry in os.get_exec_path() if entry]
    if is_runtime:
        return list(map(str, (*folders, windows / "System32", windows / "SysWOW64")))
    return [str(folder) for folder in folders if not folder.is_relative_to(windows)]


@cache
def _file_names(folder: str) -> dict[str, str]:
    """By their lower case, since a host other than Windows would not ignore it."""
    try:
        return {name.lower(): name for name in sorted(os.listdir(folder))}
    except OSError:
        return {}


def _toolset(pe: Pe) -> tuple[int, int]:
    """Linkers 14.30 to 14.39 are of one toolset, whose runtimes can stand in for each other."""
    major, minor = pe.linker_version
    return major, minor // 10


def _runtime_too_old(file: str, pe: Pe, name: str, path: str, runtime: Pe) -> WheelProblem:
    has, needs = (".".join(map(str, each.linker_version)) for each in (runtime, pe))
    message = f"{file} was built with Visual C++ {needs}, and may crash with {path}, which is from {has}"
    fix = "Give the folder of that compiler's own runtime, under VC/Redist, as the first --lib-dir."
    return WheelProblem("runtime-too-old", file, message, fix, name, tolerable=True)
