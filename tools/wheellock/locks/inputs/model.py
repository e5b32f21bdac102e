"""A family's inputs, parsed."""

from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.requirements import holds
from wheellock.core.target import Target
from wheellock.index.policy import NamedIndexes

ALL = ":all:"
DEEPEST_INCLUDE = 50


class Entry(msgspec.Struct, frozen=True):
    """
    One requirement or constraint. ``span`` is where its text lies in the file, without options, comment or quotes.
    ``via`` is how a lock credits it. ``local`` is the file that its URL names, if that is on the disk.
    """

    requirement: Requirement
    via: str | None = None
    path: Path | None = None
    line: int | None = None
    span: tuple[int, int] | None = None
    constraint: bool = False
    override: bool = False
    editable: bool = False
    hashes: frozenset[str] = frozenset()
    local: Path | None = None

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)


class Inputs(msgspec.Struct):
    """Addresses are as written, but for paths, which are made absolute."""

    entries: list[Entry] = []
    index_url: str | None = None
    extra_index_urls: list[str] = []
    find_links: list[str] = []
    trusted_hosts: list[str] = []
    no_index: bool = False
    only_binary: set[str] = set()
    no_binary: set[str] = set()
    pre: bool = False
    prefer_binary: bool = False

    @property
    def named_indexes(self) -> NamedIndexes:
        return NamedIndexes(
            index_url=self.index_url,
            extra_index_urls=tuple(self.extra_index_urls),
            find_links=tuple(self.find_links),
            trusted_hosts=tuple(self.trusted_hosts),
            no_index=self.no_index,
        )

    def entries_for(self, target: Target) -> list[Entry]:
        markers = target.markers()
        return [entry for entry in self.entries if holds(entry.requirement.marker, markers)]

    def forbids(self, name: str, *, wheel: bool) -> bool:
        """As in pip, a package's name beats :all:."""
        against, towards = (self.no_binary, self.only_binary) if wheel else (self.only_binary, self.no_binary)
        return name in against or (ALL in against and name not in towards)
