"""What dropping a Python does to one file: lists shrink, floors and pins move, and labels follow."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.followers import FOLLOWERS, Leaders, exclusion, scope, without_decided_part
from wheellock.pythons.edit.rules.mirrors import mirrors
from wheellock.pythons.edit.rules.obstacles import PINS, Obstacles, has_pypy
from wheellock.pythons.edit.rules.old_pins import old_pins
from wheellock.pythons.edit.rules.positions import read_by_position
from wheellock.pythons.edit.rules.redundancy import Redundancy
from wheellock.pythons.edit.rules.remarks import has_reason, workaround_record
from wheellock.pythons.edit.rules.selectors import (
    covers_whole_python,
    drop_selectors,
    entry_of,
    extend_skips_of_old_pythons,
    is_covered,
    remove_selectors,
)
from wheellock.pythons.edit.rules.turns import has_steps_between, turn_of
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import DEAD, EDITED, LEFT, LOOK
from wheellock.pythons.recognizers.builders.cibuildwheel import TEST_SKIP
from wheellock.pythons.recognizers.runners.tox import CI_MAP
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.recognizers.text.version_tests import comparison_of
from wheellock.pythons.sites.model import NOT_A_PYTHON, UNSURE, Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Kind, Node, fields, innermost_entry

_LISTS = (Role.LIST, Role.CHOICE, Role.SUBSET, Role.CASE, Role.LABEL, Role.CONDITION, Role.FLOOR)
_STAYING = (Role.LOOK, Role.SUSPECT, Role.CASE)


class Removal:
    """The dropping of ``python``. What only it does goes to its ``successor``."""

    def __init__(self, python: Python, supported: Sequence[Python], files: Collection[str], has_floor: bool) -> None:
        """``has_floor`` means that the project has a requires-python, which cibuildwheel obeys."""
        remaining = sorted(other for other in supported if other != python)
        self.python, self.successor = python, _successor(python, remaining)
        self.before, self.after = sorted({*supported, python}), remaining or [self.successor]
        self.gaining_or_losing = [python, self.successor]
        self._has_floor = has_floor
        has_heir = (
            not python.free_threaded
            or self.successor in remaining
            or any(other.version > python.version for other in remaining)
        )
        self._obstacles = Obstacles(python, self.successor, files, has_heir)
        # A release line lives on while its other build, with or without the GIL, is supported.
        has_other_build = any(other.version == python.version for other in remaining)
        self.line_ends = not has_other_build and (python in supported or not python.free_threaded)
        self.raises_floor = self.line_ends and not any(other < python for other in remaining)
        # The target of a linter often lags behind the floor by a release or two.
        self.concerns = [python, self.successor, *(Python(python.major, python.minor - lag) for lag in (1, 2))]

    def revise(self, revision: Revision) -> None:
        uses = list(revision.document.uses(*self.concerns))
        if self.raises_floor:
            # PyPy 3.9 cannot install what needs Python 3.10 either.
            uses += revision.document.uses(self.python, cpython=False)
        own = [use for use in uses if self._is_dropped(use)]
        free = [use for use in own if use.site.role < Role.SKIP or not revision.hold_back(use)]
        redundancy = Redundancy(revision.document.source)
        selectors = [use for use in free if self._is_moot_selector(use)]
        self._remove_turns(revision, free)
        self._hold_broken_recipes(revision, free)
        for use in filter(revision.is_open, (use for use in free if use not in selectors)):
            self._shorten(revision, use, redundancy)
        remove_selectors(revision, [use for use in free if revision.is_open(use) and is_covered(use, self.successor)])
        drop_selectors(revision, selectors, uses, self.python, self.successor)
        if self.raises_floor:
            extend_skips_of_old_pythons(revision, uses, self.python)
        for use in filter(revision.is_open, free):
            self._hold_if_its_key_is_taken(revision, use)
        self._settle_all(revision, own)
        for use in uses:
            self._account_for(revision, use)

    def _is_dropped(self, use: Use) -> bool:
        if use.site.role is Role.SPECIFIER:
            return self.line_ends and bool(use.place.specifier and use.place.specifier.admits(self.python))
        if use.site.lags and use.python < self.python:
            return self.raises_floor
        if use.site.release_lines or use.site.role in (Role.FLOOR, Role.CEILING):
            return use.python.version == self.python.version and self.line_ends
        return use.python == self.python

    def _is_moot_selector(self, use: Use) -> bool:
        """A skip of the whole Python stays if it may be all that keeps it from being built, or if older ones do."""
        if not use.site.ships or not covers_whole_python(use):
            return use.site.selectors
        index = use.place.source.index_for(use.mention)
        has_older = any(mention.python < use.python for mention in index.within(entry_of(use.place.nodes)))
        return use.site.selectors and self.raises_floor and self._has_floor and not has_older

    def _shorten(self, revision: Revision, use: Use, redundancy: Redundancy) -> None:
        """Remove the item that holds the mention, if the rest of its list leaves nothing for it to do."""
        series, item, corrections = use.series, use.item, revision.corrections
        if needless := next((node for node in use.place.nodes if node in corrections.remove), None):
            revision.prune(use.place.nodes[: use.place.nodes.index(needless) + 1])
        elif use.site.disposable and use.place.nodes[-2].kind is Kind.BLOCK:
            revision.prune(use.place.nodes)
        elif use.site.role not in _LISTS or not corrections.move.isdisjoint(use.place.nodes):
            return
        elif record := workaround_record(use, self.successor):
            self._remove_workaround(revision, use, record)
        elif rung := redundancy.lowest_rung(use, self.successor):
            revision.remove(*rung[:2])
            revision.warnings_on_removed.add(use)
            message = f"removed {self.python}, and with it the job with the oldest {listing(rung[2])}"
            fix = f"Raise the project's lower bounds to the releases that the job for {self.successor} has."
            revision.say(use, LOOK, f"{use.site.name}: {message}", fix)
        elif row := redundancy.numbered_row(use, self.successor):
            revision.remove(*row)
        elif not series or not item:
            if use.site.environments and (covered := redundancy.covered_environment(use, self.successor)):
                revision.remove(*covered)
        elif self._is_among_older(use, series):
            revision.say(use, LOOK, f"{use.site.name}: names {self.python} among still older Pythons")
        elif reason := read_by_position(use, series, shifts_start=self.python != max(series.members)):
            revision.say(use, LOOK, f"left alone, as {reason}", "Make this change by hand.")
        elif not self._has_twin(use, series):
            return
        elif series.anchors(use.python, revision.document.text):
            self._keep_anchor(revision, series, item)
        elif series.is_default(use.python, revision.document.text) or redundancy.outdoes(use, self.successor):
            # It moves, and takes the place of its successor.
            if self.successor in series.members:
                revision.remove(series.parent, series.members[self.successor])
        elif use.site.role is Role.LIST or redundancy.is_covered(series, use.python, self.successor):
            revision.remove(series.parent, item)
        elif series.keyed and item.name and self.successor in series.members:
            corrections.hold[item] = f"{item.name} does something that no other Python does"

    def _remove_workaround(self, revision: Revision, use: Use, record: Node) -> None:
        source = revision.document.source
        if source.index_of_others.within(record) and use.mention.cpython:
            revision.say(use, LOOK, f"{use.site.name}: its comment says that this is for {self.python}, so remove that")
        else:
            revision.prune(use.place.nodes[: use.place.nodes.index(record) + 1])

    def _remove_turns(self, revision: Revision, uses: Sequence[Use]) -> None:
        for use in (use for use in uses if use.site.role in _LISTS and revision.is_open(use)):
            if not use.series or self._is_among_older(use, use.series):
                continue
            if turn := turn_of(use, use.series, self.successor):
                for step in turn:
                    revision.remove(use.series.parent, step)
            elif use.item and has_steps_between(use, use.series, self.successor):
                reason = f"the steps after this one run on {self.python} too"
                revision.corrections.hold[use.item] = reason
                revision.hold_back(use)

    def _hold_broken_recipes(self, revision: Revision, uses: Sequence[Use]) -> None:
        """The commands for one Python go together or not at all."""
        in_scripts = (use for use in uses if use.site.role in _LISTS and is_script(use.place))
        commands = [use for use in in_scripts if use.place.nodes[-1].is_leaf]
        stuck = {
            use.series.parent
            for use in commands
            if use.series
            and use.series.parent.kind is Kind.BLOCK
            and (self._is_among_older(use, use.series) or self._is_part_of_a_longer_recipe(revision, use, use.series))
        }
        for use in commands:
            block = use.series.parent if use.series else use.place.nodes[-2]
            if block in stuck:
                message = (
                    f"{use.site.name}: each Python has commands of its own here, so remove those for {self.python}"
                )
                revision.say(use, LOOK, message)

    def _keep_anchor(self, revision: Revision, series: Series, item: Node) -> None:
        """Aliases need the item, so it moves, and takes the place of a successor that is just like it."""
        if self.successor not in series.members:
            return
        is_alike = series.irregular.isdisjoint({self.python, self.successor})
        if is_alike and not series.anchors(self.successor, revision.document.text):
            revision.remove(series.parent, series.members[self.successor])
        else:
            revision.corrections.hold[item] = "an alias elsewhere refers to it"

    def _is_among_older(self, use: Use, series: Series) -> bool:
        """Such a list may be an example, or name the Pythons that the project works upon."""
        is_vague = use.site.role is Role.CASE or (use.site.role is Role.CHOICE and not use.site.binding)
        # One that ends here was given up long ago, and would be left with no Python that the project has.
        newest = max((one.python for one in use.place.source.index.within(series.parent)), default=None)
        is_vague |= use.site.role is Role.CHOICE and use.mention.cpython and newest == self.python
        return is_vague and self.raises_floor and min(series.members).version < self.python.version

    def _is_part_of_a_longer_recipe(self, revision: Revision, use: Use, series: Series) -> bool:
        """Whether commands that would stay stand between this line and the successor's, as part of its recipe."""
        following = series.members.get(self.successor)
        if series.parent.kind is not Kind.BLOCK or not following or not use.item or not is_script(use.place):
            return False
        unknown = (one for one in revision.document.uses(self.python) if one.site in (NOT_A_PYTHON, UNSURE))
        if any(use.item.end <= one.mention.start < following.start for one in unknown):
            return True
        source = revision.document.source
        first, second = sorted((use.item.start, following.start))
        between = [one for one in series.parent.children if first < one.start < second]
        unversioned = {source.value(one) for one in between if not source.index.within(one)}
        return any(source.value(one) in unversioned for one in series.parent.children if one.start > second)

    def _has_twin(self, use: Use, series: Series) -> bool:
        """Without one, the item is the only one of its kind, and moves."""
        major, minor = use.python.version
        twins = {self.successor, Python(major, minor + 1), Python(major, minor - 1), Python(major, minor)}
        # A list that has all of the next few Pythons but the successor leaves that one out on purpose.
        skips_successor = all(Python(major, minor + step) in series.members for step in (2, 3, 4))
        # Nothing says that the project runs on a PyPy which it does not name.
        has_later_pypy = not use.mention.cpython and max(series.members) > use.python
        is_left_out = use.site.role in (Role.LIST, Role.SUBSET) or skips_successor or has_later_pypy
        return is_left_out or not (twins - {use.python}).isdisjoint(series.members)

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

    def _settle_all(self, revision: Revision, uses: Sequence[Use]) -> None:
        """First what chooses a Python, then what only runs it, then what describes it."""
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

    def _spread(self, obstacles: dict[Use, str], pending: Sequence[Use]) -> set[Node]:
        """What stays keeps the rest of its record, and what runs it. Gives the jobs and files that keep the Python."""
        pins = [use for use in pending if use.site.role in PINS]
        staying = [use for use in pending if use in obstacles or use.site.provides]
        stuck = {scope(use) for use in staying if use.mention.cpython}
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
        elif role is Role.FLOOR and self.raises_floor and self.successor > self.python:
            self._raise_floor(revision, use, line)
        elif role is Role.CEILING and self.successor < self.python and not use.is_exclusive:
            revision.move(use, line)
        elif role in PINS:
            revision.move(use, self.successor, use.mention.first_release)
            if pins := old_pins(use, self.successor):
                message = f"moved to {self.successor}, and its {listing(pins)} may be too old for that"
                revision.say(use, LOOK, f"{name}: {message}", "Raise what does not install.")
            elif has_reason(use):
                revision.say(
                    use, LOOK, f"{name}: moved to {self.successor}, though a comment says why it was {self.python}"
                )
        elif mirrors(use, self.before):
            revision.say(use, LOOK, f"still names {self.python}: these versions are the project's Pythons too")
        elif role in (Role.KEEP, Role.GATE, Role.FLOOR, Role.SKIP):
            revision.say(use, LEFT, name)
        else:
            revision.say(use, LOOK, f"still names {self.python}: {name}")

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
            new = old.starting_at(self.successor) if self.raises_floor or (starts_here and use.site.declares) else old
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
        elif use.series and use.item and use.item is not place[-1] and self._has_twin(use, use.series):
            revision.remove(use.series.parent, use.item)
        else:
            revision.prune(place)

    def _account_for(self, revision: Revision, use: Use) -> None:
        is_own_line = use.python.version == self.python.version
        if use in revision.warnings_on_removed:
            return
        if is_own_line and revision.is_removed(use):
            revision.say(use, EDITED, f"{use.site.name}: removed {self.python}")
        elif use.site.role is Role.GATE and self._is_decided(use):
            message = f"{use.site.name} that is always true, or always false, without Python {self.python.dotted}"
            revision.say(use, DEAD, message, "Remove the test, and the branch that can no longer run.")
        elif self._leaves_out_new_oldest(revision, use):
            message = f"this leaves out {self.successor} as a middle Python, and it is the oldest now"
            revision.say(use, LOOK, f"{use.site.name}: {message}")
        elif is_own_line and use not in revision.verdicts:
            self._settle_other_build(revision, use)

    def _leaves_out_new_oldest(self, revision: Revision, use: Use) -> bool:
        """As where a slow platform runs only the oldest Python and the newest."""
        is_left_out = use.site.role is Role.EXCLUSION or (use.site is TEST_SKIP and covers_whole_python(use))
        if not is_left_out or use.python != self.successor or not self.raises_floor or not revision.is_open(use):
            return False
        left_out = use.series.members if use.series else {}
        is_middle = bool(left_out) and min(left_out) == self.successor and max(left_out) < self.after[-1]
        return is_middle and (use.site is TEST_SKIP or bool(use.place.source.index.within(scope(use), self.python)))

    def _is_decided(self, use: Use) -> bool:
        """Whether a test of the running Python comes out the same on all that remain."""
        comparison = comparison_of(use.place)
        if use.python.version == self.python.version:
            return self.raises_floor or (self.line_ends and comparison in ("==", "!="))
        patched = use.mention.patch not in ("", ".0") or re.match(r", ?[1-9]", use.place.after)
        is_floor = self.raises_floor and use.python.version == self.successor.version and not patched
        return is_floor and comparison in ("<", ">=")

    def _settle_other_build(self, revision: Revision, use: Use) -> None:
        if self.line_ends and use.python.free_threaded and use.site.role in _LISTS:
            fix = f"Run `wheellock python drop {use.python}`."
            revision.say(use, LOOK, f"{use.site.name}: {use.python} is a Python of its own", fix)
        else:
            revision.say(use, LEFT, f"{use.site.name}: this stays")


def _successor(python: Python, remaining: Sequence[Python]) -> Python:
    """The next release line that is supported, else the newest, else the one after it."""
    versions = sorted({other.version for other in remaining} - {python.version})
    later = [version for version in versions if version > python.version]
    nearest, *_ = [*later, *reversed(versions), (python.major, python.minor + 1)]
    return Python(*nearest, python.free_threaded)


def _record_of(use: Use) -> Node | None:
    """The flat record, in a list of them, that the mention lies in. Else its block of variables."""
    pairs = pairwise(use.place.nodes)
    record = next((item for parent, item in pairs if parent.kind is Kind.LIST and fields(item)), None)
    return record or innermost_entry(use.place.nodes, "env", "global", "variables")
