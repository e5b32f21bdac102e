"""What dropping a Python does to one file: lists shrink, floors and pins move, and labels follow."""

import re
from collections.abc import Collection, Sequence

from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.followers import FOLLOWERS, Leaders, dead_alternative, exclusion, scope
from wheellock.pythons.edit.positions import read_by_position
from wheellock.pythons.edit.redundancy import Redundancy
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.selectors import (
    covers_whole_python,
    drop_selectors,
    entry_of,
    extend_skips_of_old_pythons,
    is_covered,
    remove_selectors,
)
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import DEAD, EDITED, LEFT, LOOK
from wheellock.pythons.recognizers.builders.docker import is_image_of_old_system
from wheellock.pythons.recognizers.runners.tox import CI_MAP
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.model import NOT_A_PYTHON, UNSURE, Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Kind, Node, fields, line_end, line_start

_LISTS = (Role.LIST, Role.CHOICE, Role.SUBSET, Role.CASE, Role.LABEL, Role.CONDITION, Role.FLOOR)
_PINS = (Role.LIST, Role.CHOICE, Role.SUBSET)
_STAYING = (Role.LOOK, Role.SUSPECT, Role.CASE)
_NEWEST_PYPY = Python(3, 11)


class Removal:
    """The dropping of ``python``. What only it does goes to its ``successor``."""

    def __init__(self, python: Python, supported: Sequence[Python], files: Collection[str], has_floor: bool) -> None:
        """``has_floor`` means that the project has a requires-python, which cibuildwheel obeys."""
        remaining = sorted(other for other in supported if other != python)
        self.python = python
        self._files, self._has_floor = files, has_floor
        versions = sorted({other.version for other in remaining} - {python.version})
        later = [version for version in versions if version > python.version]
        version = later[0] if later else versions[-1] if versions else (python.major, python.minor + 1)
        self.successor = Python(*version, python.free_threaded)
        self.before, self.after = sorted({*supported, python}), remaining or [self.successor]
        self.gaining_or_losing = [python, self.successor]
        self._can_move = not python.free_threaded or bool(later) or self.successor in remaining
        # A release line lives on while its other build, with or without the GIL, is supported.
        self.line_ends = not any(other.version == python.version for other in remaining)
        self.line_ends &= not python.free_threaded or python in supported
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
        elif use.site.role not in _LISTS or not corrections.move.isdisjoint(use.place.nodes):
            return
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

    def _hold_broken_recipes(self, revision: Revision, uses: Sequence[Use]) -> None:
        """The commands for one Python go together or not at all."""
        commands = [use for use in uses if use.site.role in _LISTS and is_script(use.place)]
        stuck = {
            use.series.parent
            for use in commands
            if use.series
            and use.series.parent.kind is Kind.BLOCK
            and (self._is_among_older(use, use.series) or self._is_part_of_a_longer_recipe(revision, use, use.series))
        }
        for use in commands:
            if use.series and use.series.parent in stuck:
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
        between = [one for one in series.parent.children if use.item.end <= one.start < following.start]
        unversioned = {source.value(one) for one in between if not source.index.within(one)}
        return any(source.value(one) in unversioned for one in series.parent.children if one.start > following.start)

    def _has_twin(self, use: Use, series: Series) -> bool:
        """Without one, the item is the only one of its kind, and moves."""
        major, minor = use.python.version
        twins = {self.successor, Python(major, minor + 1), Python(major, minor - 1), Python(major, minor)}
        return use.site.role in (Role.LIST, Role.SUBSET) or not (twins - {use.python}).isdisjoint(series.members)

    def _hold_if_its_key_is_taken(self, revision: Revision, use: Use) -> None:
        """An entry that is named after the Python cannot move to a name that its record already has."""
        nodes = use.place.nodes
        if use.site is CI_MAP and (key := nodes[-1].name):
            name = respelt(key, self.python, self.successor)
            rivals = (other for other in nodes[-2].children if other.name == name and other is not nodes[-1])
            if any(not revision.removes([nodes[-2], other]) for other in rivals):
                revision.corrections.hold[nodes[-1]] = f"{key} runs something that {name} does not"
        if len(nodes) < 3 or not nodes[-2].name or nodes[-2].children[0] is not nodes[-1] or use.site.role not in _PINS:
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
        obstacles = {use: why for use in pending if use.site.role in _PINS and (why := self._obstacle(revision, use))}
        staying = {use.place.word() for use in pending if use.site.role in _STAYING and not use.series}
        for use in (use for use in pending if use.site.role in _PINS and "_" in use.place.word()):
            if use.place.word() in staying and use.mention.named:
                obstacles[use] = f"another line, which is left alone, uses the name {use.place.word()} too"
        stuck = {scope(use) for use in pending if (use in obstacles or use.site.provides) and use.mention.cpython}
        for use in pending:
            if use in obstacles:
                revision.say(use, LOOK, f"{use.site.name}: {obstacles[use]}")
            elif use.site.incidental and scope(use) in stuck:
                revision.say(
                    use, LOOK, f"{use.site.name}: this uses the {self.python} that another line still provides"
                )
            elif use.site.role not in FOLLOWERS:
                self._settle(revision, use)
        if followers := [use for use in pending if use.site.role in FOLLOWERS]:
            leaders = Leaders(revision, uses, stuck)
            for use in filter(revision.is_open, followers):
                self._settle_follower(revision, use, leaders)

    def _settle(self, revision: Revision, use: Use) -> None:
        role, name, line = use.site.role, use.site.name, Python(*self.successor.version)
        if role is Role.SPECIFIER:
            self._narrow(revision, use)
        elif role is Role.FLOOR and not use.mention.cpython and not _has_pypy(use, self.successor):
            revision.say(use, LOOK, f"{name}: {use.place.word()} is too old for the project now")
        elif role is Role.FLOOR and self.raises_floor and self.successor > self.python:
            revision.move(use, line, use.mention.first_release)
        elif role is Role.CEILING and self.successor < self.python and not use.is_exclusive:
            revision.move(use, line)
        elif role in _PINS:
            revision.move(use, self.successor, use.mention.first_release)
            self._point_out_old_pins(revision, use)
        elif role in (Role.KEEP, Role.GATE, Role.FLOOR, Role.SKIP):
            revision.say(use, LEFT, name)
        else:
            revision.say(use, LOOK, f"still names {self.python}: {name}")

    def _point_out_old_pins(self, revision: Revision, use: Use) -> None:
        """The oldest releases of other packages, which a moved record may pin, need not work on the successor."""
        record = next(filter(None, map(fields, reversed(use.place.nodes))), {})
        pins = [key for key, node in record.items() if _pins_a_package(use.place.source, key, node, self.python)]
        if pins and use.site.binding and use.place.under(r"\bmatrix\."):
            message = f"moved to {self.successor}, and its {listing(pins)} may be too old for that"
            revision.say(use, LOOK, f"{use.site.name}: {message}", "Raise what does not install.")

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
        else:
            revision.rewrite(use, Edit(old.start, old.end, str(new)), f"no longer admits {self.python.dotted}")

    def _obstacle(self, revision: Revision, use: Use) -> str | None:
        """Why a pin cannot simply name the successor."""
        old, new = use.place.word(), use.place.word(self.successor)
        if not self._can_move:
            return f"no other free-threaded Python can take over from {self.python}"
        if not use.mention.cpython and not _has_pypy(use, self.successor):
            return f"{old} is too old for the project now, and no release for {self.successor} is known"
        if use.mention.is_later_release:
            return f"this names a patch release of {self.python}, so choose one of {self.successor} by hand"
        if re.match(r"[^\s@]*@sha256:", use.place.after):
            return f"the image for {self.python} is pinned by its digest"
        if is_image_of_old_system(use.place, self.successor):
            return f"this image is tied to a release of its system, which may have no Python {self.successor}"
        if not use.mention.stem and (key := _key_of_minor(use)):
            return f"{key} gives the minor version on its own, so move both to {self.successor}"
        if glued := _other_spelling(use) or _unrecognized_heading(revision, use):
            return f"{glued} may stand for {self.python} too, so move both to {self.successor}"
        if self._would_repeat(use) or self._would_repeat_item(use):
            return f"{old} cannot become {new}, which is here already"
        if "." in old.replace(self.python.dotted, "") and self._is_file(old) and not self._is_file(new):
            return f"this names {old}, and there is no {new}"
        return None

    def _would_repeat(self, use: Use) -> bool:
        """Whether its line or string names the successor in the same words, in a list that was not understood."""
        source, leaf = use.place.source, use.place.nodes[-1]
        # A string may hold several lists in brackets, as an expression with fromJSON does.
        is_bracketed = use.series and leaf.holds(use.series.parent.start) and use.place.follows(r"\[[^\]]*$")
        words = re.split(r"[^\w.-]", source.value(use.series.parent if use.series and is_bracketed else leaf))
        is_whole_word = not use.mention.stem and not use.site.environments
        return use.site.role in _PINS and is_whole_word and use.place.word(self.successor) in words

    def _would_repeat_item(self, use: Use) -> bool:
        """Whether it starts an item in YAML that is held as text, as a sibling does for the successor."""
        source, nodes = use.place.source, use.place.nodes
        line = source.value(nodes[-1])
        block = next((node for node in reversed(nodes) if node.kind is Kind.BLOCK), None)
        if not block or not re.match(r"- \w+: ", line):
            return False
        first_lines = (source.value(item.children[0] if item.children else item) for item in block.children)
        return respelt(line, self.python, self.successor) in first_lines

    def _is_file(self, base_name: str) -> bool:
        return any(name.rpartition("/")[2] == base_name for name in self._files if name.endswith(base_name))

    def _settle_follower(self, revision: Revision, use: Use, leaders: Leaders) -> None:
        place, siblings = exclusion(use), use.series.members if use.series else {}
        obstacle = self._obstacle(revision, use)
        is_still_run = leaders.is_stuck(use) or (obstacle and not use.mention.cpython)
        successor_is_excluded = place and self.successor in siblings
        if leaders.moves(use) and not successor_is_excluded and not obstacle:
            revision.move(use, self.successor, use.mention.first_release)
        elif not is_still_run and leaders.is_gone(use) and (edit := dead_alternative(use)):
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
        if is_own_line and revision.is_removed(use):
            revision.say(use, EDITED, f"{use.site.name}: removed {self.python}")
        elif use.site.role is Role.GATE and self._is_decided(use):
            message = f"{use.site.name} that is always true, or always false, without Python {self.python.dotted}"
            revision.say(use, DEAD, message, "Remove the test, and the branch that can no longer run.")
        elif is_own_line and use not in revision.verdicts:
            self._settle_other_build(revision, use)

    def _is_decided(self, use: Use) -> bool:
        """Whether a test of the running Python comes out the same on all that remain."""
        comparison = _comparison(use)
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


def _pins_a_package(source: Source, key: str, node: Node, python: Python) -> bool:
    """As ``deps: numpy==1.21`` does, and ``numpy: "1.21"`` in a file that installs numpy==${{ matrix.numpy }}."""
    value = source.value(node)
    if re.search(r"\w[=~]=\d", value):
        return True
    is_version = value != python.dotted and re.fullmatch(r"\d+\.[\d.*]+", value)
    return bool(is_version and re.search(rf"[=~]=[\s${{(]*(?:matrix\.)?{re.escape(key)}\b", source.text))


def _other_spelling(use: Use) -> str | None:
    """A name in the same line that ends in the Python's digits and is never edited, such as data39 or PY39."""
    source = use.place.source
    start, end = line_start(source.text, use.mention.start), line_end(source.text, use.mention.start)
    code = source.text[start:end].partition(" #")[0]
    for name in re.finditer(rf"\b[A-Za-z]+(3{use.python.minor})\b", code):
        position = start + name.start(1)
        is_mention = any(mention.start == position for mention in source.mentions)
        if not (is_mention and source.root.trail(position)[-1].is_leaf):
            return name[0]
    return None


def _unrecognized_heading(revision: Revision, use: Use) -> str | None:
    """The target of a makefile that the mention lies under, if it is named after the Python and is never edited."""
    if use.place.source.kind.name != "script":
        return None
    edited = (one for one in revision.document.uses(use.python) if one.site not in (NOT_A_PYTHON, UNSURE))
    positions = [one.mention.start for one in edited]
    for node in (node for node in use.place.nodes if node.name):
        named = re.match(rf"[\w.-]*3[-._]?{use.python.minor}\b[\w-]*(?=:)", node.name)
        if named and not any(map(node.children[0].holds, positions)):
            return named[0]
    return None


def _key_of_minor(use: Use) -> str | None:
    """As in {python: "3.9", minor: 9}."""
    record = next(filter(None, map(fields, reversed(use.place.nodes))), {})
    keys = (key for key, node in record.items() if use.place.source.value(node) == str(use.python.minor))
    return next((key for key in keys if re.search("minor|py", key, re.IGNORECASE)), None)


def _has_pypy(use: Use, python: Python) -> bool:
    """Whether the mention is of PyPy, and there is a PyPy for this Python."""
    is_named = any(not one.cpython and one.python == python for one in use.place.source.mentions)
    return not use.place.follows(r"(graalpy|python)\W?$") and (python.version <= _NEWEST_PYPY.version or is_named)


def _comparison(use: Use) -> str:
    """The operator of a test, with the running Python on its left."""
    if written := re.search(r"(version_info\s*)?([<>]=?|[=!]=)[\s\\\"'(]*$", use.place.before):
        # The whole of sys.version_info is longer than (3, 10), and so never equal to it.
        return {">": ">=", "<=": "<"}.get(written[2], written[2]) if written[1] else written[2]
    mirrored = re.match(r"\)\s*([<>]=?|[=!]=)", use.place.after)
    return mirrored[1].translate(str.maketrans("<>", "><")) if mirrored else ""
