"""Turns a project's declarations into core metadata and back, and fingerprints what its metadata comes from."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.requirements import parse_version
from wheellock.core.text import TextFile
from wheellock.locks.inputs.entries import PROJECT_FILES
from wheellock.locks.inputs.lines import requirement_at
from wheellock.locks.inputs.model import StatedMetadata
from wheellock.locks.inputs.projects.model import Declarations, DeclaredDependency, ProjectFiles, table
from wheellock.locks.inputs.projects.selection import marker_at, restricted

_MOST_FILES = 500
_USUAL_LISTS = ("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in")
_WORD = re.compile(r"[\w./-]{1,200}")
_LIST_SUFFIXES = (".txt", ".in", ".list", ".pip", ".py", ".cfg", ".toml", ".json", ".yaml", ".yml")
_END_OF_A_COMPUTED_NAME = r"""(?x)
    (?: ["'}*] | %s )       # The start of the string, or a gap that is filled in,
    (?: [-_]\w{1,50} )?     # perhaps a last word,
    ( \.(?:txt|in|list|pip) ) ["']
"""
# As backends write it: the test of the extra comes last.
_EXTRA_TEST = re.compile(r'(?: ?; | and )extra == "[^"]+"$')


def stated_metadata(declared: Declarations) -> StatedMetadata:
    version = declared.version if parse_version(declared.version or "") else None
    requires = None
    if declared.dependencies is not None and declared.extras is not None:
        lists = [(None, declared.dependencies), *declared.extras.items()]
        requires = tuple(_requires_dist(each, extra) for extra, listed in lists for each in listed)
    return StatedMetadata(
        declared.name or "", version or "", declared.requires_python, requires, (*(declared.extras or ()),)
    )


def _requires_dist(dependency: DeclaredDependency, extra: str | None) -> str:
    requirement = requirement_at(dependency.text, dependency.path, dependency.line)
    for condition in (dependency.condition, extra and f'extra == "{extra}"'):
        requirement = restricted(requirement, marker_at(condition, dependency.path), dependency.path)
    return str(requirement)


def built_declarations(name: str, requires: Iterable[str], extras: Iterable[str], path: Path) -> Declarations:
    """From the metadata that a build backend gave for the project at ``path``."""
    lists: dict[str, list[DeclaredDependency]] = {"": [], **{canonicalize_name(each): [] for each in extras}}
    for text in requires:
        requirement = requirement_at(text, path, None, "Correct it in the project's own files.")
        for extra, each in _by_extra(str(requirement), requirement.marker):
            lists.setdefault(canonicalize_name(extra), []).append(DeclaredDependency(each, path))
    return Declarations(name=name, dependencies=lists.pop(""), extras=lists)


def _by_extra(text: str, marker: Marker | None) -> Iterator[tuple[str, str]]:
    """Each extra that has this requirement, with the requirement as it is once that extra is taken for granted."""
    tests = re.findall(r'extra == "([^"]+)"', str(marker))
    last = _EXTRA_TEST.search(text)
    if not tests:
        yield "", text
    elif last and len(tests) == 1:
        yield tests[0], text[: last.start()]
    else:
        always, never = 'python_version != "0"', 'python_version == "0"'
        for extra in dict.fromkeys(tests):
            yield extra, re.sub(r'extra == "[^"]+"', never, text.replace(f'extra == "{extra}"', always))


def tree_fingerprint(files: ProjectFiles, stated: StatedMetadata) -> str:
    """Of the metadata itself where that is known. Else of the files that a build is likely to take it from."""
    digest = hashlib.sha256(repr(stated).encode())
    if stated.requires is None or not stated.name:
        for file in sorted(_metadata_files(files), key=lambda file: file.path.parts):
            # Git may check a file out with either kind of line end.
            digest.update(f"{relative(file.path, files.folder)}\0{file.text}\0".replace("\r\n", "\n").encode())
    return digest.hexdigest()


def _metadata_files(files: ProjectFiles) -> Iterator[TextFile]:
    """The project's files, the usual lists of requirements, and the files and modules that those name in turn."""
    backends = table(files.pyproject, "build-system.backend-path", list[str]) or []
    patterns = [*_USUAL_LISTS, "hatch_build.py", "pdm_build.py"]
    queue = [files.folder / name for name in PROJECT_FILES]
    queue += sorted(path for pattern in patterns for path in files.folder.glob(pattern))
    queue += sorted(path for each in backends for path in (files.folder / each).glob("*.py"))
    seen: set[Path] = set()
    for path in queue:
        if len(seen) >= _MOST_FILES or not (file := _text_at(files, path)) or file.path in seen:
            continue
        seen.add(file.path)
        # A lock is made from the fingerprint, and so cannot be a part of it.
        if "autogenerated by wheellock" not in file.text[:200]:
            yield file
            if file.path.suffix != ".py" or file.path.parent == files.folder:
                queue += [start / name for name in _names_in(file) for start in (files.folder, file.path.parent)]
            if file.path.suffix == ".py":
                queue += _lists_with_computed_names(file, files.folder)


def _names_in(file: TextFile) -> list[str]:
    modules = re.findall(r"(?m)^[ \t]*(?:from|import) +([\w.]+)", file.text) if file.path.suffix == ".py" else []
    names = {word for word in _WORD.findall(file.text) if word.endswith(_LIST_SUFFIXES) and not word.startswith("/")}
    return sorted(names | {f"{module.replace('.', '/').lstrip('/')}.py" for module in modules})


def _lists_with_computed_names(script: TextFile, project: Path) -> list[Path]:
    """Those that f"deps/{name}.txt" or join("deps", name + ".txt") may stand for, in the folders that it names."""
    if not (suffixes := set(re.findall(_END_OF_A_COMPUTED_NAME, script.text))):
        return []
    words = {word.rpartition("/")[0] or word for word in re.findall(r"""["']([\w-][\w./-]{0,200})""", script.text)}
    folders = [project, *(project / word for word in words if ".." not in word and os.path.isdir(project / word))]
    return sorted(path for folder in folders for path in folder.iterdir() if path.suffix in suffixes)


def _text_at(files: ProjectFiles, path: Path) -> TextFile | None:
    try:
        return files.get(path)
    except InputError:  # Not text, so no list of requirements.
        return None
