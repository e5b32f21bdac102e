"""The one policy on where a package comes from, and everything that is asked of indexes."""

import contextlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from typing import Self
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import is_remote
from wheellock.core.progress import Progress
from wheellock.index.downloads import Downloads
from wheellock.index.files import File, Listing, by_version, split_filename
from wheellock.index.gateway import Gateway
from wheellock.index.http import Http
from wheellock.index.metadata import Metadata, parse_metadata, sdist_metadata, wheel_metadata
from wheellock.index.once import Once
from wheellock.index.pages import Pages
from wheellock.index.policy import IndexPolicy, Source
from wheellock.index.store import Store
from wheellock.system.process import stop_children

_WORKERS = 32


class IndexClient:
    """Use it in a ``with`` block, from any thread. Each thing is fetched once; an index that fails raises."""

    def __init__(self, policy: IndexPolicy, progress: Progress, gateway: Gateway | None = None) -> None:
        self.policy, self.progress, self.gateway = policy, progress, gateway or Gateway()
        self._http = Http(policy)
        self.downloads = Downloads(self._http, progress)
        self._pages = Pages(self._http)
        self._projects: Once[Listing] = Once()
        self._links: Once[dict[str, list[File]]] = Once()
        self._metadata: Once[Metadata] = Once()
        self._store = Store("metadata", Metadata)
        self._background = ThreadPoolExecutor(_WORKERS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            stop_children()
        self._http.close()
        self._background.shutdown(cancel_futures=True)
        self.downloads.close()

    def ahead(self, work: Callable[[], object]) -> None:
        """Start work that will probably be needed. If it fails, whoever does need it will get the error."""
        with contextlib.suppress(RuntimeError):  # The client has closed.
            self._background.submit(work)

    def prefetch(self, names: Iterable[str]) -> None:
        """Start fetching these projects' pages."""
        for name in names:
            self.ahead(partial(self.project, name))

    def cached(self, name: str) -> Listing:
        return self.project(name)

    def project(self, name: str) -> Listing:
        """A package comes from the first index that has it, together with any files from --find-links."""
        name = canonicalize_name(name)
        return self._projects.get(name, lambda: self._find(name))

    def metadata(self, file: File) -> Metadata:
        """By PEP 658, else from the file itself. Nothing is built."""
        return self._metadata.get((file.page, file.url), lambda: self._kept_metadata(file))

    def _find(self, name: str) -> Listing:
        listed = [(source, self._listed(source, name)) for source in self.policy.of(name)]
        holders = [
            project
            for at, (source, project) in enumerate(listed)
            if project.releases and not _is_local_copy(source, project, [later for _, later in listed[at + 1 :]])
        ]
        first, *others = holders or [Listing(name, {})]
        releases = dict(first.releases)
        if name not in self.policy.overrides:
            for version, files in by_version(name, self._links.get(None, self._linked).get(name, ())).items():
                releases[version] = files + releases.get(version, [])
        newest_first = dict(sorted(releases.items(), key=itemgetter(0), reverse=True))
        return Listing(name, newest_first, first.source, tuple(others))

    def _listed(self, source: Source, name: str) -> Listing:
        return Listing(name, by_version(name, self._pages.files(source, name)), str(source))

    def _linked(self) -> dict[str, list[File]]:
        linked: dict[str, list[File]] = {}
        for source in self.policy.links:
            for file in self._pages.files(source):
                linked.setdefault(canonicalize_name(split_filename(file.filename)[0]), []).append(file)
        return linked

    def _kept_metadata(self, file: File) -> Metadata:
        key = cache_key(file)
        if key and (kept := self._store.load(key)):
            return kept
        metadata = self._read_metadata(file)
        if key:
            self._store.save(key, metadata)
        return metadata

    def _read_metadata(self, file: File) -> Metadata:
        if file.subdirectory:
            return Metadata(static=False)
        if not file.is_wheel:
            with self.downloads.whole(file) as stream:
                return sdist_metadata(stream, file.filename)
        if file.has_metadata and is_remote(file.link):
            path, mark, query = file.link.partition("?")
            reply = self._http.get(f"{path}.metadata{mark}{query}", allow=(403, 404))
            if reply.status == 200 and (metadata := parse_metadata(reply.body)).name:
                return metadata
        with self.downloads.parts(file) as stream:
            return wheel_metadata(stream, file.filename)


def cache_key(file: File) -> str | None:
    """None for a file with no hash, which may have changed. The host is in it: one index cannot speak for another."""
    return file.sha256 and f"{urlsplit(file.link).netloc} {file.filename} {file.subdirectory} {file.sha256}"


def _is_local_copy(source: Source, project: Listing, later: list[Listing]) -> bool:
    """
    A machine's pip settings often list a folder with a few files copied from a real index. It saves downloads, and
    must not hide the other versions. The same bytes on both show that it is one project, and no rival of the same name.
    """
    if not source.ambient or is_remote(source.url):
        return False
    return any(_digests(project, each) & _digests(other, each) for other in later for each in project.releases)


def _digests(project: Listing, version: Version) -> set[str]:
    return {file.sha256 for file in project.releases.get(version, ()) if file.sha256}
