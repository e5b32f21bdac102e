"""The one rule on which version of a package is preferred."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.index.files import File, allows
from wheellock.locks.resolve.candidates.catalog import needs_later_patch
from wheellock.locks.resolve.candidates.releases import Release, Releases
from wheellock.locks.resolve.candidates.wanted import is_exact, satisfies

_FURTHEST_AHEAD = 32


class Drawbacks(NamedTuple):
    """What makes a candidate a last resort, the worst first. Of two, the smaller is preferred."""

    # It is yanked, or a candidate only because the lock has it.
    tolerated: bool
    invalid_metadata: bool
    prerelease: bool
    later_patch: bool
    # Under --prefer-binary.
    sdist: bool


class Preference:
    """
    The order in which a package's versions are tried: its pin; then those without drawbacks, from the newest (or as
    ``Rules.resolution`` or ``Upgrade.smallest`` has it); then the others, by their drawbacks.
    """

    def __init__(self, releases: Releases, pins: Mapping[str, Version]) -> None:
        self.releases, self.pins = releases, pins
        self._candidates, self._request = releases.candidates, releases.request
        self._pinned: dict[str, Release | None] = {}

    def pinned(self, name: str) -> Release | None:
        """The release that the package's pin names, if the target can keep it."""
        if name not in self._pinned:
            self._pinned[name] = self._keepable(name) if name in self.pins else None
        return self._pinned[name]

    def best(self, name: str, requirements: Sequence[Requirement]) -> Release | None:
        return next(self.ordered(name, requirements), None)

    def likeliest(self, name: str, requirements: Sequence[Requirement]) -> Version | None:
        """The version that ``best`` will read first."""
        if name in self.pins and satisfies(self.pins[name], requirements):
            return self.pins[name]
        fitting = (version for version in self.versions(name) if satisfies(version, requirements))
        return next(self._sound_first(name, fitting, requirements), None)

    def ordered(self, name: str, requirements: Sequence[Requirement]) -> Iterator[Release]:
        """The releases that meet the requirements. Each is read only when those before it have been turned down."""
        if (pinned := self.pinned(name)) and satisfies(pinned.version, requirements):
            yield pinned
        others = (
            version
            for version in self.versions(name)
            if satisfies(version, requirements) and not (pinned and version == pinned.version)
        )
        # By the page first, which costs no request. Then by the metadata, which may say more.
        by_page = self._sound_first(name, others, requirements)
        last_resorts: list[Release] = []
        for release in self._read(name, by_page):
            if self.drawbacks(release, requirements) > self._on_page(name, release.version, release.file, requirements):
                last_resorts.append(release)
            else:
                yield release
        yield from last_resorts

    def drawbacks(self, release: Release, requirements: Sequence[Requirement]) -> Drawbacks:
        return self._on_page(release.name, release.version, release.file, requirements)._replace(
            invalid_metadata=bool(self.releases.needs(release).invalid),
            later_patch=self._needs_later_patch(release.name, release.requires_python),
        )

    def is_admitted(self, name: str, version: Version, requirements: Sequence[Requirement]) -> bool:
        """As PEP 592 has it, a yanked version counts only where it is pinned already or asked for exactly."""
        if not (usable := self._candidates.usable(name, version)):
            return False
        return not usable[0].yanked or self._candidates.is_locked(name, version) or any(map(is_exact, requirements))

    def admits_prereleases(self, requirements: Sequence[Requirement]) -> bool:
        """pip's rule: naming one pre-release lets in all of them."""
        return self._request.inputs.pre or any(each.specifier.prereleases for each in requirements)

    def _keepable(self, name: str) -> Release | None:
        version = self.pins[name]
        if not self.is_admitted(name, version, ()) or not (release := self.releases.get(name, version)):
            return None
        is_inherited = not self._candidates.is_locked(name, version)
        return None if is_inherited and self._needs_later_patch(name, release.requires_python) else release

    def versions(self, name: str) -> Iterable[Version]:
        """All that the package has, usable or not, in the direction of the search."""
        request, listed = self._request, self._candidates.listing(name).releases
        old = request.before[name].version if name in request.before else None
        is_only_on_later_index = old is not None and old not in listed
        newest_first: Iterable[Version] = [*listed, old] if old and is_only_on_later_index else listed
        if request.upgrade.smallest and old:
            above = sorted(version for version in newest_first if version >= old)
            return [*above, *(version for version in newest_first if version < old)]
        is_direct = name in self.releases.wanted.direct_names
        if request.rules.resolution == "lowest" or (request.rules.resolution == "lowest-direct" and is_direct):
            return sorted(newest_first)
        return newest_first

    def _sound_first(
        self, name: str, versions: Iterable[Version], requirements: Sequence[Requirement]
    ) -> Iterator[Version]:
        def drawbacks(version: Version) -> Drawbacks:
            return self._on_page(name, version, self._candidates.usable(name, version)[0], requirements)

        postponed = []
        for version in versions:
            if version.is_prerelease and not self.admits_prereleases(requirements):  # Known without parsing its files.
                postponed.append(version)
            elif self.is_admitted(name, version, requirements):
                if any(drawbacks(version)):
                    postponed.append(version)
                else:
                    yield version
        yield from sorted((each for each in postponed if self.is_admitted(name, each, requirements)), key=drawbacks)

    def _on_page(self, name: str, version: Version, file: File, requirements: Sequence[Requirement]) -> Drawbacks:
        return Drawbacks(
            tolerated=bool(file.yanked) or self._is_only_tolerated(name, version),
            invalid_metadata=False,
            prerelease=version.is_prerelease and not self.admits_prereleases(requirements),
            later_patch=self._needs_later_patch(name, file.requires_python),
            sdist=self._request.inputs.prefer_binary and not file.is_wheel,
        )

    def _is_only_tolerated(self, name: str, version: Version) -> bool:
        pin, candidates = self._request.before.get(name), self._candidates
        if not pin or pin.version != version:
            return False
        is_on_later_index = candidates.serving(name, version) is not candidates.listing(name)
        return is_on_later_index or candidates.exclusion(name, version) is not None

    def _needs_later_patch(self, name: str, requires_python: str | None) -> bool:
        """No drawback where the version in the lock needs one too."""
        python = self._request.target.python
        if not needs_later_patch(requires_python, python):
            return False
        pin = (self._request.locked or {}).get(name)
        locked = self.releases.get(name, pin.version) if pin and pin.version else None
        return not (locked and not allows(locked.requires_python, python, 0))

    def _read(self, name: str, versions: Iterator[Version]) -> Iterator[Release]:
        """A search that turns down one version often turns down many, so ever more are fetched at once."""
        size = 1
        while batch := list(islice(versions, size)):
            for version in batch[1:]:
                self.releases.prefetch(name, version)
            yield from filter(None, (self.releases.get(name, version) for version in batch))
            size = min(4 * size, _FURTHEST_AHEAD)
