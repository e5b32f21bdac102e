"""What a matrix, a list of environments or a set of build selectors expands to."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import FormatError, Node

# GitHub allows 256 jobs in a matrix, and GitLab 200.
MOST_JOBS = 20_000
A_VERSION = "a version"
LABEL_KEY = re.compile(r"(?:.*[-_.])?(?:name|label|title|description|id|alias)", re.IGNORECASE)
RUNNER = re.compile(r"ubuntu|macos|windows|manylinux|xenial|bionic|focal|jammy|noble|visual studio", re.IGNORECASE)
# An old Python often needs an old runner or image, which makes its job no different in kind.
_VINTAGE = frozenset({"latest", "m", "t", "ft", "nogil", "false", "null"})
# A checksum, or the word that leads a version.
_VERSION_WORD = re.compile(r"\b[0-9a-f]{12,}\b|(?<![a-z])(?:python|py|cp|v)[-_:@ ]?(?=[\d{])")

Settings = Mapping[str, str]
Trait = tuple[str, str]


@dataclass(frozen=True)
class Job:
    """
    One run. ``origin`` is the record or item that makes or shapes it, if one does.
    A ``standalone`` job comes from its record alone, and not from the axes of a matrix.
    """

    settings: tuple[tuple[str, str], ...]
    standalone: bool = False
    origin: Node | None = field(default=None, compare=False)

    @classmethod
    def of(cls, settings: Settings, origin: Node | None = None, standalone: bool = False) -> "Job":
        return cls(tuple(settings.items()), standalone, origin)

    def __str__(self) -> str:
        return ", ".join(value for _, value in self.settings if value)[:80]

    @cached_property
    def pythons(self) -> frozenset[Python]:
        return frozenset(python for _, value in self.settings for python in pythons_in(value))

    @cached_property
    def kind(self) -> frozenset[Trait]:
        """What it does, apart from its label and the versions of things."""
        return frozenset(trait for key, value in self.settings for trait in traits(key, value))


class JobGroup(Struct, frozen=True):
    """
    The jobs that some ``nodes`` of a file give. ``name`` finds the same group after an edit.

    ``references`` finds the names that its jobs build from their settings, such as env-3.12.yml.
    The jobs of an ``estimated`` group depend on more than the file, so a change in them only warns.
    """

    name: str
    nodes: Sequence[Node]
    jobs: Sequence[Job]
    references: Callable[[], frozenset[str]] = frozenset
    noun: str = "job"
    estimated: bool = False


@lru_cache(maxsize=4096)
def traits(key: str, value: str) -> frozenset[Trait]:
    if LABEL_KEY.fullmatch(key):
        return frozenset()
    # Numbers count only where they name an architecture.
    words = set(re.findall(r"x86_64|x86|x64|i686|win32|[a-z]+", _VERSION_WORD.sub("0", value.lower()))) - _VINTAGE
    is_version = not words and any(map(str.isdigit, value))
    # A list of versions within one record is the same in kind, however long it is.
    return frozenset({(re.sub(r"\[\d+\]$", "", key), A_VERSION)} if is_version else ((key, word) for word in words))


def combinations(axes: Mapping[str, Sequence[Settings]]) -> list[dict[str, str]]:
    """One value of each axis, in every way. A value is a set of settings, as it may be a record."""
    if math.prod(map(len, axes.values())) > MOST_JOBS:
        raise FormatError(f"it has a matrix of more than {MOST_JOBS:,} jobs")
    choices = product(*axes.values()) if axes else ()
    return [{key: value for part in choice for key, value in part.items()} for choice in choices]


def without(jobs: Iterable[dict[str, str]], exclusions: Sequence[Settings]) -> list[dict[str, str]]:
    return [job for job in jobs if not any(rule and rule.items() <= job.items() for rule in exclusions)]


@lru_cache(maxsize=4096)
def pythons_in(value: str) -> frozenset[Python]:
    return frozenset(mention.python for mention in find_mentions(value))
