"""What all the index clients of one run share."""

from wheellock.core.progress import Progress
from wheellock.index.downloads import DownloadedFiles
from wheellock.index.gateway import Gateway
from wheellock.index.http.pool import ConnectionPool
from wheellock.index.metadata.reader import MetadataFetcher
from wheellock.index.pages.fetching import Pages
from wheellock.system.background import Background

_REQUESTS_AT_ONCE = 64
# A page may inflate to tens of MiB. While one thread cuts a page up, the other inflates or saves one, without the GIL.
# They are always the same two, as malloc keeps what a thread has freed for that thread alone.
_UNPACKED_AT_ONCE = 2


class RunResources:
    """The connections, threads, gateway and fetched things of one run. Each starts when it is first used."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.connections = ConnectionPool()
        self.background = Background(_REQUESTS_AT_ONCE)
        self.gateway = Gateway()
        self._unpackers = Background(_UNPACKED_AT_ONCE)
        self.pages = Pages(self._unpackers)
        self.metadata = MetadataFetcher()
        self.files = DownloadedFiles()

    def close(self) -> None:
        self.gateway.close()
        self.connections.close()
        self._unpackers.close()
        self.background.close()
        self.files.close()
