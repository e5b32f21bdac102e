"""Finds the commands that an edit would make call something that does not exist, as ``make test-py310`` may."""

import re
from collections.abc import Callable, Iterable, Iterator

from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.checks.references import Breach
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.sites.evidence import REACH
from wheellock.pythons.sites.place import Use
from wheellock.pythons.syntax.file_kinds import PROSE
from wheellock.pythons.syntax.tree import Node

# What leads the name of a target, a recipe, a script, a configuration, a stage, a service, an environment or a job.
_CALL = re.compile(
    r"""(?<![\w-]) (?: make | \$\(MAKE\) | just | (?:npm|pdm|rye)\ run | compose\ (?:run|up|build) | --target
    | bazel(?:isk)?\ .*--config | ^\s*--config | (?:conda|mamba|source)\ activate | extends: )
    (?:\ -[\w-]+)* [ =] (?:\w+:)? \.?[a-zA-Z][\w.-]*\Z""",
    re.VERBOSE,
)
_PATTERN_RULE = re.compile(r"^([\w.-]+)%([\w.-]*) *:", re.MULTILINE)
_CUES = ("make", "MAKE", "just ", " run ", "compose", "--target", "--config", "activate", "extends:")


def new_calls(file: EditedFile, change: Addition | Removal) -> dict[Use, str]:
    """The calls that were moved or copied, each with the name that the file calls now."""
    before = file.before
    if file.after is before or before.kind is PROSE or not any(cue in before.text for cue in _CUES):
        return {}
    old, new = (change.python, change.successor) if isinstance(change, Removal) else (change.neighbour, change.python)
    calls = (use for use in before.uses(old) if use.mention.named and _CALL.search(use.place.before))
    names = {use: use.place.word(new) for use in calls}
    return {use: name for use, name in names.items() if name in file.after.text and name not in before.text}


def calls_of_nothing(
    edited: Iterable[EditedFile], change: Addition | Removal, build_files: Callable[[], Iterable[str]]
) -> Iterator[Breach]:
    """``build_files`` gives their texts as they will be after the edit."""
    for file in edited:
        for use, name in new_calls(file, change).items():
            if not any(_may_define(text, name) or _has_pattern_rule(text, name) for text in build_files()):
                yield Breach(file.before.name, _holder(use), f"no file here defines {name}")


def _holder(use: Use) -> Node:
    """A job that was copied as a whole is taken back as a whole."""
    return use.item if use.item and use.item in use.place.nodes else use.place.nodes[-1]


def _may_define(text: str, name: str) -> bool:
    """Each tool has its own way to define a name, so any use of it but a call counts."""
    ends = (found.end() for found in re.finditer(rf"{re.escape(name)}(?![\w-])", text))
    leads = (text[max(end - REACH, 0) : end].rpartition("\n")[2] for end in ends)
    return any(not _CALL.search(lead) and not re.search(r"[\w-]$", lead.removesuffix(name)) for lead in leads)


def _has_pattern_rule(text: str, name: str) -> bool:
    """As a makefile has in ``test-py%:``."""
    return any(name.startswith(start) and name.endswith(end) for start, end in _PATTERN_RULE.findall(text))
