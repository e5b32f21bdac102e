"""Finds the edits that are only half of a change: in a script, in the commands of a job, or in a line of a document."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.branches import pythons_of_closed_chain
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.edit.verdicts import EDITED, LOOK
from wheellock.pythons.recognizers.ci.pipeline import INTERPRETER
from wheellock.pythons.recognizers.text.removals import REMOVAL
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.file_kinds import PROSE, SCRIPT
from wheellock.pythons.syntax.tree import Node, line_end, line_start

_FILE_NAME = re.compile(r"[a-z][-_].*\.[a-z]{2,4}$")
_INSTALLS_WHEEL = r"\bpip3? install .*-cp3\d+-.*\.whl"
_MESSAGE = r"\b(?:echo|print|message|raise|error|exit|die\b|fail|abort)"
_AROUND_PATH = re.compile(r"""[\s"';&|]""")
_GUARD_REACH = 400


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
    if torn := _half_renamed(revision, python) | _messages_of_guards(revision, python) if is_drop else None:
        return torn
    if document.kind is not SCRIPT:
        if is_drop:
            return _installs_still_needed(revision, edited, refused)
        return _commands_of_unfinished_jobs(edited, refused) | _in_unready_jobs(revision, edited)
    # A branch that is left for a dropped Python does no harm.
    least = Role.SUBSET if is_drop else Role.CASE
    needed = next((use for use in refused if _is_needed(use, least)), None)
    if not needed and not is_drop:
        needed = _removal_that_makes_room(revision, edited)
    if needed:
        reason = f"line {needed.line} of this script has to be changed by hand"
        return {use.place.nodes[-1]: reason for use in edited if use.site.role not in (Role.FLOOR, Role.SPECIFIER)}
    return {}


def _is_needed(use: Use, least: Role) -> bool:
    return use.mention.cpython and (use.site.role >= least or use.site.provides)


def _removal_that_makes_room(revision: Revision, edited: Sequence[Use]) -> Use | None:
    """A removal is never copied, and a later command that makes the same path again may fail without it."""
    last_copied = {use.place.between(_AROUND_PATH): use.line for use in sorted(edited, key=lambda use: use.line)}
    for use in (use for use in revision.verdicts if use.site is REMOVAL and not revision.is_cloned(use)):
        path = use.place.between(_AROUND_PATH)
        if "/" in path and last_copied.get(path, 0) > use.line:
            return use
    return None


def _commands_of_unfinished_jobs(edited: Sequence[Use], refused: Sequence[Use]) -> dict[Node, str]:
    """A command that could not be copied for the new Python may be the one that installs it."""
    lines = {scope(use): use.line for use in refused if is_script(use.place) and _is_needed(use, Role.SUSPECT)}
    commands = (use for use in edited if is_script(use.place) and scope(use) in lines)
    return {use.place.nodes[-1]: f"line {lines[scope(use)]} has to be changed by hand" for use in commands}


def _installs_still_needed(revision: Revision, edited: Sequence[Use], refused: Sequence[Use]) -> dict[Node, str]:
    """What installs the dropped Python in a job, while a step that is left alone still runs it."""
    stuck = (use for use in refused if "steps" in use.place.keys and _is_needed(use, Role.SUBSET))
    lines = {scope(use): use.line for use in stuck}
    removed = (use for use in edited if scope(use) in lines and revision.is_removed(use))
    installs = (use for use in removed if use.site is INTERPRETER or " install " in use.place.command)
    return {use.place.nodes[-1]: f"line {lines[scope(use)]} still needs {use.python}" for use in installs}


def _in_unready_jobs(revision: Revision, edited: Sequence[Use]) -> dict[Node, str]:
    """Lists that would give their job a Python for which its commands are not written."""
    held = {}
    rest = [use for use in revision.verdicts if is_script(use.place) and not revision.is_cloned(use)]
    for use in edited:
        if not (use.site.binding and use.series and use.item):
            continue
        for command in (one for one in rest if one.python == use.python and scope(one) is scope(use)):
            if use.site.axis and pythons_of_closed_chain(revision.document, command) >= use.series.members.keys():
                held[use.item] = f"line {command.line} has a branch for each Python, and none for a new one"
            # The Python that is set up last is the one that the job's commands get.
            elif use.site is INTERPRETER and command.place.in_line(_INSTALLS_WHEEL) and not command.series:
                held[use.item] = f"line {command.line} needs {use.python} to be set up last"
    return held


def _half_renamed(revision: Revision, python: Python) -> dict[Node, str]:
    """Labels and paths, such as server-py39.pid, that a line of their job which is left alone names too."""
    left = (use for use, verdict in revision.verdicts.items() if verdict.code == LOOK and use.python == python)
    lines = {(scope(use), use.place.word()): use.line for use in left if _FILE_NAME.search(use.place.word())}
    renamed = ((use, (scope(use), use.place.word())) for use in revision.moved)
    return {use.place.nodes[-1]: f"line {lines[key]} still names {key[1]}" for use, key in renamed if key in lines}


def _messages_of_guards(revision: Revision, python: Python) -> dict[Node, str]:
    """Messages such as "needs Python 3.9+", near a test for the same version that was not understood."""
    held, text = {}, revision.document.text
    moved = {line_start(text, use.mention.start) for use in revision.moved}
    for use in revision.moved:
        if use.site.role is not Role.FLOOR or not searcher(_MESSAGE)(use.place.command + use.place.after):
            continue
        test = re.compile(rf"""^[^#\n]*\bif\b.*(?:<|>=|-lt|LESS)[ "'(]*(?:3[., ]+)?{python.minor}\b""", re.MULTILINE)
        line = line_start(text, use.mention.start)
        tests = test.finditer(text, line_start(text, max(line - _GUARD_REACH, 0)), line + _GUARD_REACH)
        if any(found.start() not in moved for found in tests):
            held[use.place.nodes[-1]] = f"the test near this message still lets {python} pass"
    return held


def _has_stale_twin(revision: Revision, use: Use) -> bool:
    text, start = revision.document.text, use.mention.start
    line = Node(use.place.nodes[-1].kind, line_start(text, start), line_end(text, start))
    edited = {one.mention.start for one, verdict in revision.verdicts.items() if verdict.code == EDITED}
    twins = revision.document.source.index.within(line, use.python)
    return any(twin.start not in edited and not twin.patch and (twin.named or twin.joint == ".") for twin in twins)
