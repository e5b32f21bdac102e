"""The releases of other packages that a job pins, which need not exist for the Python that it moves to."""

import re
from collections.abc import Sequence
from functools import lru_cache

from wheellock.core.python import Python
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.sites.jobs import Settings, pythons_in
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.tree import Kind, Node, fields, innermost_fields, outwards
from wheellock.pythons.syntax.words import expand_braces

# The numpy119 of py39-test-numpy119.
_VERSIONED_FACTOR = re.compile(r"(?<=-)([a-z]{3,})(\d[\d.]+)(?![\w.])")
_BETWEEN_ENVIRONMENTS = re.compile(r"""(?<!,)\s|["'=]|,(?![^{}]*\})(?![\d, ]*$)""")
_EXACT_PIN = re.compile(r"(?<![\w.-])(?!python|cibuildwheel)([A-Za-z][\w-]*+)[=~]=(\d[\d.]*)")
_MAY_PIN = re.compile(r"=(?<=[=~]=)\d")
_EXACT_RELEASE = re.compile(r"(?:^|[=~]=)(\d{1,9}(?:\.\d{1,9})+)(?:\.\*)?$")
_SYSTEM = re.compile(r"mac|osx|ubuntu|glibc|deployment|cuda|rust|^os\b", re.IGNORECASE)
_MOST_COMPARED = 100
_OLDEST = re.compile(r"oldest|lowest|minim(?:um|al)|min[-_]?(?:deps|ver)", re.IGNORECASE)


def old_pins(use: Use, successor: Python) -> list[str]:
    """The keys of its record, or the factors of its environment, that name such a release."""
    if use.site.binding and use.place.under(r"\bmatrix\."):
        record = innermost_fields(use.place.nodes)
        if keys := [key for key, node in record.items() if _pins_a_package(use.place.source, key, node, use.python)]:
            return keys
        for records, item in outwards(use.place.nodes):
            if records.kind is Kind.LIST and fields(item):
                if keys := _pins_that_vary(use.place.source, item, records.children):
                    return keys
                if any(_OLDEST.search(use.place.source.value(node)) for node in record.values()):
                    return _factors_that_successor_lacks(use, successor) or ["oldest dependencies"]
        if keys := _pins_of_named_job(use):
            return keys
    return _factors_that_successor_lacks(use, successor) or _pins_of_its_own(use)


def pins_of_copy(use: Use, records: Node, model: Node) -> list[str]:
    """What a copy of the model pins to one of several releases: keys of a record, or factors as in numpy{116,117}."""
    if not use.site.environments:
        return _pins_that_vary(use.place.source, model, records.children)
    names = expand_braces(use.place.between(_BETWEEN_ENVIRONMENTS)) if use.mention.braced else [use.place.word()]
    return sorted({package for name in names for package, _ in _VERSIONED_FACTOR.findall(name)})


def _pins_of_named_job(use: Use) -> list[str]:
    """Those that vary, in a matrix that maps the name of each job to its variables, as Azure's does."""
    for jobs, job in outwards(use.place.nodes):
        if jobs.kind is Kind.RECORD and job.children and fields(job.children[-1]):
            others = [other.children[-1] for other in jobs.children if other.children]
            return _pins_that_vary(use.place.source, job.children[-1], others)
    return []


def _pins_that_vary(source: Source, record: Node, beside: Sequence[Node]) -> list[str]:
    """The keys at which it pins a release of some package, where the records beside it pin others."""
    own = exact_releases(source.settings(record)) if fields(record) else {}
    others = [exact_releases(source.settings(other)) for other in beside[:_MOST_COMPARED]] if own else []
    return [key for key, release in own.items() if any(other.get(key, release) != release for other in others)]


def exact_releases(record: Settings) -> dict[str, list[int]]:
    """Those that it names of other products than Python and its systems."""
    values = {key: value for key, value in record.items() if not pythons_in(value) and not _SYSTEM.search(key)}
    found = {key: _EXACT_RELEASE.search(value) for key, value in values.items()}
    return {key: list(map(int, release[1].split("."))) for key, release in found.items() if release}


def _pins_of_its_own(use: Use) -> list[str]:
    """What its job or paragraph pins exactly, if it tests the oldest releases or its file pins others elsewhere."""
    source, job = use.place.source, scope(use)
    if not use.site.binding and source.kind.name != "script":
        return []
    is_in_job = job is not use.place.nodes[0]
    text = (
        source.text[job.start : job.end] if is_in_job else f"{use.place.line}\n{use.place.below}".partition("\n\n")[0]
    )
    if not _MAY_PIN.search(text):
        return []
    own = set(_EXACT_PIN.findall(text))
    elsewhere = {package for package, _ in _exact_pins(source) - own}
    tests_oldest = _OLDEST.search(text)
    return sorted({package for package, _ in own if tests_oldest or package in elsewhere})


@lru_cache(maxsize=1)
def _exact_pins(source: Source) -> set[tuple[str, str]]:
    return set(_EXACT_PIN.findall(source.text))


def _factors_that_successor_lacks(use: Use, successor: Python) -> list[str]:
    """Those of a package that the file runs on the successor only in other releases."""
    own = _VERSIONED_FACTOR.findall(use.place.word())
    theirs = _factors(use.place.source, successor) if own else set()
    packages = {package for package, _ in theirs}
    return [package for package, release in own if package in packages and (package, release) not in theirs]


@lru_cache(maxsize=1)
def _factors(source: Source, python: Python) -> set[tuple[str, str]]:
    names = (Place(source, mention).word() for mention in source.mentions if mention.python == python)
    return {factor for name in names for factor in _VERSIONED_FACTOR.findall(name)}


def _pins_a_package(source: Source, key: str, node: Node, python: Python) -> bool:
    """As ``deps: numpy==1.21`` does, and ``numpy: "1.21"`` in a file that installs numpy==${{ matrix.numpy }}."""
    value = source.value(node)
    if re.search(r"(\w|^)[=~]=\d", value):
        return True
    is_version = value != python.dotted and re.fullmatch(r"\d+\.[\d.*]+", value)
    return bool(is_version and re.search(rf"[=~]=[\s${{(]*(?:matrix\.)?{re.escape(key)}\b", source.text))
