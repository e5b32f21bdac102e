"""The way to a server: direct or through a proxy, and with which certificates."""

import base64
import os
import sys
from urllib.parse import SplitResult, unquote, urlsplit

import msgspec

from wheellock.core.errors import UsageError
from wheellock.core.secrets import remember_credentials
from wheellock.system.pip_settings import PipSettings

DEFAULT_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "socks5h": 1080}


class Trust(msgspec.Struct, frozen=True):
    """The TLS settings of a connection. ``authorities`` add to the system's and certifi's."""

    verify: bool
    authorities: tuple[str, ...]
    client_cert: str | None


class Route(msgspec.Struct, frozen=True):
    """All that decides whether two requests may share a connection."""

    scheme: str
    host: str
    port: int
    proxy: SplitResult | None
    trust: Trust

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def host_header(self) -> str:
        return self.authority.removesuffix(f":{DEFAULT_PORTS[self.scheme]}")

    @property
    def is_forwarded(self) -> bool:
        """Whether a proxy reads the requests and passes them on, and is not just a tunnel."""
        return self.scheme == "http" and self.proxy is not None and self.proxy.scheme.startswith("http")

    @property
    def proxy_headers(self) -> dict[str, str]:
        if self.proxy is None or self.proxy.username is None:
            return {}
        return {"Proxy-Authorization": basic(unquote(self.proxy.username), unquote(self.proxy.password or ""))}


def choose_route(origin: str, settings: PipSettings) -> Route:
    """``origin`` is a scheme, a host and perhaps a port. Raises ValueError if it is not that."""
    url = urlsplit(origin)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("it is not an http or https address")
    host = url.hostname if url.hostname.isascii() else url.hostname.encode("idna").decode()
    port = url.port or DEFAULT_PORTS[url.scheme]
    trusted = {each.lower() for each in settings.trusted_hosts}
    verify = trusted.isdisjoint((host, f"[{host}]", f"{host}:{port}", f"[{host}]:{port}"))
    trust = Trust(verify, settings.authorities, settings.client_cert)
    proxy = settings.proxy or (None if settings.no_proxy_env else _ambient_proxy(url.scheme, host, port))
    return Route(url.scheme, host, port, _parse_proxy(proxy) if proxy else None, trust)


def basic(user: str, password: str) -> str:
    login = f"{user}:{password}"
    # Latin-1 where it will do, as pip sends it.
    encoded = login.encode("latin-1" if max(login) <= "\xff" else "utf-8", "surrogateescape")
    return f"Basic {base64.b64encode(encoded).decode()}"


def _ambient_proxy(scheme: str, host: str, port: int) -> str | None:
    """From the usual variables or, on macOS and Windows, the system's settings."""
    if sys.platform == "linux" and not any(name.lower() in (f"{scheme}_proxy", "all_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{host}:{port}"):
        return None
    return None if any(_is_in_network(host, each.strip()) for each in proxies.get("no", "").split(",")) else proxy


def _is_in_network(host: str, network: str) -> bool:
    from ipaddress import ip_address, ip_network

    try:
        return ip_address(host) in ip_network(network, strict=False)
    except ValueError:
        return False


def _parse_proxy(address: str) -> SplitResult:
    address = address if "://" in address else f"http://{address}"
    remember_credentials(address)
    try:
        proxy = urlsplit(address)
        if proxy.scheme in DEFAULT_PORTS and proxy.hostname and proxy.port != 0:
            return proxy
    except ValueError:
        pass
    fix = "Give an http://, https:// or socks5:// address in PIP_PROXY, HTTPS_PROXY or ALL_PROXY."
    raise UsageError("proxy", "the proxy's address is not of a kind that can be used", fix=fix)
