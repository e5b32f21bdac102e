"""What dropping a Python does to one file: lists shrink, floors and pins move, and labels follow."""

import re
from collections.abc import Collection, Sequence

from wheellock.core.python import Python
from wheellock.pythons.edits.followers import FOLLOWERS, Leaders, exclusion
from wheellock.pythons.edits.redundancy import Redundancy
from wheellock.pythons.edits.revision import DEAD, EDITED, LEFT, LOOK, Revision
from wheellock.pythons.sites.document import Use
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.table import CLASSIFIERS, PIN, REQUIRES_PYTHON, TOOL_TARGET, TOX
from wheellock.pythons.syntax.tree import Kind, innermost_record

_LISTS = (Role.LIST, Role.CHOICE, Role.CASE, Role.LABEL, Role.CONDITION, Role.FLOOR)
_NOT_IN_NAMES = re.compile(r"[^\w.-]")


class Removal:
    def __init__(self, python: Python, supported: Sequence[Python], files: Collection[str]) -> None:
        remaining = [other for other in supported if other != python]
        self.python = python
        self._file_names = {name.rpartition("/")[2] for name in files}
        versions = sorted({other.version for other in remaining} - {python.version})
        later = [version for version in versions if version > python.version]
        version = later[0] if later else versions[-1] if versions else (python.major, python.minor + 1)
        self.successor = Python(*version, python.free_threaded)
        self._can_move = not python.free_threaded or bool(later) or self.successor in remaining
        # A release line lives on while its other build, with or without the GIL, is supported.
        self.line_ends = not any(other.version == python.version for other in remaining)
        self.line_ends &= not python.free_threaded or python in supported
        self.raises_floor = self.line_ends and not any(other < python for other in remaining)
        # The target of a linter often lags behind the floor by a release or two.
        self.concerns = [python, self.successor, *(Python(python.major, python.minor - lag) for lag in (1, 2))]

    def revise(self, revision: Revision) -> None:
        uses = list(revision.document.uses(*self.concerns))
        own = [use for use in uses if self._is_dropped(use)]
        redundancy = Redundancy(revision.document.text)
        for use in own:
            self._shorten(revision, use, redundancy)
        for use in filter(revision.is_open, own):
            if use.site.role not in FOLLOWERS:
                self._settle(revision, use)
        if followers := list(filter(revision.is_open, own)):
            leaders = Leaders(revision, own)
            for use in filter(revision.is_open, followers):
                self._settle_follower(revision, use, leaders)
        for use in uses:
            self._account_for(revision, use)

    def _account_for(self, revision: Revision, use: Use) -> None:
        if use.python.version == self.python.version and revision.is_removed(use):
            revision.say(use, EDITED, f"{use.site.name}: removed {self.python}")
            if _had_side_job(use):
                message = f"{use.site.name}: removed {self.python}, and with it what only that line ran"
                revision.say(use, LOOK, message, "Give that job to another Python.")
        elif use.site.role is Role.GATE and self._is_decided(use):
            message = f"{use.site.name} that has one outcome now that {self.python.dotted} is dropped"
            revision.say(use, DEAD, message, "Remove the test, and the branch that can no longer run.")
        elif use.python.version == self.python.version and use not in revision.verdicts:
            self._settle_twin(revision, use)

    def _is_dropped(self, use: Use) -> bool:
        if use.site.name == TOOL_TARGET and use.site.role is Role.FLOOR and use.python < self.python:
            return self.raises_floor
        if use.site.name == CLASSIFIERS or use.site.role in (Role.FLOOR, Role.CEILING):
            return use.python.version == self.python.version and self.line_ends
        return use.python == self.python

    def _has_twin(self, use: Use, series: Series) -> bool:
        """Without one, the item is the only one of its kind, and moves."""
        major, minor = use.python.version
        twins = {self.successor, Python(major, minor + 1), Python(major, minor - 1), Python(major, minor)}
        return use.site.role is Role.LIST or not (twins - {use.python}).isdisjoint(series.members)

    def _shorten(self, revision: Revision, use: Use, redundancy: Redundancy) -> None:
        series, item, is_vague = use.series, use.item, use.site.role is Role.CASE or use.site.name == PIN
        if not series or not item:
            if use.site.name == TOX and (covered := redundancy.covered_environment(use, self.successor)):
                revision.remove(*covered)
        elif is_vague and self.raises_floor and min(series.members).version < self.python.version:
            # It may be an example, or name the Pythons that the project works upon.
            revision.say(use, LOOK, f"{use.site.name}: names {self.python} among still older Pythons")
        elif use.site.role in _LISTS and self._has_twin(use, series):
            if series.is_default(use.python, revision.document.text):
                # It moves, and takes the place of its successor.
                if self.successor in series.members:
                    revision.remove(series.parent, series.members[self.successor])
            elif not (use.python in series.odd and redundancy.is_one_of_a_kind(series, item)):
                revision.remove(series.parent, item)

    def _settle(self, revision: Revision, use: Use) -> None:
        role, name = use.site.role, use.site.name
        if role is Role.FLOOR and (self.raises_floor or name == REQUIRES_PYTHON) and self.successor > self.python:
            revision.move(use, Python(*self.successor.version), ".0" * (use.mention.patch == ".0"))
        elif role is Role.CEILING and self.successor < self.python and not use.is_exclusive:
            revision.move(use, Python(*self.successor.version))
        elif role in (Role.LIST, Role.CHOICE):
            self._move_pin(revision, use)
        elif role in (Role.KEEP, Role.GATE, Role.FLOOR):
            revision.say(use, LEFT, name)
        else:
            revision.say(use, LOOK, f"still names {self.python}: {name}")

    def _move_pin(self, revision: Revision, use: Use) -> None:
        if obstacle := self._obstacle(revision, use):
            revision.say(use, LOOK, f"{use.site.name}: {obstacle}")
        else:
            revision.move(use, self.successor)

    def _obstacle(self, revision: Revision, use: Use) -> str | None:
        """Why a pin cannot simply name the successor."""
        lead, rest = _NOT_IN_NAMES.split(use.context.before)[-1], _NOT_IN_NAMES.split(use.context.after)[0]
        old, new = (f"{lead}{use.mention.spell(python)}{rest}" for python in (use.python, self.successor))
        if not self._can_move:
            return f"no other free-threaded Python can take over from {self.python}"
        if use.mention.patch:
            return f"a patch release of {self.python} has no known successor, so choose a release of {self.successor}"
        if re.match(r"[^\s@]*@sha256:", use.context.after):
            return f"the image for {self.python} is pinned by its digest"
        if old in self._file_names and new not in self._file_names:
            return f"this names {old}, and there is no {new}"
        if "abi" in use.context.keys.lower() and (record := innermost_record(use.trail)):
            is_minimum = any(mention.python > self.python for mention in revision.document.index.within(record))
            return f"{old} is a stable ABI's minimum, built with a newer Python" if is_minimum else None
        return None

    def _settle_follower(self, revision: Revision, use: Use, leaders: Leaders) -> None:
        place, siblings = exclusion(use), use.series.members if use.series else {}
        if leaders.moves(use) and not (place and self.successor in siblings):
            self._move_pin(revision, use)
        elif not place or place[2].kind is not Kind.LIST:
            revision.say(use, LOOK, f"still names {self.python}: {use.site.name}")
        elif use.series and use.item and use.item is not place[3] and self._has_twin(use, use.series):
            revision.remove(use.series.parent, use.item)
        else:
            matrix, entry, records, record = place
            revision.remove(records, record, otherwise=(matrix, entry))

    def _is_decided(self, use: Use) -> bool:
        """Whether a test of the running Python comes out the same on all that remain."""
        comparison = _comparison(use)
        if use.python.version == self.python.version:
            return self.raises_floor or (self.line_ends and comparison in ("==", "!="))
        patched = use.mention.patch not in ("", ".0") or re.match(r", ?[1-9]", use.context.after)
        is_floor = self.raises_floor and use.python.version == self.successor.version and not patched
        return is_floor and comparison in ("<", ">=")

    def _settle_twin(self, revision: Revision, use: Use) -> None:
        if self.line_ends and use.python.free_threaded and use.site.role in _LISTS:
            fix = f"Run `wheellock python drop {use.python}`."
            revision.say(use, LOOK, f"{use.site.name}: {use.python} is a Python of its own", fix)
        else:
            revision.say(use, LEFT, f"{use.site.name}: the other build of {use.python.dotted} stays")


def _had_side_job(use: Use) -> bool:
    """As in ``3.9: py39, lint`` above ``3.10: py310``."""
    if not use.series or not use.item or use.python not in use.series.odd or use.context.kind != "ini":
        return False
    is_longest = all(other.length < use.item.length for other in use.series.members.values() if other is not use.item)
    return is_longest and not use.item.children


def _comparison(use: Use) -> str:
    """The operator of a test, with the running Python on its left."""
    if written := re.search(r"(version_info\s*)?([<>]=?|[=!]=)[\s\\\"'(]*$", use.context.before):
        # The whole of sys.version_info is longer than (3, 10), and so never equal to it.
        return {">": ">=", "<=": "<"}.get(written[2], written[2]) if written[1] else written[2]
    mirrored = re.match(r"\)\s*([<>]=?|[=!]=)", use.context.after)
    return mirrored[1].translate(str.maketrans("<>", "><")) if mirrored else ""
