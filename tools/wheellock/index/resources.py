"""What all the index clients of one run share."""

from wheellock.core.progress import Progress
from wheellock.index.background import Background
from wheellock.index.downloads import DownloadedFiles
from wheellock.index.gateway import Gateway
from wheellock.index.http.pool import ConnectionPool
from wheellock.index.metadata.reader import MetadataReader
from wheellock.index.pages.fetching import Pages


class RunResources:
    """The connections, threads, gateway and fetched things of one run. Each starts when it is first used."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.connections = ConnectionPool()
        self.background = Background()
        self.gateway = Gateway()
        self.pages = Pages()
        self.metadata = MetadataReader()
        self.files = DownloadedFiles()

    def close(self) -> None:
        self.gateway.close()
        self.connections.close()
        self.background.close()
        self.files.close()
