"""The Linux back end: copies get auditwheel's names, and patchelf points the binaries at them."""

import os
import posixpath
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from wheellock.core.errors import CannotRunError
from wheellock.system.process import run
from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.model.places import expanded, is_installed, location, way_to
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.rename.bundling.backend import CannotBundleError, Dependencies, library_sha256, within_reach


class LinuxBackend:
    """Bundles into PROJECT.libs. ``members`` are the wheel's own ELF files, all of which ``strip`` applies to."""

    def __init__(self, dependencies: Dependencies, members: Mapping[str, Elf], project: str, *, strip: bool) -> None:
        self.dependencies = dependencies
        self._members, self._project, self._strip = members, project, strip
        self._folder = f"{project}.libs"

    @cached_property
    def destinations(self) -> dict[str, list[str]]:
        found = {member: [member] for member in self._members} if self._strip else {}
        for link in self.dependencies.links:
            if link.file in self._members and link.target:
                found[link.file] = [within_reach(link, self._project)]
            else:
                found.setdefault(link.file, [link.file])
        return found | {path: [f"{self._folder}/{_unique_name(path)}"] for path in self.dependencies.libraries}

    def edit(self, file: str, original: Path, result: Path) -> list[WheelProblem]:
        arguments = list(self._patchelf_arguments(file))
        patchelf = _patchelf() if arguments else None
        elf = self._members.get(file) or self.dependencies.libraries[file]
        if patchelf and isinstance(elf, Elf) and not elf.has_sections:
            message = f"{file} must be edited, and patchelf cannot do that without its section headers"
            fix = "Build it without sstrip or --strip-section-headers; a plain `strip` does no harm."
            raise CannotBundleError("cannot-bundle", message, fix)
        # Stripping after patchelf misaligns segments.
        if self._strip:
            stripped = result.with_name(f"{result.name}.stripped") if patchelf else result
            _run_on(file, ["strip", "-s", "-o", stripped, original], result.parent)
            original = stripped
        if patchelf:
            _run_on(file, [patchelf, *arguments, "--output", result, original], result.parent)
        return []

    @property
    def text_members(self) -> dict[str, bytes]:
        return {}

    def _patchelf_arguments(self, file: str) -> Iterator[str]:
        links = self.dependencies.links_of(file)
        for link in links:
            if link.target:
                yield from ("--replace-needed", link.name, _unique_name(link.target))
            else:
                yield from ("--remove-needed", link.name)
        needs_copies = any(link.target for link in links)
        if needs_copies:
            yield from ("--force-rpath", "--set-rpath", self._search_path(file))
        if file not in self._members:
            yield from ("--set-soname", _unique_name(file))
            if not needs_copies:
                yield "--remove-rpath"

    def _search_path(self, file: str) -> str:
        """The old entries that stay within the installation, then the way to the copies."""
        if file not in self._members:
            return "$ORIGIN"
        old_place, place = location(file), location(self.destinations[file][0])
        kept = [
            entry if place == old_place else way_to(folder, place)
            for entry in self._members[file].search_path
            for folder in expanded([entry], old_place)
            if is_installed(folder)
        ]
        return ":".join(dict.fromkeys([*kept, way_to(location(self._folder), place)]))


def _unique_name(path: str) -> str:
    """libgomp.so.1.0.0 becomes libgomp-f9a9ad78.so.1.0.0, so that it cannot be taken for another wheel's copy."""
    stem, dot, rest = os.path.basename(path).partition(".")
    mark = f"-{library_sha256(path)[:8]}"
    return stem.removesuffix(mark) + mark + dot + rest


def _patchelf() -> str:
    """The one installed with wheellock comes first: older ones write files that do not load."""
    if found := shutil.which("patchelf", path=sysconfig.get_path("scripts")) or shutil.which("patchelf"):
        return found
    if sys.platform == "win32":
        message = "editing a Linux binary takes patchelf, which is not made for Windows"
        fix = "Run wheellock on Linux (WSL or a container will do) or on macOS."
    else:
        message = "editing a Linux binary takes patchelf, which is not installed"
        fix = "Install it beside wheellock, with `pip install patchelf`."
    raise CannotRunError("cannot-start", message, fix=fix)


def _run_on(file: str, command: Sequence[str | Path], folder: Path) -> None:
    if not (done := run(command, temporary_in=folder)).ok:
        program = posixpath.basename(command[0])
        message = f"{program} failed on {file}: {done.output or f'status {done.status}'}"
        fix = f"Check the free space beside the new wheel. Else the file is damaged, or {program} cannot handle it."
        raise CannotRunError("cannot-edit", message, fix=fix)
