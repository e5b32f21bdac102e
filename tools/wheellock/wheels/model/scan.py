"""The one pass over a wheel: every CRC, every hash and the facts of every binary."""

import contextlib
import hashlib
import mmap
import os
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.core.sizes import human_size
from wheellock.system.digests import file_sha256
from wheellock.system.parallel import cpu_count, map_parallel
from wheellock.wheels.archive.directory import read_directory
from wheellock.wheels.archive.reader import chunks
from wheellock.wheels.archive.records import Member
from wheellock.wheels.binaries.elf import ELF_MAGIC, Elf, read_elf
from wheellock.wheels.binaries.macho import MACHO_MAGICS, MachO, read_macho
from wheellock.wheels.binaries.pe import PE_MAGIC, Pe, read_pe
from wheellock.wheels.model.filename import WheelName

LARGEST_READ = 64 << 20
_LARGEST_IN_MEMORY = 8 << 20
_CHUNKS_AHEAD = 4
_WORTH_A_THREAD = 1 << 18
_THREADS = min(cpu_count(), 8)
# Shared by all the wheels that are being read at once, which bounds their memory.
_turns = threading.BoundedSemaphore(_THREADS)


class Unreadable(msgspec.Struct, frozen=True):
    """A member that starts as a binary does and cannot be read as one."""

    reason: str


Binary = Elf | MachO | Pe | Unreadable
Facts = TypeVar("Facts", bound=Binary)
_BinaryReader = Callable[[bytes | mmap.mmap], Binary | None]
_READERS: dict[tuple[bytes, ...], _BinaryReader] = {
    (ELF_MAGIC,): read_elf,
    MACHO_MAGICS: read_macho,
    (PE_MAGIC,): read_pe,
}
_MAGIC = tuple(chain.from_iterable(_READERS))


class Scan(msgspec.Struct, frozen=True):
    """
    What one reading of a wheel found. ``members`` has folder entries too; ``digests`` has the SHA-256 of each.
    ``flaws`` are the faults of zip structure that PyPI refuses. ``sha256`` is that of the whole file. ``shebangs``
    are the members that start with #!.
    """

    path: Path
    name: WheelName
    size: int
    sha256: str
    members: dict[str, Member]
    digests: dict[str, bytes]
    binaries: dict[str, Binary]
    flaws: list[Finding]
    shebangs: frozenset[str] = frozenset()

    def binaries_of(self, kind: type[Facts]) -> dict[str, Facts]:
        return {name: facts for name, facts in self.binaries.items() if isinstance(facts, kind)}

    def stream(self, name: str) -> Iterator[bytes]:
        with open_wheel(self.path) as file:
            yield from chunks(file, self.members[name])

    def read(self, name: str) -> bytes:
        if self.members[name].size > LARGEST_READ:
            message = f"{name} is over the limit of {human_size(LARGEST_READ)} for a metadata or text file"
            raise InputError("too-large", message, self.path, fix="Check how the build wrote it.")
        return b"".join(self.stream(name))


def scan_wheel(path: Path, *, hash_file: bool = True) -> Scan:
    """
    Raises InputError for a bad file name, a damaged archive, an unsafe path or a size past the limits.
    A caller that will write a new file can do without ``hash_file``; ``sha256`` is then empty.
    """
    name = WheelName.of(path)
    with open_wheel(path) as file:
        members, flaws = read_directory(path, file)
        size = file.seek(0, os.SEEK_END)
    digests: dict[str, bytes] = {}
    binaries: dict[str, Binary] = {}
    shebangs: set[str] = set()
    sha256: list[str] = []
    jobs: list[Callable[[], None]] = [
        partial(_scan_members, path, batch, digests, binaries, shebangs) for batch in _batches(members.values())
    ]
    if hash_file:
        jobs.insert(1, lambda: sha256.append(file_sha256(path)))
    if size < _WORTH_A_THREAD:
        for job in jobs:
            job()
    else:
        map_parallel(lambda job: job(), jobs, _THREADS)
    binaries = dict(sorted(binaries.items()))
    return Scan(path, name, size, "".join(sha256), members, digests, binaries, flaws, frozenset(shebangs))


def read_binary(buffer: bytes | mmap.mmap) -> Binary | None:
    read = next((reader for magic, reader in _READERS.items() if buffer[:4].startswith(magic)), None)
    try:
        return read(buffer) if read else None
    except ValueError as problem:
        return Unreadable(str(problem))


def open_wheel(path: Path) -> BinaryIO:
    try:
        return path.open("rb", buffering=1 << 16)
    except OSError as problem:
        if isinstance(problem, FileNotFoundError) and not path.is_symlink():
            message = "the wheel was moved or removed meanwhile, perhaps by another run"
            raise CannotRunError("changed-meanwhile", message, path, fix="Run the command again.") from None
        message = f"cannot read the file: {problem.strerror}"
        raise InputError("unreadable", message, path, fix="Check the path and its permissions.") from None


def _batches(members: Iterable[Member]) -> list[list[Member]]:
    """Longest first. Small members share one batch: their time goes on Python code, which threads cannot share."""
    small: list[Member] = []
    batches = [small]
    for member in members:
        if member.size < _WORTH_A_THREAD:
            small.append(member)
        else:
            batches.append([member])
    return sorted(batches, key=lambda batch: sum(member.size + 8192 for member in batch), reverse=True)


def _scan_members(
    path: Path, batch: list[Member], digests: dict[str, bytes], binaries: dict[str, Binary], shebangs: set[str]
) -> None:
    with _turns, open_wheel(path) as file:
        for member in batch:
            digest = hashlib.sha256()
            content = chunks(file, member)
            content = _hashed(_read_ahead(content) if member.size > _LARGEST_IN_MEMORY else content, digest.update)
            head = b""
            for chunk in content:
                if len(head := head + chunk) >= 4:
                    break
            if head.startswith(_MAGIC):
                with _seekable(chain([head], content), member.size) as buffer:
                    if facts := read_binary(buffer):
                        binaries[member.name] = facts
            elif head.startswith(b"#!"):
                shebangs.add(member.name)
            for _ in content:
                pass
            digests[member.name] = digest.digest()


def _read_ahead(content: Iterator[bytes]) -> Iterator[bytes]:
    """Inflates the next chunk while this one is hashed and stored. One library is often most of a wheel."""
    with ThreadPoolExecutor(1) as inflater:
        coming = deque(inflater.submit(lambda: next(content, None)) for _ in range(_CHUNKS_AHEAD))
        while (chunk := coming.popleft().result()) is not None:
            coming.append(inflater.submit(lambda: next(content, None)))
            yield chunk


def _hashed(content: Iterator[bytes], update: Callable[[bytes], None]) -> Iterator[bytes]:
    for chunk in content:
        update(chunk)
        yield chunk


@contextlib.contextmanager
def _seekable(content: Iterator[bytes], size: int) -> Iterator[bytes | mmap.mmap]:
    """Deflate cannot seek, and a binary's tables point backwards, so a large one waits in a file with no name."""
    if size <= _LARGEST_IN_MEMORY:
        yield b"".join(content)
        return
    try:
        with tempfile.TemporaryFile() as spool:
            spool.writelines(content)
            spool.flush()
            with mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                yield mapped
    except OSError as problem:
        message = f"cannot unpack a binary of {human_size(size)} to the temporary folder: {problem.strerror}"
        raise CannotRunError("cannot-write", message, fix="Free some space, or set TMPDIR.") from None
