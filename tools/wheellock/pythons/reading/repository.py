"""Reads the files of a project that mention a Python."""

import codecs
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import filterfalse
from pathlib import Path

from msgspec import Struct

from wheellock.core.config import Config
from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, warning
from wheellock.core.python import Python
from wheellock.core.sizes import human_size
from wheellock.core.text import TextFile, decode
from wheellock.pythons.reading.document import Document, Knowledge
from wheellock.pythons.recognizers import all_recognizers
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.spellings import needles
from wheellock.pythons.syntax.file_kinds import (
    LOCK,
    SCRIPT,
    SOURCE,
    VENDORED,
    FileKind,
    is_plainly_code,
    kind_by_name,
    kind_of,
)
from wheellock.pythons.syntax.tree import FormatError
from wheellock.system.git import list_files, matcher

LARGEST_FILE = 4 << 20
MOST_MENTIONS = 1000
# A file with a zero byte this near its start is binary, by the same rule as git has.
_SNIFFED = 8000
_ROLES = {"list": Role.LIST, "pin": Role.CHOICE, "floor": Role.FLOOR}
_UNDECLARED_CODE = Site("source code", Role.LOOK)
_NESTED_CI = ("/.travis.yml", "/.gitlab-ci.yml", "/appveyor.yml", "/.appveyor.yml", "/azure-pipelines.yml")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class SharedName(Struct, frozen=True):
    """A name that one file defines and others may use. Such a file says ``command`` somewhere."""

    name: str
    command: str
    file: str


class Repository:
    """
    The project's files as documents, each read once. ``problems`` gathers those that could not be read.

    ``files`` are its tracked and unignored files, if they are known, and ``locks`` are never to be edited.
    With ``numeric_tests``, tests such as PY_VERSION_HEX < 0x030A0000 count as mentions too.
    """

    def __init__(
        self,
        config: Config,
        files: Sequence[str] | None = None,
        locks: Collection[Path] = (),
        *,
        numeric_tests: bool = False,
        recognizers: Sequence[type[Recognizer]] = (),
    ) -> None:
        self.config, self.root = config, config.root
        self.problems: dict[str, Finding] = {}
        self._files, self._locks, self._numeric_tests = files, set(locks), numeric_tests
        self._extra = [(matcher([extra.files]), extra) for extra in config.settings.sites.extra]
        self._recognizers = recognizers or all_recognizers()
        self._knowledge = Knowledge(self._recognizers, self._declared_site, self._is_reference, numeric_tests)
        self._documents: dict[str, Document | None] = {}

    @cached_property
    def names(self) -> Sequence[str]:
        names = list_files(self.root) if self._files is None else self._files
        excluded = self.config.settings.sites.exclude
        return list(filterfalse(matcher(excluded), names)) if excluded else names

    @cached_property
    def editable_names(self) -> list[str]:
        """Those that are neither source code nor spared for their kind."""
        candidates = self.names if self._extra else filterfalse(is_plainly_code, self.names)
        return [name for name in candidates if kind_by_name(name).parse or self._is_claimed(name)]

    def documents(self, names: Iterable[str]) -> Iterator[Document]:
        """Those of the files that mention any Python, and that are sound."""
        return filter(None, map(self.mentioning, names))

    def mentioning(self, name: str, pythons: Sequence[Python] = ()) -> Document | None:
        """The file, if it is sound and mentions one of the Pythons, or any Python."""
        if name in self._documents:
            document = self._documents[name]
        else:
            data = self.read(name)
            narrow = narrowed(data)
            if _is_binary(data) or not any(search(narrow) for search in _searches(tuple(pythons), self._numeric_tests)):
                return None
            if is_plainly_code(name) and not self._extra and not _speaks_of_versions(narrow):
                return None
            document = self._decode(name, data)
        if document and (document.kind.is_spared or (document.candidates(*pythons) and self.parses(document))):
            return document
        return None

    def document(self, name: str) -> Document | None:
        if name in self._documents:
            return self._documents[name]
        data = self.read(name)
        return None if _is_binary(data) else self._decode(name, data)

    def read(self, name: str) -> bytes:
        """Nothing for a link, whose destination is read under its own name if it belongs to the project."""
        path = f"{self.root}/{name}"
        try:
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode):
                return b""
            if status.st_size <= LARGEST_FILE:
                with open(path, "rb", buffering=0) as file:
                    return file.read(status.st_size)
            self.report(name, f"it is over the limit of {human_size(LARGEST_FILE)}")
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as problem:
            self.report(name, str(problem.strerror))
        return b""

    def searchable(self, name: str) -> bytes:
        """Its bytes, in which a pattern of ASCII can be sought whatever the encoding."""
        return narrowed(self.read(name))

    def size(self, name: str) -> int:
        try:
            return os.lstat(f"{self.root}/{name}").st_size
        except OSError:
            return 0

    def report(self, name: str, cause: str, line: int | None = None) -> None:
        if kind_by_name(name).parse:
            fix = "Correct the file, or add it to sites.exclude in the settings."
            self.problems[name] = warning("unreadable-site", f"not read: {cause}", self.root / name, line, fix)

    @cached_property
    def shared_names(self) -> list[SharedName]:
        sharing = [recognizer for recognizer in self._recognizers if recognizer.command]
        if not sharing:
            return []
        is_theirs = re.compile("|".join(recognizer.files for recognizer in sharing)).search
        documents = filter(None, (self.document(name) for name in self.editable_names if is_theirs(f"/{name}")))
        theirs = (one for one in documents if any(recognizer.reads(one.source) for recognizer in sharing))
        return [name for document in filter(self.parses, theirs) for name in shared_names_of(document)]

    def _decode(self, name: str, data: bytes) -> Document | None:
        try:
            file = decode(self.root / name, data)
        except InputError as problem:
            self.report(name, problem.finding.message, problem.finding.line)
            return None
        document = Document(name, file, self._kind(name, file), self._knowledge)
        # Source code is plentiful, and is only ever read once.
        if document.kind.parse:
            self._documents[name] = document
        return document

    def parses(self, document: Document) -> bool:
        try:
            _check_mentions(document)
            return bool(document.source.root)
        except FormatError as problem:
            self.report(document.name, str(problem), problem.line)
            self._documents[document.name] = None
            return False

    def _kind(self, name: str, file: TextFile) -> FileKind:
        if file.path in self._locks or self._is_lock_output(name):
            return LOCK
        if name.startswith(self._copied_projects):
            return VENDORED
        kind = kind_of(name, file.text)
        if kind.parse or kind is LOCK:
            return kind
        if self._is_declared(name):
            # The settings vouch for a file that would only be reported, so its format alone decides how to read it.
            by_format = kind_by_name("tools/file" + file.path.suffix)
            return by_format if by_format.parse else SCRIPT
        return SCRIPT if kind is SOURCE and self._is_claimed(name) else kind

    @cached_property
    def _copied_projects(self) -> tuple[str, ...]:
        """Folders with CI of their own. A service reads only that at the top, so these came from elsewhere."""
        with_workflows = {name.partition("/.github/")[0] for name in self.names if "/.github/" in name}
        with_other_ci = {name.rpartition("/")[0] for name in self.names if name.endswith(_NESTED_CI)}
        # Another file can be included from the top, so it takes a licence too.
        licensed = (folder for folder in with_other_ci if any(map(_licence_in(folder), self.names)))
        return tuple(f"{folder}/" for folder in (*with_workflows, *licensed))

    def _is_declared(self, name: str) -> bool:
        return any(matches(name) for matches, _ in self._extra)

    def _is_claimed(self, name: str) -> bool:
        """Whether the settings or a recognizer make a script of a file in no known format."""
        return self._is_declared(name) or (not is_plainly_code(name) and bool(self._script_names(f"/{name}")))

    @cached_property
    def _script_names(self) -> Callable[[str], object]:
        patterns = [one.files for one in self._recognizers if one.files and "script" in one.formats]
        return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE).search

    @cached_property
    def _is_lock_output(self) -> Callable[[str], object]:
        """Also true of a lock that was left over from a Python that the project no longer has."""
        outputs = [re.escape(os.path.normpath(family.output)) for family in self.config.settings.lock]
        return re.compile(re.sub(r"\\\{\w+\\\}", "[^/]+", "|".join(outputs))).fullmatch

    def _declared_site(self, place: Place) -> Site | None:
        rules = [extra for matches, extra in self._extra if matches(place.source.name)]
        for extra in rules:
            if (place.in_line(extra.match) or place.under(extra.match)) and (place.mention.joint or place.is_python):
                return Site("declared site", _ROLES[extra.kind], binding=True)
        is_code = rules and not kind_by_name(place.source.name).parse
        return _UNDECLARED_CODE if is_code and place.is_python else None

    def _is_reference(self, place: Place) -> bool:
        word = place.word()
        if word.endswith((".yml", ".yaml")) and (name := self._by_base_name.get(word)):
            return says_python(self.searchable(name), place.mention.python)
        return any(one.name == word and one.command in place.source.lowered for one in self.shared_names)

    @cached_property
    def _by_base_name(self) -> dict[str, str]:
        return {name.rpartition("/")[2]: name for name in self.editable_names}


def says_python(content: bytes, python: Python) -> bool:
    """Whether a file such as ci/312-conda.yaml shows the digits of its name to be a Python's."""
    return bool(re.search(rf"(?i)python.{{0,20}}3\.{python.minor}\b".encode(), content))


@cache
def _searches(pythons: tuple[Python, ...], numeric_tests: bool) -> list[Callable[[bytes], object]]:
    return [re.compile(pattern.encode()).search for pattern in needles(pythons, numeric_tests)]


def _licence_in(folder: str) -> Callable[[str], bool]:
    return lambda name: name.startswith((f"{folder}/LICEN", f"{folder}/COPYING"))


def _check_mentions(document: Document) -> None:
    """A file with so many is a table of data, and comparing them with each other would take minutes."""
    if document.kind.parse and document.text.count("3") > MOST_MENTIONS:
        counts = Counter(mention.python for mention in document.candidates() if mention.named or mention.joint)
        for python, number in counts.most_common(1):
            if number > MOST_MENTIONS:
                raise FormatError(f"it names {python} more than {MOST_MENTIONS:,} times")


def narrowed(data: bytes) -> bytes:
    """UTF-16 without its mark and its zero bytes."""
    return data[2:].replace(b"\0", b"") if data.startswith(_UTF16_MARKS) else data


def _is_binary(data: bytes) -> bool:
    return not data.startswith(_UTF16_MARKS) and data.find(b"\0", 0, _SNIFFED) >= 0


def _speaks_of_versions(code: bytes) -> bool:
    """Most numbers in code are no version at all, and most files can be seen to hold none without being decoded."""
    lowered = code.lower()
    names_python = b"py" in lowered and (b"python" in lowered or b"py3" in lowered)
    return names_python or b"version" in lowered or b"cp3" in lowered


def shared_names_of(document: Document) -> Iterator[SharedName]:
    for recognizer in document.recognizers:
        if recognizer.command:
            yield from (SharedName(name, recognizer.command, document.name) for name in recognizer.definitions())
