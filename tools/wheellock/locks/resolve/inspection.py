"""A view of one lock's pins and candidates, for commands that explain and do not resolve."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import without_password
from wheellock.index.files import File, Listing
from wheellock.index.metadata import Metadata
from wheellock.index.session import IndexSession
from wheellock.locks.resolve.candidates.catalog import Exclusion
from wheellock.locks.resolve.candidates.needs import BASE
from wheellock.locks.resolve.candidates.releases import Release, Releases, releases_for
from wheellock.locks.resolve.candidates.sdists import recorded_metadata
from wheellock.locks.resolve.request import Package, Request
from wheellock.locks.resolve.search.graph import GraphNode, walk


def inspect(request: Request, session: IndexSession, *, revalidate: bool = True) -> "Inspection":
    """Without ``revalidate``, pages come from the cache where it has them."""
    return Inspection(releases_for(request, session.client(request.policy, revalidate=revalidate)))


class Inspection:
    """The candidates of one request, by the rules that resolving it would apply."""

    def __init__(self, releases: Releases) -> None:
        self._releases, self._candidates = releases, releases.candidates
        self.request = releases.request

    def listing(self, name: str) -> Listing:
        return self._candidates.listing(name)

    def exclusion(self, name: str, version: Version) -> Exclusion | None:
        """Why the version is no candidate, as far as its page tells."""
        return self._candidates.exclusion(name, version)

    def requirements(self, name: str, version: Version, extras: Iterable[str] = ()) -> list[Requirement] | None:
        """What the version needs on the target. None if it is no candidate, or if only a build could tell."""
        release = self._releases.get(name, version)
        if not (release and release.metadata.static):
            return None
        asked = (BASE, *sorted(map(canonicalize_name, extras)))
        return [each.requirement for extra in asked for each in self._releases.dependencies(release, extra)]

    def locked_graph(self) -> dict[str, Package]:
        """
        The locked versions that the input leads to, whether or not they meet what is asked of them. Nothing is built:
        a package with unknown dependencies has no ``metadata``, and those that the lock's comments credit to it.
        """
        for name, pin in self.request.before.items():
            if pin.version and name not in self._releases.wanted.addresses and not self._is_at_hand(name, pin.version):
                self._candidates.index.ahead(partial(self._releases.get, name, pin.version))
        graph = walk(self._releases, self._locked)
        return {name: self._package(node) for name, node in graph.nodes.items()}

    def _is_at_hand(self, name: str, version: Version) -> bool:
        """Whether it can be read with no request, which threads would only slow down."""
        index = self._candidates.index
        files = self._candidates.usable(name, version) if index.has_page_at_hand(name) else ()
        return bool(files) and index.has_metadata_at_hand(files[0])

    def _locked(self, name: str) -> Release | None:
        pin = self.request.before.get(name)
        if name in self._releases.wanted.addresses:
            version: Version | None = max(self.listing(name).releases)
        else:
            version = pin.version if pin else None
        if version is None:
            return None
        release = self._releases.get(name, version) or Release(name, version, File("", ""), Metadata(static=False))
        if release.metadata.static:
            return release
        return replace(release, metadata=recorded_metadata(self._releases, release), caveat="were taken from the lock")

    def _package(self, node: GraphNode) -> Package:
        release, address = node.release, self._releases.wanted.addresses.get(node.release.name)
        return Package(
            name=release.name,
            version=release.version,
            url=without_password(address.requirement.url or "") if address else None,
            extras=frozenset(node.extras - {BASE}),
            entries=tuple(self._releases.wanted.entries_of(release.name)),
            required_by=tuple(node.required_by),
            metadata=None if release.caveat else release.metadata,
        )
