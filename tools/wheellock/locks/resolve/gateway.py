"""
An index on loopback, which is the only one that a resolver or an installer is given.

So the policy on indexes is ours alone, no child process sees a credential, and all targets share each download.
"""

import secrets
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any, Protocol
from urllib.parse import unquote

import msgspec

NO_PROXY = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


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


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self) -> None:
        found = None
        try:
            found = None if self.server.failures else self.server.answer(self.path)
        except BaseException as problem:
            self.server.failures.append(problem)
        self._send(200 if found else 404, *found or ())

    def do_HEAD(self) -> None:
        self._send(200)

    def _send(self, status: int, kind: str = "text/plain", body: bytes = b"") -> None:
        self.send_response_only(status)
        for name, value in (("Content-Type", kind), ("Content-Length", len(body)), ("Cache-Control", "no-store")):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged."""
