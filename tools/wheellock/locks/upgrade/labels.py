"""Short names for some of a project's locks, for the columns and sentences that say where something holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.wording import few, listing, shown
from wheellock.locks.files import LockFile

_MOST_NAMES = 4
_NEWEST_MINOR = 15
_MAIN_PLATFORMS = ("linux-x86_64", "macos-arm64", "windows-amd64")


class LockTarget(msgspec.Struct, frozen=True, order=True):
    """One target of one lock."""

    path: Path
    target: Target


class LockNames:
    """Names places in the fewest words that tell them from the rest of the given locks."""

    def __init__(self, files: Sequence[LockFile]) -> None:
        families: dict[str, list[LockTarget]] = {}
        for file in files:
            families.setdefault(file.family.output, []).extend(places_of(file))
        self._families = families
        self._everywhere = {place for places in families.values() for place in places}
        self._folder = _usual_folder([file.path for file in files])
        self._known: dict[frozenset[LockTarget], str] = {}

    def __call__(self, places: Iterable[LockTarget]) -> str:
        chosen = frozenset(places)
        if chosen not in self._known:
            self._known[chosen] = self._name(chosen)
        return self._known[chosen]

    def in_words(self, places: Iterable[LockTarget]) -> str:
        """To follow a statement: "in every lock", "for 3.10, 3.11" or "in docs.txt"."""
        chosen = frozenset(places)
        if (name := self(chosen)) == "all":
            return "in every lock"
        return f"for {name}" if self._by_targets(chosen) else f"in {name}"

    def _name(self, chosen: frozenset[LockTarget]) -> str:
        if chosen == self._everywhere and len({place.path for place in chosen}) > 1:
            return "all"
        if self._by_targets(chosen):
            return name_targets(_targets(chosen), _targets(self._everywhere))
        names = (name for each in self._families.items() for name in self._in_family(chosen, *each))
        return few(list(names), _MOST_NAMES)

    def _in_family(self, chosen: frozenset[LockTarget], pattern: str, family: list[LockTarget]) -> list[str]:
        """One or two files go by their names, and more by the family's pattern."""
        own = [place for place in family if place in chosen]
        paths = paths_of(own)
        if len(paths) > 2:
            names, implied = [pattern], family
        else:
            names = [path.name if path.parent == self._folder else shown(path) for path in paths]
            implied = [place for place in family if place.path in paths]
        return names if own == implied else [f"{listing(names)} ({name_targets(_targets(own), _targets(family))})"]

    def _by_targets(self, chosen: frozenset[LockTarget]) -> bool:
        """Whether naming the targets is enough: every lock for one of them is meant, and some other is not."""
        targets = set(_targets(chosen))
        implied = {place for place in self._everywhere if place.target in targets}
        is_one_file_of_several = len(self._families) > 1 and len({place.path for place in chosen}) == 1
        return implied == chosen != self._everywhere and not is_one_file_of_several


def places_of(file: LockFile) -> list[LockTarget]:
    """A universal lock is looked at on each Python from its oldest, on the three main systems."""
    if not file.family.universal:
        return [LockTarget(file.path, target) for target in file.targets]
    oldest = file.target.python.minor
    pythons = [Python(3, minor) for minor in range(oldest, max(oldest, _NEWEST_MINOR) + 1)]
    return [
        LockTarget(file.path, Target(python, Platform.parse(name))) for python in pythons for name in _MAIN_PLATFORMS
    ]


def paths_of(places: Iterable[LockTarget]) -> list[Path]:
    return list(dict.fromkeys(place.path for place in places))


def name_targets(some: Sequence[Target], among: Sequence[Target]) -> str:
    """Pythons, with their platforms only where that tells them apart."""
    platforms = {target.platform for target in some}
    is_whole_platforms = set(some) == {target for target in among if target.platform in platforms} != set(among)
    if is_whole_platforms and len({target.python for target in some}) > 1:
        return ", ".join(map(str, sorted(platforms)))
    whole = [python for python in _pythons(some) if all(each in some for each in among if each.python == python)]
    partial = sorted({target for target in some if target.python not in whole})
    return ", ".join([*_with_runs_joined(whole), *map(str, partial)])


def _pythons(targets: Iterable[Target]) -> list[Python]:
    return sorted({target.python for target in targets})


def _with_runs_joined(pythons: list[Python]) -> list[str]:
    minors = [python.minor for python in pythons]
    is_long_run = len(minors) > _MOST_NAMES and minors == list(range(minors[0], minors[-1] + 1))
    is_one_build = len({python.free_threaded for python in pythons}) == 1
    return [f"{pythons[0]} to {pythons[-1]}"] if is_long_run and is_one_build else list(map(str, pythons))


def _usual_folder(paths: Sequence[Path]) -> Path | None:
    """The folder that goes without saying: it has most of the locks, and no two locks share a name."""
    [(folder, number)] = Counter(path.parent for path in paths).most_common(1) or [(Path(), 0)]
    is_usual = number > max(1, len(paths) / 2) and len({path.name for path in paths}) == len(paths)
    return folder if is_usual else None


def _targets(places: Iterable[LockTarget]) -> list[Target]:
    return sorted({place.target for place in places})
