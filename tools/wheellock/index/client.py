"""Everything that is asked of indexes, under one policy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import is_remote
from wheellock.core.requirements import parse_version
from wheellock.index.downloads import Downloads
from wheellock.index.files import File, Listing, split_filename
from wheellock.index.http.client import Http
from wheellock.index.metadata import Metadata
from wheellock.index.once import Once
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.resources import RunResources

if TYPE_CHECKING:
    from wheellock.index.gateway import Gateway


class IndexClient:
    """
    Projects and files as one policy sees them. Get it from ``IndexSession.client``, and use it from any thread.

    Each thing is fetched once a run. An index that fails raises: it is never passed over.
    """

    def __init__(self, policy: IndexPolicy, run: RunResources, *, revalidate: bool = True) -> None:
        self.policy, self.progress, self._run, self._revalidate = policy, run.progress, run, revalidate
        self.http = Http(policy, run.connections)
        self.downloads = Downloads(self.http, run.files, run.progress)
        self._current: Once[Listing] = Once()
        self._cached: Once[Listing] = Once()
        self._by_pages: dict[tuple[object, ...], Listing] = {}
        self._prefetched: set[str] = set()
        self._in_cache: dict[str, bool] = {}

    @property
    def gateway(self) -> "Gateway":
        return self._run.gateway

    def under(self, policy: IndexPolicy) -> "IndexClient":
        """A client of the same run, for another policy."""
        return IndexClient(policy, self._run)

    def project(self, name: str) -> Listing:
        """A package comes from the first index that has its name, together with any files from --find-links."""
        if listing := self._current.done.get(name):
            return listing
        if not self._revalidate:
            return self.cached(name)
        name = canonicalize_name(name)
        return self._current.get(name, lambda: self._find(name, revalidate=True))

    def cached(self, name: str) -> Listing:
        """As the last run saw it, with a request only for a page that is not in the cache."""
        if listing := self._cached.done.get(name):
            return listing
        name = canonicalize_name(name)
        return self._cached.get(name, lambda: self._find(name, revalidate=False))

    def glance(self, name: str, version: Version) -> Listing:
        """The quickest way to see that a file exists. It may lack files, even of this version: ``project`` has all."""
        return self._find(canonicalize_name(name), revalidate=self._revalidate, only=version)

    def listed_on(self, source: IndexSource, name: str) -> Listing:
        """What one index has under the name, whether or not the policy would take it from there."""
        name = canonicalize_name(name)
        return self._run.pages.listing(self.http, source, name, revalidate=self._revalidate) or Listing(name, {})

    def linked_at(self, place: IndexSource, name: str) -> Mapping[Version, list[File]]:
        """What one place for --find-links has of the project."""
        return self._run.pages.linked(self.http, place, canonicalize_name(name), revalidate=self._revalidate)

    def metadata(self, file: File) -> Metadata:
        """By PEP 658, else from the file itself. Nothing is built."""
        if not self._revalidate and (stored := self._stored_for_release(file)):
            return stored
        return self._run.metadata.of(file, self.http, self.downloads)

    def prefetch(self, names: Iterable[str]) -> None:
        """Start to fetch these projects' pages, side by side."""
        self._expect_requests()
        for name in names:
            if name not in self._prefetched:
                self._prefetched.add(name)
                self.ahead(partial(self.project, name))

    def prefetch_glances(self, versions: Mapping[str, Version]) -> None:
        self._expect_requests()
        for name, version in versions.items():
            self.ahead(partial(self.glance, name, version))

    def _expect_requests(self) -> None:
        if any(source.url.startswith("https:") for source in self.policy):
            # Here it takes a few milliseconds. In a worker that waits for the GIL at each step, it takes forty.
            import ssl  # noqa: F401

    def is_being_revalidated(self, name: str) -> bool:
        """Whether its page has been prefetched, and is in the cache, so that it will likely cost no time to read."""
        return name in self._prefetched and self._is_cached(name)

    def has_metadata_at_hand(self, file: File) -> bool:
        """Whether ``metadata`` would need no request."""
        return bool(self._run.metadata.stored(file) if self._revalidate else self._stored_for_release(file))

    def has_page_at_hand(self, name: str) -> bool:
        """Whether ``project`` would need no request, but for a page of links."""
        if self._revalidate:
            return name in self._current.done
        return name in self._cached.done or self._is_cached(name)

    def ahead(self, work: Callable[[], object]) -> None:
        """Start work that will probably be needed. If it fails, whoever does need it will get the error."""
        self._run.background.submit(work)

    def _is_cached(self, name: str) -> bool:
        if name not in self._in_cache:
            sources = self.policy.of(name)
            self._in_cache[name] = all(self._run.pages.is_at_hand(self.http, each, name) for each in sources)
        return self._in_cache[name]

    def _stored_for_release(self, file: File) -> Metadata | None:
        """The file's own, or else another wheel's: a lock for many targets has read only one wheel of each version."""
        if (own := self._run.metadata.stored(file)) or not (file.is_wheel and file.page):
            return own
        name, spelling = split_filename(file.filename)
        version = parse_version(spelling)
        files = self.cached(name).releases.get(version, []) if version else []
        stored = (self._run.metadata.stored(each) for each in files if each.is_wheel and each.page == file.page)
        return next(filter(None, stored), None)

    def _find(self, name: str, *, revalidate: bool, only: Version | None = None) -> Listing:
        holders = self._holders(name, revalidate, only)
        first, *later = holders or [Listing(name, {})]
        places = () if name in self.policy.overrides else self.policy.links
        linked = [self._run.pages.linked(self.http, place, name, revalidate=revalidate) for place in places]
        releases = _Merged([*filter(None, linked), first.releases]) if any(linked) else first.releases
        listing = replace(first, releases=releases, shadowed=tuple(each for each in later if each.releases))
        pages = [*linked, *(each.releases for each in holders)]
        return self._by_pages.setdefault((name, *map(id, pages)), listing)

    def _holders(self, name: str, revalidate: bool, only: Version | None) -> list[Listing]:
        """What each index that has the name lists, in the policy's order. One with no files has the name too."""
        sources = self.policy.of(name)
        ask = partial(self._run.pages.listing, self.http, name=name, revalidate=revalidate, only=only)
        if self.policy.finds_collisions and revalidate:
            for source in [each for each in sources if is_remote(each.url)][1:]:
                self.ahead(partial(ask, source))
        found: list[tuple[IndexSource, Listing]] = []
        for source in sources:
            if listing := ask(source):
                found.append((source, listing))
                if not self.policy.finds_collisions:
                    break
        return [
            listing
            for at, (source, listing) in enumerate(found)
            if not _is_local_copy(source, listing, [later for _, later in found[at + 1 :]])
        ]


class _Merged(Mapping[Version, list[File]]):
    """The releases of several places as one, newest first. Of a version's files, the first place's come first."""

    def __init__(self, parts: Sequence[Mapping[Version, list[File]]]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return len(self._versions)

    def __iter__(self) -> Iterator[Version]:
        return iter(self._versions)

    def __contains__(self, version: object) -> bool:
        return any(version in part for part in self._parts)

    def __getitem__(self, version: Version) -> list[File]:
        if version not in self:
            raise KeyError(version)
        return [file for part in self._parts for file in part.get(version, ())]

    @cached_property
    def _versions(self) -> list[Version]:
        return sorted({version for part in self._parts for version in part}, reverse=True)


def _is_local_copy(source: IndexSource, listing: Listing, later: list[Listing]) -> bool:
    """
    A machine's pip settings often list a folder with a few files copied from a real index. It saves downloads, and
    must not hide the other versions. The same bytes on both show that it is one project, and no rival of the same name.
    """
    if not source.ambient or is_remote(source.url):
        return False
    return any(_digests(listing, each) & _digests(other, each) for other in later for each in listing.releases)


def _digests(listing: Listing, version: Version) -> set[str]:
    return {file.sha256 for file in listing.releases.get(version, ()) if file.sha256}
