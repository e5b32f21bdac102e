"""Sorts the files of a page by project and version, from their names alone. A page may list tens of thousands."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import Version

from wheellock.core.requirements import parse_version
from wheellock.index.files import File, split_filename

Item = TypeVar("Item")
_RUN = re.compile(
    r"""(?x)
    (
        ([^-\n]++) - ([^-\n]++) - .*+ (?<=\.whl) \n                 # A wheel,
        (?: \2 - \3 (?: - .*+ (?<=\.whl) | \.tar\.gz ) \n )*+       # with the files of its version that follow it,
      | .*+ \n                                                      # or any other file.
    )
    """
)
_PLAIN_VERSION = re.compile(r"(?:0|[1-9][0-9]{0,17})(?:\.(?:0|[1-9][0-9]{0,17}))*")


class SortableVersion(NamedTuple):
    """
    Sorts as its ``Version`` does, but nearly always by numbers alone, which is several times faster.

    ``side`` is -1 for a version before the final release, such as 1.0rc1, and 1 for one after it, such as 1.0.post1.
    ``key`` is its canonical form, which equal versions share.
    """

    epoch: int
    release: tuple[int, ...]
    side: int
    full: Version | None
    key: str


def group_by_version(name: str, filenames: Sequence[str], items: list[Item]) -> list[tuple[str, str, list[Item]]]:
    """For each version, newest first: its canonical form, its spelling, and the items that stand for its files."""
    lines = "\n".join(filenames)
    if lines.count("\n") >= len(filenames):
        lines = "\n".join("" if "\n" in each else each for each in filenames)
    groups: dict[str, tuple[SortableVersion, str, list[Item]]] = {}
    end = 0
    for run, project, spelling in _RUN.findall(f"{lines}\n"):
        start, end = end, end + run.count("\n")
        if not project:
            project, spelling = split_filename(run[:-1])
        if _canonical_name(project) != name or not (version := _sortable(spelling)):
            continue
        if group := groups.get(version.key):
            group[2].extend(items[start:end])
        else:
            groups[version.key] = version, spelling, items[start:end]
    return [(version.key, spelling, files) for version, spelling, files in sorted(groups.values(), reverse=True)]


def by_version(name: str, files: list[File]) -> dict[Version, list[File]]:
    """The wheels and sdists of the project among ``files``, newest first."""
    groups = group_by_version(name, [file.filename for file in files], files)
    return {Version(spelling): group for _, spelling, group in groups}


def by_project(filenames: Iterable[str], items: Iterable[Item]) -> dict[str, list[Item]]:
    """Items that stand for wheels and sdists, by the project's canonical name."""
    projects: dict[str, list[Item]] = {}
    for filename, item in zip(filenames, items, strict=True):
        if project := split_filename(filename)[0]:
            projects.setdefault(_canonical_name(project), []).append(item)
    return projects


@cache
def version_key(version: Version) -> str:
    return canonicalize_version(version)


@cache
def _canonical_name(project: str) -> str:
    return canonicalize_name(project)


@cache
def _sortable(spelling: str) -> SortableVersion | None:
    if _PLAIN_VERSION.fullmatch(spelling):
        while spelling.endswith(".0"):
            spelling = spelling[:-2]
        return SortableVersion(0, tuple(map(int, spelling.split("."))), 0, None, spelling)
    if (version := parse_version(spelling)) is None:
        return None
    release = version.release
    while len(release) > 1 and release[-1] == 0:
        release = release[:-1]
    is_before = version.pre is not None or (version.dev is not None and version.post is None)
    is_after = version.post is not None or version.local is not None
    side = -1 if is_before else int(is_after)
    return SortableVersion(version.epoch, release, side, version if side else None, version_key(version))
