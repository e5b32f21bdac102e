"""
What a resolver is shown: for each version that the target can use, one empty wheel with its dependencies there.

So no resolver needs to know the target, download a real file, or build one.
"""

import io
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice

from packaging.version import Version

from wheellock.core.requirements import plain
from wheellock.index.gateway import ServedFile
from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.candidates.needs import extras_of
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.search.graph import Lookup, is_by_unknown_url

# Stands for a version that its metadata rules out, which shows only when a resolver asks for it.
NO_PYTHON = ">=99"
_TAG = "py3-none-any"
_FURTHEST_AHEAD = 8


def stand_in_wheel(filename: str, metadata: bytes) -> bytes:
    """A wheel with nothing in it but its metadata."""
    name, version, tag = filename.removesuffix(".whl").split("-", 2)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
    return buffer.getvalue()


class StandIns:
    """The gateway's back end for one run of a resolver. A held package shows just that release."""

    def __init__(self, preference: Preference, held: Lookup, yanked: Collection[tuple[str, Version]]) -> None:
        self._preference, self._releases = preference, preference.releases
        self._held, self._yanked = held, yanked
        self._shown: dict[str, list[Version]] = {}
        self._asked: dict[str, set[Version]] = {}

    def files(self, name: str) -> list[ServedFile]:
        held = self._held(name)
        self._shown[name] = [held.version] if held else self._versions(name)
        stem = name.replace("-", "_")
        return [ServedFile(f"{stem}-{version}-{_TAG}.whl") for version in self._shown[name]]

    def content(self, name: str, filename: str) -> bytes:
        """With no PEP 658 and no ranges, uv asks only for versions that it is about to try, not for dozens more."""
        return stand_in_wheel(filename, self.metadata(name, filename))

    def metadata(self, name: str, filename: str) -> bytes:
        version = Version(filename.split("-")[1])
        self._read_ahead(name, version)
        if not (release := self._releases.get(name, version)):
            return Metadata(name, str(version), NO_PYTHON).render()
        extras = sorted(extras_of(release.metadata))
        return Metadata(name, str(version), None, tuple(self._requires(release)), tuple(extras)).render()

    @property
    def names(self) -> frozenset[str]:
        """The packages that the resolver has asked about."""
        return frozenset(self._shown)

    def seen(self) -> list[Release]:
        """The releases that the resolver has asked for, oldest first."""
        asked = sorted((name, version) for name, versions in self._asked.copy().items() for version in [*versions])
        return [release for name, version in asked if (release := self._releases.get(name, version))]

    def _versions(self, name: str) -> list[Version]:
        limits = self._releases.wanted.limits(name)
        return [
            version
            for version in self._preference.versions(name)
            if (name, version) in self._yanked or self._preference.is_admitted(name, version, limits)
        ]

    def _requires(self, release: Release) -> Iterator[str]:
        for dependency in self._releases.all_dependencies(release):
            if not is_by_unknown_url(dependency, self._releases):
                yield plain(dependency.requirement) + (f'; extra == "{dependency.extra}"' if dependency.extra else "")

    def _read_ahead(self, name: str, version: Version) -> None:
        """A resolver that backtracks asks for one version after another: the longer it goes on, the more so."""
        asked, shown = self._asked.setdefault(name, set()), self._shown[name]
        asked.add(version)
        older = shown[shown.index(version) + 1 :]
        following = (each for each in older if version.is_prerelease or not each.is_prerelease)
        for each in islice(following, min(2 * (len(asked) - 1), _FURTHEST_AHEAD)):
            self._releases.prefetch(name, each)
