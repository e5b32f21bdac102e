"""Gets the bytes of a file: all of them, or just the parts that a reader asks for."""

import hashlib
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wheellock.core.addresses import is_remote, local_path
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.index.files import File
from wheellock.index.http import Http
from wheellock.index.once import Once

# Most wheels have their directory and METADATA this near their end, so that one request is enough.
_PART = 256 << 10
_AS_STORED = {"Accept-Encoding": "identity"}
_NO_RANGES = (400, 405, 416, 501)


class Downloads:
    """Whatever is read whole is checked against the hash that the index gives."""

    def __init__(self, http: Http, progress: Progress) -> None:
        self._http, self._progress = http, progress
        self._folder = tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True)
        self._kept: Once[Path] = Once()
        self._hashed: Once[None] = Once()
        self._measured: dict[str, str] = {}

    def close(self) -> None:
        self._folder.cleanup()

    def sha256(self, file: File, *, verify: bool = False) -> str:
        """The index's word for it. Where it gives none, or with ``verify``, the file is read."""
        if file.sha256 and not verify:
            return file.sha256

        def measure() -> None:
            with self._progress.task(f"hashing {file.filename}"), self._stream(file) as stream:
                self._fill(file, stream)

        if file.link not in self._measured:
            self._hashed.get(file.link, measure)
        return self._measured[file.link]

    def path(self, file: File) -> Path:
        """Where the file lies, under its own name. It is downloaded once, and kept until the run ends."""

        def keep() -> Path:
            if not is_remote(file.link):
                with _open_local(file) as stream:
                    self._check(file, stream)
                return local_path(file.link)
            path = Path(tempfile.mkdtemp(dir=self._folder.name), re.sub(r"[^\w.+!-]|^\.*$", "_", file.filename))
            with path.open("w+b") as stream:
                self._fill(file, stream)
            return path

        return self._kept.get((file.link, file.sha256), keep)

    def whole(self, file: File) -> IO[bytes]:
        return self.path(file).open("rb")

    @contextmanager
    def parts(self, file: File) -> Iterator[IO[bytes]]:
        """For reading a little of a file, from its end."""
        with self._stream(file) as stream:
            yield self._by_range(file, stream) if is_remote(file.link) else stream

    def _stream(self, file: File) -> IO[bytes]:
        return tempfile.TemporaryFile() if is_remote(file.link) else _open_local(file)

    def _by_range(self, file: File, stream: IO[bytes]) -> IO[bytes]:
        # A small file comes as quickly whole, and one with no hash must be read whole in any case.
        if file.sha256 and (file.size is None or file.size > _PART):
            wanted = f"bytes={file.size - _PART}-{file.size - 1}" if file.size else f"bytes=-{_PART}"
            reply = self._http.get(file.link, {**_AS_STORED, "Range": wanted}, allow=_NO_RANGES, into=stream)
            if reply.status == 200:
                return self._check(file, stream)
            given = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("content-range", ""))
            if reply.status == 206 and given:
                stream.seek(0)
                return _RemoteFile(self._http, file.link, int(given[2]), int(given[1]), stream.read())
        return self._fill(file, stream)

    def _fill(self, file: File, stream: IO[bytes]) -> IO[bytes]:
        if is_remote(file.link):
            self._http.get(file.link, _AS_STORED, into=stream)
        return self._check(file, stream)

    def _check(self, file: File, stream: IO[bytes]) -> IO[bytes]:
        stream.seek(0)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        if file.sha256 not in (None, digest):
            message = f"{file.filename} has sha256 {digest}, but {file.sha256} is what its address or index gives"
            raise InputError("wrong-hash", message, fix="pip would refuse it. Tell whoever publishes the file.")
        self._measured[file.link] = digest
        return stream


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
            reply = self._http.get(self._url, {**_AS_STORED, "Range": f"bytes={start}-{last}"})
            self._start, self._part = start if reply.status == 206 else 0, reply.body
        return self._part[start - self._start : end - self._start]
