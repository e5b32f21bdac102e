"""Values that build backends take from other files: lists of requirements, and a version."""

import re
from collections.abc import Iterable

from wheellock.core.text import TextFile
from wheellock.locks.inputs.lines import logical_lines
from wheellock.locks.inputs.projects.model import DeclaredDependency, ProjectFiles


def listed_in(files: ProjectFiles, names: str | Iterable[str]) -> list[DeclaredDependency] | None:
    """The requirements in these files. None if one is missing or has options, which each backend treats its own way."""
    found = []
    for name in [names] if isinstance(names, str) else names:
        if not (file := files.get(name.strip())):
            return None
        for line in logical_lines(file):
            text, options = line.split_options()
            if text.startswith("-") or options:
                return None
            found.append(DeclaredDependency(text, file.path, line.number, line.span(len(text))))
    return found


def all_listed_in(files: ProjectFiles, names: dict[str, str | list[str]]) -> dict[str, list[DeclaredDependency]] | None:
    """The same for each extra."""
    extras = {extra: found for extra, each in names.items() if (found := listed_in(files, each)) is not None}
    return extras if len(extras) == len(names) else None


def module_constant(files: ProjectFiles, dotted: str) -> str | None:
    """The string at a name such as "package.__version__"."""
    module, _, name = dotted.strip().rpartition(".")
    stem = module.replace(".", "/")
    places = (f"{top}{stem}{end}" for top in ("", "src/") for end in (".py", "/__init__.py"))
    found = [file for place in places if module and (file := files.get(place))]
    return constant_in(found[0], re.escape(name)) if len(found) == 1 else None


def constant_in(file: TextFile, name_pattern: str) -> str | None:
    """None unless the name is assigned just once, at the top level, and to a plain string."""
    assignments = re.findall(rf"(?m)^([ \t]*)(?:{name_pattern}) *(?:: *\w+ *)?\+?= *(.*)", file.text)
    if len(assignments) != 1 or assignments[0][0]:
        return None
    plain = re.fullmatch(r"""(["'])([\w.!+-]+)\1\s*(?:#.*)?""", assignments[0][1])
    return plain[2] if plain else None
