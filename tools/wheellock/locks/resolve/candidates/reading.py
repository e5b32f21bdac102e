"""Gets the metadata of a file or a source tree."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import expand
from wheellock.core.errors import InputError, UsageError
from wheellock.core.requirements import parse_requirement, parse_version
from wheellock.index.client import IndexClient
from wheellock.index.files import File, Listing, file_at, split_filename
from wheellock.index.metadata import Metadata
from wheellock.index.once import Once
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.request import Request

if TYPE_CHECKING:
    from wheellock.locks.builds.builder import Builder


class MetadataReader:
    """The metadata of what a request may lock. Builds run on this machine, under the target's Python."""

    def __init__(self, request: Request, index: IndexClient) -> None:
        self._request, self._index = request, index
        self._declared = _parse_declared(request.rules.declared)
        self._direct: Once[Listing] = Once()
        self._trees: dict[str, Metadata] = {}

    @cached_property
    def builder(self) -> "Builder":
        from wheellock.locks.builds.builder import Builder

        request, cutoff = self._request, parse_cutoff(self._request.rules.exclude_newer)
        return Builder(
            self._index,
            request.target.python,
            self._index.progress,
            constraints=request.inputs.build_constraints,
            allow=(lambda file: not cutoff.excludes(file)) if cutoff else None,
            may_build=request.rules.may_build,
        )

    def completed_request(self, old: Iterable[Pin], *, everywhere: bool = False) -> Request:
        """With whatever its inputs lack that takes a download or a build. A commit among the ``old`` pins is kept."""
        request, upgrade = self._request, self._request.upgrade
        if request.inputs.is_complete:
            return request
        from wheellock.locks.builds.completing import complete_inputs

        kept = {pin.name: pin.url for pin in old if pin.url and not (upgrade.everything or pin.name in upgrade.names)}
        inputs = complete_inputs(request.inputs, request.target, self.builder, kept, everywhere=everywhere)
        return replace(request, inputs=inputs)

    def declared(self, name: str, version: Version) -> Metadata | None:
        """What the `dependencies` setting says that the version's sdist needs."""
        for named, requires in self._declared:
            if canonicalize_name(named.name) == name and named.specifier.contains(version, prereleases=True):
                return Metadata(name, str(version), requires=requires)
        return None

    def stated(self, name: str, version: Version, file: File) -> Metadata:
        """Nothing is built: ``static`` is False where only a build can tell the dependencies."""
        known = None if file.is_wheel else self._trees.get(file.url) or self.declared(name, version)
        metadata = known or self._index.metadata(file)
        return replace(metadata, requires=(), static=True) if self._request.inputs.no_deps else metadata

    def built(self, name: str, file: File) -> Metadata:
        """What a build would give. It is run only if the sdist's scripts are not plain enough to read."""
        metadata = self.from_scripts(file)
        return metadata if metadata.static else self.builder.sdist_metadata(name, file)

    def from_scripts(self, file: File) -> Metadata:
        from wheellock.locks.resolve.candidates.scripts import metadata_from_scripts

        return metadata_from_scripts(self._index, file)

    def may_depend_on_platform(self, file: File) -> bool:
        from wheellock.locks.resolve.candidates.scripts import may_depend_on_platform

        return may_depend_on_platform(self._index, file)

    def direct(self, entry: Entry) -> Listing:
        """The one version at the entry's address. A source tree has a file with no name, and so no hash."""
        read = self._tree if entry.is_source_tree else self._archive
        return self._direct.get((entry.name, entry.requirement.url), lambda: read(entry))

    def _tree(self, entry: Entry) -> Listing:
        file = File("", f"tree:{entry.name} {entry.requirement.url}")
        metadata = self._trees[file.url] = self.builder.tree_metadata(entry)
        return Listing(entry.name, {Version(metadata.version): [file]})

    def _archive(self, entry: Entry) -> Listing:
        file = file_at(entry.local.as_uri() if entry.local else expand(entry.requirement.url or ""))
        version = parse_version(split_filename(file.filename)[1]) if file.is_wheel else None
        metadata = self._index.metadata(file)
        if not (metadata.version or file.is_wheel):
            metadata = self.built(entry.name, file)
        version = version or parse_version(metadata.version)
        if version is None or canonicalize_name(metadata.name) != entry.name:
            message = f"{file.filename} holds {metadata.name} {metadata.version}, not a version of {entry.name}"
            raise InputError("wrong-package", message, entry.path, entry.line, "Correct the name or the address.")
        return Listing(entry.name, {version: [file]})


def _parse_declared(table: Mapping[str, tuple[str, ...]]) -> list[tuple[Requirement, tuple[str, ...]]]:
    """The `dependencies` setting, with keys that name a version first."""
    try:
        for text in (text for requires in table.values() for text in requires):
            parse_requirement(text)
        declared = [(parse_requirement(key), requires) for key, requires in table.items()]
    except ValueError as problem:
        fix = 'Write each as "name==1.0" = ["other>=2"].'
        raise UsageError("settings", f"dependencies: {problem}", fix=fix) from None
    return sorted(declared, key=lambda pair: not pair[0].specifier)
