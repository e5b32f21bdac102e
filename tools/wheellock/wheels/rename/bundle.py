"""Copies outside libraries into a wheel under auditwheel's names, and points its binaries at the copies."""

import posixpath
import shutil
import stat
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding, warning
from wheellock.system.digests import file_sha256
from wheellock.system.parallel import map_parallel
from wheellock.system.process import run
from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.places import SCRIPTS, SITE_PACKAGES, expanded, is_installed, location, way_to
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.linux.loader import Need
from wheellock.wheels.rename.decision import Decision
from wheellock.wheels.rename.repack import Content

_LIBRARY_MODE = stat.S_IFREG | 0o755
_SBOM_SCRIPT = """\
import json, pathlib, sys
from auditwheel.sboms import create_sbom_for_wheel
sbom = create_sbom_for_wheel(sys.argv[1], [pathlib.Path(path) for path in sys.argv[2:]])
print(json.dumps(sbom) if sbom else "", end="")
"""
_LAUNCHER = """\
#!python
import os, sys, sysconfig

os.execv(os.path.join(sysconfig.get_path("platlib"), {!r}), sys.argv)
"""


class Bundler:
    """Works on copies in ``folder``. Only the binaries that change are unpacked."""

    def __init__(self, scan: Scan, decision: Decision, name: WheelName, folder: Path, *, strip: bool) -> None:
        self._scan, self._elves, self._name, self._folder, self._strip = scan, decision.elves, name, folder, strip
        self._needs: dict[str, list[Need]] = defaultdict(list)
        for need in decision.needs:
            self._needs[need.file].append(need)
        self.warnings: list[Finding] = []
        self._libs = f"{name.project}.libs"
        self.copies = {
            source: _unique_name(source) for source in sorted({n.source for n in decision.needs if n.source})
        }

    def contents(self, dist_info: str) -> dict[str, Content]:
        """New and changed members, by name."""
        files = [file for file in self._elves if self._strip or file in self._needs or file in self.copies]
        # Two paths may hold one library, which then has one name.
        distinct = {self._destination(file): file for file in files}.values()
        jobs = [partial(self._edit, file, self._folder / str(number)) for number, file in enumerate(distinct)]
        done = map_parallel(lambda job: dict(job()), [partial(self._sbom, dist_info), *jobs])
        return {name: content for each in done for name, content in each.items()}

    def _destination(self, file: str) -> str:
        if file in self.copies:
            return f"{self._libs}/{self.copies[file]}"
        if location(file).startswith(f"{SITE_PACKAGES}/") or not any(need.source for need in self._needs.get(file, ())):
            return file
        # No relative path leads from the other folders of an environment to site-packages in every installation.
        if posixpath.dirname(location(file)) == SCRIPTS:
            return f"{self._name.project}.scripts/{posixpath.basename(file)}"
        library = self._needs[file][0].library
        message = f"{file} needs {library}, and is installed where it could not find a bundled copy"
        raise InputError("cannot-bundle", message, self._scan.path, fix="Move it into the package, or use --exclude.")

    def _edit(self, file: str, scratch: Path) -> Iterator[tuple[str, Content]]:
        destination = self._destination(file)
        if file in self.copies:
            shutil.copyfile(file, scratch)
        else:
            with scratch.open("wb") as unpacked:
                unpacked.writelines(self._scan.stream(file))
        # Stripping after patchelf misaligns segments.
        if self._strip:
            self._run(file, ["strip", "-s", scratch])
        if edits := self._edits(file, destination):
            self._run(file, [_patchelf(), *edits, scratch])
        mode = _LIBRARY_MODE if file in self.copies else self._scan.members[file].mode
        content = Content.of(scratch.read_bytes(), mode)
        scratch.unlink()
        if not isinstance(content.facts, Elf):
            message = f"once edited, {file} is no longer a sound ELF file"
            raise InputError("binary-damaged", message, self._scan.path, fix="Try it without --strip.")
        yield destination, content
        if file not in self.copies and destination != file:
            yield file, Content.of(_LAUNCHER.format(destination).encode())

    def _edits(self, file: str, destination: str) -> list[str]:
        needs = self._needs.get(file, [])
        bundled = {need.library: self.copies[need.source] for need in needs if need.source}
        edits = [word for need in needs if not need.source for word in ("--remove-needed", need.library)]
        edits += [word for pair in bundled.items() for word in ("--replace-needed", *pair)]
        if bundled:
            edits += ["--force-rpath", "--set-rpath", self._search_path(file, location(destination))]
        if file in self.copies:
            edits += ["--set-soname", self.copies[file], *([] if bundled else ["--remove-rpath"])]
        return edits

    def _search_path(self, file: str, place: str) -> str:
        """The old entries that stay within the installation, then the way to the copies."""
        if file in self.copies:
            return "$ORIGIN"
        folders = [(entry, expanded([entry], location(file))) for entry in self._elves[file].search_path]
        inside = [(entry, found[0]) for entry, found in folders if found and is_installed(found[0])]
        kept = [entry if place == location(file) else way_to(folder, place) for entry, folder in inside]
        return ":".join(dict.fromkeys([*kept, way_to(location(self._libs), place)]))

    def _sbom(self, dist_info: str) -> Iterator[tuple[str, Content]]:
        if not self.copies:
            return
        done = run([sys.executable, "-P", "-c", _SBOM_SCRIPT, str(self._name), *self.copies])
        if not done.ok:
            # auditwheel does not promise to keep that function, and a wheel is sound without an SBOM.
            reason = done.output.rpartition("\n")[2]
            message = f"the wheel has no SBOM, because auditwheel could not list the bundled libraries: {reason}"
            self.warnings.append(warning("sbom-missing", message, self._scan.path, fix="Upgrade wheellock."))
        elif done.stdout:
            yield f"{dist_info}/sboms/auditwheel.cdx.json", Content.of(done.stdout.encode())

    def _run(self, file: str, command: Sequence[str | Path]) -> None:
        if not (done := run(command)).ok:
            message = f"{Path(command[0]).name} failed on {file}: {done.output or f'status {done.status}'}"
            fix = "Check the free space in the temporary folder, and that the program handles this architecture."
            raise CannotRunError("cannot-edit", message, self._scan.path, fix=fix)


def _unique_name(source: str) -> str:
    """libgomp.so.1.0.0 becomes libgomp-f9a9ad78.so.1.0.0, so that it cannot be taken for another wheel's copy."""
    stem, dot, rest = posixpath.basename(source).partition(".")
    mark = f"-{file_sha256(Path(source))[:8]}"
    return stem.removesuffix(mark) + mark + dot + rest


@cache
def _patchelf() -> str:
    """The one installed with wheellock comes first: older ones write files that do not load."""
    return shutil.which("patchelf", path=sysconfig.get_path("scripts")) or "patchelf"
