"""Files that exist once for each Python, such as ci/envs/py312. Locks are not among them: they are resolved."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from wheellock.core.findings import Finding, note, warning
from wheellock.core.plan import Change, Plan
from wheellock.core.python import Python
from wheellock.pythons.edits.adding import Addition
from wheellock.pythons.edits.dropping import Removal
from wheellock.pythons.edits.revision import EDITED, LOOK
from wheellock.pythons.edits.splicing import Edit, apply_edits
from wheellock.pythons.file_kinds import GENERATED, PROSE, SOURCE
from wheellock.pythons.repository import Repository
from wheellock.pythons.sites.document import Document
from wheellock.pythons.sites.spellings import Mention, find_mentions, masked
from wheellock.system.git import uncommitted

Family = dict[Python, str]
# constraints-3.12.txt, python3.12/job.cfg
_PYTHON_FILE = re.compile(r"(python|constraints|requirements)[^/]*/?[^/]*3[._]\d[^/]*$", re.IGNORECASE)
_RESOLVED = re.compile(r"^[\w.-]+==\d", re.MULTILINE)
_CHECKSUM = re.compile(r"[0-9a-f]{32}")


class VersionFiles:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._families: dict[str, Family] = defaultdict(dict)
        self._document = cache(self._read)
        for name in filter(re.compile(r"py.{0,5}3|cp3|3[._]\d", re.IGNORECASE).search, repository.names):
            mentions = [mention for mention in find_mentions(name) if mention.cpython and not mention.patch]
            if len({mention.python for mention in mentions}) == 1 and self._is_for_python(name, mentions[0]):
                self._families[masked(name, 0, len(name), mentions)][mentions[0].python] = name

    def names(self) -> set[str]:
        """Their contents are about their own Python, whatever the project supports."""
        return {name for family in self._families.values() for name in family.values()}

    def regular_families(self) -> Iterator[tuple[Family, Family]]:
        """The files that ``add`` would copy and ``drop`` would remove, and the whole family that they are of."""
        for family in self._families.values():
            regular = {python: name for python, name in family.items() if self._is_regular(family, python)}
            if len(regular) > 1:
                yield regular, family

    def add(self, addition: Addition, plan: Plan) -> Iterator[Finding]:
        python = addition.python
        for family in self._families.values():
            known = [
                other for other in addition.concerns if other in family and other.free_threaded == python.free_threaded
            ]
            if python in family or not known or not (model := self._document(family[known[-1]])):
                continue
            if self._is_regular(family, known[-1]) or (len(addition.others) == 1 and _is_about(model, known[-1])):
                yield self._clone(model, known[-1], python, plan)
            elif len(family) > 1 and find_mentions(model.name)[0].named:
                yield warning(LOOK, f"a file for {known[-1]}, and {python} may need one too", model.file.path)

    def drop(self, removal: Removal, plan: Plan) -> Iterator[Finding]:
        python = removal.python
        for family in self._families.values():
            if python not in family or not (document := self._document(family[python])):
                continue
            path = document.file.path
            if not self._is_regular(family, python) or not self._has_twin(family, python, document):
                yield warning(LOOK, f"a file for {python}, which may be of no more use", path, 1)
            elif uncommitted(self._repository.root, [path]):
                yield warning(
                    LOOK, f"the file for {python} was kept: it has uncommitted changes", path, 1, "Delete it."
                )
            else:
                plan.add(Change(path, document.file.data, None))
                yield note(EDITED, f"removed the file for {python}", path, 1)

    def _has_twin(self, family: Family, python: Python, own: Document) -> bool:
        """Whether a neighbour's file is the same once the version is swapped."""
        twins = {other: self._document(name) for other, name in family.items() if abs(other.minor - python.minor) == 1}
        return any(twin and _shape(own, python) == _shape(twin, other) for other, twin in twins.items())

    def _is_for_python(self, name: str, mention: Mention) -> bool:
        """Dockerfile.alpine-3.12 is not, and Dockerfile.3.12 is if it starts from Python 3.12."""
        if mention.named or not mention.joint:
            return mention.named
        says_so = rf"(?i)python.{{0,20}}3\.{mention.python.minor}\b".encode()
        return bool(_PYTHON_FILE.search(name) or re.search(says_so, self._repository.read(name)))

    def _read(self, name: str) -> Document | None:
        path = self._repository.root / name
        document = self._repository.document(name) if path.is_file() and not path.is_symlink() else None
        return document if document and (document.kind.parse or document.kind in (SOURCE, GENERATED)) else None

    def _is_regular(self, family: Family, python: Python) -> bool:
        """Whether the file says of its Python what the next one's says of that, and is not code or a resolve."""
        own = self._document(family[python])
        if not own or own.kind in (GENERATED, PROSE) or _RESOLVED.search(own.text):
            return False
        if own.kind is SOURCE and not re.fullmatch(r"|\.(txt|in|\d+)", own.file.path.suffix):
            return False
        for other, name in family.items():
            twin = self._document(name) if abs(other.minor - python.minor) == 1 else None
            if twin and (
                _shape(own, python) == _shape(twin, other) or (_is_about(own, python) and _is_about(twin, other))
            ):
                return True
        return False

    def _clone(self, model: Document, old: Python, new: Python, plan: Plan) -> Finding:
        if any(mention.patch for mention in _own(model.text, old)):
            return warning(LOOK, f"the file for {new} cannot be derived: this names a patch release", model.file.path)
        path = self._repository.root / _respelt(model.name, old, new)
        if os.path.lexists(path):
            return warning(LOOK, f"the file for {new} exists, but is ignored or excluded", path)
        content = model.file.encode(_respelt(model.text, old, new))
        plan.add(Change(path, None, content, os.access(model.file.path, os.X_OK)))
        return note(EDITED, f"created from {model.name}", path, 1)


def _own(text: str, python: Python) -> list[Mention]:
    return [
        found
        for found in find_mentions(text)
        if found.python == python and found.cpython and (found.named or found.joint)
    ]


def _is_about(document: Document, python: Python) -> bool:
    """Whether it is a script or settings that name their Python, with no checksum that a copy would get wrong."""
    is_named = find_mentions(document.name)[0].named and _own(document.text, python)
    return bool(document.kind.parse and is_named and not _CHECKSUM.search(document.text))


def _shape(document: Document, python: Python) -> str:
    return masked(document.text, 0, len(document.text), _own(document.text, python))


def _respelt(text: str, old: Python, new: Python) -> str:
    return apply_edits(text, [Edit(found.start, found.end, found.spell(new) or "") for found in _own(text, old)])
