"""Finds the edits that are only half of a change: in a script, or in a line of a document."""

from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.verdicts import EDITED, LOOK
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.syntax.file_kinds import PROSE, SCRIPT
from wheellock.pythons.syntax.tree import Node, line_end, line_start


def half_done(revision: Revision, change: Addition | Removal) -> dict[Node, str]:
    """The nodes to leave alone, with why."""
    document, is_drop = revision.document, isinstance(change, Removal)
    python = change.python if isinstance(change, Removal) else change.neighbour
    edited = [use for use, verdict in revision.verdicts.items() if verdict.code == EDITED]
    if document.kind is PROSE and is_drop:
        reason = f"its line would still say {python} elsewhere"
        return {use.place.nodes[-1]: reason for use in revision.moved if _has_stale_twin(revision, use)}
    if document.kind is not SCRIPT or not edited:
        return {}
    refused = (use for use, verdict in revision.verdicts.items() if verdict.code == LOOK and use.python == python)
    # A branch that is left for a dropped Python does no harm.
    least = Role.SUBSET if is_drop else Role.CASE
    if needed := next((use for use in refused if use.site.role >= least and use.mention.cpython), None):
        reason = f"line {needed.line} of this script has to be changed by hand"
        return {use.place.nodes[-1]: reason for use in edited if use.site.role not in (Role.FLOOR, Role.SPECIFIER)}
    return {}


def _has_stale_twin(revision: Revision, use: Use) -> bool:
    text, start = revision.document.text, use.mention.start
    line = Node(use.place.nodes[-1].kind, line_start(text, start), line_end(text, start))
    edited = {one.mention.start for one, verdict in revision.verdicts.items() if verdict.code == EDITED}
    twins = revision.document.source.index.within(line, use.python)
    return any(twin.start not in edited and not twin.patch and (twin.named or twin.joint == ".") for twin in twins)
