"""Creates and deletes the files that exist once for each Python."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from wheellock.core.findings import Finding
from wheellock.core.plan import Change, Plan
from wheellock.core.python import Python
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.splicing import Edit, apply_edits
from wheellock.pythons.edit.verdicts import EDITED, LEFT, LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import says_python
from wheellock.pythons.reading.version_files import VersionFiles, is_about, own_mentions
from wheellock.pythons.sites.spellings import find_mentions, masked, respelt
from wheellock.pythons.syntax.file_kinds import SOURCE
from wheellock.system.git import uncommitted

_OTHER_VERSION = re.compile(r"""^[^#\n]*(?:=|- )["']?\d+\.\d""", re.MULTILINE)


def copy_files(root: Path, files: VersionFiles, addition: Addition, plan: Plan) -> Iterator[Finding]:
    python = addition.python
    for family in files.families:
        known = [one for one in addition.concerns if one in family and one.free_threaded == python.free_threaded]
        if python in family or not known or not (model := files.document(family[known[-1]])):
            continue
        is_only_python = len(addition.others) == 1 and is_about(model, known[-1])
        if files.is_model(family, known[-1]) or is_only_python:
            yield _copy(root, model, known[-1], python, plan)
        elif len(family) > 1 and (find_mentions(model.name)[0].named or says_python(model.file.data, known[-1])):
            yield verdict(_urgency(model), f"a file for {known[-1]}, and {python} may need one too", model.file.path)


def delete_files(
    root: Path, files: VersionFiles, python: Python, in_use: Collection[str], plan: Plan
) -> Iterator[Finding]:
    """Only a committed twin of the next Python's file is deleted, and only if nothing is left that names it."""
    twins = []
    for family in files.families:
        if python not in family or not (document := files.document(family[python])):
            continue
        if not files.has_twin(family, python):
            message = f"the file for {python} was kept, as no other Python has one just like it"
            yield verdict(_urgency(document), message, document.file.path, 1, "Delete it, or carry over what it does.")
        elif document.name in in_use:
            message = f"the file for {python} was kept, as another file still names it"
            yield verdict(LOOK, message, document.file.path, 1, "Delete it once nothing does.")
        else:
            twins.append(document.file)
    at_risk = uncommitted(root, [file.path for file in twins])
    for file in twins:
        if file.path in at_risk:
            message = f"the file for {python} was kept, as it has uncommitted changes"
            yield verdict(LOOK, message, file.path, 1, "Delete it, if you do not need them.")
        else:
            plan.add(Change(file.path, file.data, None))
            yield verdict(EDITED, f"removed the file for {python}", file.path, 1)


def _urgency(document: Document) -> str:
    """A module such as compat_py39.py is the project's own affair."""
    return LEFT if document.kind is SOURCE and document.file.path.suffix not in (".txt", ".in") else LOOK


def _copy(root: Path, model: Document, old: Python, new: Python, plan: Plan) -> Finding:
    if any(mention.patch for mention in own_mentions(model.text, old)):
        return verdict(LOOK, f"the file for {new} cannot be derived: this names a patch release", model.file.path)
    path = root / respelt(model.name, old, new)
    if os.path.lexists(path):
        return verdict(LOOK, f"the file for {new} exists, but is ignored or excluded", path)
    content = model.file.encode(_swapped(model.text, old, new))
    plan.add(Change(path, None, content, os.access(model.file.path, os.X_OK)))
    if _OTHER_VERSION.search(masked(model.text, 0, len(model.text), own_mentions(model.text, old))):
        message = f"created from {model.name}, whose other versions may be too old for {new}"
        return verdict(LOOK, message, path, 1, "Raise what does not install.")
    return verdict(EDITED, f"created from {model.name}", path, 1)


def _swapped(text: str, old: Python, new: Python) -> str:
    return apply_edits(text, [Edit(one.start, one.end, one.spell(new) or "") for one in own_mentions(text, old)])
