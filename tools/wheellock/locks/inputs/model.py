"""A family's inputs, parsed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.findings import Finding
from wheellock.core.requirements import holds
from wheellock.core.target import Target
from wheellock.index.policy import NamedIndexes

ALL = ":all:"
DEEPEST_INCLUDE = 50

# The tool whose reading of the inputs a lock follows.
Tool = Literal["wheellock", "uv", "pip-compile"]
# What the lines of a requirements file are for. Each is spelled as a lock's `via` spells it.
Role = Literal["-r", "-c", "--override", "--build-constraint"]


class Conventions(msgspec.Struct, frozen=True):
    """The rules by which inputs are read. ``folder`` is where the tool runs: relative paths and `via` start there."""

    root: Path
    folder: Path
    tool: Tool = "wheellock"
    uv_sources: bool = True
    # The lock as it stands, for where a tool's own versions differ.
    lock_text: str = ""


class GitRepository(msgspec.Struct, frozen=True):
    """A git repository at a branch, tag or commit. ``url`` has no "git+", and may hold ${VARIABLES}."""

    url: str
    revision: str | None = None
    subdirectory: str = ""


class StatedMetadata(msgspec.Struct, frozen=True):
    """The metadata that a project's files give without a build. What is empty or None is not known."""

    name: str = ""
    version: str = ""
    requires_python: str | None = None
    requires: tuple[str, ...] | None = None
    extras: tuple[str, ...] = ()


class SourceTree(msgspec.Struct, frozen=True):
    """A requirement's source code, which has no hash: either a ``folder`` or a ``repository``."""

    folder: Path | None = None
    stated: StatedMetadata = StatedMetadata()
    # Changes with whatever the folder's dependencies come from.
    fingerprint: str = ""
    repository: GitRepository | None = None
    # Set by complete_inputs.
    commit: str | None = None


class Entry(msgspec.Struct, frozen=True):
    """One requirement, constraint or override."""

    requirement: Requirement
    # How a lock credits it.
    via: str | None = None
    # The file that holds its text, and where: ``span`` leaves out options, comment and quotes.
    path: Path | None = None
    line: int | None = None
    span: tuple[int, int] | None = None
    # A constraint with a URL says where the package comes from, if anything needs it.
    constraint: bool = False
    override: bool = False
    editable: bool = False
    hashes: frozenset[str] = frozenset()
    # The wheel or archive that its URL names, if that is on the disk.
    local: Path | None = None
    tree: SourceTree | None = None
    # All of it as typed, where it has a span.
    text: str | None = None
    # Its path or address as the input spells it, and whether "name @" came before that.
    spelling: str | None = None
    named: bool = True

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)

    @property
    def is_source_tree(self) -> bool:
        return self.tree is not None


class Tie(msgspec.Struct, frozen=True):
    """The one index that a package may come from, on the targets where ``marker`` holds."""

    name: str
    url: str
    marker: Marker | None = None


class UnnamedEntry(msgspec.Struct, frozen=True):
    """A path or address whose package only a download or a build can name. The entry has a stand-in name."""

    entry: Entry


class DynamicProject(msgspec.Struct, frozen=True):
    """A source, such as a setup.py, whose dependencies only its build backend can tell. ``extras`` None means all."""

    path: Path
    extras: tuple[str, ...] | None
    fingerprint: str


class RemoteFile(msgspec.Struct, frozen=True):
    """A requirements file that is included by URL, from a line of ``path``."""

    url: str
    role: Role
    path: Path | None = None
    line: int | None = None


Pending = UnnamedEntry | DynamicProject | RemoteFile


class Inputs(msgspec.Struct):
    """
    The requirements and options of a family. Addresses are as written, and paths are made absolute.

    While anything is ``pending``, ``entries`` is incomplete: ``complete_inputs`` downloads or builds the rest.
    """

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
    # uv's --no-deps: only what the inputs name is pinned.
    no_deps: bool = False
    build_constraints: list[Entry] = []
    ties: list[Tie] = []
    # The addresses of indexes, by the names that uv or Poetry knows them by.
    index_labels: dict[str, str] = {}
    pending: list[Pending] = []
    # Such a file can change unseen, so no digest shows the lock to be fresh.
    has_remote_files: bool = False
    # What completing the inputs has to tell the user.
    warnings: list[Finding] = []
    conventions: Conventions = Conventions(Path(), Path())

    @property
    def named_indexes(self) -> NamedIndexes:
        """For the project as a whole. Of a package's ties for different targets, this has the first."""
        return self._named_indexes(self.ties)

    def named_indexes_for(self, target: Target) -> NamedIndexes:
        return self._named_indexes(tie for tie in self.ties if holds(tie.marker, target.markers()))

    @property
    def is_complete(self) -> bool:
        """Whether nothing is left that takes a download or a build."""
        return not self.pending and not any(entry.tree for entry in self.entries)

    def entries_for(self, target: Target) -> list[Entry]:
        markers = target.markers()
        return [entry for entry in self.entries if holds(entry.requirement.marker, markers)]

    def forbids(self, name: str, *, wheel: bool) -> bool:
        """As in pip, a package's name beats :all:."""
        against, towards = (self.no_binary, self.only_binary) if wheel else (self.only_binary, self.no_binary)
        return name in against or (ALL in against and name not in towards)

    def _named_indexes(self, ties: Iterable[Tie]) -> NamedIndexes:
        first_ties: dict[str, str] = {}
        for tie in ties:
            first_ties.setdefault(tie.name, tie.url)
        return NamedIndexes(
            index_url=self.index_url,
            extra_index_urls=tuple(self.extra_index_urls),
            find_links=tuple(self.find_links),
            trusted_hosts=tuple(self.trusted_hosts),
            no_index=self.no_index,
            ties=tuple(first_ties.items()),
            labels=tuple(self.index_labels.items()),
        )
