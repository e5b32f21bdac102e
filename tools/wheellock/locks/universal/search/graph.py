"""The releases that an input leads to, and where each is needed."""

import msgspec
from packaging.requirements import Requirement

from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.candidates.needs import BASE
from wheellock.locks.resolve.request import Dependency
from wheellock.locks.universal.environments import Environments, Region
from wheellock.locks.universal.search.catalog import Candidate


class UniversalDemand(msgspec.Struct, frozen=True):
    """A dependency, where it applies, and the release that has it: None for the input."""

    dependency: Dependency
    region: Region
    dependant: Candidate | None = None

    @property
    def name(self) -> str:
        return self.dependency.name

    @property
    def requirement(self) -> Requirement:
        return self.dependency.requirement

    def accepts(self, candidate: Candidate) -> bool:
        return self.requirement.specifier.contains(candidate.version, prereleases=True)


class UniversalNode(msgspec.Struct):
    """A release in the graph."""

    candidate: Candidate
    metadata: Metadata
    demands: list[UniversalDemand] = []
    # Where the input and other packages ask for BASE and each extra.
    asked: dict[str, Region] = {}
    # The same, with the extras that its own extras ask for.
    followed: dict[str, Region] = {}

    @property
    def region(self) -> Region:
        return self.asked[BASE]


class UniversalGraph(msgspec.Struct):
    """What one walk found."""

    environments: Environments
    # The environments that the lock is for.
    scope: Region
    nodes: dict[Candidate, UniversalNode] = {}
    # The names that a resolver must decide: a pin does not fit, or the choice of a version depends on the search.
    disputed: set[str] = set()
    # The releases that were taken where no pin applied.
    guessed: set[Candidate] = set()
    # What the releases require of each name, even under a marker that never holds where they are used.
    dependencies: dict[str, list[Dependency]] = {}

    def by_name(self) -> dict[str, list[UniversalNode]]:
        nodes: dict[str, list[UniversalNode]] = {}
        for node in self.nodes.values():
            nodes.setdefault(node.candidate.name, []).append(node)
        return nodes
