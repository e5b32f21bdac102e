"""What dropping a Python does to one file: lists shrink, floors and pins move, and labels follow."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.edit.rules.loss import Loss
from wheellock.pythons.edit.rules.moving import Moving
from wheellock.pythons.edit.rules.selectors import (
    covers_whole_python,
    drop_selectors,
    entry_of,
    extend_skips_of_old_pythons,
    is_covered,
    keep_skips_of_unlisted_builds,
    remove_selectors,
)
from wheellock.pythons.edit.rules.shortening import SHORTENED, Shortening
from wheellock.pythons.edit.verdicts import DEAD, EDITED, LEFT, LOOK
from wheellock.pythons.recognizers.builders.cibuildwheel import TEST_SKIP
from wheellock.pythons.recognizers.text.version_tests import comparison_of
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use


class Floor(Enum):
    """The project's requires-python, below which cibuildwheel builds nothing."""

    WRITTEN = auto()
    ABSENT = auto()
    UNKNOWN = auto()  # It may be computed, or the package's metadata may lie elsewhere.


class Removal(Loss):
    """The dropping of a Python from each file."""

    def __init__(self, python: Python, supported: Sequence[Python], files: Collection[str], floor: Floor) -> None:
        super().__init__(python, supported)
        self.gaining_or_losing = [python, self.successor]
        self._floor = floor
        self._shortening, self._moving = Shortening(self), Moving(self, files)
        # The target of a linter often lags behind the floor by a release or two.
        self.concerns = [python, self.successor, *(Python(python.major, python.minor - lag) for lag in (1, 2))]

    def revise(self, revision: Revision) -> None:
        uses = list(revision.document.uses(*self.concerns))
        if self.raises_floor:
            # PyPy 3.9 cannot install what needs Python 3.10 either.
            uses += revision.document.uses(self.python, cpython=False)
        own = [use for use in uses if self._is_dropped(use)]
        free = [use for use in own if use.site.role < Role.SKIP or not revision.hold_back(use)]
        if self._floor is Floor.ABSENT:
            keep_skips_of_unlisted_builds(revision, free)
        selectors = [use for use in free if revision.is_open(use) and self._is_moot_selector(use)]
        self._shortening.shorten_all(revision, free, spared=selectors)
        remove_selectors(revision, [use for use in free if revision.is_open(use) and is_covered(use, self.successor)])
        drop_selectors(revision, selectors, uses, self.python, self.successor)
        if self.raises_floor:
            extend_skips_of_old_pythons(revision, uses, self.python, self.successor)
        self._moving.settle_all(revision, own)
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
        return use.site.selectors and self.raises_floor and self._floor is Floor.WRITTEN and not has_older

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
        if self.line_ends and use.python.free_threaded and use.site.role in SHORTENED:
            fix = f"Run `wheellock python drop {use.python}`."
            revision.say(use, LOOK, f"{use.site.name}: {use.python} is a Python of its own", fix)
        else:
            revision.say(use, LEFT, f"{use.site.name}: this stays")
