"""Finds the names that an edit would leave pointing at nothing: those of jobs, of environments and of files."""

import posixpath
from collections.abc import Container, Iterable, Iterator, Sequence

from msgspec import Struct

from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import SharedName, shared_names_of
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.file_kinds import PROSE
from wheellock.pythons.syntax.tree import Node, fields

_NO_REFERENCES = (Role.KEEP, Role.GATE, Role.FLOOR, Role.CEILING, Role.SPECIFIER)


class Breach(Struct, frozen=True):
    """A part of a file that must stay as it was. Without a ``node`` it is the file, which must not be deleted."""

    file: str
    node: Node | None
    reason: str


def names_of_files(files: Iterable[str]) -> Iterator[SharedName]:
    """Any file may name another in full. One that names its folder may leave out the suffix, or the file."""
    for file in files:
        folder, base = posixpath.split(file)
        stem, suffix = posixpath.splitext(base)
        if suffix[1:].isalpha():
            yield SharedName(base, "", file)
        if base == "__init__.py":
            yield SharedName(folder.removeprefix("src/").replace("/", "."), "packages", file)
        elif base == "CMakeLists.txt":
            yield SharedName(posixpath.basename(folder), "add_subdirectory", file)
        elif folder:
            yield SharedName(stem if suffix[1:].isalpha() else base, f"{posixpath.basename(folder)}/".lower(), file)


def is_linked(document: Document, shared: Iterable[SharedName]) -> bool:
    """Whether the file defines a name for a Python, or may use one that another file does."""
    return document.kind is not PROSE and bool(_visible(document, shared))


def breaches(
    edited: Sequence[EditedFile], files_before: Iterable[str], files_after: Iterable[str], change: Addition | Removal
) -> Iterator[Breach]:
    """The files are those that exist once for each Python."""
    shared_before = [*names_of_files(files_before), *(name for one in edited for name in shared_names_of(one.before))]
    shared_after = [*names_of_files(files_after), *(name for one in edited for name in shared_names_of(one.after))]
    documents = {one.before.name: one.before for one in edited}
    for file in (one for one in edited if one.before.kind.parse and one.before.kind is not PROSE):
        defined, remaining = _visible(file.before, shared_before), _visible(file.after, shared_after)
        if not defined:
            continue
        used = _names_used(file.after, change, defined)
        for name, definition in defined.items():
            if name in used and name not in remaining:
                home = documents.get(definition.file)
                nodes = home.definitions[name] if home else [None]
                yield from (Breach(definition.file, node, f"{file.before.name} still uses {name}") for node in nodes)
            renamed = _renamed(name, change, defined)
            if isinstance(change, Removal) and name in remaining and renamed != name and definition.file in documents:
                # What could not be moved keeps its users.
                for node in _users(file.before, change, name):
                    yield Breach(file.before.name, node, f"{name} is still there")
            if (
                renamed in used
                and renamed not in remaining
                and renamed not in _names_used(file.before, change, defined)
            ):
                for node in _users(file.before, change, name):
                    yield Breach(file.before.name, node, f"this needs {name}, and there is no {renamed}")


def _renamed(name: str, change: Addition | Removal, defined: Container[str]) -> str:
    """The name that a copy or a move makes of it. A file may be ahead of the project, and then its newest is copied."""
    if isinstance(change, Removal):
        return respelt(name, change.python, change.successor)
    nearest = max((one for one in change.concerns if one < change.python), default=change.neighbour)
    if (later := respelt(name, change.neighbour, nearest)) != name and later in defined:
        return name
    return respelt(respelt(name, change.neighbour, change.python), nearest, change.python)


def _visible(document: Document, shared: Iterable[SharedName]) -> dict[str, SharedName]:
    own = {name: SharedName(name, "", document.name) for name in document.definitions}
    return own | {
        one.name: one for one in shared if one.command in document.source.lowered or one.file == document.name
    }


def _names_used(document: Document, change: Addition | Removal, defined: dict[str, SharedName]) -> set[str]:
    commands = {one.command for one in defined.values()}
    written = {use.place.word() for use in document.uses(*change.concerns) if _may_refer(use, commands)}
    # Once test-39 is gone, nothing shows its digits to be a Python's, so such names are taken as they are written.
    places = (Place(document.source, mention) for mention in document.candidates(*change.concerns) if not mention.named)
    written |= {place.word() for place in places if place.nodes[-1].is_leaf and place.follows(r"([a-z](\d*-)?|[_/])$")}
    return written.union(*(group.references() for group in document.jobs(change.after)))


def _may_refer(use: Use, commands: set[str]) -> bool:
    """In a TOML file, each table is another tool's, and py39 in one has nothing to do with py39 in the next."""
    place = use.place
    is_apart = place.source.kind.name == "toml" and not any(one in place.source.name + place.path for one in commands)
    return use.site.role not in _NO_REFERENCES and not is_apart


def _users(document: Document, change: Addition | Removal, name: str) -> Iterator[Node]:
    for group in document.jobs(change.before):
        if name in group.references():
            yield from group.nodes
    for use in document.uses(*change.concerns):
        if use.place.word() == name:
            nodes = use.place.nodes
            yield next((node for node in nodes if node is use.item or fields(node)), nodes[-1])
