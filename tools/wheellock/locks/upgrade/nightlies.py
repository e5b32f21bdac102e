"""Nightly packages: telling them, and taking a release branch's inputs off them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.config import Settings
from wheellock.core.errors import InputError
from wheellock.core.nightlies import has_nightly_name, stable_versions
from wheellock.core.python import Python
from wheellock.locks.inputs.editing import Spelling, spelling_of
from wheellock.locks.inputs.model import Entry

# Nightlies are often published under a short form of the project's name. No index records the link.
_SHORT_FORMS = {"tb": "tensorboard", "tf": "tensorflow", "tfds": "tensorflow-datasets", "tfp": "tensorflow-probability"}


def successors(settings: Settings) -> dict[str, str]:
    return {canonicalize_name(name): successor for name, successor in settings.nightlies.items()}


def is_nightly(name: str, settings: Settings) -> bool:
    return has_nightly_name(name) or canonicalize_name(name) in successors(settings)


def may_be_prerelease(name: str, settings: Settings) -> bool:
    return canonicalize_name(name) in map(canonicalize_name, settings.release.allow_prereleases)


def asks_for_prerelease(requirement: Requirement) -> bool:
    """An upper bound such as <2.0a0 keeps pre-releases out, so it does not count."""
    return any(each.prereleases for each in requirement.specifier if each.operator not in ("<", "<=", "!="))


def likely_successor(name: str) -> str:
    first, *rest = [word for word in name.split("-") if word != "nightly"] or [name]
    return "-".join([_SHORT_FORMS.get(first, first), *rest])


def swapped(entry: Entry, successor: str) -> Spelling:
    """The same series of the stable package: ``a-nightly ~= 3.0.0.dev`` becomes ``a ~= 3.0.0``."""
    spelling = spelling_of(entry)
    return replace(spelling, name=successor, versions=stable_versions(spelling.versions))


def frozen(entry: Entry, locked: Mapping[Python, Iterable[Version]]) -> list[Spelling]:
    """Exact pins: one line or, where the locks differ, one for each version."""
    spelling = spelling_of(entry)
    pythons_at: dict[Version, set[str]] = {}
    for python, versions in sorted(locked.items()):
        for version in versions:
            pythons_at.setdefault(version, set()).add(python.dotted)
    if len(pythons_at) == 1:
        return [spelling.at("==", *pythons_at)]
    if sum(map(len, pythons_at.values())) > len({python.dotted for python in locked}):
        message = f"{entry.name} is locked at several versions for one Python, so it cannot be frozen"
        fix = f"Run `wheellock lock -P {entry.name}` first, or pin it by hand."
        raise InputError("cannot-freeze", message, entry.path, entry.line, fix)
    return [
        spelling.at("==", version).where(" or ".join(f'python_version == "{each}"' for each in sorted(pythons)))
        for version, pythons in pythons_at.items()
    ]
