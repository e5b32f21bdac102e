"""The one pass over a wheel: every CRC, every hash and the facts of every binary."""

import hashlib
import mmap
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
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
from wheellock.wheels.archive.reader import chunks, whole
from wheellock.wheels.archive.records import Member
from wheellock.wheels.binaries.elf import ELF_MAGIC, Elf, ReadInGapError, read_elf
from wheellock.wheels.binaries.excerpt import write_excerpt
from wheellock.wheels.binaries.macho import MACHO_MAGICS, MachO, read_macho
from wheellock.wheels.binaries.pe import PE_MAGIC, Pe, read_pe
from wheellock.wheels.model.filename import WheelName

LARGEST_READ = 64 << 20
_LARGEST_IN_MEMORY = 8 << 20
_ROOM_FOR_SOURCES = 32 << 20
_CHUNKS_AHEAD = 8
# Enough of a binary to hold its program headers.
_HEAD = 1 << 16
_WORTH_A_THREAD = 1 << 18
_THREADS = min(cpu_count(), 8)
# Shared by all the wheels that are being read at once, which bounds their memory.
_turns = threading.BoundedSemaphore(_THREADS)


class Unreadable(msgspec.Struct, frozen=True):
    """A member that starts as a binary does and cannot be read as one."""

    reason: str


Binary = Elf | MachO | Pe | Unreadable
Facts = TypeVar("Facts", bound=Binary)
_MAGIC = (ELF_MAGIC, *MACHO_MAGICS, PE_MAGIC)


class Scan(msgspec.Struct, frozen=True):
    """
    What one reading of a wheel found. ``members`` has folder entries too; ``digests`` has the SHA-256 of each.
    ``flaws`` are the faults of zip structure that PyPI refuses. ``sha256`` is that of the whole file. ``shebangs``
    are the members that start with #!. ``sources`` are .py members kept for a caller that will search them; it may
    clear them.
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
    sources: dict[str, bytes] = {}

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


def scan_wheel(
    path: Path,
    *,
    hash_file: bool = True,
    keep_sources: bool = False,
    meanwhile: Callable[[Iterable[Member]], None] | None = None,
) -> Scan:
    """
    Raises InputError for a bad file name, a damaged archive, an unsafe path or a size past the limits.
    A caller that will write a new file can do without ``hash_file``; ``sha256`` is then empty. ``meanwhile``
    is called with the members, still unchecked, and runs beside the reading.
    """
    name = WheelName.of(path)
    with open_wheel(path) as file:
        members, flaws = read_directory(path, file)
        size = file.seek(0, os.SEEK_END)
    found = _MemberFacts(path, _ROOM_FOR_SOURCES if keep_sources else 0)
    sha256: list[str] = []
    jobs: list[Callable[[], None]] = [partial(found.add, batch) for batch in _batches(members.values())]
    if hash_file:
        jobs.insert(1, lambda: sha256.append(file_sha256(path)))
    if meanwhile:
        jobs.insert(0, partial(meanwhile, members.values()))
    if size < _WORTH_A_THREAD:
        for job in jobs:
            job()
    else:
        map_parallel(lambda job: job(), jobs, _THREADS + 1 if meanwhile else _THREADS)
    binaries = dict(sorted(found.binaries.items()))
    shebangs = frozenset(found.shebangs)
    return Scan(path, name, size, "".join(sha256), members, found.digests, binaries, flaws, shebangs, found.sources)


def read_binary(buffer: bytes | mmap.mmap, gaps: Sequence[range] = ()) -> Binary | None:
    """None for what is no binary. Only an ELF file may have ``gaps``."""
    magic = buffer[:4]
    try:
        if magic == ELF_MAGIC:
            return read_elf(buffer, gaps)
        if magic in MACHO_MAGICS:
            return read_macho(buffer)
        return read_pe(buffer) if magic.startswith(PE_MAGIC) else None
    except ValueError as problem:
        return Unreadable(str(problem))


@cache
def read_binary_file(path: str) -> Binary | None:
    """The facts of a library on this machine. None if it is no binary, or cannot be opened."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return read_binary(mapped)
    except (OSError, ValueError):
        return None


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


class _MemberFacts:
    """What the threads of one scan have found so far, by member."""

    def __init__(self, path: Path, room_for_sources: int) -> None:
        self._path, self._room = path, room_for_sources
        self.sources: dict[str, bytes] = {}
        self.digests: dict[str, bytes] = {}
        self.binaries: dict[str, Binary] = {}
        self.shebangs: set[str] = set()

    def add(self, batch: list[Member]) -> None:
        with _turns, open_wheel(self._path) as file:
            for member in batch:
                if member.size <= _LARGEST_IN_MEMORY:
                    self._add_small(member, whole(file, member))
                else:
                    self._add_large(member, file)

    def _add_small(self, member: Member, content: bytes) -> None:
        self.digests[member.name] = hashlib.sha256(content).digest()
        if self._room > 0 and member.name.endswith(".py"):
            self.sources[member.name] = content
            self._room -= len(content)
        if content.startswith(b"#!"):
            self.shebangs.add(member.name)
        elif content.startswith(_MAGIC) and (facts := read_binary(content)):
            self.binaries[member.name] = facts

    def _add_large(self, member: Member, file: BinaryIO) -> None:
        digest = hashlib.sha256()
        content = _hashed(chunks(file, member, _read_ahead), digest.update)
        head = b""
        for chunk in content:
            if len(head := head + chunk) >= _HEAD:
                break
        if head.startswith(b"#!"):
            self.shebangs.add(member.name)
        elif head.startswith(_MAGIC):
            try:
                facts = _read_large(head, content, member.size, with_gaps=head.startswith(ELF_MAGIC))
            except ReadInGapError:
                facts = _read_large(b"", chunks(file, member), member.size, with_gaps=False)
            if facts:
                self.binaries[member.name] = facts
        for _ in content:
            pass
        self.digests[member.name] = digest.digest()


def _read_ahead(content: Iterator[bytes]) -> Iterator[bytes]:
    """Inflates the next chunk while this one is hashed and stored. One library is often most of a wheel."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as inflater:
        coming = deque(inflater.submit(lambda: next(content, None)) for _ in range(_CHUNKS_AHEAD))
        while (chunk := coming.popleft().result()) is not None:
            coming.append(inflater.submit(lambda: next(content, None)))
            yield chunk


def _hashed(content: Iterator[bytes], update: Callable[[bytes], None]) -> Iterator[bytes]:
    for chunk in content:
        update(chunk)
        yield chunk


def _read_large(head: bytes, rest: Iterator[bytes], size: int, *, with_gaps: bool) -> Binary | None:
    """Deflate cannot seek, and a binary's tables point backwards, so a large one waits in a file with no name."""
    import tempfile

    try:
        with tempfile.TemporaryFile() as spool:
            gaps = []
            if with_gaps:
                gaps = write_excerpt(head, rest, size, spool)
            else:
                spool.writelines(chain([head], rest))
            spool.flush()
            with mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                return read_binary(mapped, gaps)
    except OSError as problem:
        message = f"cannot unpack a binary of {human_size(size)} to the temporary folder: {problem.strerror}"
        raise CannotRunError("cannot-write", message, fix="Free some space, or set TMPDIR.") from None
