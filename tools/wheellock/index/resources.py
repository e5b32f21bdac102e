"""What all the index clients of one run share."""

from typing import TYPE_CHECKING

from wheellock.core.progress import Progress
from wheellock.index.downloads import DownloadedFiles
from wheellock.index.http.pool import ConnectionPool
from wheellock.index.metadata.reader import MetadataFetcher
from wheellock.index.once import Once
from wheellock.index.pages.fetching import Pages
from wheellock.system.background import Background

if TYPE_CHECKING:
    from wheellock.index.gateway import Gateway

_REQUESTS_AT_ONCE = 72
# A page may inflate to tens of MiB. While one thread cuts a page up, the other inflates or saves one, without the GIL.
# They are always the same two, as malloc keeps what a thread has freed for that thread alone.
_UNPACKED_AT_ONCE = 2


class RunResources:
    """The connections, threads, gateway and fetched things of one run. Each starts when it is first used."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.connections = ConnectionPool()
        self.background = Background(_REQUESTS_AT_ONCE)
        self._gateway: Once[Gateway] = Once()
        self._unpackers = Background(_UNPACKED_AT_ONCE)
        self.pages = Pages(self._unpackers)
        self.metadata = MetadataFetcher()
        self.files = DownloadedFiles()

    @property
    def gateway(self) -> "Gateway":
        from wheellock.index.gateway import Gateway

        return self._gateway.get(None, Gateway)

    def close(self) -> None:
        for gateway in self._gateway.done.values():
            gateway.close()
        self.connections.close()
        self._unpackers.close()
        self.background.close()
        self.files.close()
