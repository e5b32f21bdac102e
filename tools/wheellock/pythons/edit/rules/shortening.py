"""Which items leave their lists when a Python is dropped. Those that stay are moved."""

from collections.abc import Collection, Sequence

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.exceptions import lists_exceptions
from wheellock.pythons.edit.rules.loss import Loss
from wheellock.pythons.edit.rules.positions import read_by_position
from wheellock.pythons.edit.rules.redundancy import Redundancy
from wheellock.pythons.edit.rules.remarks import is_commented_out, workaround_record
from wheellock.pythons.edit.rules.turns import has_steps_between, turn_of
from wheellock.pythons.edit.verdicts import LOOK
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.model import NOT_A_PYTHON, UNSURE, Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.syntax.tree import Kind, Node

SHORTENED = (Role.LIST, Role.CHOICE, Role.SUBSET, Role.CASE, Role.LABEL, Role.CONDITION, Role.FLOOR)
_FAR_BELOW = 3


class Shortening:
    """Removes the items of the lost Python that the rest of their lists make needless."""

    def __init__(self, loss: Loss) -> None:
        self._loss, self.python, self.successor = loss, loss.python, loss.successor

    def shorten_all(self, revision: Revision, uses: Sequence[Use], spared: Collection[Use]) -> None:
        redundancy = Redundancy(revision.document.source)
        self._remove_turns(revision, uses)
        self._hold_broken_recipes(revision, uses)
        for use in filter(revision.is_open, (use for use in uses if use not in spared)):
            self._shorten(revision, use, redundancy)

    def _shorten(self, revision: Revision, use: Use, redundancy: Redundancy) -> None:
        """Remove the item that holds the mention, if the rest of its list leaves nothing for it to do."""
        series, item, corrections = use.series, use.item, revision.corrections
        if needless := next((node for node in use.place.nodes if node in corrections.remove), None):
            revision.prune(use.place.nodes[: use.place.nodes.index(needless) + 1])
        elif use.site.disposable and use.place.nodes[-2].kind is Kind.BLOCK:
            revision.prune(use.place.nodes)
        elif use.site.role not in SHORTENED or not corrections.move.isdisjoint(use.place.nodes):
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
        elif lists_exceptions(use, series, self._loss.before):
            revision.say(use, LOOK, f"{use.site.name}: this may be all that keeps {self.python} out")
        elif reason := read_by_position(use, series, shifts_start=self.python != max(series.members)):
            revision.say(use, LOOK, f"left alone, as {reason}", "Make this change by hand.")
        elif is_commented_out(use, self.successor):
            revision.remove(series.parent, item)
        elif not has_twin(use, series, self.successor):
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
        for use in (use for use in uses if use.site.role in SHORTENED and revision.is_open(use)):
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
        in_scripts = (use for use in uses if use.site.role in SHORTENED and is_script(use.place))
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
        # One that starts so far down may test that old Pythons are turned away.
        is_vague |= use.site.role is Role.CHOICE and min(series.members).minor <= self.python.minor - _FAR_BELOW
        return is_vague and self._loss.raises_floor and min(series.members).version < self.python.version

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


def has_twin(use: Use, series: Series, successor: Python) -> bool:
    """Without one, the item is the only one of its kind, and moves."""
    major, minor = use.python.version
    twins = {successor, Python(major, minor + 1), Python(major, minor - 1), Python(major, minor)}
    # A list that has all of the next few Pythons but the successor leaves that one out on purpose.
    skips_successor = all(Python(major, minor + step) in series.members for step in (2, 3, 4))
    # Nothing says that the project runs on a PyPy which it does not name.
    has_later_pypy = not use.mention.cpython and max(series.members) > use.python
    is_left_out = use.site.role in (Role.LIST, Role.SUBSET) or skips_successor or has_later_pypy
    return is_left_out or not (twins - {use.python}).isdisjoint(series.members)
