"""Reads an old sdist's dependencies from its setup.py or setup.cfg, where they are plain enough to need no build."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile, decode
from wheellock.index.archives import reading, top_members
from wheellock.index.client import IndexClient
from wheellock.index.files import File, cache_key
from wheellock.index.metadata import Metadata
from wheellock.index.once import Once
from wheellock.index.store import Store
from wheellock.locks.inputs.entries import PROJECT_FILES
from wheellock.locks.inputs.projects.declarations import read_declarations
from wheellock.locks.inputs.projects.metadata import stated_metadata
from wheellock.locks.inputs.projects.model import ProjectFiles

_BUILD_SCRIPTS = ("setup.py", "hatch_build.py", "pdm_build.py", "build.py")
_ASKS_FOR_PLATFORM = re.compile(rb"\b(?:sys\.platform|os\.name|platform\.(?:system|machine|uname|platform)\()")
_NAMES_DEPENDENCIES = re.compile(rb"install_requires|extras_require|Requires-Dist")
# Targets ask side by side.
_this_run: Once[Metadata] = Once()


class _PackedFiles(ProjectFiles):
    """A few files of an sdist, and no others: a stranger's settings must not have this machine's files read."""

    def __init__(self, sdist: File, members: dict[str, bytes]) -> None:
        super().__init__(Path(sdist.filename), Plan())
        self._members = members

    def get(self, name: str | Path) -> TextFile | None:
        content = self._members.get(str(name))
        return None if content is None else decode(self.folder / name, content)


def metadata_from_scripts(index: IndexClient, file: File) -> Metadata:
    """``static`` is False if only a build can tell."""

    def stored_or_read() -> Metadata:
        store, key = Store("scripts", Metadata), cache_key(file)
        if key and (metadata := store.load(key)):
            return metadata
        metadata = _read(index, file)
        if key:
            store.save(key, metadata)
        return metadata

    return _this_run.get((index, file.link, file.subdirectory), stored_or_read)


def may_depend_on_platform(index: IndexClient, file: File) -> bool:
    """Whether a script that names the dependencies asks which platform it runs on, or there is no telling."""
    members = _members(index, file, ("pyproject.toml", *_BUILD_SCRIPTS))
    has_own_backend = b"backend-path" in members.pop("pyproject.toml", b"")
    if has_own_backend and not members:
        return True
    return any(_NAMES_DEPENDENCIES.search(script) and _ASKS_FOR_PLATFORM.search(script) for script in members.values())


def _read(index: IndexClient, file: File) -> Metadata:
    packed = index.metadata(file)
    if file.subdirectory or not packed.version or not (members := _members(index, file, PROJECT_FILES)):
        return packed
    try:
        stated = stated_metadata(read_declarations(_PackedFiles(file, members)))
    except InputError:
        return packed
    # What the script gave where the sdist was packed shows whether something that we cannot see adds to it.
    if stated.requires is None or (packed.hinted and _names(stated.requires) != _names(packed.requires)):
        return packed
    requires_python = packed.requires_python or stated.requires_python
    return replace(packed, requires=stated.requires, extras=stated.extras, requires_python=requires_python, static=True)


def _members(index: IndexClient, file: File, names: tuple[str, ...]) -> dict[str, bytes]:
    with index.downloads.whole(file) as stream, reading(file.filename):
        return dict(top_members(stream, names))


def _names(requires: Iterable[str]) -> set[str]:
    return {canonicalize_name(re.split(r"[^\w.-]", each.strip(), maxsplit=1)[0]) for each in requires}
