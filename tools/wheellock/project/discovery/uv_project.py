"""A project's uv.lock, for the commands that only read locks."""

import re
from pathlib import Path

from wheellock.core.config.locks import LockFamily
from wheellock.core.paths import relative
from wheellock.core.plan import Plan
from wheellock.core.platform import host_platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.locks.files import UV_LOCK, LockFile
from wheellock.locks.formats.header import Header
from wheellock.locks.inputs.projects.declarations import read_declarations
from wheellock.locks.inputs.projects.model import ProjectFiles
from wheellock.locks.inputs.projects.uv import members
from wheellock.project.provenance.options import remembered
from wheellock.project.provenance.reading import read_provenance

_OLDEST_PYTHON = r'(?m)^requires-python = "[>=~]=? ?3\.(\d{1,2})\b'


def uv_lock(root: Path) -> LockFile | None:
    """As the universal lock of every extra and dependency group, of every member of the workspace."""
    path = root / UV_LOCK
    if not (path.is_file() and (root / "pyproject.toml").is_file()):
        return None
    if not (oldest := re.search(_OLDEST_PYTHON, read_text(path).text)):
        return None
    provenance = read_provenance(root, path, Header(generator="uv", command="uv pip compile --universal"))
    family = remembered(_family(root), provenance, root)
    return LockFile(family, (Target(Python(3, int(oldest[1])), host_platform()),), path, provenance)


def _family(root: Path) -> LockFamily:
    names, sources, groups = [], [], list[str]()
    for folder in dict.fromkeys(members(ProjectFiles(root, Plan()))):
        declared, file = read_declarations(ProjectFiles(folder, Plan())), relative(folder / "pyproject.toml", root)
        groups += [f"{file}:{group}" for group in declared.groups]
        if declared.name:
            names.append(declared.name)
            sources.append(file)
    return LockFamily(
        tuple(sources), UV_LOCK, groups=tuple(groups), all_extras=bool(sources), hashes=False, omit=tuple(names)
    )
