"""The Pythons that a project says it supports."""

from collections.abc import Iterable, Sequence

from wheellock.core.config import Config
from wheellock.core.python import Python
from wheellock.pythons.repository import Repository
from wheellock.pythons.sites.document import Use
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.table import CLASSIFIERS, RANGE, REQUIRES_PYTHON

_METADATA = ("pyproject.toml", "setup.cfg", "setup.py")
_BAZEL_ROOTS = ("WORKSPACE", "WORKSPACE.bazel")


def supported_pythons(config: Config) -> list[Python]:
    return declared_pythons(Repository(config))


def shipped_pythons(config: Config, supported: Sequence[Python]) -> list[Python]:
    """Those of the supported Pythons that a release needs wheels for."""
    if config.settings.pythons:
        return list(supported)
    repository = Repository(config)
    uses = _uses(
        repository, [name for name in repository.names if name in (*_METADATA, *_BAZEL_ROOTS) or ".github" in name]
    )
    built = {use.python for use in uses if use.site.name in ("cibuildwheel", "Bazel locks")}
    classified = stated_pythons(repository)
    promised = built | classified
    return [python for python in supported if python in promised or not (promised or python.free_threaded)]


def declared_pythons(repository: Repository) -> list[Python]:
    """Those that the project states, else those that its floor and its lists show."""
    pythons = stated_pythons(repository) or _listed(repository)
    if repository.config.settings.pythons:
        return sorted(pythons)
    # Classifiers cannot name a free-threaded Python, which Bazel locks on its own.
    locked = {use.python for use in _uses(repository, _BAZEL_ROOTS) if use.site.role is Role.LIST}
    return sorted(pythons | {python for python in locked if Python(*python.version) in pythons})


def stated_pythons(repository: Repository) -> set[Python]:
    """From the settings, else the classifiers nearest the root."""
    settings = set(repository.config.settings.pythons)
    return settings or _classified(_uses(repository, _METADATA)) or _nested_classifiers(repository)


def _uses(repository: Repository, names: Sequence[str]) -> list[Use]:
    return [use for found in repository.documents(names) if found.kind.parse for use in found.uses()]


def _floor(uses: Iterable[Use]) -> Python | None:
    floors = (use.python for use in uses if use.site.name == REQUIRES_PYTHON and use.site.role is Role.FLOOR)
    return next(floors, None)


def _classified(uses: list[Use]) -> set[Python]:
    """Installers obey the floor, so a classifier below it is only stale."""
    floor = _floor(uses)
    return {use.python for use in uses if use.site.name == CLASSIFIERS and not (floor and use.python < floor)}


def _nested_classifiers(repository: Repository) -> set[Python]:
    names = [name for name in repository.names if any(part in name.rpartition("/")[2] for part in _METADATA)]
    for name in sorted(names, key=lambda name: name.count("/")):
        if not name.startswith(("example", "doc")) and (found := _classified(_uses(repository, [name]))):
            return found
    return set()


def _listed(repository: Repository) -> set[Python]:
    uses = [use for use in _uses(repository, repository.editable_names()) if not use.mention.preview]
    floor = _floor(sorted(uses, key=lambda use: use.context.file.count("/")))
    best = _best_evidence(uses)
    named = {use.python for use in best} | ({floor} if floor else set())
    is_whole = any(use.series and (use.site.role is Role.LIST or len(use.series.members) > 2) for use in best)
    if not named or (is_whole and not floor):
        return named
    # Pins, samples and ranges leave gaps.
    oldest = floor or min(named)
    newest = max((python for python in named if not python.free_threaded), default=oldest)
    between = {Python(3, minor) for minor in range(oldest.minor, newest.minor + 1)}
    return between | {python for python in named if python.version >= oldest.version}


def _best_evidence(uses: list[Use]) -> list[Use]:
    """Lists where Pythons are expected, else any lists, else pins where Pythons are expected."""
    choices = [use for use in uses if use.site.role in (Role.LIST, Role.CHOICE)]
    lists, ranges = [use for use in choices if use.series], [use for use in uses if use.site.name == RANGE]
    binding = [use for use in lists if use.site.binding] + ranges
    return binding or lists or [use for use in choices if use.site.binding]
