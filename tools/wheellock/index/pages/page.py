"""A page in the form that the cache keeps: a small table of contents, and a block of entries for each version."""

from collections.abc import Callable, Iterator, Mapping

import msgspec
from isal.isal_zlib import crc32
from packaging.version import Version

from wheellock.core.addresses import is_remote, without_user
from wheellock.core.errors import CannotRunError
from wheellock.core.requirements import parse_version
from wheellock.core.secrets import redact
from wheellock.index.files import File
from wheellock.index.pages.grouping import by_project, group_by_version, version_key
from wheellock.index.pages.parsing import Outline, decode_entries


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where the entries of one version lie, counted from the end. On a page of links, those of one project."""

    label: str
    from_end: int
    size: int
    checksum: int


class Contents(msgspec.Struct, frozen=True):
    """
    All of a page but its entries. ``blocks`` are by canonical version, newest first, or else by project.

    ``fingerprint`` tells an unchanged page where there is no ETag. ``base`` is empty if it is the page's address.
    """

    exists: bool = True
    is_json: bool = False
    base: str = ""
    etag: str | None = None
    fingerprint: str = ""
    status: str = "active"
    status_reason: str = ""
    blocks: dict[str, Block] = {}


def pack(outline: Outline, url: str, name: str | None) -> tuple[Contents, list[bytes]]:
    """The table of contents and the blocks, for a project's page or, with no ``name``, a page of links."""
    if name:
        groups = group_by_version(name, outline.filenames, outline.entries)
    else:
        groups = [(each, each, entries) for each, entries in by_project(outline.filenames, outline.entries).items()]
    joined = [outline.separator.join(entries) for _, _, entries in groups]
    blocks, from_end = {}, sum(map(len, joined))
    for (key, label, _), data in zip(groups, joined, strict=True):
        blocks[key] = Block(label, from_end, len(data), crc32(data))
        from_end -= len(data)
    contents = Contents(
        is_json=outline.is_json,
        base="" if outline.base == without_user(url) else outline.base,
        status=outline.status,
        status_reason=outline.status_reason,
        blocks=blocks,
    )
    return contents, joined


class Page(Mapping[Version, list[File]]):
    """
    A project's files by version, newest first. Only those of a version that is asked for are read and decoded.

    ``blocks`` is their bytes, or reads a part of them from the cache. ``refetch`` replaces a page that proves damaged.
    """

    def __init__(
        self,
        url: str,
        contents: Contents,
        blocks: bytes | Callable[[int, int], bytes] = b"",
        refetch: Callable[[], "Page"] | None = None,
    ) -> None:
        self.contents, self._url, self._blocks, self._refetch = contents, without_user(url), blocks, refetch
        self._decoded: dict[Version, list[File]] = {}

    def __len__(self) -> int:
        return len(self.contents.blocks)

    def __iter__(self) -> Iterator[Version]:
        return filter(None, (parse_version(block.label) for block in self.contents.blocks.values()))

    def __contains__(self, version: object) -> bool:
        return isinstance(version, Version) and version_key(version) in self.contents.blocks

    def __getitem__(self, version: Version) -> list[File]:
        if (files := self._decoded.get(version)) is None:
            if version not in self:
                raise KeyError(version)
            files = self._decoded.setdefault(version, self.files(version_key(version)))
        return files

    def files(self, key: str) -> list[File]:
        if (block := self.contents.blocks.get(key)) is None:
            return []
        if isinstance(self._blocks, bytes):
            start = len(self._blocks) - block.from_end
            data = self._blocks[start : start + block.size]
        else:
            data = self._blocks(block.from_end, block.size)
        # The cache is damaged, or another run has just put a newer page in its place.
        if self._refetch and crc32(data) != block.checksum:
            return self._refetch().files(key)
        try:
            files = decode_entries(data, self.contents.base or self._url, is_json=self.contents.is_json)
        except ValueError as problem:
            raise not_a_page(self._url, problem) from None
        if not is_remote(self._url):
            return files
        # A server's page has no business with this machine's files.
        return [file for file in files if _stays_remote(file)]


def _stays_remote(file: File) -> bool:
    has_own_scheme = ":" in file.url
    return is_remote(file.url if has_own_scheme else file.page) or is_remote(file.link)


def not_a_page(url: str, reason: object) -> CannotRunError:
    message = redact(f"{without_user(url)} is not a page of a package index: {reason}")
    return CannotRunError("index-down", message, fix="Check the address, which often ends in /simple.")
