"""What becomes of the mentions that a drop does not remove: floors and pins move, and labels follow them."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.followers import FOLLOWERS, Leaders, exclusion, scope, without_decided_part
from wheellock.pythons.edit.rules.loss import Loss
from wheellock.pythons.edit.rules.mirrors import mirrors
from wheellock.pythons.edit.rules.obstacles import PINS, Obstacles, has_pypy
from wheellock.pythons.edit.rules.old_pins import old_pins
from wheellock.pythons.edit.rules.remarks import has_reason
from wheellock.pythons.edit.rules.shortening import has_twin
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import LEFT, LOOK
from wheellock.pythons.recognizers.builders.docker import is_tag_with_other_release
from wheellock.pythons.recognizers.runners.tox import CI_MAP
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Kind, Node, entries, fields, innermost_entry

_STAYING = (Role.LOOK, Role.SUSPECT, Role.CASE)
# One that jobs get by default, by an alias or from a template.
_SHARED_IMAGE = r"^(([._][^.]*|defaults?|executors|aliases|anchors)\.(.*\.)?)?image(\.name)?$"


class Moving:
    """Gives the successor what only the lost Python had, in a project that has these ``files``."""

    def __init__(self, loss: Loss, files: Collection[str]) -> None:
        self._loss, self.python, self.successor = loss, loss.python, loss.successor
        self._obstacles = Obstacles(loss.python, loss.successor, files, loss.has_heir)

    def settle_all(self, revision: Revision, uses: Sequence[Use]) -> None:
        """First what chooses a Python, then what only runs it, then what describes it."""
        for use in filter(revision.is_open, uses):
            self._hold_if_its_key_is_taken(revision, use)
        pending = [
            use for use in filter(revision.is_open, uses) if use.site.role < Role.SKIP or not revision.hold_back(use)
        ]
        obstacles = {
            use: why for use in pending if use.site.role in PINS and (why := self._obstacles.to_moving(revision, use))
        }
        staying = {use.place.word() for use in pending if use.site.role in _STAYING and not use.series}
        for use in (use for use in pending if use.site.role in PINS and "_" in use.place.word()):
            if use.place.word() in staying and use.mention.named:
                obstacles[use] = f"another line, which is left alone, uses the name {use.place.word()} too"
        stuck = self._spread(obstacles, pending)
        for use in pending:
            if use in obstacles:
                revision.say(use, LOOK, f"{use.site.name}: {obstacles[use]}")
            elif use.site.role not in FOLLOWERS:
                self._settle(revision, use)
        if followers := [use for use in pending if use.site.role in FOLLOWERS]:
            leaders = Leaders(revision, uses, stuck, self.successor)
            for use in filter(revision.is_open, followers):
                self._settle_follower(revision, use, leaders)

    def _hold_if_its_key_is_taken(self, revision: Revision, use: Use) -> None:
        """An entry that is named after the Python cannot move to a name that its record already has."""
        nodes = use.place.nodes
        if use.site is CI_MAP and (key := nodes[-1].name):
            name = respelt(key, self.python, self.successor)
            rivals = (other for other in nodes[-2].children if other.name == name and other is not nodes[-1])
            if any(not revision.removes([nodes[-2], other]) for other in rivals):
                revision.corrections.hold[nodes[-1]] = f"{key} runs something that {name} does not"
        if len(nodes) < 3 or not nodes[-2].name or nodes[-2].children[0] is not nodes[-1] or use.site.role not in PINS:
            return
        name = respelt(nodes[-2].name, self.python, self.successor)
        rivals = (other for other in nodes[-3].children if other.name == name and other is not nodes[-2])
        if nodes[-3].kind is Kind.RECORD and any(not revision.removes([nodes[-3], other]) for other in rivals):
            revision.corrections.hold[nodes[-2]] = f"{nodes[-2].name} does something that {name} does not"

    def _spread(self, obstacles: dict[Use, str], pending: Sequence[Use]) -> set[Node]:
        """What stays keeps the rest of its record, and what runs it. Gives the jobs and files that keep the Python."""
        pins = [use for use in pending if use.site.role in PINS]
        staying = [use for use in pending if use in obstacles or use.site.provides]
        stuck = {scope(use) for use in staying if use.mention.cpython}
        if any(use.place.under(_SHARED_IMAGE) for use in staying):
            stuck |= {scope(use) for use in pins} - {scope(use) for use in pins if _chooses_python(use)}
        for use in (use for use in pins if use.site.incidental and scope(use) in stuck):
            obstacles.setdefault(use, f"this uses the {self.python} that another line still provides")
        fixed = {_record_of(use) for use in (*staying, *obstacles)} - {None}
        for use in (use for use in pins if _record_of(use) in fixed):
            obstacles.setdefault(use, f"another value of this record has to stay at {self.python}")
        return stuck

    def _settle(self, revision: Revision, use: Use) -> None:
        role, name, line = use.site.role, use.site.name, Python(*self.successor.version)
        if role is Role.SPECIFIER:
            self._narrow(revision, use)
        elif role is Role.FLOOR and not use.mention.cpython and not has_pypy(use, self.successor):
            revision.say(use, LOOK, f"{name}: {use.place.word()} is too old for the project now")
        elif role is Role.FLOOR and self._loss.raises_floor and self.successor > self.python:
            self._raise_floor(revision, use, line)
        elif role is Role.CEILING and self.successor < self.python and not use.is_exclusive:
            revision.move(use, line)
        elif role in PINS:
            self._move_pin(revision, use)
        elif mirrors(use, self._loss.before):
            revision.say(use, LOOK, f"still names {self.python}: these versions are the project's Pythons too")
        elif role in (Role.KEEP, Role.GATE, Role.FLOOR, Role.SKIP):
            revision.say(use, LEFT, name)
        else:
            revision.say(use, LOOK, f"still names {self.python}: {name}")

    def _move_pin(self, revision: Revision, use: Use) -> None:
        revision.move(use, self.successor, use.mention.first_release)
        moved = f"{use.site.name}: moved to {self.successor}"
        if pins := old_pins(use, self.successor):
            message = f"{moved}, and its {listing(pins)} may be too old for that"
            revision.say(use, LOOK, message, "Raise what does not install.")
        elif has_reason(use):
            revision.say(use, LOOK, f"{moved}, though a comment says why it was {self.python}")
        elif is_tag_with_other_release(use.place):
            revision.say(use, LOOK, f"{moved}, though no image {use.place.word(self.successor)} may have been built")

    def _raise_floor(self, revision: Revision, use: Use, line: Python) -> None:
        """Of a range such as 3.9-3.10, only its end is left."""
        start, end = use.mention.start, use.mention.end
        if use.mention.joint and (to := re.match(rf"( ?- ?| to )(?={re.escape(line.dotted)}\b)", use.place.after)):
            revision.rewrite(use, Edit(start, end + to.end()), f"removed {self.python}")
        else:
            revision.move(use, line, use.mention.first_release)

    def _narrow(self, revision: Revision, use: Use) -> None:
        old = use.place.specifier
        assert old
        if self.successor < self.python:
            new = old.ending_at(self.successor) if len(old.admitted) > 1 else old
        else:
            starts_here = old.floor and old.floor.version == self.python.version
            new = (
                old.starting_at(self.successor)
                if self._loss.raises_floor or (starts_here and use.site.declares)
                else old
            )
        if str(new) == str(old):
            revision.say(use, LEFT, use.site.name)
        elif self.successor > self.python and new.admits(self.python):
            revision.say(use, LOOK, f"{use.site.name}: its lower bound is not in this string, so raise it by hand")
        else:
            revision.rewrite(use, Edit(old.start, old.end, str(new)), f"no longer admits {self.python.dotted}")
            if use.site.declares and "/" in revision.document.name and old.floor and old.floor < self.python:
                message = (
                    f"raised from {old.floor} to {self.successor}, though this package may have Pythons of its own"
                )
                revision.say(use, LOOK, f"{use.site.name}: {message}", "If it has, add it to sites.exclude.")

    def _settle_follower(self, revision: Revision, use: Use, leaders: Leaders) -> None:
        place, siblings = exclusion(use), use.series.members if use.series else {}
        obstacle = self._obstacles.to_moving(revision, use)
        is_still_run = leaders.is_stuck(use) or (obstacle and not use.mention.cpython)
        successor_is_excluded = place and self.successor in siblings
        if leaders.moves(use) and not successor_is_excluded and not obstacle:
            revision.move(use, self.successor, use.mention.first_release)
        elif not is_still_run and leaders.is_gone(use) and (edit := without_decided_part(use)):
            revision.rewrite(use, edit, f"removed {self.python}")
        elif not place and not use.place.is_python:
            revision.say(use, LEFT, use.site.name)
        elif not place or place[-2].kind is not Kind.LIST or is_still_run:
            revision.say(use, LOOK, f"still names {self.python}: {use.site.name}")
        elif use.series and use.item and use.item is not place[-1] and has_twin(use, use.series, self.successor):
            revision.remove(use.series.parent, use.item)
        else:
            revision.prune(place)


def _chooses_python(use: Use) -> bool:
    return not use.site.incidental or use.place.key == "image"


def _record_of(use: Use) -> Node | None:
    """The record of a matrix, or flat one of another list, that holds the mention. Else its block of variables."""
    pairs, is_record = pairwise(use.place.nodes), entries if use.place.under(r"\bmatrix\.include\.") else fields
    record = next((item for parent, item in pairs if parent.kind is Kind.LIST and is_record(item)), None)
    return record or innermost_entry(use.place.nodes, "env", "global", "variables")
