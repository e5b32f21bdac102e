"""Trusts what pip trusts: the system's authorities, certifi's, and those that pip's settings name."""

import os
import ssl
import sys

from wheellock.core.errors import UsageError
from wheellock.index.http.routes import Trust

# Where Linux systems keep their authorities, for a Python whose OpenSSL was built for another.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/cert.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def create_context(trust: Trust) -> ssl.SSLContext:
    try:
        context = _verifying(trust.authorities) if trust.verify else _trusting()
        if trust.client_cert:
            context.load_cert_chain(trust.client_cert)
    except OSError as problem:
        named = ", ".join(filter(None, (*trust.authorities, trust.client_cert)))
        fix = "Correct PIP_CERT, PIP_CLIENT_CERT, REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE or pip's settings."
        raise UsageError("certificate", f"cannot load the TLS certificates in {named}: {problem}", fix=fix) from None
    return context


def _trusting() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _verifying(authorities: tuple[str, ...]) -> ssl.SSLContext:
    import certifi

    if sys.platform in ("darwin", "win32"):
        import truststore

        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:  # Here truststore would read the system's bundle again for every connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Several settings often name one bundle, which takes 15 ms to read.
    for place in dict.fromkeys(map(os.path.realpath, (*_system_places(), certifi.where(), *authorities))):
        if os.path.isdir(place):
            context.load_verify_locations(capath=place)
        else:
            context.load_verify_locations(cafile=place)
    return context


def _system_places() -> list[str]:
    """OpenSSL's own, which SSL_CERT_FILE and SSL_CERT_DIR replace."""
    paths = ssl.get_default_verify_paths()
    bundle = paths.cafile or next(filter(os.path.isfile, _SYSTEM_BUNDLES), None)
    return [place for place in (bundle, paths.capath) if place and os.path.getsize(place)]
