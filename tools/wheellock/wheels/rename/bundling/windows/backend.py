"""The Windows back end: copies get names that only equal DLLs share, and lie where Windows will look for them."""

import base64
import hashlib
import os
import posixpath
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.installed import Installation
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.rename.bundling.backend import CannotBundleError, is_in_site_packages, library_sha256
from wheellock.wheels.rename.bundling.packages import outermost_init
from wheellock.wheels.rename.bundling.windows.search import DllFinder

# Letters of base 32. Six make it a chance of one in a billion that two different DLLs get one name.
_SHORTEST_MARK, _LONGEST_MARK = 6, 12


class WindowsBackend:
    """
    Bundles into PROJECT.libs, which each package's __init__.py adds to the search path. Where no such code runs
    first, as for a program or a top-level module, the copies lie beside the file that needs them. ``faults`` are
    what the audit of the wheel found.
    """

    def __init__(self, wheel: Installation, search: DllFinder, faults: Sequence[WheelProblem], project: str) -> None:
        self.dependencies = search.dependencies
        self._wheel, self._search, self._faults = wheel, search, faults
        self._folder = f"{project}.libs"

    @cached_property
    def destinations(self) -> dict[str, list[str]]:
        folders: dict[str, set[str]] = defaultdict(set)
        for member, init in self._inits.items():
            for path in self._libraries_behind(member):
                folders[path].add(self._folder if init else posixpath.dirname(member))
        edited = {member: [member] for member in self._inits if self._must_change(member)}
        return edited | {
            path: [posixpath.join(folder, self._names[path]) for folder in sorted(folders[path])] for path in folders
        }

    def edit(self, file: str, original: Path, result: Path) -> list[WheelProblem]:
        if not self._must_change(file):
            # It keeps its bytes, and so its signature, as msvcp140.dll must.
            shutil.copyfile(original, result)
            return []
        from wheellock.wheels.rename.bundling.windows.editing import rename_dlls

        names = {link.name: self._names[link.target] for link in self.dependencies.links_of(file) if link.target}
        pe = self._search.facts[file]
        imported = {name.lower() for name in (*pe.needed, *pe.delay_needed)}
        imports = {old: new for old, new in names.items() if old in imported}
        forwards = {old: new for old, new in names.items() if old in pe.forwards_to}
        if rename_dlls(file, original, result, imports, forwards) and file in self._wheel.scan.members:
            message = f"dropped the Authenticode signature of {file}, as its imports had to change"
            return [WheelProblem("signature-dropped", file, message, "Sign it again.", tolerable=True)]
        return []

    @cached_property
    def text_members(self) -> dict[str, bytes]:
        folders: dict[str, set[str]] = defaultdict(set)
        preload: dict[str, set[str]] = defaultdict(set)
        for member, init in self._inits.items():
            delayed = self._delay_loaded_behind(member)
            if init:
                folders[init] |= {self._folder, *self._folders_for_copies(member)}
                preload[init] |= {f"{self._folder}/{name}" for name in delayed}
            elif delayed and member in self._wheel.extensions:
                message = f"{member} delay-loads {min(delayed)}, and could not find it: no __init__.py runs first"
                fix = "Move the module into a package, link the DLL without /DELAYLOAD, or use --exclude."
                raise CannotBundleError("cannot-bundle", message, fix)
        for init, folder in filter(None, map(self.way_to_mend, self._faults)):
            folders[init].add(folder)
        return {init: self._patched(init, sorted(folders[init]), sorted(preload[init])) for init in folders}

    def way_to_mend(self, fault: WheelProblem) -> tuple[str, str] | None:
        """For a DLL that the wheel has where Windows will not look: the __init__.py to patch, and the folder to add."""
        if fault.code != "library-unreachable" or fault.tolerable or not (fault.member and fault.library):
            return None
        dlls = self._search.members_named(fault.library)
        init = outermost_init(self._wheel, fault.member)
        return (init, _installed_folder(dlls[0])) if init and len(dlls) == 1 and is_in_site_packages(dlls[0]) else None

    @cached_property
    def _inits(self) -> dict[str, str | None]:
        """Each member that loads a copy, with the __init__.py that runs before it is loaded."""
        members = [file for file in self._search.facts if file in self._wheel.scan.members]
        return {
            member: None if self._search.facts[member].is_executable else outermost_init(self._wheel, member)
            for member in members
            if self._libraries_behind(member)
        }

    @cached_property
    def _names(self) -> dict[str, str]:
        """
        A process loads one DLL of each name, whichever wheel asks first. So the name has the hash of the DLL and of
        all that it loads: two wheels share it only if they would have run the same code.
        """
        names = {}
        for path in self.dependencies.libraries:
            digests = [self._sha256(path), *sorted(map(self._sha256, self._loaded_with(path)))]
            names[path] = self._name_with(hashlib.sha256(" ".join(digests).encode()).digest(), path)
        return names

    def _name_with(self, digest: bytes, path: str) -> str:
        """Where a DLL forwards to this one, the new name can be no longer than the old, so its end is the hash."""
        stem, suffix = os.path.splitext(os.path.basename(path))
        links = (link for link in self.dependencies.links if link.target == path)
        rooms = {
            link.file: room for link in links if (room := self._search.facts[link.file].forwards_to.get(link.name))
        }
        if not rooms:
            return f"{stem}-{digest.hex()[:16]}{suffix}"
        if (room := min(rooms.values())) < _SHORTEST_MARK:
            message = f"{min(rooms)} forwards functions to {stem}{suffix}, a name too short to be made unique in place"
            fix = f"Have the build put {stem}{suffix} in the package, where it keeps its name, or use --exclude."
            raise CannotBundleError("cannot-bundle", message, fix)
        mark = base64.b32encode(digest).decode().lower()[: min(room, _LONGEST_MARK)]
        return f"{stem.replace('.', '_')[: room - len(mark)]}{mark}.dll"

    def _must_change(self, file: str) -> bool:
        """DependentLoadFlags would hide the wheel's own DLLs from it, as well as the copies."""
        is_confined = self._search.facts[file].dependent_load_flags and self._search.imports[file]
        return bool(is_confined or self.dependencies.links_of(file))

    def _sha256(self, file: str) -> str:
        digests = self._wheel.scan.digests
        return digests[file].hex() if file in digests else library_sha256(file)

    def _loaded_with(self, file: str) -> set[str]:
        """The file, and all that it leads to."""
        found, pending = {file}, [file]
        while pending:
            new = set(self._search.imports[pending.pop()]) - found
            found |= new
            pending += new
        return found

    def _libraries_behind(self, member: str) -> set[str]:
        return self._loaded_with(member) & self.dependencies.libraries.keys()

    def _folders_for_copies(self, member: str) -> set[str]:
        """Those of the wheel's own DLLs that the member's libraries need. Windows searches the member's anyway."""
        needed = (file for path in self._libraries_behind(member) for file in self._search.imports[path])
        own = (file for file in needed if file in self._wheel.scan.members and is_in_site_packages(file))
        return set(map(_installed_folder, own)) - {_installed_folder(member)}

    def _delay_loaded_behind(self, member: str) -> set[str]:
        files = self._loaded_with(member)
        return {
            self._names[link.target]
            for link in self.dependencies.links
            if link.target and link.file in files
            if link.name in map(str.lower, self._search.facts[link.file].delay_needed)
        }

    def _patched(self, init: str, folders: list[str], preload: list[str]) -> bytes:
        from wheellock.wheels.rename.bundling.windows.patch import patched

        try:
            return patched(self._wheel.scan.read(init), installed_path(init).count("/"), folders, preload)
        except ValueError as problem:
            message = f"{init} must add the folder of the DLLs to the search path, and is not valid Python: {problem}"
            raise CannotBundleError("cannot-bundle", message, "Correct it, and build the wheel again.") from None


def _installed_folder(member: str) -> str:
    return posixpath.dirname(installed_path(member))
