"""
What a resolver is shown: for each version that the target can use, one empty wheel with its dependencies there.

So no resolver needs to know the target, download a real file, or build one.
"""

import io
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.releases import Releases

_TAG = "py3-none-any"
_FURTHEST_AHEAD = 8


class StandIns:
    """A ``held`` package shows just that version, if the target can use it."""

    def __init__(self, offer: Offer, releases: Releases, held: Mapping[str, Version]) -> None:
        self._offer, self._releases, self._held = offer, releases, held
        self._shown: dict[str, list[Version]] = {}
        self._tried: dict[str, set[Version]] = {}

    def filenames(self, name: str) -> list[str]:
        held = self._held.get(name)
        self._shown[name] = [held] if held and self._offer.file(name, held) else self._offer.versions(name)
        stem = name.replace("-", "_")
        return [f"{stem}-{version}-{_TAG}.whl" for version in self._shown[name]]

    def content(self, name: str, filename: str) -> bytes:
        stem = filename.removesuffix(f"-{_TAG}.whl")
        version = Version(stem.partition("-")[2])
        self._read_ahead(name, version)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(self._metadata(name, version)))
            wheel.writestr(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {_TAG}\n")
        return buffer.getvalue()

    def _metadata(self, name: str, version: Version) -> Iterator[str]:
        """A version whose dependencies are not known yet shows none. If it is chosen, the solver finds out."""
        yield from ("Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}")
        release = self._releases.guess(name, version)
        for extra, texts in release.needs.items() if release else ():
            if extra:
                yield f"Provides-Extra: {extra}"
            for wanted in filter(None, map(self._without_url, texts)):
                yield f'Requires-Dist: {wanted}; extra == "{extra}"' if extra else f"Requires-Dist: {wanted}"

    def _read_ahead(self, name: str, version: Version) -> None:
        """A resolver that backtracks asks for one older version after another: the longer it goes on, the more so."""
        tried = self._tried.setdefault(name, set())
        tried.add(version)
        if distance := min(2 * (len(tried) - 1), _FURTHEST_AHEAD):
            older = (
                each for each in self._shown[name] if each < version and each.is_prerelease <= version.is_prerelease
            )
            for each in islice(older, distance):
                self._offer.index.ahead(partial(self._releases.guess, name, each))

    def _without_url(self, text: str) -> str | None:
        """A dependency by URL is met by the input's own line for it, or refused later: never by an index."""
        named, by_url, _ = text.partition("@")
        return named if not by_url or canonicalize_name(named.partition("[")[0].strip()) in self._offer.direct else None
