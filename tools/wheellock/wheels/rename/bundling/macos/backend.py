"""The macOS back end: copies go where delocate puts them, and binaries name them by @loader_path."""

import hashlib
import os
import posixpath
import shutil
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path

from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.installed import Installation
from wheellock.wheels.model.places import expanded, is_installed, location, way_to
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.macos.audit import SYSTEM_FOLDERS
from wheellock.wheels.rename.bundling.backend import CannotBundleError, library_sha256, within_reach
from wheellock.wheels.rename.bundling.macos.search import DylibFinder
from wheellock.wheels.rename.bundling.packages import outermost_init


class MacosBackend:
    """Bundles into PACKAGE/.dylibs, or PROJECT.dylibs. ``members`` are the wheel's own Mach-O files."""

    def __init__(self, wheel: Installation, members: Mapping[str, MachO], search: DylibFinder, project: str) -> None:
        self.dependencies = search.dependencies
        self._wheel, self._members, self._search, self._project = wheel, members, search, project

    @cached_property
    def destinations(self) -> dict[str, list[str]]:
        # An rpath does no harm until a link goes through it, and a wheel that is right is not rewritten.
        tidy_rpaths = bool(self.dependencies.links) or any(map(_links_by_rpath, self._members.values()))
        found = {}
        for member, macho in self._members.items():
            is_editable = all(each.has_segments for each in macho.slices)
            must_change = _has_bad_signature(macho) or (tidy_rpaths and self._loses_rpaths(member))
            if is_editable and must_change:
                found[member] = [member]
        for link in self.dependencies.links:
            if link.file in self._members:
                found[link.file] = [within_reach(link, self._project)]
        return found | self._copies()

    def edit(self, file: str, original: Path, result: Path) -> list[WheelProblem]:
        from wheellock.wheels.rename.bundling.macos.editing import HeaderChanges, edit_and_sign

        destination, links = self.destinations[file][0], self.dependencies.links_of(file)
        if destination != file:
            links += [link for link in self._search.inner_links if link.file == file]
        names = {link.name: self._name_from(destination, link.target) for link in links if link.target}
        install_name = None if file in self._members else self._install_name(file)
        changes = HeaderChanges(names, partial(self._new_rpath, file, destination), install_name)
        shutil.copyfile(original, result)
        if edit_and_sign(file, result, changes) and file in self._members:
            message = f"replaced the signature of {file} with an ad hoc one, as the file had to change"
            return [WheelProblem("signature-dropped", file, message, "Sign it again.", tolerable=True)]
        if not links and file in self._members and _has_bad_signature(self._members[file]):
            message = f"signed {file} again, ad hoc, as macOS would not have loaded it"
            fix = "If it was changed on purpose, as by strip, nothing more is needed."
            return [WheelProblem("signed-again", file, message, fix, tolerable=True)]
        return []

    @property
    def text_members(self) -> dict[str, bytes]:
        return {}

    def _copies(self) -> dict[str, list[str]]:
        """Files with equal bytes are one library, whatever their names."""
        paths = sorted(self.dependencies.libraries, key=os.path.basename)
        if not paths:
            return {}
        folder, taken = self._folder(), {path.lower(): member for path, member in self._wheel.installed.items()}
        by_digest: dict[str, str] = {}
        for path in paths:
            copy = by_digest.setdefault(library_sha256(path), f"{folder}/{os.path.basename(path)}")
            if member := taken.get(copy.lower()):
                message = f"{path} and the wheel's own {member} are different libraries with one name"
                fix = "Link all the binaries to one of them, and start from a wheel that has not been repaired."
                raise CannotBundleError("library-clash", message, fix)
        return {path: [by_digest[library_sha256(path)]] for path in paths}

    def _folder(self) -> str:
        """Within a package, if there is one, since the names that lead there are shorter and header room is scarce."""
        inits = filter(None, (outermost_init(self._wheel, member) for member in self._members))
        packages = sorted({posixpath.dirname(installed_path(init)) for init in inits})
        if not packages:
            return f"{self._project}.dylibs"
        return f"{self._project if self._project in packages else packages[0]}/.dylibs"

    def _name_from(self, member: str, target: str) -> str:
        return _way_from(member, location(self.destinations.get(target, [target])[0]))

    def _install_name(self, path: str) -> str:
        """
        Nothing is loaded by this name, but dyld takes two files that share it for one. So it differs between projects
        and builds, and is hardly longer than one that starts with @rpath.
        """
        mark = hashlib.sha256(f"{self._project} {library_sha256(path)}".encode()).hexdigest()[:8]
        return f"/{mark}/{posixpath.basename(self.destinations[path][0])}"

    def _loses_rpaths(self, member: str) -> bool:
        rpaths = (rpath for each in self._members[member].slices for rpath in each.rpaths)
        return any(self._new_rpath(member, member, rpath) is None for rpath in rpaths)

    def _new_rpath(self, file: str, destination: str, rpath: str) -> str | None:
        """None for one that leads out of the installation: whoever can write there could supply code."""
        folder = posixpath.normpath(rpath)
        if f"{folder}/".startswith(SYSTEM_FOLDERS) or folder in self._search.user_rpaths:
            return rpath
        if file not in self._members:
            return None
        places = expanded([self._members[file].slices[0].with_origin(rpath)], location(file))
        if places and is_installed(places[0]):
            return rpath if destination == file else _way_from(destination, places[0])
        # For a library, that is the folder of Python itself.
        return rpath if not places and rpath.startswith("@executable_path") else None


def _way_from(member: str, place: str) -> str:
    return way_to(place, location(member)).replace("$ORIGIN", "@loader_path", 1)


def _links_by_rpath(macho: MachO) -> bool:
    return any(name.startswith("@rpath/") for each in macho.slices for name in (*each.needed, *each.weakly_needed))


def _has_bad_signature(macho: MachO) -> bool:
    """Intel Macs load code that has no signature. Apple silicon does not."""
    unsigned = [each.arch for each in macho.slices if each.signature == "absent"]
    return "arm64" in unsigned or any(each.signature == "stale" for each in macho.slices)
