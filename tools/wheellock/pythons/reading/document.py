"""One file, with each Python that it mentions put to the recognizers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from wheellock.core.python import Python
from wheellock.core.text import TextFile
from wheellock.pythons.sites.evidence import has_cue
from wheellock.pythons.sites.jobs import JobGroup
from wheellock.pythons.sites.model import COMMENT, NOT_A_PYTHON, OTHER_INTERPRETER, REFERENCE, UNSURE, Role, Site
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import Mention, braced_mentions, numeric_tests, search_mentions
from wheellock.pythons.syntax.file_kinds import PROSE, SOURCE, FileKind
from wheellock.pythons.syntax.tree import Node
from wheellock.pythons.unrecognized import scan


class Knowledge(Struct, frozen=True):
    """What a file is read with: the recognizers, and what the rest of the project says."""

    recognizers: Sequence[type[Recognizer]]
    # The site that the settings declare at a place.
    declared: Callable[[Place], Site | None] = lambda place: None
    # Whether the word at a place is the name of something that another file defines for a Python.
    is_reference: Callable[[Place], bool] = lambda place: False
    # Whether tests such as PY_VERSION_HEX < 0x030A0000 count as mentions.
    numeric_tests: bool = False


class Document:
    """A file and the sites in it."""

    def __init__(self, name: str, file: TextFile, kind: FileKind, knowledge: Knowledge) -> None:
        self.name, self.file, self.kind, self.text = name, file, kind, file.text
        self._knowledge = knowledge
        self.release()

    def release(self) -> None:
        """Forget all that was made of the text, which takes a hundred times its memory. It is made again if needed."""
        self.source = Source(self.name, self.text, self.kind)
        for name in ("definitions", "recognizers"):
            vars(self).pop(name, None)
        self._candidates: dict[tuple[Python, ...], list[Mention]] = {}
        self._uses: dict[Mention, Use] = {}
        self._jobs: dict[tuple[Python, ...], list[JobGroup]] = {}

    def with_text(self, text: str) -> "Document":
        file = TextFile(self.file.path, self.file.data, text, self.file.encoding)
        return Document(self.name, file, self.kind, replace(self._knowledge, numeric_tests=False))

    def candidates(self, *pythons: Python) -> list[Mention]:
        """The mentions of these release lines, or of any, that may be of a Python. The file is not parsed for this."""
        if pythons not in self._candidates:
            self._candidates[pythons] = self._search(pythons)
        return self._candidates[pythons]

    def uses(self, *pythons: Python, cpython: bool = True) -> Iterator[Use]:
        """Those of these release lines, or of any. Without ``cpython``, those of PyPy and other interpreters."""
        for mention in (one for one in self.candidates(*pythons) if one.cpython == cpython):
            use = self.use(mention)
            if use.site is not NOT_A_PYTHON or (mention.joint == "." and self.kind is not SOURCE):
                yield use

    def use(self, mention: Mention) -> Use:
        if mention not in self._uses:
            self._uses[mention] = self._classified(mention)
        return self._uses[mention]

    def jobs(self, pythons: Sequence[Python]) -> list[JobGroup]:
        key = tuple(pythons)
        if key not in self._jobs:
            self._jobs[key] = list(_numbered(group for one in self.recognizers for group in one.jobs(pythons)))
        return self._jobs[key]

    @cached_property
    def definitions(self) -> dict[str, Sequence[Node]]:
        return {name: nodes for one in self.recognizers for name, nodes in one.definitions().items()}

    @cached_property
    def recognizers(self) -> list[Recognizer]:
        """Those that read this file, the narrowest in scope first."""
        readers = [recognizer for recognizer in self._knowledge.recognizers if recognizer.reads(self.source)]
        return [reader(self.source) for reader in sorted(readers, key=lambda reader: reader.scope)]

    def _search(self, pythons: Sequence[Python]) -> list[Mention]:
        if self.kind.parse and self.kind is not PROSE:
            found = list(self.source.mentions)
        else:
            found = [one for one in search_mentions(self.text, pythons) if has_cue(self.text, self.kind, one)]
        if self.kind is PROSE and "3.{" in self.text:
            found += braced_mentions(self.text)
        if self._knowledge.numeric_tests:
            found += numeric_tests(self.text)
        versions = {python.version for python in pythons}
        return [one for one in found if not versions or one.python.version in versions]

    def _classified(self, mention: Mention) -> Use:
        place = Place(self.source, mention)
        if self.kind.parse and not place.nodes[-1].is_leaf:
            return Use(place, self._in_comment(place))
        site = self._site(place)
        is_bound = site.role in (Role.FLOOR, Role.CEILING)
        # "PyPy3.9+" follows the floor, as PyPy obeys requires-python too.
        is_documented_floor = self.kind is PROSE and site.role is Role.FLOOR and place.after.startswith("+")
        if not mention.cpython and (self.kind in (SOURCE, PROSE) or is_bound) and not is_documented_floor:
            return Use(place, OTHER_INTERPRETER)
        if site.role is Role.CHOICE and place.evidence.is_of_pypy:
            # PyPy comes out long after CPython, so its list does not grow with the project's.
            site = replace(site, role=Role.SUBSET)
        # A label that does not say whose version it gives follows its pin, and is no list.
        if site.role in (Role.KEEP, Role.GATE) or (site.role is Role.LABEL and not place.is_python):
            return Use(place, site)
        return Use(place, site, *place.membership)

    def _in_comment(self, place: Place) -> Site:
        if not place.is_python:
            return NOT_A_PYTHON
        return next(filter(None, (recognizer.comment(place) for recognizer in self.recognizers)), COMMENT)

    def _site(self, place: Place) -> Site:
        if declared := self._knowledge.declared(place):
            return declared
        for _, peers in groupby(self.recognizers, lambda recognizer: recognizer.scope):
            # Where two of one scope disagree, the one that edits less wins, so their order never matters.
            if sites := [site for recognizer in peers if (site := recognizer.site(place))]:
                return min(sites, key=lambda site: (site.role, site.name))
        site = scan(place)
        if site in (NOT_A_PYTHON, UNSURE) and self.kind not in (SOURCE, PROSE) and self._is_reference(place):
            return REFERENCE
        return site

    def _is_reference(self, place: Place) -> bool:
        word = place.word()
        return any(map(str.isalpha, word)) and (word in self.definitions or self._knowledge.is_reference(place))


def _numbered(groups: Iterable[JobGroup]) -> Iterator[JobGroup]:
    """Groups of one name are told apart by their order."""
    seen: Counter[str] = Counter()
    for group in groups:
        seen[group.name] += 1
        yield group if seen[group.name] == 1 else replace(group, name=f"{group.name} ({seen[group.name]})")
