"""Requests to indexes: credentials, certificates, retries, and errors that say what to do."""

import contextlib
import io
import netrc
import os
import posixpath
import ssl
from collections.abc import Container, Mapping
from typing import IO

import httpx2
import msgspec

from wheellock.core.addresses import is_remote, without_user
from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.secrets import remember_secret
from wheellock.index.once import Once
from wheellock.index.policy import IndexPolicy
from wheellock.index.workers import Workers

LARGEST_PAGE = 256 << 20
_CONNECTIONS = 20
_TIMEOUT = 60
_PAUSES = (0.25, 1.0, 3.0)
_LONGEST_PAUSE = 60
_PASSING = (408, 429, 500, 502, 503, 504, 520, 522, 524, 527)
_CREDENTIALS = "Check its credentials: in the address, as ${VARIABLES}, or in netrc."
_FIXES = {
    401: _CREDENTIALS,
    403: f"{_CREDENTIALS} If it answers so for names that it lacks, list it under index.forbidden-means-absent.",
}


class Reply(msgspec.Struct, frozen=True):
    """``url`` is where redirects led. ``body`` is empty if it went to a file."""

    status: int
    url: str
    headers: Mapping[str, str]
    body: bytes


class Http:
    def __init__(self, sources: IndexPolicy) -> None:
        self._settings = sources.connection
        self._logins = [httpx2.URL(each.url) for each in sources if is_remote(each.url) and "@" in each.url]
        self._netrc = _read_netrc()
        self._contexts: Once[ssl.SSLContext] = Once()
        # A client for each request under way: one shared pool spends its time looking through its connections.
        self._idle: dict[tuple[str, bytes], list[httpx2.Client]] = {}
        self._workers = Workers(_CONNECTIONS)

    def close(self) -> None:
        self._workers.close()
        for clients in list(self._idle.values()):
            while clients:
                clients.pop().close()

    def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        allow: Container[int] = (),
        into: IO[bytes] | None = None,
    ) -> Reply:
        """Any status but a success or one in ``allow`` raises, after retries where another try may help."""
        pauses = iter(_PAUSES)
        while True:
            status, asked = 0, ""
            try:
                reply = self._workers.run(lambda: self._request(httpx2.URL(url), headers or {}, into))
                if 200 <= reply.status < 300 or reply.status in allow:
                    return reply
                status, asked = reply.status, reply.headers.get("retry-after", "")
                cause = f"answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
            except (httpx2.HTTPError, httpx2.InvalidURL) as problem:
                cause = f"cannot be reached: {problem or type(problem).__name__}"
                if "CERTIFICATE_VERIFY_FAILED" in cause:
                    fix = "Name the TLS certificate of its authority in PIP_CERT, or as `cert` in pip's settings."
                    raise CannotRunError("index-certificate", f"{without_user(url)} {cause}", fix=fix) from None
            if (status and status not in _PASSING) or (pause := next(pauses, None)) is None:
                code = "index-refused" if status in _FIXES else "index-down"
                fix = _FIXES.get(status, "Check the address and the network, or try again later.")
                raise CannotRunError(code, f"{without_user(url)} {cause}", fix=fix)
            self._workers.pause(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _request(self, url: httpx2.URL, headers: Mapping[str, str], into: IO[bytes] | None) -> Reply:
        idle = self._idle.setdefault((url.scheme, url.netloc), [])
        try:
            client = idle.pop()
        except IndexError:
            client = self._client(url)
        body = io.BytesIO()
        sink = into or body
        sink.seek(0)
        sink.truncate()
        try:
            bare = url.copy_with(userinfo=b"") if url.userinfo else url
            with client.stream("GET", bare, headers=headers, auth=self._login(url)) as response:
                for chunk in response.iter_bytes():
                    sink.write(chunk)
                    if body.tell() > LARGEST_PAGE:
                        raise httpx2.DecodingError(f"the reply is over the limit of {LARGEST_PAGE >> 20} MiB")
                return Reply(response.status_code, str(response.url), response.headers, body.getvalue())
        finally:
            idle.append(client)

    def _client(self, url: httpx2.URL) -> httpx2.Client:
        checked = {url.host, url.netloc.decode()}.isdisjoint(self._settings.trusted_hosts)
        context = self._contexts.get(checked, lambda: self._context(checked=checked))
        proxy = self._settings.proxy
        if proxy and "://" not in proxy:  # As pip reads it.
            proxy = f"http://{proxy}"
        try:
            return httpx2.Client(verify=context, proxy=proxy, timeout=_TIMEOUT, follow_redirects=True)
        except (ImportError, ValueError):
            fix = "Give an http:// or https:// address in PIP_PROXY, HTTPS_PROXY or ALL_PROXY. SOCKS needs socksio."
            raise UsageError("proxy", "the proxy's address is not of a kind that can be used", fix=fix) from None

    def _context(self, *, checked: bool) -> ssl.SSLContext:
        cert = self._settings.cert
        try:
            if cert and checked:
                file, folder = (None, cert) if os.path.isdir(cert) else (cert, None)
                context = ssl.create_default_context(cafile=file, capath=folder)
            else:
                context = httpx2.create_ssl_context(verify=checked)
            if self._settings.client_cert:
                context.load_cert_chain(self._settings.client_cert)
        except OSError as problem:
            fix = "Correct PIP_CERT, PIP_CLIENT_CERT or pip's settings."
            raise UsageError("certificate", f"cannot load the TLS certificates: {problem}", fix=fix) from None
        return context

    def _login(self, url: httpx2.URL) -> tuple[str, str] | None:
        """The address's own credentials, else those of the nearest index on its host, else netrc's."""
        known = [each for each in (url, *self._logins) if each.userinfo and each.netloc == url.netloc]
        known = [each for each in known if each.scheme == url.scheme or url.scheme == "https"]
        nearest = max(known, key=lambda each: len(posixpath.commonpath([each.path, url.path])), default=None)
        if nearest and nearest.password:
            return nearest.username, nearest.password
        if self._netrc and (found := self._netrc.authenticators(url.host)):
            remember_secret(found[2])
            if not nearest or nearest.username == found[0]:
                return found[0], found[2]
        return (nearest.username, "") if nearest else None


def _read_netrc() -> netrc.netrc | None:
    for path in filter(None, (os.environ.get("NETRC"), "~/.netrc", "~/_netrc")):
        with contextlib.suppress(OSError):
            try:
                return netrc.netrc(os.path.expanduser(path))
            except netrc.NetrcParseError:
                # The parser's own message quotes the file, which holds passwords.
                raise UsageError("netrc", f"{path} is not a valid netrc file", fix="Correct its syntax.") from None
    return None
