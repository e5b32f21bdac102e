"""What adding a Python does to one file: lists grow, bounds widen, and pins stay."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.availability import retired_image_of_job, what_may_not_exist
from wheellock.pythons.edit.rules.branches import is_last_branch
from wheellock.pythons.edit.rules.exceptions import is_passed_over, lists_exceptions
from wheellock.pythons.edit.rules.followers import is_negated_condition, scope
from wheellock.pythons.edit.rules.growth import LISTS, Growth
from wheellock.pythons.edit.rules.ladders import has_rungs
from wheellock.pythons.edit.rules.markers import gap_in_markers
from wheellock.pythons.edit.rules.mirrors import mirrors
from wheellock.pythons.edit.rules.models import model_for, name_that_stays
from wheellock.pythons.edit.rules.old_pins import pins_of_copy
from wheellock.pythons.edit.rules.positions import read_by_position
from wheellock.pythons.edit.rules.previews import is_previewed, may_fail, release_previews
from wheellock.pythons.edit.rules.remarks import is_switched_off
from wheellock.pythons.edit.rules.selectors import covers_whole_python, extend_skips_of_free_threading, remove_selectors
from wheellock.pythons.edit.rules.turns import has_steps_between, turn_of
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import EDITED, LEFT, LOOK
from wheellock.pythons.recognizers.runners.tox import PYTHON_CONDITION, WORKAROUND
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import Kind, Node, fields

_ENDS_ARM = r"""^[\w*"'-]*\)"""
_CALLED_DEFAULT = r"^[`*]* ?\((default|recommended|preferred)"
_NEARBY = 200


class Addition:
    """The adding of ``python``, which gets what its ``neighbour`` has."""

    def __init__(self, python: Python, supported: Sequence[Python], is_second: bool) -> None:
        self._growth = growth = Growth(python, supported, is_second)
        self.python, self.others, self.neighbour, self.upwards = python, growth.others, growth.neighbour, growth.upwards
        self.before, self.after = sorted(self.others), sorted([*self.others, python])
        self.gaining_or_losing = [python]
        # Sites may be ahead of the Pythons that the project declares.
        previous = Python(python.major, python.minor - 1)
        self.concerns = sorted({python, self.neighbour, previous if self.upwards else python})

    def revise(self, revision: Revision) -> None:
        uses = [use for use in revision.document.uses(*self.concerns) if not self._is_held(revision, use)]
        due = self._growth.lists_to_extend(uses)
        self._extend_all(revision, due)
        built = {(scope(use), use.python) for use, _ in due if use.site.spaced and use in revision.verdicts}
        for use in uses:
            if (scope(use), use.python) in built and use.place.key == "python-version" and not use.series:
                self._install_too(revision, use)
        skips = (use for use in uses if use.site.selectors and use.site.ships and use.python == self.python)
        remove_selectors(revision, list(filter(covers_whole_python, skips)))
        if self.upwards and not self.python.free_threaded:
            extend_skips_of_free_threading(revision, uses, self.python)
        release_previews(revision, uses, self.python)
        for use in uses:
            if use not in revision.verdicts:
                self._settle(revision, use)

    def _extend_all(self, revision: Revision, due: Sequence[tuple[Use, Series]]) -> None:
        anchors = {series.members[use.python] for use, series in due}
        followed = {item for _, series in due for item in series.members.values()}
        grown = {scope(use) for use, _ in due if use.site.role is not Role.EXCLUSION}
        uninstalled = {scope(use) for use, series in due if self._cannot_install(revision, use, series)}
        # The commands for one Python come together or not at all.
        recipes = {series.parent for use, series in due if _is_part_of_a_longer_recipe(use, series, followed)}
        for use, series in due:
            if revision.is_cloned(use) or scope(use) not in grown:
                continue
            inner = self._growth.inner(use.python)
            if reason := self._why_needless(use, series):
                revision.say(use, LEFT, f"{use.site.name}: {reason}")
            elif reason := self._why_doubtful(use, series, scope(use) in uninstalled):
                revision.say(use, LOOK, f"{use.site.name}: {reason}")
            elif turn := turn_of(use, series, inner):
                self._repeat(revision, use, series, turn)
            elif series.parent in recipes or has_steps_between(use, series, inner):
                revision.say(use, LOOK, f"{use.site.name}: each Python has several lines here, so add {self.python}")
            elif reason := read_by_position(use, series, shifts_start=not self.upwards):
                revision.say(use, LOOK, f"left alone, as {reason}", "Make this change by hand.")
            else:
                self._extend(revision, use, series, anchors)

    def _why_needless(self, use: Use, series: Series) -> str | None:
        if is_previewed(use, series, self.python):
            return f"a preview of {self.python} has such a job already"
        if later := self._later_beside(use, series):
            return f"{later} has an entry of its own beside this one"
        return None

    def _why_doubtful(self, use: Use, series: Series, is_uninstalled: bool) -> str | None:
        """Why a copy of the item may not work on the new Python."""
        if is_uninstalled and is_script(use.place):
            return f"find a way to install {self.python}, and add it here"
        if image := retired_image_of_job(use, scope(use), self.python):
            return f"{image} has no Python {self.python}, so add it by hand"
        if lists_exceptions(use, series, self.others):
            return self._may_be_special_too(use)
        if _has_several_releases(use, series):
            return f"this lists patch releases, so add those of {self.python}"
        if _stops_at_stable_abi(use, series, self.python):
            return f"only free-threaded builds follow {use.python}, so add {self.python} unless an abi3 wheel serves it"
        if use.place.precedes(_CALLED_DEFAULT):
            return f"{use.python} is singled out here, so add {self.python} by hand"
        if is_switched_off(use, self.python):
            return f"a comment here says that this fails on {self.python}"
        return None

    def _may_be_special_too(self, use: Use) -> str:
        return f"{use.python} is a special case here, and {self.python} may be one too"

    def _later_beside(self, use: Use, series: Series) -> Python | None:
        """One between this list's last Python and the new one, which the same key has in another step or record."""
        source, last = use.place.source, max(series.members)
        if not self.upwards or last.minor + 1 >= self.python.minor or use.site.role is Role.LIST:
            return None
        between = (one for one in source.index.within(scope(use)) if last.minor < one.python.minor < self.python.minor)
        return next((one.python for one in between if Place(source, one).path == use.place.path), None)

    def _cannot_install(self, revision: Revision, use: Use, series: Series) -> bool:
        """Whether it is a command that installs the neighbour, and that cannot be copied for the new Python."""
        if not is_script(use.place) or " install " not in use.place.command or use.place.after.startswith("-"):
            return False
        lacking = what_may_not_exist(revision.document, series.members[use.python], use.python, self.python)
        return use.mention.is_later_release or bool(lacking)

    def _install_too(self, revision: Revision, use: Use) -> None:
        """A job that now builds for a second interpreter needs setup-python to install both, one to a line."""
        key = re.fullmatch(r"""( *)python-version: +["']?""", use.place.before)
        if key and use.python.free_threaded and use.place.after.strip("\"' ") == "":
            text, leaf = revision.document.text, use.place.nodes[-1]
            line = ("\r\n" if "\r\n" in text else "\n") + key[1] + "  "
            edit = Edit(leaf.start, leaf.end, f"|{line}{use.python}{line}{self.python}")
            revision.rewrite(use, edit, f"added {self.python}")

    def _is_held(self, revision: Revision, use: Use) -> bool:
        return use.site.role >= Role.SKIP and revision.hold_back(use)

    def _extend(self, revision: Revision, use: Use, series: Series, anchors: set[Node]) -> None:
        model = model_for(use, series)
        if not model:
            revision.say(use, LOOK, f"{use.site.name}: each Python has details of its own here, so add {self.python}")
            return
        if missing := what_may_not_exist(revision.document, series.members[model], model, self.python):
            revision.say(use, LOOK, f"{use.site.name}: {missing} may not exist for {self.python}, so add it by hand")
            return
        if name := name_that_stays(use.place.source, series, model):
            revision.say(use, LOOK, f"{use.site.name}: {name} may stand for {model} too, so add {self.python} by hand")
            return
        before = _is_descending(series, use.python.free_threaded) == self.upwards
        beside = self._place(use, series, anchors, before)
        if before and "stage" in fields(beside) and "stage" not in fields(series.members[model]):
            revision.say(use, LOOK, f"{use.site.name}: the first job names the stage of the rest, so add {self.python}")
            return
        revision.clone(use, series, model, self.python, beside, before)
        installs = revision.is_cloned(use) and use.site.role is not Role.EXCLUSION
        if installs and (pins := pins_of_copy(use, series.parent, series.members[model])):
            message = f"added {self.python} with the {listing(pins)} of {model}, which may be too old for that"
            revision.say(use, LOOK, f"{use.site.name}: {message}", "Raise what does not install.")

    def _repeat(self, revision: Revision, use: Use, series: Series, turn: Sequence[Node]) -> None:
        """Copies all of the neighbour's steps at once."""
        whole = Node(Kind.FIXED, turn[0].start, turn[-1].end)
        if missing := what_may_not_exist(revision.document, whole, use.python, self.python):
            revision.say(use, LOOK, f"{use.site.name}: {missing} may not exist for {self.python}, so add it by hand")
            return
        before = _is_descending(series, use.python.free_threaded) == self.upwards
        revision.clone(use, Series(series.parent, {use.python: whole}), use.python, self.python, whole, before)

    def _place(self, use: Use, series: Series, anchors: set[Node], before: bool) -> Node:
        """The sibling that the new item goes next to."""
        siblings, step = series.parent.children, -1 if before else 1
        index = series.parent.index_at(series.members[use.python].start)
        # It goes past its neighbour's free-threaded twin,
        low, high = sorted((use.python.version, self.python.version))
        near = (python for python in series.members if (python < self.python) == self.upwards)
        passed = {series.members[python] for python in near if low <= python.version <= high}
        # and, where each Python has a group of lines, past the rest of its neighbour's group.
        is_interleaved = siblings[(index - step) % len(siblings)] not in series.members.values()
        is_grouped = is_interleaved if len(series.members) > 1 else self.python.free_threaded
        if is_grouped:
            passed |= anchors
        while 0 <= index + step < len(siblings) and siblings[index + step] in passed:
            index += step
        return siblings[index]

    def _settle(self, revision: Revision, use: Use) -> None:
        role, line = use.site.role, Python(*self.python.version)
        if revision.is_cloned(use):
            revision.say(use, EDITED, f"{use.site.name}: added {self.python}")
        elif revision.is_removed(use):
            revision.say(use, EDITED, f"{use.site.name}: removed {self.python}")
        elif role is Role.SPECIFIER:
            self._widen(revision, use)
        elif role is Role.CEILING and use.is_exclusive and use.python == line:
            revision.move(use, Python(line.major, line.minor + 1), use.mention.first_release)
        elif role is Role.CEILING and not use.is_exclusive and use.python < line == self.python:
            revision.move(use, line)
        elif role is Role.FLOOR and not self.upwards and use.python.version == self.neighbour.version:
            revision.move(use, line, use.mention.first_release)
        elif use.site.limits and use.python == self.python:
            revision.say(use, LOOK, f"{use.site.name}: this may shut out {self.python}", "Raise it if it does.")
        elif gap := gap_in_markers(use, self.neighbour, self.python):
            revision.say(use, LOOK, f"{gap} cover {self.neighbour.dotted}, and leave out {self.python.dotted}")
        elif use.python == self.python:
            self._settle_existing(revision, use)
        elif use.python.version == self.neighbour.version or (role is Role.SUSPECT and use.python < line):
            self._settle_neighbour(revision, use)

    def _widen(self, revision: Revision, use: Use) -> None:
        specifier = use.place.specifier
        if not specifier or not specifier.admitted or (widened := specifier.including(self.python)) == specifier:
            revision.say(use, LEFT, f"{use.site.name}: admits {self.python.dotted} already")
            return
        is_pin = len(specifier.admitted) == 1 and len(self.others) > 1
        follows_project = specifier.admits(self.neighbour)
        is_left_behind = is_pin and not follows_project
        if (use.site.declares and not is_left_behind) or (follows_project and not is_pin):
            edit = Edit(specifier.start, specifier.end, str(widened))
            revision.rewrite(use, edit, f"now admits {self.python.dotted}")
        else:
            revision.say(use, LEFT, f"{use.site.name}: a range of its own")

    def _settle_existing(self, revision: Revision, use: Use) -> None:
        name, role = use.site.name, use.site.role
        if use.mention.preview and role in LISTS:
            revision.say(use, LOOK, f"{name}: this still asks for a preview of {self.python}")
        elif role in (Role.EXCLUSION, Role.SKIP) or is_negated_condition(use) or is_passed_over(use):
            revision.say(use, LOOK, f"{name}: this still leaves out {self.python}")
        elif may_fail(use) and not revision.has_cloned_within(scope(use)):
            revision.say(use, LOOK, f"{name}: this still allows {self.python} to fail")
        else:
            revision.say(use, LEFT, f"{name}: names {self.python} already" if role in LISTS else name)

    def _settle_neighbour(self, revision: Revision, use: Use) -> None:
        name, role, series = use.site.name, use.site.role, use.series
        if series and self.python in series.members:
            return
        if use.python.free_threaded != self.python.free_threaded:
            revision.say(use, LEFT, f"{name}: {use.python} is another build, with a line of support of its own")
        elif self._names_new_python(use):
            revision.say(use, LEFT, name)
        elif role in (Role.EXCLUSION, Role.SKIP) or use.site.selectors or _is_special_case(use):
            revision.say(use, LOOK, f"{name}: {self._may_be_special_too(use)}")
        elif is_last_branch(revision.document, use, self._growth.inner(use.python), self.python):
            revision.say(use, LOOK, f"{name}: other Pythons each have a branch here, and {self.python} has none")
        elif (role is Role.SUSPECT or (role is Role.CASE and use.place.precedes(_ENDS_ARM))) and self._ends_a_run(use):
            revision.say(use, LOOK, f"{name}: this ends at {use.python}, and may need {self.python}")
        elif role is Role.CHOICE and use.site.binding and series and use.python == max(series.members):
            message = f"{name}: this names only some Pythons, up to {use.python}, so {self.python} was not added"
            revision.say(use, LOOK, message, f"Add {self.python}, or put it in place of {use.python}.")
        elif self._is_top_of_ladder(revision, use):
            revision.say(
                use, LOOK, f"{name}: each Python has one of these, with details of its own, so add {self.python}"
            )
        elif mirrors(use, self.others):
            revision.say(use, LOOK, f"these versions are the project's Pythons too, and may need {self.python}")
        elif role in (Role.LIST, Role.CHOICE):
            # A list that is ahead of the project is spoken of once, at its later Python.
            if not (series and any(use.python < later in series.members for later in self.concerns)):
                revision.say(use, LEFT, f"{name}: a pin or a sample, which stays at {use.python}")
        else:
            revision.say(use, LEFT, name)

    def _is_top_of_ladder(self, revision: Revision, use: Use) -> bool:
        if not (use.site.provides or (use.site.role is Role.CHOICE and not use.series)):
            return False
        inner = self._growth.inner(use.python)
        if not has_rungs(use, inner, self._growth.inner(inner)) or has_rungs(use, self.python):
            return False
        return not any(other.place.line == use.place.line for other in filter(revision.is_cloned, revision.verdicts))

    def _names_new_python(self, use: Use) -> bool:
        """Whether the line that holds the mention, or one just below, has been thought about for the new Python."""
        nearby = find_mentions(use.place.line + "\n" + "\n".join(use.place.below.split("\n")[:3]))
        return any(mention.python == self.python for mention in nearby)

    def _ends_a_run(self, use: Use) -> bool:
        start = use.mention.start
        nearby = find_mentions(use.place.source.text[max(start - _NEARBY, 0) : start] + use.place.line)
        return any(mention.python.minor == use.python.minor - 1 for mention in nearby)


def _is_special_case(use: Use) -> bool:
    return use.site in (PYTHON_CONDITION, WORKAROUND) or is_negated_condition(use)


def _stops_at_stable_abi(use: Use, series: Series, python: Python) -> bool:
    """Whether a list of builds goes on to later Pythons only in their free-threaded form, which has no stable ABI."""
    goes_on = any(one.free_threaded and one.version > python.version for one in series.members)
    has_later = any(not one.free_threaded and one > python for one in series.members)
    return goes_on and not has_later and not python.free_threaded and use.place.follows(r"\bcp$")


def _has_several_releases(use: Use, series: Series) -> bool:
    return len({one.patch for one in use.place.source.index.within(series.parent, use.python) if one.patch}) > 2


def _is_part_of_a_longer_recipe(use: Use, series: Series, followed: set[Node]) -> bool:
    """Whether commands that would not be copied stand between this Python's line and the previous one's."""
    previous = series.members.get(Python(3, use.python.minor - 1))
    if series.parent.kind is not Kind.BLOCK or not previous or not is_script(use.place):
        return False
    first, last = sorted(series.parent.index_at(item.start) for item in (previous, series.members[use.python]))
    return not followed.issuperset(series.parent.children[first:last])


def _is_descending(series: Series, free_threaded: bool) -> bool:
    """Free-threaded builds often stand apart, so those of one build show the order if there are two."""
    alike = sorted(python for python in series.members if python.free_threaded == free_threaded)
    oldest, *_, newest = alike if len(alike) > 1 else (min(series.members), max(series.members))
    return series.members[oldest].start > series.members[newest].start
