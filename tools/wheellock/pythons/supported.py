"""The Pythons that a project's files say it supports, and those of them that it ships wheels for."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from wheellock.core.config import Config
from wheellock.core.python import Python
from wheellock.pythons.reading.repository import Repository
from wheellock.pythons.recognizers.builders.bazel import LOCKS, Bazel
from wheellock.pythons.recognizers.builders.cibuildwheel import BUILD, Cibuildwheel
from wheellock.pythons.recognizers.declarations.metadata import CLASSIFIERS, REQUIRES_PYTHON, ProjectMetadata
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use

_METADATA = ("pyproject.toml", "setup.cfg", "setup.py")
_BUILD_SETTINGS = ("WORKSPACE", "WORKSPACE.bazel", "pyproject.toml", "cibuildwheel.toml")
_CLASSIFIED_MINOR = re.compile(rb"Python :: 3\.(\d\d?)\b")


def stated_pythons(config: Config, files: Sequence[str] | None = None) -> list[Python]:
    """From the settings, else the classifiers nearest the root, else Bazel's table of locks. Empty if none says."""
    if config.settings.pythons:
        return sorted(set(config.settings.pythons))
    repository = _declarations(config, files)
    locked = {use.python for use in _uses(repository, _BUILD_SETTINGS[:2]) if use.site is LOCKS}
    classified = _classifiers(repository)
    # Classifiers cannot name a free-threaded Python, which Bazel locks on its own.
    return sorted(classified | {one for one in locked if not classified or Python(*one.version) in classified})


def supported_pythons(config: Config, files: Sequence[str] | None = None) -> list[Python]:
    """Those that the project states, else those that its floor and its lists show."""
    stated = stated_pythons(config, files)
    if config.settings.pythons or len(stated) > 1:
        return stated
    repository = Repository(config, files)
    # CMake's modules are mostly copied from elsewhere, and list every Python that they can find.
    names = (name for name in repository.editable_names if not name.endswith(".cmake"))
    uses = [use for use in _uses(repository, names) if not use.mention.preview]
    listed = sorted(_listed(uses))
    return listed if not stated or (listed[:1] == stated and _is_tested_further(uses, stated[0])) else stated


def shipped_pythons(config: Config, supported: Sequence[Python], files: Sequence[str] | None = None) -> list[Python]:
    """Those of the supported Pythons that a release needs wheels for. The rest are only tested."""
    if config.settings.pythons:
        return list(supported)
    repository = _declarations(config, files)
    classified = _classifiers(repository)
    if classified.issuperset(supported):
        return list(supported)
    workflows = [name for name in repository.names if name.startswith(".github/workflows/")]
    uses = _uses(
        repository, [*_BUILD_SETTINGS, *(name for name in workflows if b"CIBW_BUILD" in repository.searchable(name))]
    )
    built = {use.python for use in uses if use.site is BUILD}
    # Bazel locks the next Python for its tests long before a classifier promises it.
    locked = {use.python for use in uses if use.site is LOCKS}
    built |= {python for python in locked if not classified or Python(*python.version) in classified}
    # A single selector may build an abi3 wheel, which serves every later Python.
    promised = classified or (built if len(built) > 1 else supported)
    newest = max((python.version for python in promised), default=(3, 0))
    return [one for one in supported if one in built or (not one.free_threaded and one.version <= newest)]


def _is_tested_further(uses: list[Use], classified: Python) -> bool:
    """Some projects give only their oldest Python a classifier, and have later ones in their matrices."""
    in_matrix = [use for use in uses if use.site.binding and (use.site.axis or use.place.under(r"\bmatrix\."))]
    has_whole_list = any(use.series and use.series.longest_run > 2 for use in in_matrix)
    is_floor = _floor(uses) == classified
    return has_whole_list or (is_floor and any(use.python.version > classified.version for use in in_matrix))


def _declarations(config: Config, files: Sequence[str] | None) -> Repository:
    """Most commands ask for these, so only the recognizers that they need are loaded."""
    return Repository(config, files, recognizers=[ProjectMetadata, Bazel, Cibuildwheel])


def _uses(repository: Repository, names: Iterable[str]) -> list[Use]:
    return [use for found in repository.documents(names) if found.kind.parse for use in found.uses()]


def _floor(uses: Iterable[Use]) -> Python | None:
    """That of the requires-python nearest the root."""
    places = (use.place for use in uses if use.site is REQUIRES_PYTHON)
    nearest = min(places, key=lambda place: _depth(place.source.name), default=None)
    return nearest.specifier.floor if nearest and nearest.specifier else None


def _classifiers(repository: Repository) -> set[Python]:
    if found := _classified(_uses(repository, _METADATA)):
        return found
    names = (name for name in repository.names if "setup" in name or "pyproject" in name)
    for _, side_by_side in groupby(sorted(filter(_is_of_package, names), key=_depth), _depth):
        # Some have stale classifiers. The one that reaches furthest is kept up to date.
        for name in sorted(side_by_side, key=lambda name: -_newest_classified_minor(repository, name)):
            if found := _classified(_uses(repository, [name])):
                return found
    return set()


def _depth(name: str) -> int:
    return name.count("/")


def _is_of_package(name: str) -> bool:
    return any(part in name.rpartition("/")[2] for part in _METADATA) and not name.startswith(("example", "doc"))


def _newest_classified_minor(repository: Repository, name: str) -> int:
    """A glance without parsing, as a repository may hold hundreds of packages."""
    return max(map(int, _CLASSIFIED_MINOR.findall(repository.searchable(name))), default=0)


def _classified(uses: list[Use]) -> set[Python]:
    """Installers obey the floor, so a classifier below it is only stale."""
    floor = _floor(uses)
    return {use.python for use in uses if use.site is CLASSIFIERS and not (floor and use.python < floor)}


def _listed(uses: list[Use]) -> set[Python]:
    floor = _floor(uses)
    best = _best_evidence(uses)
    named = {Python(3, use.python.minor - 1) if use.is_exclusive else use.python for use in best}
    named |= {floor} if floor else set()
    is_whole = any(use.series and (use.site.role is Role.LIST or len(use.series.members) > 2) for use in best)
    if not named or (is_whole and not floor):
        return named
    # Pins, samples and ranges leave gaps. 3.14t shows that the project reaches 3.13, and says nothing of 3.14.
    oldest = floor or min(named)
    newest = max(oldest.minor, *(python.minor - 1 if python.free_threaded else python.minor for python in named))
    between = {Python(3, minor) for minor in range(oldest.minor, newest + 1)}
    return between | {python for python in named if python.version >= oldest.version}


def _best_evidence(uses: list[Use]) -> list[Use]:
    """Lists where Pythons are expected, else any lists, else pins where Pythons are expected."""
    choices = [use for use in uses if use.site.role in (Role.LIST, Role.CHOICE)]
    lists, ranges = [use for use in choices if use.series], [use for use in uses if use.site.range_end]
    binding = [use for use in lists if use.site.binding] + ranges
    return binding or lists or [use for use in choices if use.site.binding]
