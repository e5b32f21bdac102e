"""One kept-alive HTTP/1.1 connection. llhttp parses the replies, in a quarter of the time that urllib3 takes."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Mapping
from typing import IO

import httptools

from wheellock.system.background import POLL_SECONDS, RunOverError
from wheellock.system.stopping import raise_if_stopping

# A reply earns one more second for each so many bytes, so a large file on a slow line is not cut off.
SLOWEST_BYTES_A_SECOND = 2048
_LARGEST_HEAD = 1 << 20
_READ_SIZE = 120 << 10


class TransportError(Exception):
    """No whole reply came. Another try may help."""


class HungUpError(TransportError):
    """The server closed the connection before it said anything, as servers do with idle ones."""


class HopelessError(TransportError):
    """A reply that is too slow or too large, and would be so again."""


class Deadline:
    """The time that one request may take in all: ``timeout`` seconds, and more for each byte that arrives."""

    def __init__(self, timeout: float, run_over: threading.Event) -> None:
        self.timeout, self._run_over = timeout, run_over
        self._started = self._last_heard = time.monotonic()
        self.received = 0

    def heard(self, size: int) -> None:
        self.received += size
        self._last_heard = time.monotonic()

    def check(self) -> None:
        raise_if_over(self._run_over)
        now = time.monotonic()
        silence, taken = now - self._last_heard, now - self._started
        if silence > self.timeout:
            raise TransportError(f"no answer in {self.timeout:g} s")
        if taken > self.timeout + self.received / SLOWEST_BYTES_A_SECOND:
            has_stalled = silence > self.timeout / 2
            cause = f"it is too slow, with {self.received} bytes in {taken:.0f} s"
            raise TransportError(cause) if has_stalled else HopelessError(cause)


def raise_if_over(run_over: threading.Event) -> None:
    raise_if_stopping()
    if run_over.is_set():
        raise RunOverError


class IncomingReply:
    """A reply as it arrives. The ``on_`` methods are the parser's callbacks."""

    def __init__(self, *, to_connect: bool = False) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.chunks: list[bytes] = []
        self.on_body: Callable[[bytes], None] = self.chunks.append
        self.complete = self.keeps_alive = False
        self._to_connect = to_connect
        self._parser = httptools.HttpResponseParser(self)
        # pip reads these slips of home-made servers too.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_data_after_close=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    def feed(self, data: bytes) -> None:
        """No data means that the server has closed the connection."""
        if not data:
            has_length = "content-length" in self.headers or "transfer-encoding" in self.headers
            if has_length or not self.status:
                raise TransportError("the connection closed in the middle of the reply")
            self.complete, self.keeps_alive = True, False
            return
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as problem:
            if not self.complete:
                raise TransportError(f"the reply is not HTTP: {problem}") from None
            self.keeps_alive = False

    def release(self) -> None:
        """The parser and the reply refer to each other, which would keep the body until the next collection."""
        del self._parser

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:  # Only a hint: the real reply follows.
            self.headers.clear()
            return
        self.status, self.keeps_alive = status, self._parser.should_keep_alive()
        self.complete = self._to_connect or status in (204, 304)

    def on_message_complete(self) -> None:
        self.complete = bool(self.status)


class Connection:
    """An open socket to a server or a proxy, for one thread at a time."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream
        stream.settimeout(POLL_SECONDS)

    def exchange(
        self, request: bytes, deadline: Deadline, largest: int = _LARGEST_HEAD, into: IO[bytes] | None = None
    ) -> IncomingReply:
        """The body of a success goes ``into`` the file, if there is one."""
        reply, before = IncomingReply(to_connect=request.startswith(b"CONNECT ")), deadline.received
        try:
            self._stream.sendall(request)
        except OSError as problem:
            raise HungUpError(describe(problem)) from None
        while not reply.complete:
            try:
                data = self._receive(deadline)
            except OSError as problem:
                raise (HungUpError if deadline.received == before else TransportError)(describe(problem)) from None
            if not data and deadline.received == before:
                raise HungUpError("it closed the connection without an answer")
            deadline.heard(len(data))
            reply.feed(data)
            is_success = 200 <= reply.status < 300
            limit = largest if is_success else _LARGEST_HEAD * 16
            if deadline.received - before > limit + _LARGEST_HEAD:
                raise too_large(limit)
            if into and is_success:
                into.writelines(reply.chunks)
                reply.chunks.clear()
        reply.release()
        return reply

    def interrupt(self) -> None:
        """From any thread: end the wait of the thread that is using the connection."""
        # Past TLS, whose own shutdown is not safe beside a read. A tunnel in TLS has none, and waits for its next poll.
        if isinstance(self._stream, socket.socket):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self._stream, socket.SHUT_RDWR)

    def close(self) -> None:
        self._stream.close()

    def _receive(self, deadline: Deadline) -> bytes:
        while True:
            deadline.check()
            try:
                return self._stream.recv(_READ_SIZE)
            except TimeoutError as problem:
                if problem.errno:  # Not our poll: the system has given up on the connection.
                    raise


def request_bytes(method: str, target: str, headers: Mapping[str, str]) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode("latin-1")


def too_large(limit: int) -> HopelessError:
    return HopelessError(f"the reply is over the limit of {limit >> 20} MiB")


def describe(problem: OSError) -> str:
    return problem.strerror or str(problem) or type(problem).__name__
