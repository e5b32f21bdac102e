"""The lines of a lock that name a folder, a file or a repository."""

from collections.abc import Sequence

from msgspec.structs import replace

from wheellock.core.addresses import without_user
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.inputs.trees import entry_of_line, tree_line


def named(pin: Pin, inputs: Inputs) -> Pin:
    """A line such as "-e ." with the name of the input's entry that it stands for."""
    entry = pin.spelling and entry_of_line(pin.spelling, inputs.entries, inputs.conventions.folder)
    return replace(pin, name=entry.name) if entry else pin


def located(pin: Pin, entries: Sequence[Entry], old: Sequence[Pin], inputs: Inputs) -> Pin:
    """The pin as the lock's tool spells its place, or as the lock has it where that is still the same place."""
    if not (entry := next((each for each in entries if each.requirement.url), None)):
        return pin
    before = next((each for each in old if each.name == pin.name and each.url), None)
    if before and _is_same_place(before, pin, entry, inputs):
        return replace(pin, url=before.url, spelling=before.spelling, editable=before.editable)
    if entry.tree:
        line = tree_line(entry, inputs.conventions.tool)
        url = line.removeprefix("-e ").rpartition(" @ ")[2]
        # With no spelling of its own, the line is written with its extras.
        return replace(pin, url=url, spelling=None if line == f"{pin.name} @ {url}" else line, editable=entry.editable)
    return pin


def _is_same_place(before: Pin, pin: Pin, entry: Entry, inputs: Inputs) -> bool:
    line, tool = before.spelling or str(before), inputs.conventions.tool
    if not entry.tree and not entry.local:
        old, new = (without_user(each.url or "").partition("#")[0] for each in (before, pin))
        return before.url == pin.url if tool == "wheellock" else old == new
    if not entry_of_line(line, [entry], inputs.conventions.folder):
        return False
    if not entry.tree or not entry.tree.repository:
        return before.editable == entry.editable
    # pip-compile keeps a branch as it is typed, and uv pins its commit.
    revision = entry.tree.repository.revision
    names_revision = f"@{revision}" in line if revision else "@" not in (before.url or "").rpartition("/")[2]
    return f"@{entry.tree.commit}" in line or (names_revision and tool != "uv")
