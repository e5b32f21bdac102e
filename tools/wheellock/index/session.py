"""All that one run asks of indexes."""

import contextlib

from wheellock.core.progress import Progress
from wheellock.index.client import IndexClient
from wheellock.index.gateway import Gateway
from wheellock.index.policy import IndexPolicy


class IndexSession(contextlib.ExitStack):
    """The clients of one run. Lock families with the same policy share one, and so share its work."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.gateway = Gateway()
        self.callback(self.gateway.close)
        self._clients: list[IndexClient] = []

    def client(self, policy: IndexPolicy, *, revalidate: bool = True) -> IndexClient:
        for client in self._clients:
            if client.policy == policy:
                return client
        self._clients.append(self.enter_context(IndexClient(policy, self.progress, self.gateway)))
        return self._clients[-1]
