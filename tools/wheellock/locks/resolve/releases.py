"""What each version of a package needs on one target."""

import contextlib
import re
from collections.abc import Container, Mapping, Sequence
from functools import cache

import msgspec
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import expand, filename_in
from wheellock.core.errors import CannotRunError, InputError, UsageError, WheellockError
from wheellock.core.platform import host_platform
from wheellock.core.progress import Progress
from wheellock.core.requirements import holds, parse_requirement, parse_version
from wheellock.core.target import NEWEST_PATCH, Target
from wheellock.index.files import File, Hashes, Listing, allows, split_filename
from wheellock.index.metadata import Metadata
from wheellock.locks.builds.builder import Builder
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.offer import Offer

BASE = ""
Declared = Sequence[tuple[Requirement, tuple[str, ...]]]


class Release(msgspec.Struct, frozen=True):
    """``needs`` maps BASE and each extra to requirements whose markers hold on the target, with the markers cut off."""

    name: str
    version: Version
    file: File
    metadata: Metadata
    needs: dict[str, list[str]]

    def requirements(self, extra: str = BASE) -> list[Requirement]:
        try:
            return [parse_requirement(text) for text in self.needs.get(extra, ())]
        except ValueError as problem:
            message = f"{self.name}[{extra}] {self.version} has an invalid dependency: {problem}"
            raise InputError("bad-distribution", message, fix="Rule this version out in the input, with !=.") from None


class Releases:
    """``builds`` supplies what an sdist's build needs, which the input's options and URLs do not govern."""

    def __init__(self, offer: Offer, builds: Offer, declared: Declared, progress: Progress) -> None:
        self._offer, self._builds, self._declared, self._progress = offer, builds, declared, progress
        self._known: dict[tuple[str, bool], Release] = {}

    def get(self, name: str, version: Version, *, build: bool = True) -> Release | None:
        """None if the target cannot use the version or, without ``build``, if only a build could tell."""
        while file := self._offer.file(name, version):
            key = file.url, name in self._offer.patches.waived
            if known := self._known.get(key):
                return known
            if (metadata := self._metadata(name, version, file, build)) is None:
                break
            self._offer.stated[file.filename] = metadata.requires_python
            try:
                self._known[key] = Release(name, version, file, metadata, self._needs(name, version, file, metadata))
            except ValueError as problem:
                self._offer.rejected[file.filename] = str(problem)
        return None

    def guess(self, name: str, version: Version) -> Release | None:
        """For a version that may never be chosen, and so must neither be built nor stop the run."""
        with contextlib.suppress(WheellockError):
            return self.get(name, version, build=False)
        return None

    def known(self, names: Container[str]) -> list[Release]:
        """Those of the named packages that have been read so far."""
        return [release for release in self._known.copy().values() if release.name in names]

    def at_url(self, entry: Entry) -> Listing:
        url = entry.local.as_uri() if entry.local else expand(entry.requirement.url or "")
        file = File(filename_in(url), url, Hashes("".join(re.findall(r"[#&]sha256=(\w+)", url)[:1])))
        version = parse_version(split_filename(file.filename)[1]) if file.is_wheel else None
        metadata = self._offer.index.metadata(file)
        if not (version or metadata.version or file.is_wheel):
            metadata = self._build(entry.name, file)
        version = version or parse_version(metadata.version)
        if version is None or canonicalize_name(metadata.name) != entry.name:
            message = f"{file.filename} holds {metadata.name} {metadata.version}, not a version of {entry.name}"
            raise InputError("wrong-package", message, entry.path, entry.line, "Correct the name or the address.")
        return Listing(entry.name, {version: [file]})

    def _metadata(self, name: str, version: Version, file: File, build: bool) -> Metadata | None:
        for named, requires in () if file.is_wheel else self._declared:
            if canonicalize_name(named.name) == name and named.specifier.contains(version, prereleases=True):
                return Metadata(name, str(version), requires=requires)
        metadata = self._offer.index.metadata(file)
        if metadata.static or not allows(metadata.requires_python, self._offer.target.python):
            return metadata
        return self._build(name, file) if build else None

    def _build(self, name: str, file: File) -> Metadata:
        target = self._offer.target
        if target.platform.family != host_platform():
            message = f"only a build under Python {target} can tell what {name} ({file.filename}) depends on"
            fix = f"Lock this target on a {target.platform} machine. Or declare its dependencies in the settings, "
            fix += f'under [tool.wheellock.dependencies], as "{name}=={split_filename(file.filename)[1]}" = [...].'
            raise CannotRunError("no-interpreter", message, fix=fix)
        builder = Builder(
            self._offer.index, target.python, self._progress, allow=lambda each: not self._builds.too_new(each)
        )
        return builder.sdist_metadata(name, file)

    def _needs(self, name: str, version: Version, file: File, metadata: Metadata) -> dict[str, list[str]]:
        """Raises ValueError, with the reason, where pip would pass the file over."""
        target = self._offer.target
        if not allows(metadata.requires_python, target.python):
            raise ValueError(f"needs Python {metadata.requires_python}")
        if file.is_wheel and parse_version(metadata.version) != version:
            raise ValueError(f"says in its metadata that it is version {metadata.version}")
        needs: dict[str, list[str]] = {BASE: [], **{canonicalize_name(extra): [] for extra in metadata.extras}}
        try:
            for text in metadata.requires:
                requirement, marker = split_marker(text)
                extras = extras_where(marker, target)
                if (early := early_extras(marker, target)) and self._serves_early(name, version, requirement):
                    extras = [*extras, *early]
                for extra in extras:
                    needs.setdefault(extra, []).append(requirement)
            for text in needs[BASE]:
                parse_requirement(text)
        except (ValueError, RecursionError) as problem:
            raise ValueError(f"has an invalid dependency, {text!r}") from problem
        return needs

    def _serves_early(self, name: str, version: Version, requirement: str) -> bool:
        patches, needed = self._offer.patches, canonicalize_name(parse_requirement(requirement).name)
        return patches.insist(name, precedent=patches.locked.get(name) == version and needed not in patches.locked)


def parse_declared(table: Mapping[str, tuple[str, ...]]) -> Declared:
    """The `dependencies` setting, with keys that name a version first."""
    try:
        for text in (text for requires in table.values() for text in requires):
            parse_requirement(text)
        declared = [(parse_requirement(key), requires) for key, requires in table.items()]
    except ValueError as problem:
        fix = 'Write each as "name==1.0" = ["other>=2"].'
        raise UsageError("settings", f"dependencies: {problem}", fix=fix) from None
    return sorted(declared, key=lambda pair: not pair[0].specifier)


def split_marker(text: str) -> tuple[str, str]:
    # In a URL, a semicolon starts the marker only after a space.
    requirement, *marker = re.split(r"\s;|;\s" if "@" in text else ";", text, maxsplit=1)
    return requirement.strip(), "".join(marker).strip()


def early_extras(marker: str, target: Target) -> list[str]:
    """The extras that make the marker hold on the target's first patch release, but not on its newest."""
    if "python_full_version" not in marker and "implementation_version" not in marker:
        return []
    return [extra for extra in extras_where(marker, target, 0) if extra not in extras_where(marker, target)]


@cache
def extras_where(marker: str, target: Target, patch: int = NEWEST_PATCH) -> Sequence[str]:
    """The extras that make the marker hold: just BASE if it needs none."""
    parsed, markers = Marker(marker) if marker else None, target.markers(patch)
    if holds(parsed, markers):
        return (BASE,)
    words = re.findall(r"""["']([\w.-]+)["']""", marker) if "extra" in marker else ()
    return sorted({canonicalize_name(word) for word in words if holds(parsed, markers, word)})
