"""Files that exist once for each Python, such as ci/envs/py312. Locks are not among them: they are resolved."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from wheellock.core.python import Python
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository, says_python
from wheellock.pythons.sites.spellings import Mention, find_mentions, masked
from wheellock.pythons.syntax.file_kinds import GENERATED, PROSE, SOURCE

Family = dict[Python, str]
_MAY_NAME_PYTHON = re.compile(r"py.{0,5}3|cp3|3[._]\d|file.?3|\b3\d\d?\b.*\.ya?ml$", re.IGNORECASE)
# constraints-3.12.txt, python3.12/job.cfg
_PYTHON_FILE = re.compile(r"(python|constraints|requirements)[^/]*/?[^/]*3[._]\d[^/]*$", re.IGNORECASE)
_RESOLVED = re.compile(r"^[\w.-]+==\d", re.MULTILINE)
_CHECKSUM = re.compile(r"[0-9a-f]{32}")


class VersionFiles:
    """The files that are named after a Python, in families whose names differ only in that."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.document = cache(self._read)
        families: dict[str, Family] = defaultdict(dict)
        for name in filter(_MAY_NAME_PYTHON.search, (name for name in repository.names if "3" in name)):
            mentions = [mention for mention in find_mentions(name) if mention.cpython and not mention.patch]
            if len({mention.python for mention in mentions}) == 1 and self._is_for_python(name, mentions[0]):
                families[masked(name, 0, len(name), mentions)][mentions[0].python] = name
        self.families = list(families.values())
        # Their contents are about their own Python, whatever the project supports.
        self.names = {name for family in self.families for name in family.values()}

    def regular_families(self) -> Iterator[tuple[Family, Family]]:
        """The files that ``add`` would copy, and the whole family that they are of."""
        for family in self.families:
            regular = {python: name for python, name in family.items() if self.is_model(family, python)}
            if len(regular) > 1:
                yield regular, family

    def has_twin(self, family: Family, python: Python) -> bool:
        """Whether a neighbour's file is the same once the version is swapped, and neither is code or a resolve."""
        own = self._settings_file(family[python])
        twins = self._neighbours(family, python)
        return bool(own) and any(own and _shape(own, python) == _shape(twin, other) for other, twin in twins)

    def is_model(self, family: Family, python: Python) -> bool:
        """Whether a copy of the file, with the version swapped, would serve the next Python."""
        own = self._settings_file(family[python])
        if not own or not is_about(own, python):
            return self.has_twin(family, python)
        return any(is_about(twin, other) for other, twin in self._neighbours(family, python))

    def _neighbours(self, family: Family, python: Python) -> Iterator[tuple[Python, Document]]:
        for other, name in family.items():
            if abs(other.minor - python.minor) == 1 and (document := self.document(name)):
                yield other, document

    def _settings_file(self, name: str) -> Document | None:
        own = self.document(name)
        if not own or own.kind in (GENERATED, PROSE) or _RESOLVED.search(own.text):
            return None
        is_code = own.kind is SOURCE and not re.fullmatch(r"|\.(txt|in|\d+)", own.file.path.suffix)
        return None if is_code else own

    def _is_for_python(self, name: str, mention: Mention) -> bool:
        """Dockerfile.alpine-3.12 is not, and Dockerfile.3.12 is if it starts from Python 3.12."""
        if mention.named or not (mention.joint or "dockerfile" in name.lower() or name.endswith(("yml", "yaml"))):
            return mention.named
        return bool(_PYTHON_FILE.search(name)) or says_python(self._repository.searchable(name), mention.python)

    def _read(self, name: str) -> Document | None:
        path = self._repository.root / name
        document = self._repository.document(name) if path.is_file() and not path.is_symlink() else None
        return document if document and (document.kind.parse or document.kind in (SOURCE, GENERATED)) else None


def own_mentions(text: str, python: Python) -> list[Mention]:
    found = (one for one in find_mentions(text) if one.python == python and one.cpython)
    return [one for one in found if one.named or one.joint]


def is_about(document: Document, python: Python) -> bool:
    """Whether it is a script or settings that name their Python, with no checksum that a copy would get wrong."""
    is_named = find_mentions(document.name)[0].named and own_mentions(document.text, python)
    return bool(document.kind.parse and is_named and not _CHECKSUM.search(document.text))


def _shape(document: Document, python: Python) -> str:
    return masked(document.text, 0, len(document.text), own_mentions(document.text, python))
