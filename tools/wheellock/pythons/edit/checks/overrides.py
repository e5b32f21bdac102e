"""Finds the variables that an edit would remove, though they hide a setting in pyproject.toml."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wheellock.core.errors import InputError
from wheellock.core.toml import parse_toml
from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.checks.references import Breach
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository

# cibuildwheel takes each variable in place of its setting, and does not join the two.
_SETTINGS = {"CIBW_SKIP": "skip", "CIBW_TEST_SKIP": "test-skip"}


def removes_variable(file: EditedFile, variables: Iterable[str] = _SETTINGS) -> bool:
    return any(file.after.text.count(variable) < file.before.text.count(variable) for variable in variables)


def uncovered_settings(edited: Sequence[EditedFile], repository: Repository) -> Iterator[Breach]:
    for variable, setting in _SETTINGS.items():
        losing = [file for file in edited if removes_variable(file, [variable])]
        if not losing or not _has_setting(repository.document("pyproject.toml"), setting):
            continue
        pattern = rf".*\b{variable}"
        for file in losing:
            before = list(file.before.source.find(pattern))
            lost = Counter(path for path, _ in before) - Counter(path for path, _ in file.after.source.find(pattern))
            reason = f"without {variable}, the {setting} in pyproject.toml would apply"
            yield from (Breach(file.before.name, entry, reason) for path, entry in before if path in lost)


def _has_setting(pyproject: Document | None, setting: str) -> bool:
    with contextlib.suppress(InputError, KeyError, TypeError):
        return bool(pyproject and parse_toml(pyproject.file)["tool"]["cibuildwheel"][setting])
    return False
