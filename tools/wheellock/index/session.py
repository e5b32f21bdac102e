"""The entry point of this package: all that one run asks of indexes."""

import threading
from typing import TYPE_CHECKING, Self

from wheellock.core.progress import Progress
from wheellock.index.client import IndexClient
from wheellock.index.policy import IndexPolicy
from wheellock.index.resources import RunResources

if TYPE_CHECKING:
    from wheellock.index.gateway import Gateway


class IndexSession:
    """The clients of one run, for a ``with`` block. They share connections, pages, metadata, files and the gateway."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self._resources = progress, RunResources(progress)
        self._clients: list[tuple[IndexPolicy, bool, IndexClient]] = []
        self._adding = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            from wheellock.system.process import stop_children

            stop_children()
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def gateway(self) -> "Gateway":
        return self._resources.gateway

    def client(self, policy: IndexPolicy, *, revalidate: bool = True) -> IndexClient:
        """Without ``revalidate`` any cached page will do. That is for explaining a lock, and never for making one."""
        with self._adding:
            for its_policy, revalidates, client in self._clients:
                if (its_policy, revalidates) == (policy, revalidate):
                    return client
            client = IndexClient(policy, self._resources, revalidate=revalidate)
            self._clients.append((policy, revalidate, client))
            return client
