"""Reads members of wheels and sdists, which may be broken."""

import contextlib
import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from wheellock.core.errors import InputError

LARGEST_MEMBER = 16 << 20


@contextlib.contextmanager
def reading(filename: str) -> Iterator[None]:
    """Turns the many ways in which an archive can be broken into one error."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        ValueError,
        NotImplementedError,
    ) as problem:
        cause = str(problem).partition("\n")[0]
        fix = "Rule this version out in the input, with !=."
        raise InputError("bad-distribution", f"cannot read {filename}: {cause}", fix=fix) from None


def top_members(stream: IO[bytes], wanted: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each wanted file in an sdist's top folder."""
    return sdist_members(stream, wanted.__contains__)


def sdist_members(stream: IO[bytes], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Names are relative to the top folder."""
    magic = stream.read(2)
    if magic == b"PK":
        with zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                if is_wanted(inner := name.partition("/")[2]):
                    yield inner, archive.open(name).read(LARGEST_MEMBER)
        return
    stream.seek(0)
    # Inflated in large pieces: among busy threads, each small one would wait its turn.
    inflated = io.BufferedReader(gzip.GzipFile(mode="rb", fileobj=stream), 1 << 20) if magic == b"\x1f\x8b" else stream
    with tarfile.open(fileobj=inflated) as tar:
        for member in tar:
            inner = member.name.removeprefix("./").partition("/")[2]
            if is_wanted(inner) and member.isfile() and (content := tar.extractfile(member)):
                yield inner, content.read(LARGEST_MEMBER)
