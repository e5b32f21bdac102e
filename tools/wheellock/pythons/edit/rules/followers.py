"""Labels, conditions and exclusions, which on a drop do what the pins and matrices beside them did."""

import re
from collections.abc import Collection, Sequence

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.remarks import is_in_workaround_step
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.naming import SIDE_WORK
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.tree import Node, innermost_entry, innermost_fields, innermost_record, line_start

FOLLOWERS = (Role.LABEL, Role.CONDITION, Role.EXCLUSION)
_IS, _IS_NOT = (rf"matrix\.[\w.-]+\ *{sign}\ *'[\w.-]+'" for sign in ("==", "!="))
_DECIDED_PART = re.compile(
    rf"""\s* \|\| \s* {_IS} (?= \s* (?:\) | \|\| | \}}\}} | \Z) )   # After another, and not before &&.
    | \s* && \s* {_IS_NOT}
    | (?<=[(:{{]\ |.\() (?: {_IS}\ *\|\| | {_IS_NOT}\ *&& ) \ *    # The first.""",
    re.VERBOSE,
)
_CALL_IN_BRACKET = re.compile(r"(?<=[! ])\((\w+\([^()]*\))\Z")


class Leaders:
    """What became of a file's pins and axes, by the nodes that they lie in. ``stuck`` scopes keep the old Python."""

    def __init__(self, revision: Revision, uses: Sequence[Use], stuck: Collection[Node], successor: Python) -> None:
        pins = revision.moved
        self._pin_moved = {node for pin in pins for node in pin.trail}
        # PyPy's item may move while CPython's is removed.
        self._axis_moved = {(node, pin.mention.cpython) for pin in pins if pin.site.axis for node in pin.trail}
        # Travis has its axes at the top of the file.
        self._top_keys_moved = {pin.place.path for pin in pins if pin.site.binding and len(pin.place.keys) == 1}
        shortened = (use for use in uses if use.site.axis and revision.is_removed(use))
        self._axis_shortened = {node for use in shortened for node in use.trail}
        successors = (use for use in revision.document.uses(successor) if use.python == successor and use.site.binding)
        self._with_successor = {scope(use) for use in successors if use.place.under(r"\bmatrix\.")}
        conditions = (use for use in revision.document.uses(successor) if use.site.role is Role.CONDITION)
        self._picks_of_successor = [use for use in conditions if use.place.follows(r"==\s*'[\w-]*$")]
        held = (use for use in uses if not revision.corrections.hold.keys().isdisjoint(use.place.nodes))
        self._stuck = {*stuck, *map(scope, held)}
        self._source = revision.document.source
        self._conditions = [use for use in uses if use.site.role is Role.CONDITION and use.mention.cpython]
        jobs = {innermost_record(pin.place.nodes) for pin in pins if pin.place.under(r"\binclude\.")}
        labels = (use for use in uses if use.place.key == "name" and innermost_record(use.place.nodes) in jobs)
        self._labels_of_moved_jobs = {use.place.line.strip("- ") for use in labels}
        self._record_moved = {(node, self._outline(pin)) for pin in pins for node in pin.trail}

    def is_stuck(self, use: Use) -> bool:
        return scope(use) in self._stuck and scope(use) not in self._axis_shortened

    def is_gone(self, use: Use) -> bool:
        """Whether it is a condition on a Python that its job's matrix no longer has."""
        return use.site.role is Role.CONDITION and scope(use) in self._axis_shortened

    def moves(self, use: Use) -> bool:
        if self.is_stuck(use):
            return False
        if use.site.role is Role.LABEL:
            record = innermost_record(use.place.nodes)
            if own := [one for one in self._conditions if innermost_record(one.place.nodes) is record]:
                return self.moves(own[0])
            # One that does not say whose version it gives needs a pin in its own job.
            return bool(self._pin_moved) if use.place.is_python else scope(use) in self._pin_moved
        if use.site.role is Role.CONDITION and not use.mention.cpython:
            return (scope(use), False) in self._axis_moved
        if use.site.role is Role.CONDITION:
            # Moved, it would apply to the jobs that the successor has already.
            if scope(use) in self._axis_shortened or scope(use) in self._with_successor:
                return self._picks_one_python(use) or self._is_other_arm(use)
            return scope(use) in self._pin_moved
        if not (place := exclusion(use)):
            return False
        # An exclusion and an inclusion that swap one runner for another of its system move together.
        matrix = place[-4]
        follows_axis = (matrix, use.mention.cpython) in self._axis_moved or use.place.key in self._top_keys_moved
        is_named_after_job = use.place.line.strip("- ") in self._labels_of_moved_jobs
        return follows_axis or is_named_after_job or (matrix, self._outline(use)) in self._record_moved

    def _picks_one_python(self, use: Use) -> bool:
        """Whether a condition gives one job of a matrix work that some Python must do, rather than a workaround."""
        step = innermost_record(use.place.nodes)
        # What it shares with PyPy is a workaround.
        is_negated_or_shared = re.search(r"!\s*\(|'pypy[^&]*\|\|", _condition(use))
        if not step or not use.place.follows(r"==\s*'[\w-]*$") or is_negated_or_shared:
            return False
        if self._has_step_for_successor(use) or is_in_workaround_step(use):
            return False
        words = " ".join(self._source.value(leaf) for _, leaf in step.leaves())
        return step in self._pin_moved or bool(searcher(SIDE_WORK)(words))

    def _has_step_for_successor(self, use: Use) -> bool:
        """Whether the next step or the one before picks the successor, so that the steps share the Pythons out."""
        entry = innermost_entry(use.place.nodes, "steps")
        if not entry:
            return False
        steps = entry.children[-1]
        rivals = (one for one in self._picks_of_successor if steps.holds(one.mention.start))
        return any(abs(steps.index_at(one.mention.start) - steps.index_at(use.mention.start)) == 1 for one in rivals)

    def _is_other_arm(self, use: Use) -> bool:
        """Whether it is the != of a step next to one whose == moves. Else the successor would run both."""
        step = innermost_record(use.place.nodes)
        siblings = innermost_entry(use.place.nodes, "steps")
        if not step or not siblings or not use.place.follows(r"!=\s*'[\w-]*$"):
            return False
        steps = siblings.children[-1]
        picks = (one for one in self._conditions if steps.holds(one.mention.start) and self._picks_one_python(one))
        return any(abs(steps.index_at(one.mention.start) - steps.index_at(step.start)) == 1 for one in picks)

    def _outline(self, use: Use) -> frozenset[tuple[str, str]]:
        """The keys of the record, each with the first word of its value: macos for macos-13."""
        record = innermost_fields(use.trail)
        return frozenset((key, self._source.value(value).partition("-")[0]) for key, value in record.items())


def is_negated_condition(use: Use) -> bool:
    return use.site.role is Role.CONDITION and use.place.follows(r"(!=\s*|!\s*(startsWith|contains)\([^()]*)'\w*$")


def without_decided_part(use: Use) -> Edit | None:
    """Takes ``|| matrix.python == '3.9'`` or ``&& matrix.python != '3.9'`` out of a longer condition."""
    entry = innermost_entry(use.place.nodes, "if")
    if not entry or len(use.place.source.index_for(use.mention).within(entry, use.python)) > 1:
        return None
    for found in _DECIDED_PART.finditer(use.place.source.text, entry.start, entry.end):
        if found.start() < use.mention.start < found.end():
            return _without_brackets(use.place.source.text, found) or Edit(*found.span())
    return None


def _without_brackets(text: str, removed: re.Match[str]) -> Edit | None:
    """Where all that is left within a pair of them is one call, as in !(startsWith(matrix.python, 'pypy'))."""
    call = _CALL_IN_BRACKET.search(text, line_start(text, removed.start()), removed.start())
    return Edit(call.start(), removed.end() + 1, call[1]) if call and text.startswith(")", removed.end()) else None


def _condition(use: Use) -> str:
    """Its text up to the mention, which may take several lines."""
    entry = innermost_entry(use.place.nodes, "if", "condition") or use.place.nodes[-1]
    return use.place.source.text[entry.start : use.mention.start]


def scope(use: Use) -> Node:
    """The job that the mention lies in, or else its file."""
    nodes = use.place.nodes
    named = [node for node in nodes if node.name]
    if use.place.source.kind.name != "yaml" or not named:
        return nodes[0]
    return named[:2][-1] if named[0].name == "jobs" else named[0]


def exclusion(use: Use) -> Sequence[Node]:
    """The trail down to the exclusion: it ends with the matrix, its entry, their list and the item. Else nothing."""
    depths = (
        depth for depth, node in enumerate(use.trail) if node.name in ("exclude", "allow_failures", "adjustments")
    )
    depth = next(depths, None) if use.site.role is Role.EXCLUSION else None
    return use.trail[: depth + 3] if depth and len(use.trail) > depth + 2 else ()
