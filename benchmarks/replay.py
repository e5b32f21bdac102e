"""
Real packages on loopback, served as PyPI serves them: gzipped JSON pages, PEP 658 metadata, cache headers and ETags.

What the store lacks is fetched once from pip's index, so the first run of a case records and later runs replay.
"""

import asyncio
import contextlib
import gzip
import hashlib
import io
import json
import os
import socket
import ssl
import threading
import urllib.error
import urllib.request
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

import trustme

from benchmarks.harness import DATA
from wheellock.index.policy import default_index
from wheellock.system.pip_settings import read_pip_settings

STORE = Path(os.environ.get("WHEELLOCK_BENCHMARK_REPLAY") or DATA / "replay")
ROUND_TRIP = 0.020
_JSON = "application/vnd.pypi.simple.v1+json"
_PAGE_HEADERS = {"Content-Type": _JSON, "Content-Encoding": "gzip"}
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_FOR_EVER = "max-age=365000000, immutable, public"


class ReplayedIndex:
    """A running index. ``variables`` point wheellock, uv and pip at it. ``requests`` counts its answers."""

    def __init__(self, port: int, *, tls: bool) -> None:
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{port}/simple"
        self.variables, self.requests = {"PIP_INDEX_URL": self.url, "UV_INDEX_URL": self.url}, 0
        # How long a page stays fresh, as on PyPI.
        self.max_age = 600
        self._tls = self._certified() if tls else None
        self._bodies: dict[str, asyncio.Future[bytes]] = {}

    async def serve(self, listener: socket.socket) -> None:
        conversations = set[asyncio.Task[None]]()
        while True:
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            conversations.add(task := asyncio.create_task(self._converse(connection)))
            task.add_done_callback(conversations.discard)

    def _certified(self) -> ssl.SSLContext:
        """The clients trust one more authority beside the system's, so they load as many as they would for PyPI."""
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        system = ssl.get_default_verify_paths().cafile
        bundle = DATA / f"replay-authorities-{os.getpid()}.pem"
        bundle.write_bytes((Path(system).read_bytes() if system else b"") + authority.cert_pem.bytes())
        self.variables |= dict.fromkeys(_BUNDLE_VARIABLES, str(bundle))
        return context

    async def _established(self, connection: socket.socket) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """A new connection costs a round trip, and TLS another, from when the client says hello."""
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        await asyncio.sleep(ROUND_TRIP)
        if self._tls:
            loop.add_reader(connection, (hello := asyncio.Event()).set)
            await hello.wait()
            loop.remove_reader(connection)
            await asyncio.sleep(ROUND_TRIP)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await loop.connect_accepted_socket(lambda: protocol, connection, ssl=self._tls)
        return reader, asyncio.StreamWriter(transport, protocol, reader, loop)

    async def _converse(self, connection: socket.socket) -> None:
        with contextlib.ExitStack() as stack, contextlib.suppress(asyncio.IncompleteReadError, OSError):
            reader, writer = await self._established(connection)
            stack.callback(writer.close)
            while request := await reader.readuntil(b"\r\n\r\n"):
                method, path, _ = request.decode().split(" ", 2)
                status, headers, body = await self._answer(unquote(path), request)
                await asyncio.sleep(ROUND_TRIP)
                lines = [f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", *map(": ".join, headers.items())]
                writer.write("\r\n".join([*lines, "", ""]).encode() + (body if method == "GET" else b""))
                await writer.drain()

    async def _answer(self, path: str, request: bytes) -> tuple[str, dict[str, str], bytes]:
        self.requests += 1
        key = hashlib.sha256(path.encode()).hexdigest()
        if key not in self._bodies:
            self._bodies[key] = asyncio.ensure_future(asyncio.to_thread(_stored, key, path))
        if not (body := await self._bodies[key]):
            return "404 Not Found", {}, b""
        headers = {"ETag": f'"{key}"', "Cache-Control": _FOR_EVER}
        if path.startswith("/simple/"):
            headers |= {"Cache-Control": f"max-age={self.max_age}", **_PAGE_HEADERS}
        return ("304 Not Modified", headers, b"") if key.encode() in request else ("200 OK", headers, body)


@contextlib.contextmanager
def replayed_index(*, tls: bool = False) -> Iterator[ReplayedIndex]:
    STORE.mkdir(parents=True, exist_ok=True)
    DATA.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setblocking(False)
        index, loop = ReplayedIndex(listener.getsockname()[1], tls=tls), asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        serving = asyncio.run_coroutine_threadsafe(index.serve(listener), loop)
        try:
            yield index
        finally:
            serving.cancel()


def _stored(key: str, path: str) -> bytes:
    """Empty for what the index does not have."""
    file = STORE / key
    if not file.exists():
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(_recorded(path))
        partial.replace(file)
    return file.read_bytes()


def _recorded(path: str) -> bytes:
    _, kind, rest = path.split("/", 2)
    if kind == "simple":
        return _page(f"{(read_pip_settings().index_url or default_index()).rstrip('/')}/{rest.strip('/')}/")
    url = rest.replace("/", "://", 1)
    if (body := _download(url)) or not url.endswith(".metadata"):
        return body
    # A mirror may not serve PEP 658, which PyPI does for every wheel.
    if not (body := _download(url.removesuffix(".metadata"))):
        return b""
    with zipfile.ZipFile(io.BytesIO(body)) as wheel:
        return wheel.read(min((name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")), key=len))


def _page(url: str) -> bytes:
    if not (body := _download(url)):
        return b""
    page = json.loads(body)
    for file in page["files"]:
        file["url"] = "/files/" + quote(urljoin(url, file["url"]).replace("://", "/", 1))
        file["core-metadata"] = file["filename"].endswith(".whl")
    return gzip.compress(json.dumps(page).encode(), 6)


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept": f"{_JSON}, */*;q=0.1"})) as answer:
            return answer.read()
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        return b""
