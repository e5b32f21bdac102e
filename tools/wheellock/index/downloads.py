"""Gets the bytes of a file: all of them, or just the parts that a reader asks for."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from wheellock.core.addresses import is_remote, local_path, without_user
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.core.secrets import redact
from wheellock.index.files import File, Hashes, cache_key
from wheellock.index.http.client import CHECK_CREDENTIALS, Http, Reply
from wheellock.index.once import Once
from wheellock.index.store import Store
from wheellock.system.background import RunOverError

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

# Most wheels have their directory and METADATA this near their end, so that one request is enough.
_PART = 256 << 10
_BLANK = b"\xef\xbb\xbf \t\r\n"
_NO_RANGES = (400, 405, 416, 501)


class DownloadedFiles:
    """The files that one run has fetched whole, which are kept until it ends, and the sha256 of all that it read."""

    def __init__(self) -> None:
        self.paths: Once[Path] = Once()
        self.hashing: Once[str] = Once()
        self.sha256s: dict[tuple[str, Hashes], str] = {}
        # By the md5 or other digest of an index that gives no sha256.
        self.stored_sha256s = Store("sha256", str)
        self._folder: Once[TemporaryDirectory[str]] = Once()
        self._closed = False

    def new_path(self, filename: str) -> Path:
        import tempfile

        if self._closed:
            raise RunOverError
        create = partial(tempfile.TemporaryDirectory, prefix="wheellock-", ignore_cleanup_errors=True)
        root = self._folder.get(None, create)
        return Path(tempfile.mkdtemp(dir=root.name), re.sub(r"[^\w.+!-]|^\.*$", "_", filename))

    def close(self) -> None:
        self._closed = True
        for folder in self._folder.done.values():
            folder.cleanup()


class Downloads:
    """The bytes of files. Whatever is read whole is checked against the hash that the index gives."""

    def __init__(self, http: Http, files: DownloadedFiles, progress: Progress) -> None:
        self._http, self._files, self._progress = http, files, progress

    def sha256(self, file: File, *, verify: bool = False) -> str:
        """The index's word for it. Where it gives none, or with ``verify``, the file is read."""
        if file.sha256 and not verify:
            return file.sha256
        if measured := self._files.sha256s.get((file.link, file.hashes)):
            return measured
        if not verify and (key := cache_key(file)) and (stored := self._files.stored_sha256s.load(key)):
            return stored

        def measure() -> str:
            with self._progress.task(f"hashing {file.filename}"), self._stream(file) as stream:
                return self._fill(file, stream)

        return self._files.hashing.get((file.link, file.hashes), measure)

    def path(self, file: File) -> Path:
        """Where the file lies, under its own name. It is downloaded once, and kept until the run ends."""

        def keep() -> Path:
            remote = is_remote(file.link)
            path = self._files.new_path(file.filename) if remote else local_path(file.link)
            with path.open("w+b") if remote else _open_local(file) as stream:
                self._fill(file, stream)
            return path

        return self._files.paths.get((file.link, file.hashes), keep)

    def whole(self, file: File) -> IO[bytes]:
        return self.path(file).open("rb")

    @contextmanager
    def parts(self, file: File) -> Iterator[IO[bytes]]:
        """For reading a little of a file, from its end."""
        # A small file comes as quickly whole, and one with no sha256 must be read whole in any case.
        is_small = file.size is not None and file.size <= _PART
        is_at_hand = not is_remote(file.link) or (file.link, file.hashes) in self._files.paths.done
        if is_at_hand or is_small or not file.sha256:
            with self.whole(file) as stream:
                yield stream
        else:
            with self._stream(file) as stream:
                yield self._by_range(file, stream)

    def _stream(self, file: File) -> IO[bytes]:
        import tempfile

        return tempfile.TemporaryFile() if is_remote(file.link) else _open_local(file)

    def _by_range(self, file: File, stream: IO[bytes]) -> IO[bytes]:
        wanted = f"bytes={file.size - _PART}-{file.size - 1}" if file.size else f"bytes=-{_PART}"
        reply = self._fetch(file, stream, {"Range": wanted}, _NO_RANGES)
        given = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("content-range", ""))
        if reply.status == 206 and given:
            stream.seek(0)
            return _RemoteFile(self._http, file.link, int(given[2]), int(given[1]), stream.read())
        if reply.status == 200:
            self._check(file, stream)
        else:
            self._fill(file, stream)
        return stream

    def _fill(self, file: File, stream: IO[bytes]) -> str:
        """Gives the sha256."""
        if is_remote(file.link):
            self._fetch(file, stream, {}, ())
        return self._check(file, stream)

    def _fetch(self, file: File, stream: IO[bytes], headers: dict[str, str], allow: tuple[int, ...]) -> Reply:
        reply = self._http.get(file.link, headers, allow=allow, into=stream)
        stream.seek(0)
        # Where the index gives no hash, nothing else would keep the hash of a sign-in page out of the lock.
        if "html" in reply.headers.get("content-type", "") and stream.read(256).lstrip(_BLANK).startswith(b"<"):
            message = redact(f"{without_user(file.link)} answered with a web page, such as one to sign in, and no file")
            raise CannotRunError("index-refused", message, fix=CHECK_CREDENTIALS)
        return reply

    def _check(self, file: File, stream: IO[bytes]) -> str:
        sha256 = _digest(stream, "sha256")
        algorithm, stated = file.stated_hash or ("sha256", sha256)
        if (found := sha256 if algorithm == "sha256" else _digest(stream, algorithm)) != stated:
            message = f"{file.filename} has {algorithm} {found}, but {stated} is what its address or index gives"
            raise InputError("wrong-hash", message, fix="pip would refuse it. Tell whoever publishes the file.")
        if not file.sha256 and (key := cache_key(file)):
            self._files.stored_sha256s.save(key, sha256)
        self._files.sha256s[file.link, file.hashes] = sha256
        return sha256


def _digest(stream: IO[bytes], algorithm: str) -> str:
    stream.seek(0)
    start = partial(hashlib.new, algorithm, usedforsecurity=False)
    return hashlib.file_digest(stream, start).hexdigest()  # type: ignore[call-overload, no-any-return, unused-ignore]


def _open_local(file: File) -> IO[bytes]:
    path = local_path(file.link)
    try:
        return path.open("rb")
    except OSError as problem:
        fix = "Restore the file, or take it off its index."
        raise CannotRunError("unreadable", f"cannot read the file: {problem.strerror}", path, fix=fix) from None


class _RemoteFile(io.BytesIO):
    """A file on a server, of which one part is at hand. The base class only keeps the position."""

    def __init__(self, http: Http, url: str, size: int, start: int, part: bytes) -> None:
        self._http, self._url, self._size, self._start, self._part = http, url, size, start, part

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(max(offset + (0, self.tell(), self._size)[whence], 0))

    def read(self, size: int | None = -1) -> bytes:
        start = min(self.tell(), self._size)
        end = self.seek(self._size if size is None or size < 0 else min(start + size, self._size))
        if start < end and (start < self._start or end > self._start + len(self._part)):
            last = min(max(end, start + _PART), self._size) - 1
            reply = self._http.get(self._url, {"Accept-Encoding": "identity", "Range": f"bytes={start}-{last}"})
            self._start, self._part = start if reply.status == 206 else 0, reply.raw
        return self._part[start - self._start : end - self._start]
