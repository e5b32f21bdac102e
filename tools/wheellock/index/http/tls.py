"""Trusts what pip trusts: the system's authorities, certifi's, and those that pip's settings name."""

import os
import ssl
from collections.abc import Iterable

from wheellock.core.errors import UsageError
from wheellock.index.http.routes import Trust


def usual_context(trust: Trust) -> ssl.SSLContext:
    """OpenSSL's own check, which nearly always does, and which all connections can share."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not trust.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return _loaded(context, trust, ())
    paths = ssl.get_default_verify_paths()  # SSL_CERT_FILE and SSL_CERT_DIR replace them.
    bundle = paths.cafile if paths.cafile and os.path.getsize(paths.cafile) else _certifi_bundle()
    return _loaded(context, trust, filter(None, (bundle, paths.capath, *trust.authorities)))


def system_context(trust: Trust) -> ssl.SSLContext:
    """
    pip's own check, which asks the operating system: for an authority that only a keychain or the like knows.

    Each connection needs one of its own, as a shared one would make their handshakes take turns.
    """
    import truststore

    return _loaded(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust, (_certifi_bundle(), *trust.authorities))


def _loaded(context: ssl.SSLContext, trust: Trust, authorities: Iterable[str]) -> ssl.SSLContext:
    place = None
    try:
        # Several settings often name one bundle, which takes 15 ms to read.
        for place in dict.fromkeys(map(os.path.realpath, authorities)):
            if os.path.isdir(place):
                context.load_verify_locations(capath=place)
            else:
                context.load_verify_locations(cafile=place)
        if place := trust.client_cert:
            context.load_cert_chain(place)
    except OSError as problem:
        fix = "Correct the setting that names it: pip's cert or client-cert, or a variable such as SSL_CERT_FILE."
        raise UsageError("certificate", f"cannot load the TLS certificates in {place}: {problem}", fix=fix) from None
    return context


def _certifi_bundle() -> str:
    import certifi

    return certifi.where()
