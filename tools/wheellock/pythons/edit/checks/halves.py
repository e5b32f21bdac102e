"""Finds the edits that are only half of a change: in a script, in the commands of a job, or in a line of a document."""

from collections.abc import Sequence

from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.edit.verdicts import EDITED, LOOK
from wheellock.pythons.recognizers.text.shell import is_script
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
    refused = [use for use, verdict in revision.verdicts.items() if verdict.code == LOOK and use.python == python]
    if not is_drop:
        # Nothing will download or install the new Python as this does its neighbour.
        refused += (use for use in revision.verdicts if use.site.provides and use.python == python)
    if document.kind is not SCRIPT:
        return {} if is_drop else _commands_of_unfinished_jobs(edited, refused)
    # A branch that is left for a dropped Python does no harm.
    least = Role.SUBSET if is_drop else Role.CASE
    if needed := next((use for use in refused if _is_needed(use, least)), None):
        reason = f"line {needed.line} of this script has to be changed by hand"
        return {use.place.nodes[-1]: reason for use in edited if use.site.role not in (Role.FLOOR, Role.SPECIFIER)}
    return {}


def _is_needed(use: Use, least: Role) -> bool:
    return use.mention.cpython and (use.site.role >= least or use.site.provides)


def _commands_of_unfinished_jobs(edited: Sequence[Use], refused: Sequence[Use]) -> dict[Node, str]:
    """A command that could not be copied for the new Python may be the one that installs it."""
    lines = {scope(use): use.line for use in refused if is_script(use.place) and _is_needed(use, Role.SUSPECT)}
    commands = (use for use in edited if is_script(use.place) and scope(use) in lines)
    return {use.place.nodes[-1]: f"line {lines[scope(use)]} has to be changed by hand" for use in commands}


def _has_stale_twin(revision: Revision, use: Use) -> bool:
    text, start = revision.document.text, use.mention.start
    line = Node(use.place.nodes[-1].kind, line_start(text, start), line_end(text, start))
    edited = {one.mention.start for one, verdict in revision.verdicts.items() if verdict.code == EDITED}
    twins = revision.document.source.index.within(line, use.python)
    return any(twin.start not in edited and not twin.patch and (twin.named or twin.joint == ".") for twin in twins)
