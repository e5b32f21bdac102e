"""Reads the pages of the Simple API, as JSON or HTML, from a server or a folder."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import msgspec

from wheellock.core.addresses import ARCHIVES, filename_in, is_remote, local_path
from wheellock.core.errors import CannotRunError
from wheellock.core.secrets import redact
from wheellock.index.files import File, Hashes
from wheellock.index.http import Http
from wheellock.index.policy import Source
from wheellock.index.store import Store

_HEADERS = {
    "Accept": "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1",
    # A release published a second ago must show, whatever a cache on the way holds.
    "Cache-Control": "max-age=0",
}


class _Page(msgspec.Struct):
    url: str
    kind: str
    body: bytes
    etag: str | None = None


class _JsonPage(msgspec.Struct):
    files: list[File]


class Pages:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._store = Store("pages", _Page)

    def files(self, source: Source, name: str | None = None) -> list[File]:
        """What an index lists for a project or, with no ``name``, all at a place for --find-links."""
        url = f"{source.url.rstrip('/')}/{name}/" if name else source.url
        if is_remote(url):
            absent = () if not name else (403, 404, 410) if source.forbidden_means_absent else (404, 410)
            page = self._fetch(url, absent)
            # A server's page has no business with this machine's files.
            return [file for file in _parse(page) if not file.url.startswith("file:")] if page else []
        path = local_path(url)
        if not name and path.name.endswith(ARCHIVES):
            return [File(path.name, url)]
        listing = path / "index.html" if name else path
        if listing.is_file():
            return _parse(_Page(listing.as_uri(), "html", listing.read_bytes()))
        return _folder(path) if path.is_dir() else []

    def _fetch(self, url: str, absent: tuple[int, ...]) -> _Page | None:
        kept = self._store.load(url)
        headers = {**_HEADERS, "If-None-Match": kept.etag} if kept and kept.etag else _HEADERS
        reply = self._http.get(url, headers, allow=(*absent, 304) if kept else absent)
        if reply.status == 304:
            return kept
        if reply.status in absent:
            return None
        page = _Page(reply.url, reply.headers.get("content-type", ""), reply.body, reply.headers.get("etag"))
        if page.etag and redact(page.url) == page.url:
            self._store.save(url, page)
        return page


def _parse(page: _Page) -> list[File]:
    try:
        if "json" in page.kind:
            files, base = msgspec.json.decode(page.body, type=_JsonPage).files, page.url
        elif "html" in page.kind:
            parser = _Anchors()
            parser.feed(page.body.decode(errors="replace"))
            files, base = parser.files, urljoin(page.url, parser.base)
        else:
            raise ValueError(f"its type is {page.kind or 'not given'}")
        for file in files:
            file.page = base
            if "[" in file.url or "]" in file.url:  # A broken host is refused here, and not when it is followed.
                urlsplit(file.url)
    except (msgspec.DecodeError, ValueError, AssertionError) as problem:  # The last is html.parser's way.
        message = f"{page.url} is not a page of a package index: {problem}"
        raise CannotRunError("index-down", message, fix="Check the address, which often ends in /simple.") from None
    return files


def _folder(folder: Path) -> list[File]:
    page = f"{folder.as_uri()}/"
    return [File(path.name, quote(path.name), page=page) for path in sorted(folder.iterdir()) if path.is_file()]


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[File] = []
        self.base = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if not (href := values.get("href")):
            return
        if tag == "base":
            self.base = href
        elif tag == "a":
            url, _, fragment = href.partition("#")
            algorithm, _, digest = fragment.partition("=")
            metadata = values.get("data-core-metadata") or values.get("data-dist-info-metadata")
            file = File(
                filename_in(url),
                url,
                Hashes(digest if algorithm == "sha256" else None),
                values.get("data-requires-python"),
                yanked=values.get("data-yanked") or "data-yanked" in values,
                upload_time=values.get("data-upload-time"),
                core_metadata=metadata not in (None, "false"),
            )
            self.files.append(file)
