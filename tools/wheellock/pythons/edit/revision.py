"""The changes to one file, and what became of each mention in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from wheellock.core.findings import Finding
from wheellock.core.python import Python
from wheellock.pythons.edit.copies import following_mentions
from wheellock.pythons.edit.reparsing import keeps_the_rest
from wheellock.pythons.edit.splicing import (
    Edit,
    apply_edits,
    comment_above,
    comment_beside,
    commented_out,
    doubled_blank_lines,
    insert_item,
    remove_items,
)
from wheellock.pythons.edit.verdicts import EDITED, LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.sites.naming import speaks_of_later
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import Mention, respelt
from wheellock.pythons.syntax.file_kinds import PROSE
from wheellock.pythons.syntax.tree import FormatError, Kind, Node

_WITHIN_WORD = re.compile(r"[\w.-]{1,40}")


class Corrections(Struct):
    """What earlier attempts at a file showed: items to move or to remove after all, and nodes to leave, with why."""

    move: set[Node] = set()
    remove: set[Node] = set()
    hold: dict[Node, str] = {}


class Revision:
    """One attempt at a file. It offers three operations: clone a sibling, remove one, and move a version."""

    def __init__(self, document: Document, corrections: Corrections) -> None:
        self.document, self.corrections = document, corrections
        self.moved: list[Use] = []
        self.verdicts: dict[Use, Finding] = {}
        self.warnings_on_removed: set[Use] = set()
        self._respelt: list[Use] = []
        self._edits: set[Edit] = set()
        self._insertions: list[Edit] = []
        self._removed: dict[Node, set[Node]] = defaultdict(set)
        self._cloned: set[Node] = set()

    def hold_back(self, use: Use) -> bool:
        """Whether the mention must be left alone. If so, say why."""
        reason = next(filter(None, map(self.corrections.hold.get, use.place.nodes)), None)
        if reason:
            self.say(use, LOOK, f"left alone, as {reason}", "Make this change by hand.")
        return bool(reason)

    def move(self, use: Use, python: Python, patch: str = "") -> None:
        if edit := self._respell(use.mention, python, patch=patch):
            self.rewrite(use, edit, f"moved from {use.python} to {python}")
            self._respelt.append(use)
            if "," in use.mention.joint and (micro := re.match(r", ?([1-9]\d*)", use.place.after)):
                self._edits.add(Edit(edit.end + micro.start(1), edit.end + micro.end(1), "0"))
            is_longer_cell = self.document.kind is PROSE and len(edit.text) > edit.end - edit.start
            if is_longer_cell and (padding := re.match(r"[^|]* ( )\|", use.place.after)) and "|" in use.place.before:
                self._edits.add(Edit(edit.end + padding.start(1), edit.end + padding.end(1)))
        else:
            self.say(use, LOOK, f"{use.site.name}: {python} cannot be written within these braces")

    def rewrite(self, use: Use, edit: Edit, what: str) -> None:
        self._edits.add(edit)
        self.moved.append(use)
        self.say(use, EDITED, f"{use.site.name}: {what}")

    def remove(self, parent: Node, item: Node) -> None:
        self._removed[parent].add(item)

    def prune(self, trail: Sequence[Node]) -> None:
        """Remove the last node of the trail, and with it each key or list that this leaves with no value."""
        for parent, item in reversed(list(pairwise(trail))):
            if parent.kind is not Kind.FIXED:
                self.remove(parent, item)
                if len(self._removed[parent]) < len(parent.children) or parent in trail[:2]:
                    return
                del self._removed[parent]

    def clone(self, use: Use, series: Series, model: Python, python: Python, beside: Node, before: bool) -> None:
        text, item = self.document.text, series.members[model]
        mentions = following_mentions(self.document, series, model)
        if mentions is None:
            self.say(use, LOOK, f"{use.site.name}: another product's version is {model} too here, so add {python}")
            return
        spellings = (
            self._respell(one, python, use.site.threading, self._suffix(one, series, python)) for one in mentions
        )
        edits = [edit for edit in spellings if edit]
        # In [3.12, 3.13.5] the patch release is a workaround, which the next Python can do without.
        is_bare = len(mentions) == 1 and not self._has_patches(series, model) and len(series.members) > 1
        if len(edits) < len(mentions) or (any(one.is_later_release for one in mentions) and not is_bare):
            self.say(use, LOOK, f"{use.site.name}: the entry for {python} cannot be derived from that for {model}")
            return
        for anchor in series.anchors(model, text):
            # An anchor may be defined only once, and the aliases mean the model.
            if found := re.compile(rf" &{re.escape(anchor)}(?=\r?\n)|&{re.escape(anchor)} +").search(text, item.start):
                edits = [*(edit for edit in edits if not found.start() < edit.start < found.end()), Edit(*found.span())]
        shifted = [Edit(edit.start - item.start, edit.end - item.start, edit.text) for edit in edits]
        new = apply_edits(text[item.start : item.end], shifted)
        comment = self._comment_for_copy(series, model, python)
        self._insertions += insert_item(text, series.parent, beside, new, before, comment)
        self._edits.update(commented_out(text, beside, new))
        self._cloned.add(series.members[use.python])
        self.say(use, EDITED, f"{use.site.name}: added {python}")

    def _comment_for_copy(self, series: Series, model: Python, python: Python) -> str:
        """The comment at the end of the model's line, if the Python before it has the same one about itself."""
        text, previous = self.document.text, Python(3, model.minor - 1, model.free_threaded)
        siblings = series.parent.children
        own = comment_beside(text, series.members[model])
        above = series.members.get(previous) or siblings[series.parent.index_at(series.members[model].start) - 1]
        is_about_model = respelt(own, model, python) != own
        is_alike = respelt(comment_beside(text, above), previous, model).strip() == own.strip()
        return respelt(own, model, python) if is_about_model and is_alike else ""

    def _suffix(self, mention: Mention, series: Series, python: Python) -> str:
        """What follows the version in a copy: the .0 or the -dev that all its siblings have."""
        # A lone 3.10.0 is only there to keep YAML from reading 3.1.
        if mention.first_release and (len(series.members) == 1 or self._has_patches(series, mention.python)):
            return mention.first_release
        # A list of nightly builds gets another. Elsewhere a preview was a stop on the way to the release.
        return "-dev" if self.is_all_previews(series) and not python.free_threaded else ""

    def _has_patches(self, series: Series, besides: Python) -> bool:
        """Whether the list gives a patch level for any other Python."""
        return any(one.patch for one in self.document.source.index.within(series.parent) if one.python != besides)

    def is_all_previews(self, series: Series) -> bool:
        within = self.document.source.index.within
        own = [mention for python, item in series.members.items() for mention in within(item, python)]
        return bool(own) and all(mention.preview == "-dev" for mention in own)

    def is_removed(self, use: Use) -> bool:
        return self.removes(use.trail)

    def removes(self, trail: Sequence[Node]) -> bool:
        return any(item in self._removed.get(parent, ()) for parent, item in pairwise(trail))

    def is_open(self, use: Use) -> bool:
        return use not in self.verdicts and not self.is_removed(use)

    def is_cloned(self, use: Use) -> bool:
        return any(node.holds(use.mention.start) for node in self._cloned)

    def has_cloned_within(self, node: Node) -> bool:
        return any(node.holds(item.start) for item in self._cloned)

    def has_moved(self, node: Node) -> bool:
        return any(node.holds(use.mention.start) for use in self.moved)

    def half_moved_words(self) -> list[Node]:
        """The values with a word that names its Python twice, as cp39-cp39 does, and would name two."""
        moved, source = {use.mention for use in self.moved}, self.document.source
        return [
            use.place.nodes[-1]
            for use in self._respelt
            for other in source.index_for(use.mention).within(use.place.nodes[-1], use.python)
            if other.named and other not in moved and _are_in_one_word(self.document.text, use.mention, other)
        ]

    def has_warned(self, nodes: Sequence[Node]) -> bool:
        warned = (use for use, finding in self.verdicts.items() if finding.code == LOOK)
        return any(node.holds(use.mention.start) for use in warned for node in nodes)

    def say(self, use: Use, code: str, message: str, fix: str | None = None) -> None:
        self.verdicts[use] = verdict(code, message, self.document.file.path, use.line, fix)

    def finish(self) -> Document | None:
        """The file with its edits. None where reading it again shows more changed than was meant."""
        text, edits = self.document.text, [*self._insertions, *sorted(self._edits)]
        removed = [item for items in self._removed.values() for item in items]
        edits = [edit for edit in edits if not any(item.start <= edit.start < edit.end <= item.end for item in removed)]
        for parent, items in self._removed.items():
            edits += remove_items(text, parent, items, keep_braces=self.document.kind.name == "ini")
        if self.document.kind is not PROSE:
            edits += (edit for item in removed for edit in self._remove_comment_on(item))
        edits += [edit for edit in doubled_blank_lines(text, edits) if edit.start < edit.end]
        if not edits:
            return self.document
        new = apply_edits(text, edits)
        revised = self.document.with_text(new if text.endswith("\n") else new.rstrip("\r\n"))
        return revised if self._only_changes(edits, revised) else None

    def _remove_comment_on(self, item: Node) -> list[Edit]:
        """A comment just above an item goes with it, if it names the Python of the item and no other."""
        index = self.document.source.index
        comment = comment_above(self.document.text, item)
        named = {mention.python.version for mention in index.within(comment)}
        own = {mention.python.version for mention in index.within(item)}
        is_its_own = len(named) == 1 and named == {min(own, default=None)}
        is_about_later = speaks_of_later(self.document.text[comment.start : comment.end])
        return [Edit(comment.start, comment.end)] if is_its_own and not is_about_later else []

    def _respell(self, mention: Mention, python: Python, threading: str = "", patch: str = "") -> Edit | None:
        if (spelt := mention.spell(python, threading or "t", patch)) is None:
            return None
        leaf = self.document.source.root.trail(mention.start)[-1]
        lead = self.document.text[leaf.start : mention.start]
        is_bare_number = leaf.kind is Kind.NUMBER and leaf.end == mention.end and re.fullmatch(r"(&\S+ +)?", lead)
        if is_bare_number and re.fullmatch(r"3\.\d0", spelt):
            quote = "'" if self._prefers_single_quotes else '"'
            spelt = quote + spelt + quote
        return Edit(mention.start, mention.end, spelt)

    @cached_property
    def _prefers_single_quotes(self) -> bool:
        text = self.document.text
        quotes = re.findall(r"""[-\[,:] ?(['"])3\.""", text) or re.findall(r"""(?m)^ *(?:- |[\w-]+: \[?)(['"])""", text)
        return quotes.count("'") > quotes.count('"')

    def _only_changes(self, edits: list[Edit], revised: Document) -> bool:
        try:
            return keeps_the_rest(self.document.source, edits, revised.source)
        except FormatError:
            return False


def _are_in_one_word(text: str, one: Mention, other: Mention) -> bool:
    return bool(_WITHIN_WORD.fullmatch(text, min(one.end, other.end), max(one.start, other.start)))
