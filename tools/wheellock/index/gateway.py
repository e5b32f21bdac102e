"""
An index on loopback, which is the only one that a resolver or an installer is given.

So the policy on indexes is ours alone, no child process sees a credential, and all targets share each download.
"""

import secrets
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol
from urllib.parse import unquote

import msgspec

NO_PROXY = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
_LONGEST_LINE = 1 << 16


class Shelf(Protocol):
    def filenames(self, name: str) -> list[str]: ...

    def content(self, name: str, filename: str) -> bytes: ...


@contextmanager
def serve(shelf: Shelf) -> Iterator[str]:
    """Give the index's address. An error of the shelf is raised at the end, whatever the client made of it."""
    with _Server(shelf) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/{server.key}"
        finally:
            server.shutdown()
            if server.failures:
                raise server.failures[0]


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, shelf: Shelf) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.shelf = shelf
        # Other users of the machine can reach the port, and must not borrow our credentials.
        self.key = secrets.token_hex(16)
        self.failures: list[BaseException] = []

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client hangs up on requests that it no longer needs."""

    def answer(self, path: str) -> tuple[str, bytes] | None:
        match [unquote(part) for part in path.split("/")]:
            case ["", self.key, name, ""] if filenames := self.shelf.filenames(name):
                # With no PEP 658 and no ranges, uv asks only for versions that it is about to try, not for dozens more.
                files = [{"filename": each, "url": each, "hashes": {}} for each in filenames]
                page = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
                return "application/vnd.pypi.simple.v1+json", msgspec.json.encode(page)
            case ["", self.key, name, filename] if filename:
                return "application/octet-stream", self.shelf.content(name, filename)
        return None


class _Handler(socketserver.StreamRequestHandler):
    """Its only clients are uv and pip, whose headers do not matter. Parsing those is most of http.server's work."""

    server: _Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        while request := self.rfile.readline(_LONGEST_LINE):
            method, path, _ = request.decode().split()
            while self.rfile.readline(_LONGEST_LINE).strip():
                pass
            found = ("text/plain", b"") if method == "HEAD" else self._answer(path)
            kind, body = found or ("text/plain", b"")
            head = f"HTTP/1.1 {'200 OK' if found else '404 Not Found'}\r\nContent-Type: {kind}\r\n"
            self.wfile.write(f"{head}Content-Length: {len(body)}\r\nCache-Control: no-store\r\n\r\n".encode() + body)

    def _answer(self, path: str) -> tuple[str, bytes] | None:
        try:
            return None if self.server.failures else self.server.answer(path)
        except BaseException as problem:
            self.server.failures.append(problem)
            return None
