"""The HTTP client, against servers and proxies on loopback that send just the bytes that a test gives."""

import contextlib
import gzip
import io
import select
import socket
import socketserver
import ssl
import sys
import threading
import time

import pytest
import trustme

from tests.support.programs import needs_certificate_store
from wheellock.core.errors import CannotRunError
from wheellock.index.http import client, tls
from wheellock.system.parallel import map_parallel

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
LOGIN = b"Authorization: Basic bWU6aHVudGVyMi1odW50ZXIy"  # me:hunter2-hunter2


class Server(socketserver.ThreadingTCPServer):
    """``answer`` is bytes, or a function of the request's head and the socket. It returns False to hang up."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), None)
        self.answer, self.tls, self.heads, self.connections = answer, tls, [], 0
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, request, address):
        self.connections += 1
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, True) if self.tls else request as stream:
            while head := stream.recv(65536):
                self.heads.append(head)
                if (self.answer(head, stream) if callable(self.answer) else stream.sendall(self.answer)) is False:
                    break


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:

        def serve(answer, tls=None):
            server = servers.enter_context(Server(answer, tls))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            servers.callback(server.shutdown)
            return server

        yield serve


@pytest.fixture
def certified(tmp_path):
    """Gives a server's context, and the file of the new authority that vouches for it."""

    def certified(name):
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(tmp_path / name)
        return context, str(tmp_path / name)

    return certified


def once(reply):
    return lambda head, stream: stream.sendall(reply) or False


def redirect(to):
    return f"HTTP/1.1 302 Found\r\nLocation: {to}\r\nContent-Length: 5\r\n\r\nmoved".encode()


def gzipped(data):
    return b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)


def tunnel_to(server):
    def tunnel(head, stream):
        with socket.create_connection(server.server_address) as onward:
            stream.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            while data := (source := select.select([stream, onward], [], [])[0][0]).recv(65536):
                (onward if source is stream else stream).sendall(data)
        return False

    return tunnel


@pytest.mark.parametrize(
    "reply",
    [
        OK,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1;x=y\r\ni\r\n0\r\nTrailer: t\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nhi",
        b"HTTP/1.1 103 Early Hints\r\nContent-Encoding: gzip\r\n\r\n" + OK,
        b"HTTP/1.1 200 OK\ncontent-length: 2\n\nhi",
        b"HTTP/1.1 200 OK\r\nX-Folded: a\r\n b\r\nContent-Length: 2\r\n\r\nhi",
        gzipped(gzip.compress(b"hi")),
        gzipped(gzip.compress(b"h") + gzip.compress(b"i")),
    ],
    ids=["length", "chunks", "until-closed", "hint", "bare-newlines", "folded", "gzip", "two-members"],
)
def test_every_framing_of_a_reply_is_read_on_a_new_connection_after_a_closed_one(new_run, serve, reply, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    http, server = new_run().http, serve(once(reply))
    assert [http.get(server.url).body for _ in range(3)] == [b"hi"] * 3


@pytest.mark.parametrize(
    "reply",
    [
        OK[:-1],
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n",
        b"SSH-2.0-OpenSSH\r\n",
        b"",
        gzipped(gzip.compress(b"hi" * 100)[:-9]),
        gzipped(b"not gzip at all"),
        redirect("/again"),
        redirect("file:///requirements.txt"),
    ],
    ids=["short", "short-chunks", "not-http", "nothing", "short-gzip", "bad-gzip", "loop", "to-a-file"],
)
def test_a_broken_reply_is_never_taken_for_a_whole_one(new_run, serve, reply, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    with pytest.raises(CannotRunError) as failure:
        _ = new_run().http.get(serve(once(reply)).url).body
    assert failure.value.finding.code == "index-down"


def test_a_connection_is_kept_even_after_a_304_that_states_a_length(new_run, serve):
    http, server = new_run().http, serve(b"HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n")
    assert [http.get(server.url, allow=[304]).status for _ in range(3)] == [304] * 3
    assert server.connections == 1


def test_a_file_keeps_the_bytes_that_were_sent(new_run, serve):
    data, file = gzip.compress(b"an sdist"), io.BytesIO()
    new_run().http.get(serve(redirect(serve(gzipped(data)).url)).url, into=file)
    assert file.getvalue() == data


def test_a_reply_has_a_limit_of_size_compressed_or_not(new_run, serve, monkeypatch):
    monkeypatch.setattr(client, "LARGEST_PAGE", 1 << 20)
    large = bytes(3 << 20)
    for reply in (gzipped(gzip.compress(large)), b"HTTP/1.0 200 OK\r\n\r\n" + large):
        with pytest.raises(CannotRunError, match="limit of 1 MiB"):
            _ = new_run().http.get(serve(once(reply)).url).body


def test_a_trickle_ends_at_the_deadline_and_is_not_tried_again(new_run, serve, monkeypatch):
    def trickle(head, stream):
        stream.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            stream.sendall(b" ")
            time.sleep(0.05)

    monkeypatch.setenv("PIP_TIMEOUT", "1")
    server = serve(trickle)
    with pytest.raises(CannotRunError, match="too slow"):
        new_run().http.get(server.url)
    assert len(server.heads) == 1


def test_an_odd_address_stays_on_its_request_line(new_run, serve):
    server = serve(OK)
    new_run().http.get(f"{server.url}/a b/é+%2B?x=1#fragment")
    assert server.heads[0].startswith(b"GET /a%20b/%C3%A9+%2B?x=1 HTTP/1.1\r\n")


def test_a_password_goes_only_to_its_own_host_and_netrc_serves_the_next(new_run, serve, tmp_path, monkeypatch):
    behind = serve(OK)
    front = serve(redirect(behind.url))
    index = front.url.replace("://", "://me:hunter2-hunter2@")
    new_run(index).http.get(f"{front.url}/files/a")
    assert LOGIN in front.heads[0]
    assert b"Authorization" not in behind.heads[0]
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password hunter2-hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    new_run().http.get(front.url)
    assert LOGIN in behind.heads[1]
    (tmp_path / "netrc").write_text("nonsense, which pip passes over")
    assert new_run().http.get(behind.url).body == b"hi"


@pytest.mark.parametrize("variable", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
@needs_certificate_store
def test_a_named_authority_adds_to_the_systems(new_run, serve, certified, variable, monkeypatch, tmp_path):
    (public, system), (private, _), (unknown, _) = map(certified, ["system.pem", "own.pem", "unknown.pem"])
    monkeypatch.setenv("HOME", str(tmp_path)), monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", system), monkeypatch.setenv(variable, "~/own.pem")
    http = new_run().http
    assert http.get(serve(OK, public).url).body == http.get(serve(OK, private).url).body == b"hi"
    with pytest.raises(CannotRunError) as failure:
        http.get(serve(OK, unknown).url)
    assert failure.value.finding.code == "index-certificate"


@pytest.mark.skipif(sys.platform != "linux", reason="SSL_CERT_FILE stands for the system's store")
def test_an_authority_that_only_the_system_knows_is_trusted(new_run, serve, certified, monkeypatch):
    context, authority = certified("keychain.pem")
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    monkeypatch.setattr(tls, "usual_context", lambda trust: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    http, server = new_run().http, serve(once(OK), context)
    assert [http.get(server.url).body for _ in range(3)] == [b"hi"] * 3
    assert server.connections == 4


@needs_certificate_store
def test_a_certificate_for_another_host_is_refused(new_run, serve, certified, monkeypatch):
    context, authority = certified("own.pem")
    monkeypatch.setenv("PIP_CERT", authority)
    with pytest.raises(CannotRunError, match="certificate"):
        new_run().http.get(serve(OK, context).url.replace("127.0.0.1", "localhost"))


def test_a_client_certificate_is_presented(new_run, serve, certified, monkeypatch, tmp_path):
    (context, authority), users = certified("own.pem"), trustme.CA()
    users.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    users.issue_cert("me").private_key_and_cert_chain_pem.write_to_path(tmp_path / "me.pem")
    monkeypatch.setenv("PIP_CERT", authority), monkeypatch.setenv("PIP_CLIENT_CERT", str(tmp_path / "me.pem"))
    assert new_run().http.get(serve(OK, context).url).body == b"hi"


@pytest.mark.parametrize("proxy_has_tls", [False, True])
def test_https_goes_through_a_tunnel_that_sees_only_the_proxys_login(
    new_run, serve, certified, proxy_has_tls, monkeypatch
):
    context, authority = certified("own.pem")
    server = serve(OK, context)
    proxy = serve(tunnel_to(server), context if proxy_has_tls else None)
    monkeypatch.setenv("PIP_CERT", authority)
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("://", "://me:hunter2-hunter2@"))
    http = new_run().http
    assert http.get(server.url).body == http.get(server.url).body == b"hi"
    (connect,) = proxy.heads
    assert connect.startswith(b"CONNECT 127.0.0.1:")
    assert b"Proxy-" + LOGIN in connect
    assert b"Authorization" not in b"".join(server.heads)


@pytest.mark.parametrize(
    ("variables", "is_proxied"),
    [
        ({}, True),
        ({"no_proxy": "example.com"}, True),
        ({"NO_PROXY": "example.com, 127.0.0.1"}, False),
        ({"no_proxy": "127.0.0.0/8"}, False),
        ({"no_proxy": "*"}, False),
        ({"PIP_NO_PROXY_ENV": "1"}, False),
    ],
)
def test_the_usual_variables_choose_the_proxy(new_run, serve, variables, is_proxied, monkeypatch):
    server, proxy = serve(OK), serve(OK)
    for name, value in {"ALL_PROXY": proxy.url, **variables}.items():
        monkeypatch.setenv(name, value)
    new_run().http.get(f"{server.url}/a")
    assert (len(proxy.heads), len(server.heads)) == ((1, 0) if is_proxied else (0, 1))


def test_requests_that_find_every_tls_connection_busy_open_more_and_later_ones_open_none(
    new_run, serve, certified, monkeypatch
):
    (context, authority), together = certified("own.pem"), threading.Barrier(30, timeout=30)
    monkeypatch.setenv("PIP_CERT", authority)

    def answer(head, stream):
        together.wait()
        stream.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    server, http = serve(answer, context), new_run().http
    for _ in range(2):
        assert map_parallel(lambda _: http.get(server.url).body, range(30), 30) == [b"ok"] * 30
        assert server.connections == 30
