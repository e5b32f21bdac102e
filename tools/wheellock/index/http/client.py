"""Requests under one index policy: credentials, redirects, retries, and errors that say what to do."""

from collections.abc import Container, Hashable, Mapping
from typing import IO
from urllib.parse import SplitResult, quote, urljoin, urlsplit

import msgspec
from isal import igzip_lib

from wheellock.core.addresses import is_remote, without_user
from wheellock.core.errors import CannotRunError
from wheellock.core.secrets import redact
from wheellock.index.http.connection import (
    Deadline,
    HopelessError,
    TransportError,
    raise_if_over,
    request_bytes,
    too_large,
)
from wheellock.index.http.logins import Logins
from wheellock.index.http.pool import ConnectionPool, UntrustedError
from wheellock.index.http.routes import Route, basic, choose_route
from wheellock.index.policy import IndexPolicy
from wheellock.system.stopping import stopping

LARGEST_PAGE = 256 << 20
LARGEST_FILE = 64 << 30
_TIMEOUT = 60
_RETRIES = 3
_PAUSES = (0.25, 1.0, 3.0)
_LONGEST_PAUSE = 60
_MOST_REDIRECTS = 20
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (408, 429, 500, 502, 503, 504, 520, 522, 524, 527)
_LEFT_UNQUOTED = "!$%&'()*+,/:;=?@[]~"
CHECK_CREDENTIALS = "Check its credentials: in the address, as ${VARIABLES}, or in netrc."
_REFUSALS = {
    401: CHECK_CREDENTIALS,
    403: f"{CHECK_CREDENTIALS} If it answers so for names that it lacks, list it under index.forbidden-means-absent.",
}
_CHECK_NETWORK = "Check the address and the network, or try again later."


class Reply(msgspec.Struct, frozen=True):
    """A whole answer. ``url`` is where redirects led. ``raw`` is the body as sent, and empty if it went to a file."""

    status: int
    url: str
    headers: Mapping[str, str]
    raw: bytes

    @property
    def body(self) -> bytes:
        """Decompressed, on each use."""
        if "gzip" not in self.headers.get("content-encoding", "").lower():
            return self.raw
        try:
            return _gunzip(self.raw)
        except (igzip_lib.IsalError, TransportError) as problem:  # type: ignore[misc]
            raise _failure("index-down", self.url, f"cannot be read: {problem}", _CHECK_NETWORK) from None


class Http:
    """GET, from any thread, with a policy's credentials, certificates and proxy."""

    def __init__(self, policy: IndexPolicy, pool: ConnectionPool) -> None:
        self._settings, self._pool = policy.connection, pool
        self._logins = Logins(source.url for source in policy if is_remote(source.url))
        self._routes: dict[str, Route] = {}

    def access(self, url: str) -> Hashable:
        """Equal for two policies that would make the same request."""
        parts = urlsplit(url)
        return self._route(parts), self._logins.of(parts)

    def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        allow: Container[int] = (),
        into: IO[bytes] | None = None,
        largest: int | None = None,
    ) -> Reply:
        """
        Any status but a success or one in ``allow`` raises, after retries where another try may help.

        What goes ``into`` a file is the bytes as they were sent, whatever Content-Encoding says, as pip hashes those.
        """
        sent = {"User-Agent": "wheellock", "Accept": "*/*", "Accept-Encoding": "identity" if into else "gzip"}
        sent.update(headers or {})
        retries = _RETRIES if self._settings.retries is None else self._settings.retries
        for attempt in range(retries + 1):
            pause = _PAUSES[min(attempt, len(_PAUSES) - 1)]
            try:
                reply = self._follow(url, sent, largest or (LARGEST_FILE if into else LARGEST_PAGE), into)
            except UntrustedError as problem:
                fix = "Name the TLS certificate of its authority in PIP_CERT, or as `cert` in pip's settings."
                raise _failure("index-certificate", url, f"cannot be reached: {problem}", fix) from None
            except (TransportError, ValueError) as problem:
                failure = _failure("index-down", url, f"cannot be reached: {problem}", _CHECK_NETWORK)
                if isinstance(problem, HopelessError | ValueError):
                    break
            else:
                if 200 <= reply.status < 300 or reply.status in allow:
                    return reply
                failure = _refusal(url, reply.status)
                if reply.status not in _PASSING:
                    break
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause = min(float(asked), _LONGEST_PAUSE)
            if attempt < retries:
                stopping.wait(pause)
        raise failure

    def _follow(self, url: str, headers: Mapping[str, str], largest: int, into: IO[bytes] | None) -> Reply:
        deadline = Deadline(self._settings.timeout or _TIMEOUT, self._pool.run_over)
        for _ in range(_MOST_REDIRECTS):
            raise_if_over(self._pool.run_over)
            if into:
                into.seek(0)
                into.truncate()
            parts = urlsplit(url)
            route = self._route(parts)
            reply = self._pool.exchange(route, self._request(parts, route, headers), deadline, largest, into)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return Reply(reply.status, without_user(url), reply.headers, b"".join(reply.chunks))
            url = urljoin(url, quote(reply.headers["location"], f"{_LEFT_UNQUOTED}#", "latin-1"))
        raise HopelessError(f"it redirects more than {_MOST_REDIRECTS} times")

    def _request(self, url: SplitResult, route: Route, headers: Mapping[str, str]) -> bytes:
        target = quote(f"{url.path or '/'}?{url.query}" if url.query else url.path or "/", _LEFT_UNQUOTED)
        sent = {"Host": route.host_header, **headers}
        # Chosen anew at each redirect, so a password goes only to its own host.
        if login := self._logins.of(url):
            sent["Authorization"] = basic(*login)
        if route.is_forwarded:
            target = f"http://{route.host_header}{target}"
            sent.update(route.proxy_headers)
        return request_bytes("GET", target, sent)

    def _route(self, url: SplitResult) -> Route:
        origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        if origin not in self._routes:
            self._routes[origin] = choose_route(origin, self._settings)
        return self._routes[origin]


def _gunzip(data: bytes) -> bytes:
    pieces, room = [], LARGEST_PAGE
    decompressor = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
    # The last four bytes give the size, so one buffer of just that size nearly always does.
    step = min(max(int.from_bytes(data[-4:], "little"), 1 << 16), room) + 1
    while data or not decompressor.eof:
        if decompressor.eof:  # Another member follows.
            decompressor = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        pieces.append(decompressor.decompress(data, step))
        if (room := room - len(pieces[-1])) < 0:
            raise too_large(LARGEST_PAGE)
        if not pieces[-1] and not decompressor.eof:
            raise TransportError("its compressed data is cut short")
        data = decompressor.unused_data
    return b"".join(pieces)


def _refusal(url: str, status: int) -> CannotRunError:
    from http import HTTPStatus

    phrase = next((each.phrase for each in HTTPStatus if each == status), "")
    code = "index-refused" if status in _REFUSALS else "index-down"
    return _failure(code, url, f"answered {status} {phrase}".strip(), _REFUSALS.get(status, _CHECK_NETWORK))


def _failure(code: str, url: str, cause: str, fix: str) -> CannotRunError:
    return CannotRunError(code, redact(f"{without_user(url)} {cause}"), fix=fix)
