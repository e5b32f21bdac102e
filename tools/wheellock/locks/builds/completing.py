"""Finishes what reading the inputs had to leave open: whatever takes a download or a build."""

import copy
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import asdict, replace
from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheellock.core.addresses import expand, filename_in, is_local, without_password
from wheellock.core.errors import InputError
from wheellock.core.findings import warning
from wheellock.core.plan import Plan
from wheellock.core.platform import host_platform
from wheellock.core.requirements import holds
from wheellock.core.sizes import human_size
from wheellock.core.target import Target
from wheellock.core.text import decode
from wheellock.index.files import file_at
from wheellock.index.once import Once
from wheellock.locks.builds.builder import Builder, looks_at_python
from wheellock.locks.builds.repositories import Remote
from wheellock.locks.inputs.entries import make_entry, named, parse_repository
from wheellock.locks.inputs.lines import requirement_at
from wheellock.locks.inputs.model import DynamicProject, Entry, Inputs, Pending, RemoteFile, StatedMetadata
from wheellock.locks.inputs.reader import InputReader
from wheellock.locks.inputs.trees import repository_identity
from wheellock.system.interpreters import how_to_get

MOST_REMOTE_FILES = 50
LARGEST_REMOTE_FILE = 16 << 20
_LOOKS_AT_SYSTEM = re.compile(rb"sys\.platform|os\.name|platform\.(?:system|machine)\(")
# All the locks of a run get the same commit, even from a branch that moves meanwhile.
_commits: Once[str] = Once()


def complete_inputs(
    inputs: Inputs, target: Target, builder: Builder, locked: Mapping[str, str | None], *, everywhere: bool = False
) -> Inputs:
    """
    ``locked`` has the URL, by name, of each pin that is not being upgraded: a commit in it is kept.

    Entries whose markers do not hold on the target are passed over, unless the lock is for ``everywhere``.
    """
    if inputs.is_complete:
        return inputs
    own = Inputs(**{field: copy.copy(value) for field, value in asdict(inputs).items()})
    return _Completion(own, target, builder, locked, everywhere).finish()


class _Completion:
    """The work for one target, on its own copy of the inputs."""

    def __init__(
        self, inputs: Inputs, target: Target, builder: Builder, locked: Mapping[str, str | None], everywhere: bool
    ) -> None:
        self._inputs, self._target, self._builder, self._everywhere = inputs, target, builder, everywhere
        self._reader = InputReader(inputs, Plan())
        self._locked = [each for url in locked.values() if url and (each := parse_repository(url))]

    def finish(self) -> Inputs:
        pending, entries = self._inputs.pending, self._inputs.entries
        for each in pending:  # It grows as it is walked.
            self._settle(each)
        pending.clear()
        needed = {entry.name for entry in entries if not (entry.constraint or entry.override)}
        visited: set[int] = set()
        while due := [at for at, each in enumerate(entries) if at not in visited and each.name in needed]:
            visited.update(due)
            for at in due:
                if entries[at].tree and self._applies(entries[at]):
                    entries[at] = self._with_commit(entries[at])
                    needed.update(self._locate_dependencies(entries[at]))
        # A package from an index may yet turn out to need any of the others.
        entries[:] = [self._with_commit(each) if self._applies(each) else each for each in entries]
        return self._inputs

    def _settle(self, pending: Pending) -> None:
        if isinstance(pending, RemoteFile):
            self._fetch(pending)
        elif isinstance(pending, DynamicProject):
            self._build_project(pending)
        elif self._applies(pending.entry):
            entry = self._with_commit(pending.entry)
            self._inputs.entries.append(named(entry, self._name_of(entry)))

    def _applies(self, entry: Entry) -> bool:
        return self._holds(entry.requirement.marker)

    def _holds(self, marker: Marker | None, extras: Iterable[str] = ()) -> bool:
        if not self._everywhere:
            return any(holds(marker, self._target.markers(), extra) for extra in ("", *extras))
        tested = {canonicalize_name(each) for each in re.findall(r'extra == "([^"]+)"', str(marker))}
        return not tested or not tested.isdisjoint(map(canonicalize_name, extras))

    def _fetch(self, remote: RemoteFile) -> None:
        if sum(isinstance(each, RemoteFile) for each in self._inputs.pending) > MOST_REMOTE_FILES:
            message = f"more than the limit of {MOST_REMOTE_FILES} files are included by URL"
            raise InputError("too-deep", message, remote.path, remote.line, "Keep copies in the project.")
        address = without_password(remote.url)
        with self._builder.index.downloads.whole(file_at(expand(remote.url))) as stream:
            data = stream.read(LARGEST_REMOTE_FILE + 1)
        if len(data) > LARGEST_REMOTE_FILE:
            message = f"{address} is over the limit of {human_size(LARGEST_REMOTE_FILE)} for a requirements file"
            raise InputError("too-large", message, remote.path, remote.line, "Check that this is the file you meant.")
        try:
            self._reader.read_remote_file(remote, decode(Path(filename_in(address)), data))
        except InputError as problem:
            found = problem.finding
            if found.path == remote.path:
                raise
            place = f"{address}, line {found.line}" if found.line else address
            raise InputError(found.code, f"{place}: {found.message}", remote.path, remote.line, found.fix) from None

    def _build_project(self, project: DynamicProject) -> None:
        from wheellock.locks.inputs.projects.metadata import built_declarations

        metadata = self._builder.folder_metadata(project.path.parent, project.fingerprint, StatedMetadata())
        built = built_declarations(metadata.name, metadata.requires, metadata.extras, project.path)
        self._reader.projects.add_dependencies(project.path, project.extras, built)
        self._warn_if_built_elsewhere(project.path.parent)

    def _warn_if_built_elsewhere(self, folder: Path) -> None:
        script, python = folder / "setup.py", self._builder.nearest_interpreter.python
        is_foreign = self._everywhere or self._target.platform.family != host_platform()
        if is_foreign and script.is_file() and _LOOKS_AT_SYSTEM.search(script.read_bytes()):
            message = f"the build looks at the system, and told its dependencies on {host_platform()} alone"
            fix = "Give such dependencies markers, as in \"colorama; sys_platform == 'win32'\", or lock on the target."
            self._inputs.warnings.append(warning("built-elsewhere", message, script, fix=fix))
        if python != self._target.python and looks_at_python(folder):
            message = f"the build looks at the Python version, and ran under {python}, not {self._target.python}"
            place = script if script.is_file() else folder
            self._inputs.warnings.append(
                warning("built-elsewhere", message, place, fix=how_to_get(self._target.python))
            )

    def _name_of(self, entry: Entry) -> str:
        if entry.tree:
            return self._builder.tree_metadata(entry).name
        file = file_at(entry.local.as_uri() if entry.local else expand(entry.requirement.url or ""))
        return self._builder.index.metadata(file).name or self._builder.sdist_metadata("NAME", file).name

    def _with_commit(self, entry: Entry) -> Entry:
        if not (entry.tree and (repository := entry.tree.repository)) or entry.tree.commit:
            return entry
        same = (each for each in self._locked if repository_identity(each) == repository_identity(repository))
        locked = next((each.revision for each in same), None)
        key = self._builder.index, repository, locked
        commit = _commits.get(key, lambda: Remote(entry, repository).commit(locked))
        return replace(entry, tree=replace(entry.tree, commit=commit))

    def _locate_dependencies(self, entry: Entry) -> set[str]:
        """Gives their names. A source tree may name its own dependencies by URL, as pip and uv allow."""
        assert entry.tree
        stated = entry.tree.stated.requires
        requires = self._builder.tree_metadata(entry).requires if stated is None else stated
        listed = (requirement_at(text, entry.path, entry.line, "Correct it in that project.") for text in requires)
        needed = [each for each in listed if self._holds(each.marker, entry.requirement.extras)]
        if entry.tree.folder and stated is None:
            self._warn_if_built_elsewhere(entry.tree.folder)
        located = {each.name for each in self._inputs.entries if each.requirement.url and self._applies(each)}
        for each in needed:
            if each.url and _may_name(entry, each.url) and canonicalize_name(each.name) not in located:
                text = f"{each.name}[{','.join(sorted(each.extras))}] @ {each.url}"
                found = make_entry(text, entry.tree.folder or self._inputs.conventions.folder, entry.path, entry.line)
                self._reader.projects.add_entry(replace(found, constraint=True))
        return {canonicalize_name(each.name) for each in needed}


def _may_name(dependant: Entry, url: str) -> bool:
    """A variable is never filled in for a package's metadata, and only a local project may point to this disk."""
    is_ours = dependant.tree is not None and dependant.tree.folder is not None
    return "${" not in url and (is_ours or not is_local(url))
