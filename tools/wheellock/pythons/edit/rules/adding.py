"""What adding a Python does to one file: lists grow, bounds widen, and pins stay."""

import re
import sys
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.availability import retired_image_of_job, what_may_not_exist
from wheellock.pythons.edit.rules.followers import exclusion, scope
from wheellock.pythons.edit.rules.models import has_details, model_for, name_that_stays
from wheellock.pythons.edit.rules.old_pins import pins_that_vary
from wheellock.pythons.edit.rules.positions import read_by_position
from wheellock.pythons.edit.rules.remarks import is_switched_off
from wheellock.pythons.edit.rules.selectors import covers_whole_python, extend_skips_of_free_threading, remove_selectors
from wheellock.pythons.edit.rules.turns import has_steps_between, turn_of
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import EDITED, LEFT, LOOK
from wheellock.pythons.recognizers.builders.cibuildwheel import BUILD
from wheellock.pythons.recognizers.runners.tox import PYTHON_CONDITION, WORKAROUND
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.jobs import A_VERSION, traits
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import find_mentions, respelt
from wheellock.pythons.syntax.tree import Kind, Node, entries, fields, items, outwards

_LISTS = (Role.LIST, Role.CHOICE, Role.CASE, Role.LABEL)
_PREVIEW_WORDS = frozenset({"alpha", "beta", "rc", "dev", "a", "b"})
_ENDS_ARM = r"""^[\w*"'-]*\)"""
_NEARBY = 200
_OTHER_INTERPRETER = re.compile(r"(pypy|graalpy)-?\d+\.")


class Addition:
    """The adding of ``python``. It gets what its ``neighbour`` has: the nearest of the ``others``."""

    def __init__(self, python: Python, supported: Sequence[Python], is_second: bool) -> None:
        """``is_second`` means that the project is known to have had one Python, so that a list of one is no pin."""
        self.python, self._is_second = python, is_second
        self.others = [other for other in supported if other != python]
        self.before, self.after = sorted(self.others), sorted([*self.others, python])
        below = [other for other in self.others if other < python]
        self.upwards = bool(below) or not self.others
        previous = Python(python.major, python.minor - 1)
        self.neighbour = max(below, key=self._closeness) if below else min(self.others, default=previous)
        self.gaining_or_losing = [python]
        # Sites may be ahead of the Pythons that the project declares.
        self.concerns = sorted({python, self.neighbour, previous if self.upwards else python})

    def revise(self, revision: Revision) -> None:
        uses = [use for use in revision.document.uses(*self.concerns) if not self._is_held(revision, use)]
        first_threaded = not any(python.free_threaded for python in (*self.others, *(use.python for use in uses)))
        due = [(use, series) for use in uses if (series := self._series_to_extend(revision, use, first_threaded))]
        anchors = {series.members[use.python] for use, series in due}
        followed = {item for _, series in due for item in series.members.values()}
        grown = {scope(use) for use, _ in due if use.site.role is not Role.EXCLUSION}
        uninstalled = {scope(use) for use, series in due if self._cannot_install(use, series)}
        # The commands for one Python come together or not at all.
        recipes = {series.parent for use, series in due if _is_part_of_a_longer_recipe(use, series, followed)}
        for use, series in due:
            if revision.is_cloned(use) or scope(use) not in grown:
                continue
            if self._is_previewed(use, series):
                revision.say(use, LEFT, f"{use.site.name}: a preview of {self.python} has such a job already")
            elif scope(use) in uninstalled and is_script(use.place):
                revision.say(use, LOOK, f"{use.site.name}: find a way to install {self.python}, and add it here")
            elif image := retired_image_of_job(use, scope(use), self.python):
                revision.say(use, LOOK, f"{use.site.name}: {image} has no Python {self.python}, so add it by hand")
            elif _has_several_releases(use, series):
                revision.say(use, LOOK, f"{use.site.name}: this lists patch releases, so add those of {self.python}")
            elif self._is_in_next_line(use):
                revision.say(use, LEFT, f"{use.site.name}: names {self.python} already")
            elif is_switched_off(use, self.python):
                revision.say(use, LOOK, f"{use.site.name}: a comment here says that this fails on {self.python}")
            elif later := self._later_beside(use, series):
                revision.say(use, LEFT, f"{use.site.name}: {later} has an entry of its own beside this one")
            elif turn := turn_of(use, series, self._inner(use.python)):
                self._repeat(revision, use, series, turn)
            elif series.parent in recipes or has_steps_between(use, series, self._inner(use.python)):
                revision.say(use, LOOK, f"{use.site.name}: each Python has several lines here, so add {self.python}")
            elif reason := read_by_position(use, series, shifts_start=not self.upwards):
                revision.say(use, LOOK, f"left alone, as {reason}", "Make this change by hand.")
            else:
                self._extend(revision, use, series, anchors)
        built = {(scope(use), use.python) for use, _ in due if use.site.spaced and use in revision.verdicts}
        for use in uses:
            if (scope(use), use.python) in built and use.place.key == "python-version" and not use.series:
                self._install_too(revision, use)
        skips = (use for use in uses if use.site.selectors and use.site.ships and use.python == self.python)
        remove_selectors(revision, list(filter(covers_whole_python, skips)))
        if self.upwards and not self.python.free_threaded:
            extend_skips_of_free_threading(revision, uses, self.python)
        self._release_previews(revision, [use for use in uses if use.python == self.python and use.mention.preview])
        for use in uses:
            if use not in revision.verdicts:
                self._settle(revision, use)

    def _is_in_next_line(self, use: Use) -> bool:
        """Whether that starts as the copy would, and only ends otherwise, as the last test of an ``if`` does."""
        copy = respelt(use.place.line, use.python, self.python).strip(" |&\\")
        return is_script(use.place) and len(copy.split()) > 2 and use.place.below.lstrip().startswith(copy)

    def _later_beside(self, use: Use, series: Series) -> Python | None:
        """One between this list's last Python and the new one, which the same key has in another step or record."""
        source, last = use.place.source, max(series.members)
        if not self.upwards or last.minor + 1 >= self.python.minor or use.site.role is Role.LIST:
            return None
        between = (one for one in source.index.within(scope(use)) if last.minor < one.python.minor < self.python.minor)
        return next((one.python for one in between if Place(source, one).path == use.place.path), None)

    def _cannot_install(self, use: Use, series: Series) -> bool:
        """Whether it is a command that installs the neighbour, and that cannot be copied for the new Python."""
        if not is_script(use.place) or " install " not in use.place.command or use.place.after.startswith("-"):
            return False
        lacking = what_may_not_exist(use.place.source, series.members[use.python], use.python, self.python)
        return use.mention.is_later_release or bool(lacking)

    def _install_too(self, revision: Revision, use: Use) -> None:
        """A job that now builds for a second interpreter needs setup-python to install both, one to a line."""
        key = re.fullmatch(r"""( *)python-version: +["']?""", use.place.before)
        if key and use.python.free_threaded and use.place.after.strip("\"' ") == "":
            text, leaf = revision.document.text, use.place.nodes[-1]
            line = ("\r\n" if "\r\n" in text else "\n") + key[1] + "  "
            edit = Edit(leaf.start, leaf.end, f"|{line}{use.python}{line}{self.python}")
            revision.rewrite(use, edit, f"added {self.python}")

    def _release_previews(self, revision: Revision, previews: Sequence[Use]) -> None:
        """3.14-dev in a list becomes 3.14, and so do the conditions, exclusions and records of the same job."""
        released = set()
        for use in previews:
            # A record with settings of its own is a trial beside the regular jobs, unless every record has some.
            is_regular = use.series and (use.python not in use.series.irregular or use.series.is_irregular)
            if use.site.role in _LISTS and use.series and is_regular:
                twins = revision.document.source.index.within(use.series.parent, use.python)
                # A list of nightly builds stays one, and a list of exact releases needs an exact one.
                is_exact = all(one.patch for one in revision.document.source.index.within(use.series.parent))
                if all(twin.preview for twin in twins) and not is_exact and not revision.is_all_previews(use.series):
                    released.add(scope(use))
        for use in previews:
            if scope(use) in released and use.place.key == "continue-on-error":
                revision.say(use, LOOK, f"{use.site.name}: this let the preview fail, and {self.python} now may not")
            elif scope(use) in released and use.site.role >= Role.EXCLUSION and not revision.is_cloned(use):
                revision.move(use, self.python)
                if _is_negated_condition(use):
                    revision.say(
                        use, LOOK, f"{use.site.name}: this left out the preview, and now leaves out {self.python}"
                    )
                else:
                    revision.say(use, EDITED, f"{use.site.name}: the preview became {self.python}")

    def _is_previewed(self, use: Use, series: Series) -> bool:
        """Whether a sibling does the same work on a preview of the new Python, so that a copy would double it."""
        source = use.place.source
        previews = (one for one in source.index.within(series.parent, self.python) if one.preview)
        siblings = (series.parent.children[series.parent.index_at(preview.start)] for preview in previews)
        return any(
            _words(source, series.members[use.python]) == _words(source, one) - _PREVIEW_WORDS for one in siblings
        )

    def _is_held(self, revision: Revision, use: Use) -> bool:
        return use.site.role >= Role.SKIP and revision.hold_back(use)

    def _closeness(self, other: Python) -> tuple[bool, Python]:
        return other.free_threaded == self.python.free_threaded, other

    def _series_to_extend(self, revision: Revision, use: Use, first_threaded: bool) -> Series | None:
        is_twin_of_first = first_threaded and self.python.free_threaded and use.python.version == self.python.version
        if is_twin_of_first and (trail := exclusion(use)) and trail[-2].kind is Kind.LIST:
            # What cannot run on 3.14 cannot run on 3.14t either.
            return Series(trail[-2], {use.python: trail[-1]})
        if use.python == self.neighbour and self.upwards and (trail := _exclusion_of_old_release(use, self.python)):
            return Series(trail[-2], {use.python: trail[-1]})
        if use.site.role not in _LISTS:
            return use.series if self._is_run_of_exceptions(use) else None
        if self._is_only_free_threaded(use) and (series := _plain_item(use)):
            return series
        series = use.series
        if not series and use.python == self.neighbour:
            series = self._list_of_one(revision, use) or _selector_after_braces(use)
        if not series or self.python in series.members or use.python != self._nearest_member(series):
            return None
        # A line that its file repeats further down is copied once.
        if use.item and use.item is not series.members[use.python]:
            return None
        if use.python.free_threaded != self.python.free_threaded:
            # Projects seldom run tox's whole list on a second build. They name that environment in CI.
            takes_first = self.python.free_threaded and first_threaded and not use.site.environments
            if not (use.site.threading and (use.site.declares or takes_first)):
                return None
        return series if use.site.role is Role.LIST or not use.series or self._is_run(use, series) else None

    def _is_run_of_exceptions(self, use: Use) -> bool:
        """A platform that is left out for the neighbour, and for the Python before it, is left out for the new one."""
        is_partial = use.site.role is Role.EXCLUSION or (use.site.selectors and not covers_whole_python(use))
        if not is_partial or not use.series or self.python in use.series.members or not self.upwards:
            return False
        is_nearest = use.python == self.neighbour == self._nearest_member(use.series)
        is_same_build = use.python.free_threaded == self.python.free_threaded
        return is_nearest and is_same_build and self._is_run(use, use.series) and not use.series.irregular

    def _is_only_free_threaded(self, use: Use) -> bool:
        """As py313t may be, among the environments of a project that gains 3.14t."""
        is_previous = self.python.free_threaded and use.python == Python(3, self.python.minor - 1, True)
        return is_previous and use.site.binding and not use.series

    def _nearest_member(self, series: Series) -> Python | None:
        if self.upwards:
            return max((other for other in series.members if other < self.python), key=self._closeness, default=None)
        return min((other for other in series.members if other > self.python), default=None)

    def _is_run(self, use: Use, series: Series) -> bool:
        """Whether the member has its own neighbour beside it, or the series names all of the project's Pythons."""
        versions = {python.version for python in series.members}
        is_end = self.python > max(series.members) or self.python < min(series.members)
        is_whole = is_end and bool(self.others) and versions >= {python.version for python in self.others}
        return self._inner(use.python).version in versions or is_whole

    def _list_of_one(self, revision: Revision, use: Use) -> Series | None:
        """A list with no sibling to show that it is one: the project has one Python, or PyPy is all else it names."""
        alone = self._is_second or use.site.declares
        for parent, item in outwards(use.trail):
            if use.site.role is Role.LIST:
                keyed = parent.kind is Kind.RECORD and find_mentions(item.name)
                found = alone and (keyed or parent.kind in (Kind.LIST, Kind.BLOCK))
            elif parent.kind is Kind.RECORD or not use.site.binding:
                break
            elif alone and use.site.environments:
                found = parent.kind is Kind.LIST or revision.document.kind.name == "ini"
            else:
                rest = (revision.document.text[one.start : one.end] for one in parent.children if one is not item)
                # maturin needs one CPython for an abi3 wheel, and a second would build the same file again.
                builds_wheel = "maturin" in revision.document.text[scope(use).start : scope(use).end]
                is_plain = parent.kind is Kind.LIST and (alone or (len(parent.children) > 1 and not builds_wheel))
                found = is_plain and all(map(_OTHER_INTERPRETER.search, rest))
            if found:
                return Series(parent, {use.python: item})
        return None

    def _extend(self, revision: Revision, use: Use, series: Series, anchors: set[Node]) -> None:
        model = model_for(use, series)
        if not model:
            revision.say(use, LOOK, f"{use.site.name}: each Python has details of its own here, so add {self.python}")
            return
        if missing := what_may_not_exist(use.place.source, series.members[model], model, self.python):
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
        if revision.is_cloned(use) and (pins := pins_that_vary(use.place.source, series.parent, series.members[model])):
            message = f"added {self.python} with the {listing(pins)} of {model}, which may be too old for that"
            revision.say(use, LOOK, f"{use.site.name}: {message}", "Raise what does not install.")

    def _repeat(self, revision: Revision, use: Use, series: Series, turn: Sequence[Node]) -> None:
        """Copies all of the neighbour's steps at once."""
        whole = Node(Kind.FIXED, turn[0].start, turn[-1].end)
        if missing := what_may_not_exist(use.place.source, whole, use.python, self.python):
            revision.say(use, LOOK, f"{use.site.name}: {missing} may not exist for {self.python}, so add it by hand")
            return
        before = _is_descending(series, use.python.free_threaded) == self.upwards
        revision.clone(use, Series(series.parent, {use.python: whole}), use.python, self.python, whole, before)

    def _inner(self, python: Python) -> Python:
        """The one on its other side from the new Python."""
        return Python(3, python.minor + (-1 if self.upwards else 1), python.free_threaded)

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
        elif use.python == self.python:
            self._settle_existing(revision, use)
        elif use.python.version == self.neighbour.version or (role is Role.SUSPECT and use.python < line):
            self._settle_neighbour(revision, use)

    def _widen(self, revision: Revision, use: Use) -> None:
        specifier = use.place.specifier
        if not specifier or specifier.admits(self.python) or not specifier.admitted:
            revision.say(use, LEFT, f"{use.site.name}: admits {self.python.dotted} already")
            return
        is_pin = len(specifier.admitted) == 1 and len(self.others) > 1
        follows_project = specifier.admits(self.neighbour)
        is_left_behind = is_pin and not follows_project
        if (use.site.declares and not is_left_behind) or (follows_project and not is_pin):
            edit = Edit(specifier.start, specifier.end, str(specifier.including(self.python)))
            revision.rewrite(use, edit, f"now admits {self.python.dotted}")
        else:
            revision.say(use, LEFT, f"{use.site.name}: a range of its own")

    def _settle_existing(self, revision: Revision, use: Use) -> None:
        name, role = use.site.name, use.site.role
        if use.mention.preview and role in _LISTS:
            revision.say(use, LOOK, f"{name}: this still asks for a preview of {self.python}")
        elif role in (Role.EXCLUSION, Role.SKIP) or _is_negated_condition(use):
            revision.say(use, LOOK, f"{name}: this still leaves out {self.python}")
        else:
            revision.say(use, LEFT, f"{name}: names {self.python} already" if role in _LISTS else name)

    def _settle_neighbour(self, revision: Revision, use: Use) -> None:
        name, role, series = use.site.name, use.site.role, use.series
        if series and self.python in series.members:
            return
        if use.python.free_threaded != self.python.free_threaded:
            revision.say(use, LEFT, f"{name}: {use.python} is another build, with a line of support of its own")
        elif self._names_new_python(use):
            revision.say(use, LEFT, name)
        elif role in (Role.EXCLUSION, Role.SKIP) or use.site.selectors or _is_special_case(use):
            revision.say(use, LOOK, f"{name}: {use.python} is a special case here, and {self.python} may be one too")
        elif (role is Role.SUSPECT or (role is Role.CASE and use.place.precedes(_ENDS_ARM))) and self._ends_a_run(use):
            revision.say(use, LOOK, f"{name}: this ends at {use.python}, and may need {self.python}")
        elif role is Role.CHOICE and use.site.binding and series and use.python == max(series.members):
            message = f"{name}: this names only some Pythons, up to {use.python}, so {self.python} was not added"
            revision.say(use, LOOK, message, f"Add {self.python}, or put it in place of {use.python}.")
        elif role in (Role.LIST, Role.CHOICE):
            revision.say(use, LEFT, f"{name}: a pin or a sample, which stays at {use.python}")
        else:
            revision.say(use, LEFT, name)

    def _names_new_python(self, use: Use) -> bool:
        """Whether the line that holds the mention, or one just below, has been thought about for the new Python."""
        nearby = find_mentions(use.place.line + "\n" + "\n".join(use.place.below.split("\n")[:3]))
        return any(mention.python == self.python for mention in nearby)

    def _ends_a_run(self, use: Use) -> bool:
        start = use.mention.start
        nearby = find_mentions(use.place.source.text[max(start - _NEARBY, 0) : start] + use.place.line)
        return any(mention.python.minor == use.python.minor - 1 for mention in nearby)


def _exclusion_of_old_release(use: Use, python: Python) -> Sequence[Node]:
    """Its trail, if it keeps a package's release from the neighbour. One too old for that is too old for the next."""
    trail, source = exclusion(use), use.place.source
    if not trail or trail[-2].kind is not Kind.LIST or use.python.free_threaded != python.free_threaded:
        return ()
    others = {key: value for key, value in source.settings(trail[-1]).items() if value != str(use.python)}
    if len(others) != 1 or source.index.within(trail[-2], python):
        return ()
    ((key, value),) = others.items()
    axis = [source.value(item) for item in items(entries(trail[-4]).get(key))]
    is_release = re.fullmatch(r"[=~]*\d+\.[\d.*]+", value)
    return trail if is_release and value in axis and _release(value) < max(map(_release, axis)) else ()


def _release(value: str) -> list[int]:
    """A word such as latest comes after any number."""
    return [int(part) for part in re.findall(r"\d{1,9}", value)] or [sys.maxsize]


def _is_special_case(use: Use) -> bool:
    return use.site in (PYTHON_CONDITION, WORKAROUND) or _is_negated_condition(use)


def _has_several_releases(use: Use, series: Series) -> bool:
    return len({one.patch for one in use.place.source.index.within(series.parent, use.python) if one.patch}) > 2


def _is_negated_condition(use: Use) -> bool:
    return use.site.role is Role.CONDITION and use.place.follows(r"(!=\s*|!\s*(startsWith|contains)\([^()]*)'\w*$")


def _words(source: Source, item: Node) -> set[str]:
    """What an item says besides its versions."""
    return {word for value in source.settings(item).values() for _, word in traits("", value)} - {A_VERSION}


def _selector_after_braces(use: Use) -> Series | None:
    """As cp310* is in ``cp3[789]* cp310*``: the Python before it is there, in another shape."""
    if use.site is not BUILD or use.mention.braced or not covers_whole_python(use):
        return None
    for parent, item in outwards(use.trail):
        if parent.kind is Kind.LIST:
            named = {one.python.minor for one in use.place.source.index.within(parent) if one.braced}
            is_last = max(one.python for one in use.place.source.index.within(parent)) == use.python
            return Series(parent, {use.python: item}) if use.python.minor - 1 in named and is_last else None
    return None


def _plain_item(use: Use) -> Series | None:
    """The item as a series of its own, if it holds no other version and its list has no later one like it."""
    source = use.place.source
    if use.site.spaced:
        word = Node(Kind.TEXT, use.mention.start, use.mention.end)
        return Series(Node(Kind.LIST, word.start, word.end, [word], separator=" "), {use.python: word})
    for parent, item in outwards(use.trail):
        if parent.kind in (Kind.LIST, Kind.BLOCK) and (len(parent.children) > 1 or use.site.axis):
            has_later = any(one.python.free_threaded and one.python > use.python for one in source.index.within(parent))
            is_record = bool(entries(item)) and use.place.under(r"\bmatrix\.")
            is_plain = not _words(source, item) or (is_record and not has_details(source, item, use.python))
            return Series(parent, {use.python: item}) if is_plain and not has_later else None
    return None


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
