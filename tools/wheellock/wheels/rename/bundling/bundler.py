"""Carries out what a back end has planned: copies the libraries, has each binary edited, and lists them in the SBOM."""

import mmap
import posixpath
import shutil
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.rename.bundling import sbom
from wheellock.wheels.rename.bundling.backend import BundlingBackend, CannotBundleError
from wheellock.wheels.rename.output.repack import MemberContent

_LIBRARY_MODE = stat.S_IFREG | 0o755
# With less to edit, threads cost more than they save.
_WORTH_THREADS = 1 << 17
_LAUNCHER = """\
#!python
import os, sys, sysconfig

os.execv(os.path.join(sysconfig.get_path("platlib"), {!r}), sys.argv)
"""


class MemberEdits(msgspec.Struct, frozen=True):
    """New and changed members by name, and what the user should know of them."""

    contents: dict[str, MemberContent] = {}
    warnings: list[WheelProblem] = []


def bundle(scan: Scan, name: WheelName, backend: BundlingBackend, folder: Path) -> MemberEdits:
    """Only the binaries that change are unpacked, into ``folder``. ``name`` is the one that the result will have."""
    contents = {member: MemberContent.of(text) for member, text in backend.text_members.items()}
    # Two paths may hold one library, which then has one destination.
    files = list({members[0]: file for file, members in sorted(backend.destinations.items())}.values())
    # The largest goes first, so that the others fill the time that it takes.
    files.sort(key=lambda file: _size(scan, file), reverse=True)
    steps: list[Callable[[], MemberEdits]] = [
        partial(_edit_binary, scan, backend, file, folder / str(number)) for number, file in enumerate(files)
    ]
    steps.insert(1, partial(_describe, scan, name, backend, folder))
    is_small = sum(_size(scan, file) for file in files) < _WORTH_THREADS
    done = [step() for step in steps] if is_small else map_parallel(lambda step: step(), steps)
    for edits in done:
        contents |= edits.contents
    return MemberEdits(contents, [warning for edits in done for warning in edits.warnings])


def _edit_binary(scan: Scan, backend: BundlingBackend, file: str, folder: Path) -> MemberEdits:
    destinations, is_member = backend.destinations[file], file in scan.members
    folder.mkdir()
    result = folder / posixpath.basename(destinations[0])
    original = result.with_name(f"{result.name}.original") if is_member else Path(file)
    if is_member:
        with original.open("wb") as unpacked:
            unpacked.writelines(scan.stream(file))
    warnings = list(backend.edit(file, original, result))
    content = _content_of(result, scan.members[file].mode if is_member else _LIBRARY_MODE)
    shutil.rmtree(folder)
    before = scan.binaries[file] if is_member else backend.dependencies.libraries[file]
    if type(content.facts) is not type(before):
        message = f"once edited, {file} is no longer a sound binary"
        raise CannotBundleError("binary-damaged", message, "Try it without --strip.")
    contents = dict.fromkeys(destinations, content)
    if is_member and file not in destinations:
        contents[file] = MemberContent.of(_LAUNCHER.format(destinations[0]).encode())
    return MemberEdits(contents, warnings)


def _content_of(path: Path, mode: int) -> MemberContent:
    # A tool that has failed may leave an empty file, which cannot be mapped.
    if not path.stat().st_size:
        return MemberContent.of(b"", mode)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        return MemberContent.of(mapped, mode)


def _describe(scan: Scan, name: WheelName, backend: BundlingBackend, folder: Path) -> MemberEdits:
    copies = {path: backend.destinations[path] for path in sorted(backend.dependencies.libraries)}
    documents, warnings = sbom.describe(scan, name, copies, folder)
    return MemberEdits({member: MemberContent.of(text) for member, text in documents.items()}, warnings)


def _size(scan: Scan, file: str) -> int:
    return scan.members[file].size if file in scan.members else Path(file).stat().st_size
