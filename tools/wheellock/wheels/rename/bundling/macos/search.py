"""Follows each binary's libraries as dyld would, in the wheel and then on this machine."""

import os
import posixpath
import re
import sys
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from wheellock.core.wording import listing
from wheellock.wheels.binaries.macho import MachO, Slice
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.binaries.roles import is_extension
from wheellock.wheels.model.places import expanded, is_installed, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan, read_binary_file
from wheellock.wheels.platforms.linux.host import folders_in
from wheellock.wheels.platforms.macos.audit import PYTHON_LIBRARY, SYSTEM_FOLDERS, is_system_library, macos_slices
from wheellock.wheels.rename.bundling.backend import Dependencies, LibraryLink, is_in_site_packages, library_sha256
from wheellock.wheels.rename.options import RenameOptions

_FRAMEWORK_PART = re.compile(r"[^/]+\.framework/.*")


class _Image(msgspec.Struct, frozen=True):
    """A file as dyld has loaded it. ``rpaths`` are its own folders for @rpath, then those of all that loaded it."""

    file: str
    code: Slice
    rpaths: tuple[str, ...]


class DylibFinder:
    """
    The search for one wheel's libraries, each of which must have code for all of ``archs``. Beside ``dependencies``
    it gives ``inner_links``, those that lead to members already, and ``user_rpaths``, the folders outside the wheel
    through which a library that users supply is found.
    """

    def __init__(
        self, scan: Scan, members: Mapping[str, MachO], archs: Collection[str], options: RenameOptions
    ) -> None:
        self._digests, self._members, self._archs, self._exclude = scan.digests, members, sorted(archs), options.exclude
        self._first = [*map(str, options.lib_dirs), *folders_in("DYLD_LIBRARY_PATH")]
        self._last = folders_in("DYLD_FALLBACK_LIBRARY_PATH") or _default_fallback()
        self._by_place = {location(member): member for member in members}
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for member in members:
            self._by_file_name[posixpath.basename(member)].append(member)
        self._libraries: dict[str, MachO] = {}
        self._links: dict[LibraryLink, None] = {}
        self._unmet: dict[tuple[str, str], _Image] = {}
        # By file name: the different places at which the build had a library of that name.
        self._origins: dict[str, set[str]] = defaultdict(set)
        self.inner_links: set[LibraryLink] = set()
        self.user_rpaths: set[str] = set()
        self.dependencies = Dependencies()
        self._search()

    def _search(self) -> None:
        for arch in self._archs:
            reached: set[str] = set()
            for root in self._roots(reached):
                self._load(root, arch, reached)
        # What one chain of loaders does not lead to, another may.
        for link in (*self._links, *self.inner_links):
            self._unmet.pop((link.file, link.name), None)
        for (_, name), image in self._unmet.items():
            self._keep_rpaths(name, image)
        self.dependencies.links += self._links
        self.dependencies.libraries |= self._libraries
        self.dependencies.problems += [*self._needs_of_libraries(), *self._namesakes()]

    def _roots(self, reached: set[str]) -> Iterator[str]:
        """What Python or a user would load directly. The rest may rely on the rpaths of what loads them."""
        needed = {posixpath.basename(name) for macho in self._members.values() for name in macho.needed}
        for member, macho in self._members.items():
            if is_extension(member, macho) or posixpath.basename(member) not in needed:
                yield member
        yield from (member for member in self._members if member not in reached)

    def _load(self, root: str, arch: str, reached: set[str]) -> None:
        queue: deque[tuple[str, tuple[str, ...]]] = deque([(root, ())])
        queued = {root}
        while queue:
            file, inherited = queue.popleft()
            reached.add(file)
            code = macos_slices(self._members.get(file) or self._libraries[file]).get(arch)
            if code is None:
                continue
            image = _Image(file, code, tuple(dict.fromkeys([*self._places(code.rpaths, file, code), *inherited])))
            for name in (*code.needed, *code.weakly_needed):
                if (target := self._follow(name, image)) and target not in queued:
                    queued.add(target)
                    queue.append((target, image.rpaths))

    def _follow(self, name: str, image: _Image) -> str | None:
        """Note what must be done about one link, and return the file that it will load."""
        if name.startswith(SYSTEM_FOLDERS):
            return None
        if name.startswith("@rpath/"):
            places = [posixpath.normpath(folder + name.removeprefix("@rpath")) for folder in image.rpaths]
        else:
            places = self._places([name], image.file, image.code)
        if member := next(filter(None, map(self._by_place.get, places)), None):
            if image.file in self._members:
                self.inner_links.add(LibraryLink(image.file, name, member))
            else:
                self._links[LibraryLink(image.file, name, member)] = None
            return member

        outside = [place for place in places if not is_installed(place) and not place.startswith(SYSTEM_FOLDERS)]
        as_linked = self._first_suitable(name, outside)
        if not as_linked and any(map(is_system_library, places)):
            return None
        path = None if PYTHON_LIBRARY.fullmatch(name) else self._find(name, as_linked)
        if is_excluded(name, self._exclude) or (path and is_excluded(Path(path).as_posix(), self._exclude)):
            self.dependencies.excluded.add(name)
            self._keep_rpaths(name, image)
            return None
        target = self._namesake_in_wheel(name, image, path) or path
        if target is None:
            if name in image.code.needed:
                self._unmet[image.file, name] = image
            return None
        if target == path and isinstance(facts := read_binary_file(target), MachO):
            self._libraries[target] = facts
            self._origins[posixpath.basename(name)].add(as_linked or name)
        self._links[LibraryLink(image.file, name, target)] = None
        return target

    def _find(self, name: str, as_linked: str | None) -> str | None:
        return (
            self._first_suitable(name, _in_folders(name, self._first))
            or as_linked
            or self._first_suitable(name, _in_folders(name, self._last))
        )

    def _first_suitable(self, name: str, paths: Iterable[str]) -> str | None:
        return next(self._suitable(name, paths), None)

    def _suitable(self, name: str, paths: Iterable[str]) -> Iterator[str]:
        """The real paths of those that are there, and have the code that the wheel needs."""
        for path in filter(os.path.isfile, paths):
            facts = read_binary_file(real := os.path.realpath(path))
            if not isinstance(facts, MachO):
                self.dependencies.unsuitable.setdefault(name, f"{path} is not a sound macOS library")
            elif lacking := [arch for arch in self._archs if arch not in macos_slices(facts)]:
                self.dependencies.unsuitable.setdefault(name, f"{path} has no {listing(lacking, 'or')} code")
            else:
                yield real

    def _namesake_in_wheel(self, name: str, image: _Image, path: str | None) -> str | None:
        """The member that was meant, where the build has packed a library and left the link pointing outside."""
        if image.file in self._members and not is_in_site_packages(image.file):
            return None
        namesakes = list(filter(is_in_site_packages, self._by_file_name.get(posixpath.basename(name), ())))
        if path:
            namesakes = [member for member in namesakes if self._digests[member].hex() == library_sha256(path)]
        return namesakes[0] if len(namesakes) == 1 else None

    def _keep_rpaths(self, name: str, image: _Image) -> None:
        """Users may have the library in any of these folders, whichever of them this machine has it in."""
        if name.startswith("@rpath/"):
            self.user_rpaths.update(image.rpaths)

    def _places(self, paths: Iterable[str], file: str, code: Slice) -> list[str]:
        if file in self._members:
            return expanded(map(code.with_origin, paths), location(file))
        folder = Path(file).parent.as_posix()
        places = [path.replace("@loader_path", folder, 1) for path in paths]
        return [posixpath.normpath(place) for place in places if place.startswith(("/", folder))]

    def _needs_of_libraries(self) -> Iterator[WheelProblem]:
        for file, name in self._unmet:
            if file in self._members:
                continue
            if PYTHON_LIBRARY.fullmatch(name):
                message = f"{file}, which would be bundled, needs {name}, which ties it to one installation of Python"
                yield WheelProblem("links-libpython", file, message, "Link it with -undefined dynamic_lookup.")
            else:
                message = f"{file}, which would be bundled, needs {name}, which is not part of macOS"
                yield WheelProblem("library-missing", file, message, library=name)

    def _namesakes(self) -> Iterator[WheelProblem]:
        """Different libraries that would be copied to one name, or that a search by name cannot tell apart."""
        rivals: dict[str, list[str]] = defaultdict(list)
        for path in self._libraries:
            # Macs usually ignore the case of file names.
            rivals[os.path.basename(path).lower()].append(path)
        for file_name, origins in self._origins.items():
            if len(origins) > 1:
                rivals[file_name.lower()] += self._suitable(file_name, _in_folders(file_name, self._first))
        for paths in rivals.values():
            if len(paths) > 1 and len(different := {library_sha256(path): path for path in paths}) > 1:
                message = f"{listing(sorted(different.values()))} are different libraries with one name"
                fix = "Link all the binaries to one of them. If one will do for all, give only its folder as --lib-dir."
                yield WheelProblem("library-clash", None, message, fix)


def _in_folders(name: str, folders: Sequence[str]) -> list[str]:
    """A framework is also looked for under its own folders, as Foo.framework/Versions/A/Foo."""
    tails = [*_FRAMEWORK_PART.findall(name), posixpath.basename(name)]
    return [os.path.join(folder, tail) for folder in folders for tail in tails]


def _default_fallback() -> list[str]:
    return ["/usr/local/lib", "/Library/Frameworks"] if sys.platform == "darwin" else []
