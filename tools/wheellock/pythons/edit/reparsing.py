"""Checks by a second parse that an edit changed no value but those that it was meant to."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.file_kinds import SCRIPT
from wheellock.pythons.syntax.lines import split_lines
from wheellock.pythons.syntax.nesting import is_well_nested
from wheellock.pythons.syntax.tree import Kind, Node

# A leaf's text, and the number of records that it lies in.
_Value = tuple[int, str]


def keeps_the_rest(before: Source, edits: Sequence[Edit], after: Source) -> bool:
    """Every value that no edit touches must still be there, in order and as deep as before, and no key twice."""
    if before.kind is SCRIPT and not is_well_nested(after.text) and is_well_nested(before.text):
        return False
    old, new = _differing(before, before.root, after, after.root)
    if _repeated_keys(new) > _repeated_keys(old):
        return False
    values = _readings(after.text, new)
    return all(value in values for value in _untouched(before.text, old, edits))


def _differing(before: Source, old: Node, after: Source, new: Node) -> tuple[Node, Node]:
    """The two trees without the parts that stand in the same place and are spelt alike, as most of a file is."""
    if old.kind is not new.kind or not old.children or len(old.children) != len(new.children):
        return old, new
    # Keys that are named after a version are kept, to be counted.
    pairs = [
        _differing(before, one, after, other)
        for one, other in zip(old.children, new.children, strict=True)
        if before.text[one.start : one.end] != after.text[other.start : other.end] or "3" in one.name
    ]
    return replace(old, children=[one for one, _ in pairs]), replace(new, children=[other for _, other in pairs])


def _untouched(text: str, root: Node, edits: Sequence[Edit]) -> Iterator[_Value]:
    pending = sorted(edits, reverse=True)
    for depth, leaf in root.leaves():
        while pending and pending[-1].end < leaf.start:
            pending.pop()
        if not pending or pending[-1].start > leaf.end:
            yield depth, text[leaf.start : leaf.end]


def _readings(text: str, root: Node) -> Iterator[_Value]:
    """A string is split into lines only while it names a version, which an edit may have ended."""
    for depth, leaf in root.leaves():
        yield depth, text[leaf.start : leaf.end]
        if text.find("\n", leaf.start, leaf.end) >= 0:
            yield from ((depth, text[line.start : line.end]) for line in split_lines(text, leaf.start, leaf.end))


def _repeated_keys(node: Node) -> int:
    """Counts those that are named after a version, of which the last would hide the others."""
    keys = [child.name for child in node.children if "3" in child.name] if node.kind is Kind.RECORD else []
    return len(keys) - len(set(keys)) + sum(_repeated_keys(child) for child in node.children if child.children)
