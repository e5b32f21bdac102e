"""Gets the metadata of an index's files, in the cheapest way that can be trusted."""

import hashlib
from collections.abc import Hashable

from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_remote
from wheellock.index.downloads import Downloads
from wheellock.index.files import File, cache_key, split_filename
from wheellock.index.http.client import Http
from wheellock.index.metadata import Metadata, parse_metadata
from wheellock.index.once import Once
from wheellock.index.store import Store

_LARGEST = 16 << 20


class MetadataFetcher:
    """The metadata of one run. That of a file with a hash is kept between runs."""

    def __init__(self) -> None:
        self._store = Store("metadata-2", Metadata)
        self._read: Once[Metadata] = Once()

    def of(self, file: File, http: Http, downloads: Downloads) -> Metadata:
        key = _identity(file)
        return self._read.done.get(key) or self._read.get(key, lambda: self._stored_or_read(file, http, downloads))

    def stored(self, file: File) -> Metadata | None:
        """From this run or an earlier one."""
        if known := self._read.done.get(_identity(file)):
            return known
        key = cache_key(file)
        stored = self._store.load(key) if key else None
        return stored and self._read.done.setdefault(_identity(file), stored)

    def _stored_or_read(self, file: File, http: Http, downloads: Downloads) -> Metadata:
        if stored := self.stored(file):
            return stored
        metadata = _served_apart(file, http) or _read_from_file(file, downloads)
        if key := cache_key(file):
            self._store.save(key, metadata)
        return metadata


def _identity(file: File) -> Hashable:
    return file.page, file.url, file.hashes


def _served_apart(file: File, http: Http) -> Metadata | None:
    """By PEP 658. None where the index has none, or what it sends is not the wheel's: then the wheel decides."""
    if not (file.is_wheel and file.has_metadata and is_remote(link := file.link)):
        return None
    path, mark, query = link.partition("?")
    reply = http.get(f"{path}.metadata{mark}{query}", allow=(400, 403, 404), largest=_LARGEST)
    if reply.status != 200:
        return None
    data = reply.body
    if file.metadata_sha256 and file.metadata_sha256 != hashlib.sha256(data).hexdigest():
        return None
    metadata = parse_metadata(data)
    is_its_own = canonicalize_name(metadata.name) == canonicalize_name(split_filename(file.filename)[0])
    return metadata if is_its_own and metadata.version else None


def _read_from_file(file: File, downloads: Downloads) -> Metadata:
    from wheellock.index.metadata.distributions import sdist_metadata, wheel_metadata

    if file.subdirectory:
        return Metadata(static=False)
    if not file.is_wheel:
        with downloads.whole(file) as stream:
            return sdist_metadata(stream, file.filename)
    with downloads.parts(file) as stream:
        return wheel_metadata(stream, file.filename)
