"""The files that an index lists for a project, and which of them a target can install."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from functools import cache
from urllib.parse import urljoin

import msgspec
from packaging.specifiers import Specifier, SpecifierSet
from packaging.tags import Tag, parse_tag
from packaging.version import Version

from wheellock.core.addresses import ARCHIVES, filename_in
from wheellock.core.python import Python
from wheellock.core.target import NEWEST_PATCH, Target

_WHEEL = re.compile(r"([^-]+)-([^-]+)-")
_SDIST = re.compile(rf"(.+)-([^-]+?)(?:{'|'.join(map(re.escape, ARCHIVES))})$")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_ORIGIN = re.compile(r"https?://[^/?#]+")
_BUILD_TAG = re.compile(r"(\d{1,30})([^-]*)-[^-]+-[^-]+-")


class Hashes(msgspec.Struct, frozen=True, gc=False):
    """The digests that an index gives for a file, the best first."""

    sha256: str | None = None
    sha512: str | None = None
    sha384: str | None = None
    sha224: str | None = None
    sha1: str | None = None
    md5: str | None = None


class File(msgspec.Struct, rename="kebab", gc=False):
    """An entry of a PEP 691 page. ``url`` may be relative to ``page``: ``link`` is the whole address."""

    filename: str
    url: str
    hashes: Hashes = Hashes()
    requires_python: str | None = None
    yanked: bool | str | None = False
    size: int | None = None
    upload_time: str | None = None
    core_metadata: bool | dict[str, str] | None = None
    dist_info_metadata: bool | dict[str, str] | None = None
    # Not on the page: ours, once it is read.
    page: str = msgspec.field(default="", name="_page")
    tag_text: str = msgspec.field(default="", name="_tag-text")
    sha256: str | None = msgspec.field(default=None, name="_sha256")

    def __post_init__(self) -> None:
        self.tag_text = self.filename.split("-", 2)[-1] if self.filename.endswith(".whl") else ""
        digest = (self.hashes.sha256 or "").lower()
        self.sha256 = digest if _SHA256.fullmatch(digest) else None

    @property
    def link(self) -> str:
        url = self.url.partition("#")[0]
        if url.startswith(("https://", "http://")):
            return url
        # urljoin is slow, and is needed only for a path that does not simply start at the root.
        starts_at_root = url.startswith("/") and not url.startswith("//") and "/." not in url
        origin = _ORIGIN.match(self.page) if starts_at_root else None
        return origin[0] + url if origin else urljoin(self.page, url)

    @property
    def stated_hash(self) -> tuple[str, str] | None:
        """The best algorithm that the index has a digest for, and that digest."""
        if self.sha256:
            return "sha256", self.sha256
        digests = msgspec.structs.asdict(self.hashes) | {"sha256": None}
        return next(((algorithm, digest.lower()) for algorithm, digest in digests.items() if digest), None)

    @property
    def metadata_sha256(self) -> str | None:
        stated = self.core_metadata or self.dist_info_metadata
        digests = stated if isinstance(stated, dict) else {}
        return digests.get("sha256", "").lower() or None

    @property
    def build_tag(self) -> tuple[int, str]:
        found = _BUILD_TAG.match(self.tag_text)
        return (int(found[1]), found[2]) if found else (-1, "")

    @property
    def subdirectory(self) -> str:
        """Where the project lies in an archive that the input names by URL."""
        return "".join(re.findall(r"[#&]subdirectory=([^&]*)", self.url)[:1])

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

    @property
    def has_metadata(self) -> bool:
        return any(each not in (None, False) for each in (self.core_metadata, self.dist_info_metadata))

    @property
    def tags(self) -> frozenset[Tag]:
        return _tags(self.tag_text)


class Support(StrEnum):
    """The best kind of file that a version has for a target."""

    WHEEL = "wheel"
    PURE = "pure"
    SDIST = "sdist"
    NONE = "none"


class Listing(msgspec.Struct, frozen=True):
    """
    A project as the indexes list it. ``releases`` are newest first, and a version's files are decoded on first use.

    ``source`` names the index that has the name, if any does, even with no files. ``shadowed`` holds what later indexes
    list under the same name.
    """

    name: str
    releases: Mapping[Version, list[File]]
    source: str = ""
    shadowed: tuple["Listing", ...] = ()
    # PEP 792: active, archived, deprecated or quarantined.
    status: str = "active"
    status_reason: str = ""

    def support(self, version: Version, target: Target) -> Support:
        """How the target would install the version, yanked or not."""
        files = [each for each in self.releases.get(version, ()) if allows(each.requires_python, target.python)]
        if (file := best_file(files, target)) is None:
            return Support.NONE
        if not file.is_wheel:
            return Support.SDIST
        return Support.PURE if file.filename.endswith("-any.whl") else Support.WHEEL


def file_at(url: str) -> File:
    """The file that a requirement names by URL, with the hash that its fragment may give."""
    stated = re.search(r"[#&]sha256=(\w+)", url)
    return File(filename_in(url), url, Hashes(stated[1] if stated else None))


def cache_key(file: File) -> str | None:
    """None for a file with no hash, which may have changed. The host is in it: one index cannot speak for another."""
    if (stated := file.stated_hash) is None:
        return None
    host = (file.page or file.url).partition("://")[2].partition("/")[0].rpartition("@")[2]
    return " ".join((host, file.filename, file.subdirectory, *stated))


def best_file(files: Iterable[File], target: Target) -> File | None:
    """The one that an installer would take."""
    rank = ranking(target)
    return best_ranked([file for file in files if rank(file.tag_text)], rank)


def best_ranked(fitting: Iterable[File], rank: Callable[[str], int]) -> File | None:
    return max(fitting, key=lambda file: (not file.yanked, -rank(file.tag_text), file.build_tag), default=None)


@cache
def ranking(target: Target) -> Callable[[str], int]:
    """From a file's ``tag_text`` to an installer's order of choice: 1 is first, sdists are last, and 0 is never."""
    ranks = target.tags()

    @cache
    def rank(text: str) -> int:
        return min((ranks[tag] + 1 for tag in _tags(text) if tag in ranks), default=0) if text else sys.maxsize

    return rank


@cache
def allows(requires_python: str | None, python: Python, patch: int = NEWEST_PATCH) -> bool:
    """The whole specifier counts, upper bounds too. As in pip, one that cannot be read excludes nothing."""
    return not objections(requires_python, python, patch)


def objections(requires_python: str | None, python: Python, patch: int) -> list[Specifier]:
    """The parts of a Requires-Python that rule out this patch release."""
    release = _release(python, patch)
    return [each for each in _specifiers(requires_python or "") if not each.contains(release)]


def split_filename(filename: str) -> tuple[str, str]:
    """The project and version as the name spells them; empty if it is not a wheel's or an sdist's."""
    found = (_WHEEL if filename.endswith(".whl") else _SDIST).match(filename)
    return (found[1], found[2]) if found else ("", "")


@cache
def _tags(text: str) -> frozenset[Tag]:
    try:
        return parse_tag("-".join(text.removesuffix(".whl").split("-")[-3:]))
    except ValueError:
        return frozenset()


@cache
def _release(python: Python, patch: int) -> Version:
    return Version(f"{python.dotted}.{patch}")


@cache
def _specifiers(requires_python: str) -> list[Specifier]:
    try:
        specifiers = list(SpecifierSet(requires_python))
        for each in specifiers:
            each.contains("0")  # A number too long to read raises only now.
    except ValueError:
        return []
    return specifiers
