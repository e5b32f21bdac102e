"""HTTP as pip speaks it, at a fraction of the CPU time. The entry point is ``client.Http``."""

from typing import Any


def Http(policy: Any) -> Any:
    """The old way in, until its caller uses ``IndexClient.http``."""
    from importlib import import_module

    pool = import_module("wheellock.index.http.pool").ConnectionPool()
    http = import_module("wheellock.index.http.client").Http(policy, pool)
    http.close = pool.close
    return http
