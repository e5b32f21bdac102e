"""A chosen version as plain values, so that locks for one target and for many are finished by the same code."""

from collections.abc import Sequence

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.addresses import without_password
from wheellock.index.files import File, Listing
from wheellock.index.metadata import Metadata
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.needs import BASE
from wheellock.locks.resolve.candidates.releases import Releases
from wheellock.locks.resolve.request import Dependency, Package
from wheellock.locks.resolve.search.graph import GraphNode


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """A version that is about to be pinned."""

    name: str
    version: Version
    metadata: Metadata
    # The package on its first index, and on the one that has this version's files: see ``serving_listing``.
    listing: Listing
    serving: Listing
    # The files that can be installed where the pin applies, the likeliest first.
    usable: Sequence[File]
    # The entry that gives its address, if it is not from an index.
    address: Entry | None = None
    entries: Sequence[Entry] = ()
    required_by: Sequence[Dependency] = ()
    extras: frozenset[str] = frozenset()
    # Its pin in the old lock or, for a new lock, in its neighbour.
    before: Pin | None = None

    @property
    def files(self) -> Sequence[File]:
        """All of the version. A source tree has none."""
        is_tree = self.address is not None and self.address.is_source_tree
        return () if is_tree else self.serving.releases[self.version]

    @property
    def url(self) -> str | None:
        """Its address as a lock may hold it."""
        return without_password(self.address.requirement.url or "") if self.address else None

    @property
    def requirements(self) -> list[Requirement]:
        return [*(each.requirement for each in self.entries), *(each.requirement for each in self.required_by)]

    def package(self, files: dict[str, File]) -> Package:
        return Package(
            name=self.name,
            version=self.version,
            url=self.url,
            extras=self.extras,
            entries=tuple(self.entries),
            required_by=tuple(self.required_by),
            metadata=self.metadata,
            files=files,
        )

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


def choice_of(releases: Releases, node: GraphNode) -> Choice:
    candidates, name, version = releases.candidates, node.release.name, node.release.version
    others = [file for file in candidates.usable(name, version) if file is not node.release.file]
    return Choice(
        name=name,
        version=version,
        metadata=node.release.metadata,
        listing=candidates.listing(name),
        serving=candidates.serving(name, version),
        usable=[node.release.file, *others],
        address=releases.wanted.addresses.get(name),
        entries=releases.wanted.entries_of(name),
        required_by=node.required_by,
        extras=frozenset(node.extras - {BASE}),
        before=releases.request.before.get(name),
    )
