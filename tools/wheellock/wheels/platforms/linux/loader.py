"""Follows each binary's needed libraries as the dynamic loader would on a user's machine."""

import os
import posixpath
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.binaries.roles import is_extension
from wheellock.wheels.model.places import expanded, is_installed, location
from wheellock.wheels.platforms.linux.host import find_in, find_library
from wheellock.wheels.platforms.linux.policy import Policy

_LOADER = re.compile(r"ld-linux.*|ld64\.so\.[12]")
_MUSL = re.compile(r"(?:libc\.musl|ld-musl)-.*")
_LIBPYTHON = re.compile(r"libpython\d[\d.]*[a-z]*\.so[\d.]*")


class Need(msgspec.Struct, frozen=True):
    """A link that must be mended: ``file`` needs ``library``, whose path on this machine is ``source``."""

    file: str
    library: str
    source: str | None

    @property
    def is_libpython(self) -> bool:
        return _LIBPYTHON.fullmatch(posixpath.basename(self.library)) is not None


class _Loaded(msgspec.Struct, frozen=True):
    """A file as the loader has it. ``inherited`` is the search path that those who loaded it pass down."""

    name: str
    place: str
    elf: Elf
    inherited: tuple[str, ...] = ()


class LinkResolution:
    """
    Where each link of a wheel leads. ``needs`` are the libraries that neither the wheel nor the policy supplies. With
    ``use_host`` they are looked for in ``lib_dirs`` and then on this machine, and their own needs are followed;
    ``outside`` has the facts of those found, by path, and ``excluded`` the names of those that a pattern matches only
    where they lie.
    """

    def __init__(
        self,
        binaries: Mapping[str, Elf],
        policy: Policy,
        exclude: Sequence[str],
        use_host: bool,
        lib_dirs: Sequence[Path] = (),
    ) -> None:
        self._policy, self._exclude, self._use_host, self._lib_dirs = policy, exclude, use_host, lib_dirs
        self._installed = {location(name): (name, elf) for name, elf in binaries.items()}
        self._reached: set[str] = set()
        self.excluded: set[str] = set()
        self.outside: dict[str, Elf] = {}
        self.needs = list(dict.fromkeys(need for root in self._roots() for need in self._load(root)))

    def _roots(self) -> Iterator[_Loaded]:
        """What Python or a user would load directly. The rest may rely on the search paths of what loads them."""
        files = [_Loaded(name, place, elf) for place, (name, elf) in self._installed.items()]
        needed = {library for file in files for library in file.elf.needed}
        for file in files:
            if is_extension(file.name, file.elf) or posixpath.basename(file.name) not in needed:
                yield file
        yield from (file for file in files if posixpath.basename(file.name) not in self._reached)

    def _load(self, root: _Loaded) -> Iterator[Need]:
        """Breadth first. A name that is loaded already is not searched for again."""
        loaded: dict[str | None, _Loaded | None] = {root.elf.soname: root}
        queue, queued = deque([root]), {root.place}
        while queue:
            file = queue.popleft()
            if is_installed(file.place):
                self._reached.add(posixpath.basename(file.name))
            for library in file.elf.needed:
                if self._is_supplied(library):
                    continue
                if library not in loaded:
                    loaded[library] = self._search(library, file, root)
                found = loaded[library]
                if found and not is_installed(found.place):
                    if is_excluded(found.place, self._exclude):
                        self.excluded.add(library)
                        continue
                    self.outside[found.place] = found.elf
                if not (found and is_installed(found.place)):
                    yield Need(file.name, library, found.place if found else None)
                if found and found.place not in queued:
                    loaded.setdefault(found.elf.soname, found)
                    queued.add(found.place)
                    queue.append(found)

    def _is_supplied(self, library: str) -> bool:
        part_of_libc = _MUSL if self._policy.libc == "musl" else _LOADER
        return bool(
            library in self._policy.libraries or part_of_libc.fullmatch(library) or is_excluded(library, self._exclude)
        )

    def _search(self, library: str, file: _Loaded, root: _Loaded) -> _Loaded | None:
        runpath = expanded(file.elf.runpath, file.place)
        # glibc passes RPATH down and RUNPATH not, and a file that has a RUNPATH uses nothing else. musl passes both.
        musl = self._policy.libc == "musl"
        own = runpath if musl and runpath else expanded(file.elf.rpath, file.place)
        passed_down = tuple(dict.fromkeys([*own, *file.inherited]))
        folders = runpath if file.elf.runpath and not musl else passed_down
        by_path = expanded([library], file.place) if "/" in library else None
        for place in [f"{folder}/{library}" for folder in folders] if by_path is None else by_path:
            if place in self._installed:
                name, elf = self._installed[place]
                return _Loaded(name, place, elf, passed_down)
        if not self._use_host or _LIBPYTHON.fullmatch(posixpath.basename(library)):
            return None
        first, later = (
            [folder for folder in each if not is_installed(folder)]
            for each in ((*passed_down, *runpath), expanded(root.elf.runpath, root.place))
        )
        arch, libc = self._policy.arch, self._policy.libc
        # A library that is linked by its path is looked for under its file name too, as this host may lack that path.
        given = [os.path.abspath(folder) for folder in self._lib_dirs]
        found = find_in(given, posixpath.basename(library), arch, libc) or find_library(
            library, arch, libc, first, later
        )
        return _Loaded(found[0], *found, passed_down) if found else None
