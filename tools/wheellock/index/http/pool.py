"""Opens connections, and keeps them alive for the whole run."""

import contextlib
import socket
import sys
import threading
from collections.abc import Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, cast
from urllib.parse import SplitResult, unquote

from wheellock.core.errors import UsageError
from wheellock.index.http.connection import (
    Connection,
    Deadline,
    HopelessError,
    HungUpError,
    IncomingReply,
    TransportError,
    describe,
    request_bytes,
)
from wheellock.index.http.routes import DEFAULT_PORTS, Route
from wheellock.index.once import Once
from wheellock.system.background import Background

if TYPE_CHECKING:
    import ssl

_DIALED_AT_ONCE = 32
# A TLS handshake costs as much CPU time as ten requests or more. So with this many connections in use, a request waits
# for one of them, unless the queue is full or slow.
_ENOUGH_TLS_CONNECTIONS = 24
_LONGEST_QUEUE = 36
_LONGEST_WAIT = 0.5


class UntrustedError(HopelessError):
    """The server's certificate does not verify."""


class _RouteConnections:
    """The idle connections of one route, and the requests that wait for one."""

    def __init__(self, route: Route) -> None:
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._freed = threading.Condition(self._lock)
        self._enough = _ENOUGH_TLS_CONNECTIONS if route.scheme == "https" else sys.maxsize
        self._in_use = self._waiting = 0

    @contextlib.contextmanager
    def turn(self) -> Iterator[Connection | None]:
        """Gives an idle connection, or None if the caller is to open one."""
        with self._lock:
            if self._waiting < _LONGEST_QUEUE:
                self._waiting += 1
                self._freed.wait_for(lambda: self._idle or self._in_use < self._enough, _LONGEST_WAIT)
                self._waiting -= 1
            self._in_use += 1
            connection = self._idle.pop() if self._idle else None
        try:
            yield connection
        finally:
            with self._lock:
                self._in_use -= 1
                self._freed.notify()

    def put(self, connection: Connection) -> None:
        self._idle.append(connection)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


class ConnectionPool:
    """The connections of one run, for all threads and policies. ``close`` ends every wait."""

    def __init__(self) -> None:
        self.run_over = threading.Event()
        self._by_route: dict[Route, _RouteConnections] = {}
        self._busy: set[Connection] = set()
        # Those whose certificates the usual authorities do not vouch for.
        self._asking_system: set[Route] = set()
        self._dialers = Background(_DIALED_AT_ONCE)
        self._contexts: Once[ssl.SSLContext] = Once()

    def exchange(
        self, route: Route, request: bytes, deadline: Deadline, largest: int, into: IO[bytes] | None
    ) -> IncomingReply:
        connections = self._by_route.get(route) or self._by_route.setdefault(route, _RouteConnections(route))
        with connections.turn() as idle:
            if idle:
                with contextlib.suppress(HungUpError):  # The server had closed it.
                    return self._use(idle, route, request, deadline, largest, into)
            return self._use(self._open(route, deadline), route, request, deadline, largest, into)

    def close(self) -> None:
        self.run_over.set()
        self._dialers.close()
        for connection in self._busy.copy():
            connection.interrupt()
        for connections in self._by_route.copy().values():
            connections.close()

    def _use(
        self,
        connection: Connection,
        route: Route,
        request: bytes,
        deadline: Deadline,
        largest: int,
        into: IO[bytes] | None,
    ) -> IncomingReply:
        reusable = False
        self._busy.add(connection)
        try:
            reply = connection.exchange(request, deadline, largest, into)
            reusable = reply.keeps_alive
            return reply
        finally:
            self._busy.discard(connection)
            if reusable:
                self._by_route[route].put(connection)
            if not reusable or self.run_over.is_set():
                connection.close()

    def _open(self, route: Route, deadline: Deadline) -> Connection:
        asks_system = route in self._asking_system
        connect = partial(self._connect, route, deadline)
        try:
            # Neither a name look-up nor a connect can be interrupted: only a thread that may be abandoned does them.
            return Connection(connect() if threading.current_thread().daemon else self._dialers.run(connect))
        except OSError as problem:
            through = f" (through the proxy {route.proxy.hostname})" if route.proxy else ""
            is_untrusted = isinstance(problem, ValueError)  # Only ssl's error for a certificate is both.
            if not is_untrusted or asks_system:
                raise (UntrustedError if is_untrusted else TransportError)(describe(problem) + through) from None
        self._asking_system.add(route)
        return self._open(route, deadline)

    def _connect(self, route: Route, deadline: Deadline) -> socket.socket:
        proxy = route.proxy
        with contextlib.ExitStack() as on_failure:
            if proxy is None:
                stream = _dial(route.host, route.port, deadline.timeout)
            elif proxy.scheme.startswith("socks"):
                stream = _dial_by_socks(route, proxy, deadline.timeout)
            else:
                stream = _dial(proxy.hostname or "", proxy.port or DEFAULT_PORTS[proxy.scheme], deadline.timeout)
            on_failure.callback(lambda: stream.close())
            if proxy and proxy.scheme == "https":
                stream = self._context(route).wrap_socket(stream, server_hostname=proxy.hostname)
            if proxy and proxy.scheme.startswith("http") and not route.is_forwarded:
                _tunnel(stream, route, deadline)
            if route.scheme == "https":
                stream = self._secure(stream, route)
            on_failure.pop_all()
        return stream

    def _secure(self, stream: socket.socket, route: Route) -> socket.socket:
        context = self._context(route)
        if route.proxy and route.proxy.scheme == "https":  # The standard library cannot put TLS inside TLS.
            from urllib3.util.ssltransport import SSLTransport

            return cast(socket.socket, SSLTransport(stream, context, route.host))
        return context.wrap_socket(stream, server_hostname=route.host)

    def _context(self, route: Route) -> "ssl.SSLContext":
        from wheellock.index.http.tls import system_context, usual_context

        if route in self._asking_system:
            return system_context(route.trust)
        return self._contexts.get(route.trust, lambda: usual_context(route.trust))


def _dial(host: str, port: int, timeout: float) -> socket.socket:
    stream = socket.create_connection((host, port), timeout)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return stream


def _dial_by_socks(route: Route, proxy: SplitResult, timeout: float) -> socket.socket:
    try:
        import socks  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        fix = "Install PySocks beside wheellock, as pip needs it too."
        raise UsageError("proxy", "a SOCKS proxy cannot be used without PySocks", fix=fix) from None
    stream: socket.socket = socks.create_connection(
        (route.host, route.port),
        timeout,
        proxy_type=socks.SOCKS5 if proxy.scheme.startswith("socks5") else socks.SOCKS4,
        proxy_addr=proxy.hostname,
        proxy_port=proxy.port,
        proxy_rdns=proxy.scheme in ("socks4a", "socks5h"),
        proxy_username=proxy.username and unquote(proxy.username),
        proxy_password=proxy.password and unquote(proxy.password),
    )
    return stream


def _tunnel(stream: socket.socket, route: Route, deadline: Deadline) -> None:
    request = request_bytes("CONNECT", route.authority, {"Host": route.authority, **route.proxy_headers})
    status = Connection(stream).exchange(request, deadline).status
    if status != 200:
        raise (TransportError if status >= 500 else HopelessError)(f"the proxy answered {status}")
    stream.settimeout(deadline.timeout)
