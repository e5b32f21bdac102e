"""
What a resolver is shown: for each version that the target can use, one empty wheel with its dependencies there.

So no resolver needs to know the target, download a real file, or build one.
"""

import io
import zipfile
from collections.abc import Mapping

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.locks.index.metadata import Metadata
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.releases import Releases


class StandIns:
    """A ``held`` package shows just that version, if the target can use it."""

    def __init__(self, offer: Offer, releases: Releases, held: Mapping[str, Version]) -> None:
        self._offer, self._releases, self._held = offer, releases, held

    def filenames(self, name: str) -> list[str]:
        held = self._held.get(name)
        versions = [held] if held and self._offer.file(name, held) else self._offer.versions(name)
        return [f"{name.replace('-', '_')}-{version}-py3-none-any.whl" for version in versions]

    def metadata(self, name: str, filename: str) -> bytes:
        """A version whose dependencies are not known yet shows none. If it is chosen, the solver finds out."""
        version = Version(filename.split("-")[1])
        release = self._releases.guess(name, version)
        needs = release.needs if release else {}
        requires = [
            f'{wanted}; extra == "{extra}"' if extra else wanted
            for extra, texts in needs.items()
            for text in texts
            if (wanted := self._without_url(text))
        ]
        return Metadata(name, str(version), None, tuple(requires), tuple(filter(None, needs))).render()

    def content(self, name: str, filename: str) -> bytes:
        folder = filename.removesuffix("-py3-none-any.whl") + ".dist-info"
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(f"{folder}/METADATA", self.metadata(name, filename))
            wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        return buffer.getvalue()

    def _without_url(self, text: str) -> str | None:
        """A dependency by URL is met by the input's own line for it, or refused later: never by an index."""
        named, by_url, _ = text.partition("@")
        return named if not by_url or canonicalize_name(named.partition("[")[0].strip()) in self._offer.direct else None
