"""The one pass over the archive of a source distribution. Nothing is unpacked to the disk."""

import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple

from isal import igzip, isal_zlib

from wheellock.core.errors import InputError
from wheellock.core.sizes import human_size
from wheellock.system.stopping import raise_if_stopping
from wheellock.wheels.archive.directory import LARGEST_AT_ANY_RATIO, MOST_MEMBERS
from wheellock.wheels.model.scan import LARGEST_READ, open_wheel

# What tarfile, zipfile and the inflaters raise for a damaged or hostile archive.
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)


class SdistMember(NamedTuple):
    """An entry of the archive. ``target`` is the path, from the top of the archive, that a link leads to."""

    name: str
    kind: Literal["file", "folder", "link", "special"]
    size: int
    target: str | None = None


_Entry = tuple[SdistMember, Callable[[], IO[bytes] | None]]


def read_sdist(path: Path) -> tuple[str, list[SdistMember], bytes]:
    """The top folder, every member, and the content of PKG-INFO. Raises InputError for an unusable archive."""
    members, pkg_infos = _read(path)
    folder = _top_folder(path, members)
    if (pkg_info := pkg_infos.get(f"{folder}/PKG-INFO")) is None:
        raise _bad(path, f"{folder}/PKG-INFO is missing")
    return folder, members, pkg_info


def _leads_outside(path: str) -> bool:
    """Whether unpacking to this path would write outside the folder that it is unpacked in, on any system."""
    return re.match(r"[/\\]|[A-Za-z]:", path) is not None or ".." in re.split(r"[/\\]", path)


def _read(path: Path) -> tuple[list[SdistMember], dict[str, bytes]]:
    """Every member, and the content of each PKG-INFO that lies one folder down."""
    members: list[SdistMember] = []
    contents: dict[str, bytes] = {}
    entries, unpacked = _zip_entries if path.suffix == ".zip" else _tar_entries, 0
    with open_wheel(path) as file:
        try:
            for member, open_member in entries(file):
                raise_if_stopping()
                members.append(member)
                unpacked += member.size
                if len(members) > MOST_MEMBERS or unpacked > LARGEST_AT_ANY_RATIO:
                    limits = f"{MOST_MEMBERS:,} members or {human_size(LARGEST_AT_ANY_RATIO)} unpacked"
                    raise InputError("too-large", f"the sdist has over {limits}", path, fix="Leave some out.")
                name = posixpath.normpath(member.name)
                if member.kind == "file" and name.partition("/")[2] == "PKG-INFO" and (stream := open_member()):
                    contents[name] = _bounded(stream, member, path)
        except _DAMAGE as problem:  # type: ignore[misc]  # isal's stub calls its error an instance.
            raise _bad(path, f"the archive is damaged ({problem})") from None
    return members, contents


def _bounded(stream: IO[bytes], member: SdistMember, path: Path) -> bytes:
    if member.size > LARGEST_READ:
        message = f"{member.name} is over the limit of {human_size(LARGEST_READ)} for a metadata file"
        raise InputError("too-large", message, path, fix="Check how the build wrote it.")
    return stream.read(member.size)


class _BoundedGzipFile(igzip.IGzipFile):
    """A gzip stream that refuses a huge read. tarfile reads a long name or an extended header whole, at any size."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= LARGEST_READ:
            raise ValueError(f"a header is over the limit of {human_size(LARGEST_READ)}")
        return super().read(size)


def _tar_entries(file: IO[bytes]) -> Iterator[_Entry]:
    inflated = _BoundedGzipFile(fileobj=file)  # type: ignore[no-untyped-call]
    with inflated, tarfile.open(fileobj=inflated, mode="r:") as archive:
        for entry in archive:
            # tarfile would step back, and read the same members for ever.
            if entry.size < 0 or archive.offset <= entry.offset:
                raise ValueError(f"{entry.name} has a negative size")
            yield _tar_member(entry), partial(archive.extractfile, entry)
        # tarfile stops at its own end mark, and gzip's checksum comes after that.
        if len(inflated.read(LARGEST_READ)) == LARGEST_READ:
            raise ValueError("there is data after its last member")


def _tar_member(entry: tarfile.TarInfo) -> SdistMember:
    if entry.issym() or entry.islnk():
        start = posixpath.dirname(entry.name) if entry.issym() else ""
        return SdistMember(entry.name, "link", 0, posixpath.normpath(posixpath.join(start, entry.linkname)))
    return SdistMember(entry.name, "file" if entry.isfile() else "folder" if entry.isdir() else "special", entry.size)


def _zip_entries(file: IO[bytes]) -> Iterator[_Entry]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{entry.filename} is neither stored nor deflated")
            member = SdistMember(entry.filename, "folder" if entry.filename.endswith("/") else "file", entry.file_size)
            yield member, partial(archive.open, entry)


def _top_folder(path: Path, members: list[SdistMember]) -> str:
    if unsafe := next((member.name for member in members if _leads_outside(member.name)), None):
        message = f"{unsafe} would be unpacked outside the sdist's folder"
        raise InputError("unsafe-path", message, path, fix="Build the sdist again, from files inside the project.")
    tops = sorted({posixpath.normpath(member.name).partition("/")[0] for member in members} - {"."})
    if len(tops) != 1:
        raise _bad(path, f"it must have one top-level folder, and has {len(tops)} top-level entries")
    return tops[0]


def _bad(path: Path, cause: str) -> InputError:
    return InputError("bad-sdist", f"not a usable sdist: {cause}", path, fix="Build it with `python -m build --sdist`.")
