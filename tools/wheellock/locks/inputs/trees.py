"""How a lock holds a folder or a repository."""

import re
from collections.abc import Collection, Container, Iterable
from pathlib import Path

from wheellock.core.addresses import is_local, is_remote, local_path, without_password, without_user
from wheellock.core.errors import InputError
from wheellock.core.paths import normal, relative
from wheellock.locks.inputs.entries import location_in, parse_repository
from wheellock.locks.inputs.model import Entry, GitRepository, Inputs, Tool, UnnamedEntry


def refuse_unhashable(inputs: Inputs, pinned_names: Container[str] = (), omitted: Collection[str] = ()) -> None:
    """For a lock with hashes. A constraint's source tree matters only once its package is among ``pinned_names``."""
    # One that has no name yet may turn out to be omitted.
    unnamed = (each.entry for each in inputs.pending if isinstance(each, UnnamedEntry) and not omitted)
    for entry in (*inputs.entries, *unnamed):
        is_locked = entry.name in pinned_names or not (entry.constraint or entry.override)
        if entry.tree and is_locked and entry.name not in omitted:
            kind = "a directory" if entry.tree.folder else "a version control"
            kind = "an editable" if entry.editable else kind
            message = f"{kind} requirement cannot be hashed, so pip would refuse the lock"
            fix = "Lock with --no-hashes; or build a wheel or an archive of it and name that, as `name @ address`."
            raise InputError("unhashable", message, entry.path, entry.line, fix)


def tree_line(entry: Entry, tool: Tool, extras: Iterable[str] = ()) -> str:
    """The lock's line for a source tree, without a marker, as that tool spells it; but never a path of this machine."""
    assert entry.tree
    assert entry.spelling
    listed = (", " if tool == "uv" else ",").join(sorted(extras))
    name = f"{entry.name}[{listed}]" if listed else entry.name
    if repository := entry.tree.repository:
        revision = repository.revision if tool == "pip-compile" else entry.tree.commit
        address = _address(repository, revision, entry.spelling, keep_egg=entry.editable or tool == "uv")
        if entry.editable and tool != "uv":
            return f"-e {address}" if "egg=" in address else f"-e {name} @ {address}"
        return f"{name} @ {address}"
    if entry.editable:
        return f"-e {entry.spelling}"
    # pip reads a path after a name only as a URL.
    return f"{name} @ {entry.spelling}" if entry.named and entry.spelling.startswith("file:") else entry.spelling


def entry_of_line(text: str, entries: Iterable[Entry], folder: Path) -> Entry | None:
    """The entry that a lock's line stands for, such as "-e ." or "./dist/app.whl". Paths start at ``folder``."""
    location = location_in(re.sub(r"^(?:-e|--editable)[= ]*", "", text)) or ""
    located = [entry for entry in entries if entry.spelling]
    if repository := parse_repository(location):
        return next((each for each in located if each.tree and _same(each.tree.repository, repository)), None)
    if same := next((each for each in located if each.spelling == location), None):
        return same
    places = {place: each for each in located if (place := each.local or (each.tree and each.tree.folder))}
    if not is_local(location):
        return None
    written = local_path(location.partition("#")[0])
    found, is_absolute = places.get(normal(folder / written)), location.startswith(("/", "file:/"))
    if found or not is_absolute:
        return found
    # pip-compile writes the whole path on the machine where it ran. The longest end in common tells which is meant.
    ends = {Path(relative(place, folder).replace("../", "")).parts: each for place, each in places.items()}
    fitting = [parts for parts in ends if written.parts[len(written.parts) - len(parts) :] == parts]
    return ends[max(fitting, key=len)] if fitting else None


def _address(repository: GitRepository, revision: str | None, spelling: str, *, keep_egg: bool) -> str:
    url = without_password(repository.url) if is_remote(repository.url) else repository.url
    fragments = [each for each in spelling.partition("#")[2].split("&") if each and (keep_egg or "egg=" not in each)]
    prefix = "git+" if spelling.lower().startswith("git+") else ""
    address = f"{prefix}{url}@{revision}" if revision else prefix + url
    return f"{address}#{'&'.join(fragments)}" if fragments else address


def _same(one: GitRepository | None, other: GitRepository) -> bool:
    return one is not None and repository_identity(one) == repository_identity(other)


def repository_identity(repository: GitRepository) -> tuple[str, str]:
    """Equal for every spelling of one project in one repository, at any revision."""
    return without_user(repository.url).rstrip("/").removesuffix(".git"), repository.subdirectory
