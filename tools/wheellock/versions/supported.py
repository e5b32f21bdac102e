"""The Pythons that a project says it supports."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from wheellock.core.config import Config
from wheellock.core.python import Python
from wheellock.versions.document import Use
from wheellock.versions.repository import Repository
from wheellock.versions.sites import CLASSIFIERS, REQUIRES_PYTHON, Role

_METADATA = ("pyproject.toml", "setup.cfg", "setup.py")
_BAZEL_ROOTS = ("WORKSPACE", "WORKSPACE.bazel")


def classifier_pythons(root: Path) -> list[Python]:
    """From the package metadata in this one folder."""
    return sorted(_classified(_uses(Repository(Config(root)), _METADATA)))


def supported_pythons(config: Config) -> list[Python]:
    return declared_pythons(Repository(config))


def declared_pythons(repository: Repository) -> list[Python]:
    """From the settings, else the classifiers nearest the root, else the lists in other sites, else the floor."""
    if repository.config.settings.pythons:
        return sorted(set(repository.config.settings.pythons))
    pythons = _classified(_uses(repository, _METADATA)) or _nested_classifiers(repository) or _listed(repository)
    # Classifiers cannot name a free-threaded Python, which Bazel locks on its own.
    locked = {use.python for use in _uses(repository, _BAZEL_ROOTS) if use.site.role is Role.LIST}
    return sorted(pythons | {python for python in locked if Python(*python.version) in pythons})


def _uses(repository: Repository, names: Iterable[str]) -> list[Use]:
    return [use for found in repository.documents(names) if found.kind.parse for use in found.uses()]


def _floor(uses: Iterable[Use]) -> Python | None:
    floors = (use.python for use in uses if use.site.name == REQUIRES_PYTHON and use.site.role is Role.FLOOR)
    return next(floors, None)


def _classified(uses: list[Use]) -> set[Python]:
    """Installers obey the floor, so a classifier below it is only stale."""
    floor = _floor(uses)
    return {use.python for use in uses if use.site is CLASSIFIERS and not (floor and use.python < floor)}


def _nested_classifiers(repository: Repository) -> set[Python]:
    names = [name for name in repository.names if any(part in name.rpartition("/")[2] for part in _METADATA)]
    for name in sorted(names, key=lambda name: name.count("/")):
        if not name.startswith(("example", "doc")) and (found := _classified(_uses(repository, [name]))):
            return found
    return set()


def _listed(repository: Repository) -> set[Python]:
    uses = [use for use in _uses(repository, repository.editable_names()) if not use.mention.preview]
    floor = _floor(sorted(uses, key=lambda use: use.context.file.count("/")))
    lists = [use for use in uses if use.site.binding and use.site.role in (Role.LIST, Role.CHOICE)]
    named = Counter(use.python for use in lists if use.series) or Counter(use.python for use in lists)
    newest = max([*named, *filter(None, [floor])], default=None)
    if floor is None or newest is None:
        return set(named)
    # Samples leave gaps that the floor vouches for.
    between = {Python(3, minor) for minor in range(floor.minor, newest.minor + 1)}
    return between | {python for python in named if python.version >= floor.version}
