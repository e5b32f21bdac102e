"""Tells whether a number such as 3.12 is the version of a Python, from its place in its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from wheellock.pythons.file_kinds import PROSE, SOURCE, FileKind
from wheellock.pythons.sites.naming import Subject, subject_of
from wheellock.pythons.sites.series import Series, SeriesIndex
from wheellock.pythons.sites.spellings import Mention
from wheellock.pythons.syntax.tree import Kind, Node, innermost_record

# How much text, to either side, can say what a version means.
REACH = 300
# How far before and after a number in code or prose to look for a word that makes it a version.
_BEFORE, _AFTER, _CUES = 150, 20, ("python", "version", "requires")
# How many consecutive versions show that a list is of Pythons, by what its name says.
_CONVINCING_RUN = {Subject.LIKELY: 2, Subject.UNKNOWN: 2, Subject.OTHER: 4}
# Keeps the work linear in a record of thousands of keys.
_MOST_AXES = 20


def has_cue(text: str, kind: FileKind, mention: Mention) -> bool:
    """A first test that needs no parsing: most numbers in code and prose are no version at all."""
    if mention.named or (kind is PROSE and mention.joint == "."):
        return True
    nearby = text[max(mention.start - _BEFORE, 0) : mention.end + _AFTER].lower()
    return any(word in nearby for word in _CUES)


@dataclass(frozen=True)
class Evidence:
    """That of one file. Its methods take a mention with its trail, the nodes that it lies in."""

    name: str
    kind: FileKind
    text: str
    root: Node
    index: SeriesIndex

    def shows_python(self, mention: Mention, trail: Sequence[Node], before: str, series: Series | None) -> bool:
        subject, run = self._subject(mention, trail, before), series.longest_run if series else 0
        if subject is Subject.PYTHON or self.unquoted(trail[-1]) in self._job_names:
            return True
        if self.kind in (SOURCE, PROSE):
            nearby = self.text[max(mention.start - _BEFORE, 0) : mention.start].lower()
            return run > 2 and "python" in nearby and not mention.patch
        if subject is Subject.OTHER and (not self._is_bare(mention, trail) or _is_beside_pythons(trail)):
            return False
        if run >= max(_CONVINCING_RUN[subject], 0 if mention.joint else 3):
            return not mention.patch or self._speaks_of_python
        return subject is Subject.LIKELY and bool(mention.joint) and not mention.patch and self._speaks_of_python

    def leaves_doubt(self, mention: Mention, trail: Sequence[Node]) -> bool:
        """Whether a number that nothing shows to be a Python's still stands alone in the CI of a Python project."""
        return self.kind.name == "yaml" and self._speaks_of_python and self._is_bare(mention, trail)

    def unquoted(self, node: Node) -> str:
        return self.text[node.start : min(node.end, node.start + REACH)].strip("'\"")

    def _is_bare(self, mention: Mention, trail: Sequence[Node]) -> bool:
        return self.unquoted(trail[-1]) == mention.python.dotted

    def _subject(self, mention: Mention, trail: Sequence[Node], before: str) -> Subject:
        leaf, file_name = trail[-1], self.name.rpartition("/")[2]
        if not leaf.is_leaf:
            return subject_of([before])
        # In a list of arguments, the item before may be the option that this one is the value of.
        has_key = trail[-2].kind is Kind.FIXED and trail[-2].name
        if file_name.startswith(".python-") or (not has_key and subject_of([before]) is Subject.PYTHON):
            return Subject.PYTHON
        lead = self.text[max(leaf.start, mention.start - REACH) : mention.start]
        return subject_of([lead, *(node.name[:REACH] for node in trail[-2::-1])])

    @cached_property
    def _speaks_of_python(self) -> bool:
        return "python" in (self.name + self.text).lower()

    @cached_property
    def _job_names(self) -> set[str]:
        """Jobs such as test-3.12 that run the Python of their name. Other jobs refer to them by that name."""
        names = set()
        for mention in self.index.within(self.root) if self.kind.name == "yaml" else ():
            for job, key in pairwise(self.root.trail(mention.start)[-2:]):
                is_repeated = job.name and key is job.children[0] and len(self.index.within(job, mention.python)) > 1
                if is_repeated and "python" in self.text[job.start : job.end].lower():
                    names.add(job.name)
        return names


def _is_beside_pythons(trail: Sequence[Node]) -> bool:
    """Whether another axis of the same matrix holds the Pythons."""
    record = innermost_record(trail)
    return bool(record and any(subject_of([entry.name]) is Subject.PYTHON for entry in record.children[:_MOST_AXES]))
