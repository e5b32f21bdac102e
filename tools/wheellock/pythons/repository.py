"""Reads the files of a project that mention a Python."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse

from wheellock.core.config import Config
from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, warning
from wheellock.core.python import Python
from wheellock.core.sizes import human_size
from wheellock.core.text import TextFile, decode
from wheellock.pythons.file_kinds import LOCK, SCRIPT, FileKind, kind_by_name, kind_of
from wheellock.pythons.sites.document import Document
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.spellings import needles
from wheellock.pythons.syntax.tree import FormatError
from wheellock.system.git import list_files, matcher, tracked_without

LARGEST_FILE = 4 << 20
# A file with a zero byte this near its start is binary, by the same rule as git has.
_SNIFFED = 8000
_ROLES = {"list": Role.LIST, "pin": Role.CHOICE, "floor": Role.FLOOR}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Git cannot search UTF-16, which its zero bytes give away.
_ZERO_BYTE = r"\x00"
# So few are read sooner than git starts.
_FEW_FILES = 200


class Repository:
    """
    ``problems`` gathers the files that should have been read and could not be.
    With ``dead_code``, tests such as PY_VERSION_HEX < 0x030A0000 count as mentions too.
    """

    def __init__(self, config: Config, dead_code: bool = False) -> None:
        self.config, self.root, self._dead_code = config, config.root, dead_code
        self.problems: dict[str, Finding] = {}
        self._extra = [(matcher([extra.files]), extra) for extra in config.settings.sites.extra]

    @cached_property
    def names(self) -> list[str]:
        names, excluded = list_files(self.root), self.config.settings.sites.exclude
        return list(filterfalse(matcher(excluded), names)) if excluded else names

    def documents(self, names: Sequence[str], pythons: Sequence[Python] = ()) -> Iterator[Document]:
        """The files that may mention one of the Pythons, or any Python, and that are sound."""
        for name, data in self._matching(names, needles(pythons, self._dead_code)):
            try:
                document = self.document(name, data)
                if document and (document.kind.is_spared or (document.candidates(*pythons) and document.root)):
                    yield document
            except FormatError as problem:
                self._report(name, str(problem), problem.line)

    def _matching(self, names: Sequence[str], patterns: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """The text files that hold one of the patterns. Git rules most files out far faster than we can read them."""
        ruled_out = tracked_without(self.root, [*patterns, _ZERO_BYTE]) if len(names) > _FEW_FILES else set()
        searches = [re.compile(pattern.encode()).search for pattern in patterns]
        for name in filterfalse(ruled_out.__contains__, names):
            data = self.read(name)
            narrow = data.replace(b"\0", b"") if data.startswith(_UTF16_MARKS) else data
            if narrow.find(b"\0", 0, _SNIFFED) < 0 and any(search(narrow) for search in searches):
                yield name, data

    def editable_names(self) -> list[str]:
        return [name for name in self.names if kind_by_name(name).parse or self._extra_sites(name)]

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
            self._report(name, f"it is over the limit of {human_size(LARGEST_FILE)}")
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as problem:
            self._report(name, str(problem.strerror))
        return b""

    def document(self, name: str, data: bytes | None = None) -> Document | None:
        try:
            file = decode(self.root / name, data or self.read(name))
            return Document(name, file, self._kind(name, file), self._extra_sites(name), self._dead_code)
        except InputError as problem:
            self._report(name, problem.finding.message, problem.finding.line)
            return None

    def _kind(self, name: str, file: TextFile) -> FileKind:
        if self._is_lock(name):
            return LOCK
        kind = kind_of(name, file.text)
        if kind.parse or not self._extra_sites(name):
            return kind
        # The settings vouch for a file that would only be reported, so its format alone decides how to read it.
        by_format = kind_by_name("tools/file" + file.path.suffix)
        return by_format if by_format.parse else SCRIPT

    @cached_property
    def _is_lock(self) -> Callable[[str], object]:
        outputs = [re.escape(os.path.normpath(family.output)) for family in self.config.settings.lock]
        return re.compile(re.sub(r"\\\{\w+\\\}", "[^/]+", "|".join(outputs))).fullmatch

    def _extra_sites(self, name: str) -> list[Site]:
        sites = []
        for matches, extra in self._extra:
            if matches(name):
                site = Site("declared site", _ROLES[extra.kind], certain=True, binding=True)
                sites += [replace(site, line=extra.match), replace(site, keys=extra.match)]
        is_code = sites and not kind_by_name(name).parse
        return [*sites, Site("source code", Role.LOOK)] if is_code else sites

    def _report(self, name: str, cause: str, line: int | None = None) -> None:
        if kind_by_name(name).parse:
            fix = "Correct the file, or add it to sites.exclude in the settings."
            self.problems[name] = warning("unreadable-site", f"not read: {cause}", self.root / name, line, fix)
