import contextlib
import os

import pytest

from wheellock.core import secrets
from wheellock.core.progress import Progress
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.session import IndexSession
from wheellock.system.pip_settings import read_pip_settings


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch, tmp_path_factory):
    """No proxy, authority or netrc of this machine, an empty cache, and no secret of another test."""
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NETRC", os.devnull)
    monkeypatch.setenv("WHEELLOCK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(secrets, "_secrets", set())
    monkeypatch.setattr(secrets, "_secret_variables", set())


@pytest.fixture
def new_run():
    """Gives a client for these indexes, in a session of its own, as each command has."""
    with contextlib.ExitStack() as sessions:

        def new_run(*urls, links=(), revalidate=True):
            policy = IndexPolicy(tuple(map(IndexSource, urls)), tuple(map(IndexSource, links)), {}, read_pip_settings())
            return sessions.enter_context(IndexSession(Progress())).client(policy, revalidate=revalidate)

        yield new_run
