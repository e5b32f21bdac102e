"""Labels, conditions and exclusions, which on a drop do what the pins and matrices beside them did."""

from collections.abc import Sequence

from wheellock.pythons.edits.revision import Revision
from wheellock.pythons.sites.document import Use
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.table import MATRIX
from wheellock.pythons.syntax.tree import Node, fields

FOLLOWERS = (Role.LABEL, Role.CONDITION, Role.EXCLUSION)


class Leaders:
    """What became of a file's pins and axes, by the nodes that they lie in."""

    def __init__(self, revision: Revision, uses: Sequence[Use]) -> None:
        pins = revision.moved
        self._pin_moved = {node for pin in pins for node in pin.trail}
        self._axis_moved = {node for pin in pins if pin.site.name == MATRIX for node in pin.trail}
        shortened = (use for use in uses if use.site.name == MATRIX and revision.is_removed(use))
        self._axis_shortened = {node for use in shortened for node in use.trail}
        self._text = revision.document.text
        self._record_moved = {(node, self._outline(pin)) for pin in pins for node in pin.trail}

    def moves(self, use: Use) -> bool:
        if use.site.role is Role.LABEL:
            return bool(self._pin_moved)
        if use.site.role is Role.CONDITION:
            job = [node for node in use.trail if node.name][:2][-1]
            return job in self._pin_moved and job not in self._axis_shortened
        if not (place := exclusion(use)):
            return False
        # An exclusion and an inclusion that swap one runner for another of its system move together.
        return place[0] in self._axis_moved or (place[0], self._outline(use)) in self._record_moved

    def _outline(self, use: Use) -> frozenset[tuple[str, str]]:
        """The keys of the record, each with the first word of its value: macos for macos-13."""
        record: dict[str, Node] = next(filter(None, map(fields, reversed(use.trail))), {})
        values = {key: self._text[value.start : value.end].strip("'\"") for key, value in record.items()}
        return frozenset((key, value.partition("-")[0]) for key, value in values.items())


def exclusion(use: Use) -> Sequence[Node]:
    """The matrix, its entry for exclusions, their list and the one that holds the mention; else nothing."""
    depths = (depth for depth, node in enumerate(use.trail) if node.name in ("exclude", "allow_failures"))
    depth = next(depths, None) if use.site.role is Role.EXCLUSION else None
    return use.trail[depth - 1 : depth + 3] if depth else ()
