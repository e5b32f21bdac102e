"""
A package index on loopback, which is the only one that a resolver or an installer is given.

So the policy on indexes is ours alone, no child process sees a credential, and all children share each download.
"""

import base64
import contextlib
import os
import secrets
import socket
import threading
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote

import msgspec

from wheellock.system.cache import cache_folder

_HOST = "127.0.0.1"
_LONGEST_LINE = 1 << 16
# Below the ports that systems hand out for outgoing connections.
_PORTS = range(20_000, 32_000)
_PORTS_TRIED = 4
# The gateway answers only when it has the answer, and our own requests have their deadlines.
_PATIENCE = str(24 * 3600)


class ServedFile(msgspec.Struct, frozen=True, gc=False):
    """A file as the gateway lists it."""

    filename: str
    requires_python: str | None = None
    has_metadata: bool = False
    sha256: str | None = None
    yanked: bool | str = False
    upload_time: str | None = None


class IndexBackend(Protocol):
    """What supplies one index of the gateway. It is called from several threads, with canonical names."""

    def files(self, name: str) -> Sequence[ServedFile]:
        """Empty if there is no such project."""

    def content(self, name: str, filename: str) -> bytes | Path:
        """The file, or where it lies on the disk."""

    def metadata(self, name: str, filename: str) -> bytes:
        """The METADATA of a file that is listed with ``has_metadata``."""


class Mount(msgspec.Struct, frozen=True):
    """A back end's address, which works until it is unmounted."""

    url: str

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which uv and pip use this index and no other."""
        direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), _HOST)))
        return {
            "NO_PROXY": direct,
            "no_proxy": direct,
            "UV_INDEX_URL": self.url,
            "UV_HTTP_TIMEOUT": _PATIENCE,
            "PIP_INDEX_URL": self.url,
            "PIP_TIMEOUT": _PATIENCE,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INPUT": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }


class Gateway:
    """The server of one run. It starts when the first back end is mounted."""

    def __init__(self) -> None:
        self._listener: socket.socket | None = None
        self._starting = threading.Lock()
        # By the Authorization header that opens each.
        self._indexes: dict[str, _MountedIndex] = {}

    @contextlib.contextmanager
    def mount(self, backend: IndexBackend, *, path: str | None = None) -> Iterator[Mount]:
        """
        An error of the back end is raised at the end, whatever the child made of it.

        Children cache by address. A fixed ``path`` lets their caches work between runs; by default it is new each time.
        """
        # Other users of the machine can reach the port, and must not borrow our credentials.
        login = f"wheellock:{secrets.token_hex(16)}"
        authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        index = self._indexes[authorization] = _MountedIndex(backend)
        try:
            yield Mount(f"http://{login}@{_HOST}:{self._port()}/{path or secrets.token_hex(8)}")
        finally:
            del self._indexes[authorization]
            if index.failures:
                raise index.failures[0]

    def close(self) -> None:
        if self._listener:
            with contextlib.suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()

    def _port(self) -> int:
        with self._starting:
            if self._listener is None:
                self._listener = _listen()
                threading.Thread(target=self._accept, args=(self._listener,), daemon=True).start()
        return int(self._listener.getsockname()[1])

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):  # The gateway has closed.
            while True:
                threading.Thread(target=self._converse, args=(listener.accept()[0],), daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        """Its only clients are uv and pip, so it reads just what they send: http.server takes several times as long."""
        # A client hangs up on requests that it no longer needs.
        with contextlib.suppress(OSError, ValueError), connection, connection.makefile("rb") as stream:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while request := stream.readline(_LONGEST_LINE):
                method, path, _ = request.decode().split()
                headers = {}
                while line := stream.readline(_LONGEST_LINE).decode().strip():
                    name, _, value = line.partition(": ")
                    headers[name.lower()] = value
                if (index := self._indexes.get(headers.get("authorization", ""))) is None:
                    response = _Response("401 Unauthorized")
                elif method == "HEAD":  # It asks whether ranges work, and they do not.
                    response = _Response("200 OK")
                else:
                    response = index.answer(path, headers.get("if-none-match"))
                response.send(connection)


class _Response(msgspec.Struct):
    """An answer of the gateway. Only one with an ``etag`` may be cached, and then must be revalidated."""

    status: str
    body: bytes | Path = b""
    kind: str = "application/octet-stream"
    etag: str | None = None

    def send(self, connection: socket.socket) -> None:
        size = len(self.body) if isinstance(self.body, bytes) else self.body.stat().st_size
        caching = f"no-cache\r\nETag: {self.etag}" if self.etag else "no-store"
        head = f"HTTP/1.1 {self.status}\r\nContent-Type: {self.kind}\r\nContent-Length: {size}\r\n"
        head += f"Cache-Control: {caching}\r\n\r\n"
        if isinstance(self.body, bytes):
            connection.sendall(head.encode() + self.body)
        else:
            connection.sendall(head.encode())
            with self.body.open("rb") as file:
                connection.sendfile(file)


class _MountedIndex:
    """The Simple API over one back end."""

    def __init__(self, backend: IndexBackend) -> None:
        self._backend = backend
        self._listed: dict[str, ServedFile] = {}
        self.failures: list[BaseException] = []

    def answer(self, path: str, cached_etag: str | None) -> _Response:
        try:
            response = None if self.failures else self._find(path, cached_etag)
        except BaseException as problem:
            self.failures.append(problem)
            response = None
        return response or _Response("404 Not Found")

    def _find(self, path: str, cached_etag: str | None) -> _Response | None:
        match [unquote(part) for part in path.split("/")]:
            case ["", _, name, ""]:
                return self._page(name)
            case ["", _, name, filename] if file := self._listed.get(filename):
                etag = file.sha256 and f'"{file.sha256}"'
                if etag and etag == cached_etag:
                    return _Response("304 Not Modified", etag=etag)
                return _Response("200 OK", self._backend.content(name, filename), etag=etag)
            case ["", _, name, filename] if (filename := filename.removesuffix(".metadata")) in self._listed:
                return _Response("200 OK", self._backend.metadata(name, filename))
        return None

    def _page(self, name: str) -> _Response | None:
        if not (files := self._backend.files(name)):
            return None
        self._listed.update((file.filename, file) for file in files)
        page = {"meta": {"api-version": "1.0"}, "name": name, "files": [_entry(file) for file in files]}
        return _Response("200 OK", msgspec.json.encode(page), "application/vnd.pypi.simple.v1+json")


def _entry(file: ServedFile) -> dict[str, object]:
    entry: dict[str, object] = {
        "filename": file.filename,
        "url": quote(file.filename),
        "hashes": {"sha256": file.sha256} if file.sha256 else {},
        "requires-python": file.requires_python,
        "core-metadata": file.has_metadata,
        "yanked": file.yanked,
    }
    if file.upload_time:  # uv refuses a null here.
        entry["upload-time"] = file.upload_time
    return entry


def _listen() -> socket.socket:
    """On the port that the last run had, if it is free: the port is part of the keys in uv's cache."""
    first = _PORTS[zlib.crc32(os.fsencode(cache_folder())) % len(_PORTS)]
    for port in range(first, first + _PORTS_TRIED):
        with contextlib.suppress(OSError):
            return socket.create_server((_HOST, port), backlog=256)
    return socket.create_server((_HOST, 0), backlog=256)
