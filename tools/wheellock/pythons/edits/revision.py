"""The changes to one file, and what became of each mention in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from wheellock.core.findings import Finding, note, warning
from wheellock.core.python import Python
from wheellock.pythons.edits.splicing import Edit, apply_edits, insert_item, remove_items
from wheellock.pythons.sites.document import Document, Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import Mention
from wheellock.pythons.syntax.tree import FormatError, Kind, Node

EDITED, LEFT, LOOK, DEAD = "edited", "left-alone", "needs-a-look", "dead-branch"


class Revision:
    """Offers the three operations: clone a sibling, remove one, and move a version."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.moved: list[Use] = []
        self.verdicts: dict[Use, Finding] = {}
        self._edits: list[Edit] = []
        self._removed: dict[Node, set[Node]] = defaultdict(set)
        self._cloned: set[Node] = set()

    def move(self, use: Use, python: Python, patch: str = "") -> None:
        if edit := self._respell(use.mention, python, patch=patch):
            self._edits.append(edit)
            self.moved.append(use)
            self.say(use, EDITED, f"{use.site.name}: moved from {use.python} to {python}")
        else:
            self.say(use, LOOK, f"{use.site.name}: {python} cannot be written within these braces")

    def remove(self, parent: Node, item: Node, otherwise: tuple[Node, Node] | None = None) -> None:
        """``otherwise`` is what to remove, with its parent, if this would leave the list empty."""
        self._removed[parent].add(item)
        if otherwise and len(self._removed[parent]) == len(parent.children):
            del self._removed[parent]
            self.remove(*otherwise)

    def clone(self, use: Use, series: Series, model: Python, python: Python, beside: Node, before: bool) -> None:
        text, item = self.document.text, series.members[model]
        mentions = self.document.index.within(item, model)
        edits = [edit for mention in mentions if (edit := self._respell(mention, python, use.site.threading))]
        if len(edits) < len(mentions) or any(mention.patch and not mention.preview for mention in mentions):
            self.say(use, LOOK, f"{use.site.name}: the entry for {python} cannot be derived from that for {model}")
            return
        shifted = [Edit(edit.start - item.start, edit.end - item.start, edit.text) for edit in edits]
        self._edits += insert_item(
            text, series.parent, beside, apply_edits(text[item.start : item.end], shifted), before
        )
        self._cloned.add(series.members[use.python])
        self.say(use, EDITED, f"{use.site.name}: added {python}")

    def is_removed(self, use: Use) -> bool:
        return any(item in self._removed.get(parent, ()) for parent, item in pairwise(use.trail))

    def is_open(self, use: Use) -> bool:
        return use not in self.verdicts and not self.is_removed(use)

    def is_cloned(self, use: Use) -> bool:
        return not self._cloned.isdisjoint(use.trail)

    def say(self, use: Use, code: str, message: str, fix: str | None = None) -> None:
        make = note if code in (EDITED, LEFT) else warning
        self.verdicts[use] = make(code, message, self.document.file.path, use.line, fix)

    def finish(self) -> str:
        """The new text, or the old one where reading it again shows more changed than was meant."""
        text, edits = self.document.text, list(self._edits)
        for parent, items in self._removed.items():
            edits += remove_items(text, parent, items, keep_braces=self.document.kind.name == "ini")
        if not edits:
            return text
        new = apply_edits(text, edits)
        if self._only_changes(edits, new):
            return new
        for use, verdict in list(self.verdicts.items()):
            if verdict.code == EDITED:
                self.say(use, LOOK, f"{use.site.name}: editing this file would have changed more than its Pythons")
        return text

    def _respell(self, mention: Mention, python: Python, threading: str = "", patch: str = "") -> Edit | None:
        if (spelt := mention.spell(python, threading or "t")) is None:
            return None
        leaf = self.document.root.trail(mention.start)[-1]
        if leaf.kind is Kind.NUMBER and (leaf.start, leaf.end) == (mention.start, mention.end):
            quote = "'" if self._prefers_single_quotes else '"'
            spelt = quote + spelt + quote if re.fullmatch(r"3\.\d0", spelt + patch) else spelt
        return Edit(mention.start, mention.end, spelt + patch)

    @cached_property
    def _prefers_single_quotes(self) -> bool:
        quotes = re.findall(r"""[-\[,:] ?(['"])3\.""", self.document.text)
        return quotes.count("'") > quotes.count('"')

    def _only_changes(self, edits: list[Edit], new: str) -> bool:
        """Every value that no edit touches must still be there, in order and as deep as before."""
        assert self.document.kind.parse
        try:
            values = ((depth, new[leaf.start : leaf.end]) for depth, leaf in self.document.kind.parse(new).leaves())
        except FormatError:
            return False
        return all(value in values for value in self._untouched(edits))

    def _untouched(self, edits: list[Edit]) -> Iterator[tuple[int, str]]:
        pending = sorted(edits, reverse=True)
        for depth, leaf in self.document.root.leaves():
            while pending and pending[-1].end < leaf.start:
                pending.pop()
            if not pending or pending[-1].start > leaf.end:
                yield depth, self.document.text[leaf.start : leaf.end]
