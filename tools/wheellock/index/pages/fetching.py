"""Gets pages from a server, the cache or a folder."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from isal.isal_zlib import crc32
from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.addresses import ARCHIVES, is_remote, local_path, without_user
from wheellock.core.errors import CannotRunError
from wheellock.core.secrets import SECRET_PARAMETER, known_secrets, redact
from wheellock.index.files import File, Listing
from wheellock.index.http.client import CHECK_CREDENTIALS, Http, Reply
from wheellock.index.once import Once
from wheellock.index.pages.grouping import by_project, by_version
from wheellock.index.pages.page import Contents, Page, not_a_page, pack
from wheellock.index.pages.parsing import asks_to_sign_in, outline
from wheellock.index.policy import IndexSource
from wheellock.index.store import Store
from wheellock.system.background import Background

_HEADERS = {
    "Accept": "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1",
    # A release published a second ago must show, whatever a cache on the way holds.
    "Cache-Control": "max-age=0",
}
# The files in a folder, by project.
_Folder = dict[str, list[File]]


class Pages:
    """The pages of one run. Each is asked for once, however many policies name its index."""

    def __init__(self, unpackers: Background) -> None:
        self._store = Store("pages-2", Contents)
        self._stored: Once[Page | None] = Once()
        self._revalidated: Once[Page] = Once()
        self._refetched: Once[Page] = Once()
        # Replies of which only one version has been read so far, and those versions.
        self._glanced_at: Once[Reply] = Once()
        self._excerpts: Once[Page] = Once()
        self._local: Once[Page | _Folder] = Once()
        self._grouped: Once[dict[Version, list[File]]] = Once()
        self._unpackers = unpackers

    def listing(
        self, http: Http, source: IndexSource, name: str, *, revalidate: bool, only: Version | None = None
    ) -> Listing | None:
        """
        None if the index does not have the name. An unchanged page gives the same ``releases`` object.

        A page that is not in the cache is read for ``only`` that version, if one is given, and is not put there.
        """
        page = self._page(http, source, name, revalidate, only)
        if not isinstance(page, Page):
            releases = self._releases_among(page, name)
            return Listing(name, releases, str(source)) if releases else None
        # A stray page in a folder of the machine's own does not stand for anybody's private project.
        is_stray = source.ambient and not is_remote(source.url) and not page
        if is_stray or not page.contents.exists:
            return None
        return Listing(name, page, str(source), (), page.contents.status, page.contents.status_reason)

    def linked(self, http: Http, source: IndexSource, name: str, *, revalidate: bool) -> Mapping[Version, list[File]]:
        """A project's files at a place for --find-links."""
        return self._releases_among(self._page(http, source, None, revalidate), name)

    def is_at_hand(self, http: Http, source: IndexSource, name: str) -> bool:
        """In a folder or in the cache."""
        return not is_remote(source.url) or self._request(http, source, name)[1] is not None

    def _releases_among(self, links: Page | _Folder, name: str) -> dict[Version, list[File]]:
        def group() -> dict[Version, list[File]]:
            return by_version(name, links.files(name) if isinstance(links, Page) else links.get(name, []))

        return self._grouped.get((id(links), name), group)

    def _page(
        self, http: Http, source: IndexSource, name: str | None, revalidate: bool, only: Version | None = None
    ) -> Page | _Folder:
        url = _address(source, name)
        if not is_remote(url):
            return self._local.get((url, name), lambda: _read_local(url, name))
        request, stored = self._request(http, source, name)
        if stored is not None and not revalidate:
            return stored
        key = request.key, http.access(url)
        if only and stored is None and key not in self._revalidated.done:
            reply = self._glanced_at.get(key, lambda: request.send(None))
            return self._excerpts.get((key, only), lambda: self._unpackers.run(partial(request.excerpt, reply, only)))
        return self._revalidated.get(key, lambda: self._revalidate(request, stored, self._glanced_at.done.get(key)))

    def _request(self, http: Http, source: IndexSource, name: str | None) -> tuple["_PageRequest", Page | None]:
        """With the page as the cache has it."""
        absent: tuple[int, ...] = ()
        if name:
            absent = (403, 404, 410) if source.forbidden_means_absent else (404, 410)
        request = _PageRequest(http, _address(source, name), name, absent)
        return request, self._stored.get(request.key, lambda: self._load(request))

    def _load(self, request: "_PageRequest") -> Page | None:
        contents = self._store.load(request.key)
        return None if contents is None else self._backed_by_cache(request, contents)

    def _backed_by_cache(self, request: "_PageRequest", contents: Contents) -> Page:
        def refetch() -> Page:
            return self._refetched.get(request.key, lambda: self._unpack(request, request.send(None), in_memory=True))

        return Page(request.url, contents, partial(self._store.read_appendix, request.key), refetch)

    def _revalidate(self, request: "_PageRequest", stored: Page | None, reply: Reply | None) -> Page:
        reply = reply or request.send(None if stored is None else stored.contents.etag)
        if stored is not None and (reply.status == 304 or stored.contents.fingerprint == request.fingerprint(reply)):
            return stored
        return self._unpack(request, reply, in_memory=False)

    def _unpack(self, request: "_PageRequest", reply: Reply, *, in_memory: bool) -> Page:
        def unpack() -> Page:
            contents, blocks = request.read(reply)
            is_saved = not _holds_secret(contents, blocks) and self._store.save(request.key, contents, blocks)
            if is_saved and not in_memory:
                return self._backed_by_cache(request, contents)
            return Page(request.url, contents, b"".join(blocks))

        return self._unpackers.run(unpack)


class _PageRequest:
    """How one page is asked for, and its reply read. ``absent`` are the statuses that mean "no such project"."""

    def __init__(self, http: Http, url: str, name: str | None, absent: tuple[int, ...]) -> None:
        self._http, self.url, self._name, self._absent = http, url, name, absent
        self.key = f"{without_user(url)} {absent}"

    def send(self, etag: str | None) -> Reply:
        if etag:
            return self._http.get(self.url, {**_HEADERS, "If-None-Match": etag}, allow=(*self._absent, 304))
        return self._http.get(self.url, _HEADERS, allow=self._absent)

    def fingerprint(self, reply: Reply) -> str:
        if reply.status in self._absent:
            return "absent"
        described = f"{reply.url} {reply.headers.get('etag')}".encode()
        return f"{len(reply.raw)} {crc32(reply.raw)} {crc32(described)}"

    def excerpt(self, reply: Reply, only: Version) -> Page:
        contents, blocks = self.read(reply, only)
        return Page(self.url, contents, b"".join(blocks))

    def read(self, reply: Reply, only: Version | None = None) -> tuple[Contents, list[bytes]]:
        if reply.status in self._absent:
            return Contents(exists=False, fingerprint=self.fingerprint(reply)), []
        body = reply.body
        contents, blocks = _pack(body, reply.headers.get("content-type", ""), reply.url, self.url, self._name, only)
        lists_nothing = not (blocks or contents.is_json or only)
        if lists_nothing and (self._was_led_away(reply) or asks_to_sign_in(body, self._name or "")):
            message = redact(f"{without_user(self.url)} answered with a sign-in page, and not a list of files")
            raise CannotRunError("index-refused", message, fix=CHECK_CREDENTIALS)
        return replace(contents, etag=reply.headers.get("etag"), fingerprint=self.fingerprint(reply)), blocks

    def _was_led_away(self, reply: Reply) -> bool:
        asked, reached = (urlsplit(url).path.rstrip("/").rpartition("/")[2] for url in (self.url, reply.url))
        return asked != reached


def _address(source: IndexSource, name: str | None) -> str:
    if not name:
        return source.url
    index, mark, query = source.url.partition("?")
    return f"{index.rstrip('/')}/{name}/{mark}{query}"


def _pack(
    body: bytes, content_type: str, reached: str, asked: str, name: str | None, only: Version | None = None
) -> tuple[Contents, list[bytes]]:
    try:
        whole = outline(body, content_type.lower(), reached)
        return pack(whole.naming(f"-{only.base_version}") if only else whole, asked, name)
    except (ValueError, RecursionError) as problem:
        raise not_a_page(reached, problem) from None


def _holds_secret(contents: Contents, blocks: list[bytes]) -> bool:
    """A page whose links are signed is told by its first entries. Those links also expire."""
    start = b"".join(blocks[:1])[:2000].decode(errors="replace")
    if redact(contents.base) != contents.base or ("?" in start and SECRET_PARAMETER.search(start)):
        return True
    return any(secret in block for secret in map(os.fsencode, known_secrets()) for block in blocks)


def _read_local(url: str, name: str | None) -> Page | _Folder:
    """A page in a file, or else the files in a folder."""
    path = local_path(url)
    page = path / "index.html" if name else path
    try:
        if not name and path.name.endswith(ARCHIVES):
            files = [File(path.name, url)]
        elif page.is_file():
            address = page.as_uri()
            contents, blocks = _pack(page.read_bytes(), "html", address, address, name)
            return Page(address, contents, b"".join(blocks))
        else:
            files = _folder(path) if path.is_dir() else []
    except OSError as problem:
        fix = "Make it readable, or take it off the list of indexes."
        raise CannotRunError("unreadable", f"cannot read the index: {problem.strerror}", path, fix=fix) from None
    return by_project([file.filename for file in files], files)


def _folder(folder: Path) -> list[File]:
    page = f"{folder.as_uri()}/"
    with os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file())
    return [File(name, quote(os.fsencode(name)), page=page) for name in names]
