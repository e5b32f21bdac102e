"""``release pin``: takes a release branch off its nightlies, and locks again."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.commands.release.declared import Declaration, declared_nightlies, other_mentions, swap_declared
from wheellock.core.config import Settings
from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, error, warning
from wheellock.core.nightlies import with_successor
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.requirements import parse_requirement
from wheellock.index.client import IndexClient
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.inputs.editing import Spelling, rewrite
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.locks.upgrade.nightlies import (
    asks_for_prerelease,
    frozen,
    is_nightly,
    likely_successor,
    may_be_prerelease,
    successors,
    swapped,
)
from wheellock.project.project import Project

_NOTHING_CHANGED = "The nightlies were not replaced, and nothing was changed."


def plan_pin(project: Project, progress: Progress) -> tuple[Report, Plan]:
    files = project.locks() if project.families else []
    inputs = {file: project.inputs(file) for file in files}
    stable = {name: successor for name, successor in successors(project.settings).items() if successor}
    report = Report()
    with IndexSession(progress) as session:
        report.judge("successors", "nightlies", dict.fromkeys(_unpublished(project, inputs, stable, session)))
    if not report.ok:
        return Report(_NOTHING_CHANGED, report.findings, report.checks), Plan()
    edits = rewrite(_replacements(project.settings, inputs, stable))
    swap_declared(list(declared_nightlies(project, edits)), stable, edits)
    locking = Report()
    if edits and files:
        locking, locks = plan_locks(project, files, LockOptions(overlay=edits), progress)
        edits.extend(locks)
    findings, checks = list(locking.findings), [*report.checks, *locking.checks]
    if not locking.ok:
        return Report(_NOTHING_CHANGED, findings, checks), Plan()
    leftovers = [*declared_nightlies(project, edits), *other_mentions(project, edits, stable)]
    left = list(dict.fromkeys(_left_declared(each, stable) for each in leftovers))
    summary = "Change the dependencies above before you build." if left else ""
    if not edits:
        summary = f"No input has a nightly to replace or freeze. {summary}".strip()
    return Report(summary, findings + left, checks, tables=locking.tables, data=locking.data), edits


def _unpublished(
    project: Project, inputs: Mapping[LockFile, Inputs], stable: Mapping[str, str], session: IndexSession
) -> Iterator[Finding]:
    for each in inputs.values():
        for entry in each.entries:
            if entry.name in stable:
                index = session.client(project.index_policy(each))
                wanted = str(swapped(entry, stable[entry.name]))
                yield from _if_unpublished(index, wanted, entry.name, entry.path, entry.line)
    in_inputs = {(entry.path, entry.name) for each in inputs.values() for entry in each.entries}
    for declared in declared_nightlies(project, Plan()):
        if declared.name in stable and (declared.file.path, declared.name) not in in_inputs:
            index, wanted = session.client(project.index_policy()), with_successor(declared.requirement, stable)
            yield from _if_unpublished(index, wanted, declared.name, declared.file.path, declared.line)


def _if_unpublished(
    index: IndexClient, text: str, nightly: str, path: Path | None, line: int | None
) -> Iterator[Finding]:
    try:
        wanted = parse_requirement(text)
    except ValueError:
        return  # A template fills in its version.
    releases = index.project(canonicalize_name(wanted.name)).releases
    fitting = (each for each in releases if wanted.specifier.contains(each) and not each.is_prerelease)
    if all(file.yanked for version in fitting for file in releases[version]):
        message = f"{wanted.name}{wanted.specifier}, which succeeds {nightly}, is not published yet"
        yield error("successor-unpublished", message, path, line, "Release it first, then run this again.")


def _replacements(
    settings: Settings, inputs: Mapping[LockFile, Inputs], stable: Mapping[str, str]
) -> Iterator[tuple[Entry, list[Spelling]]]:
    locked: dict[Entry, dict[Python, set[Version]]] = {}
    for file, each in inputs.items():
        for entry, python, version in _locked_prereleases(settings, file, each):
            if entry.name not in stable:
                locked.setdefault(entry, {}).setdefault(python, set()).add(version)
    for entry, versions in locked.items():
        if not _is_exact(entry):
            yield entry, frozen(entry, versions)
    for entry in dict.fromkeys(entry for each in inputs.values() for entry in each.entries):
        if entry.name in stable:
            yield entry, [swapped(entry, stable[entry.name])]


def _locked_prereleases(settings: Settings, file: LockFile, inputs: Inputs) -> Iterator[tuple[Entry, Python, Version]]:
    """Each input line that floats on a nightly or a pre-release, with its locked version for each Python."""
    lock = read_lock(file.path) if file.exists else Lock()
    for target in file.targets:
        pins = lock.pins_for(target)
        for entry in inputs.entries_for(target):
            nightly = is_nightly(entry.name, settings)
            if not (nightly or asks_for_prerelease(entry.requirement)) or may_be_prerelease(entry.name, settings):
                continue
            version = pins[entry.name].version if entry.name in pins else None
            if version and (nightly or version.is_prerelease):
                yield entry, target.python, version
            elif not (version or entry.constraint or entry.requirement.url or successors(settings).get(entry.name)):
                message = f"{entry.name} has no successor in the settings, and no locked version to be frozen at"
                raise InputError("not-locked", message, entry.path, entry.line, "Run `wheellock lock` first.")


def _is_exact(entry: Entry) -> bool:
    return any(each.operator in ("==", "===") and "*" not in each.version for each in entry.requirement.specifier)


def _left_declared(declared: Declaration, stable: Mapping[str, str]) -> Finding:
    name = declared.name
    if name in stable:
        message = f"{name} is named here in a form that wheellock does not edit"
        fix = f"If this is a dependency, change it to a release of {stable[name]} by hand."
    else:
        message = f"the package depends on {name}, which `release check` will refuse"
        fix = f'Add {name} = "{likely_successor(name)}" under [nightlies], if that is its successor.'
    return warning("declared-nightly", message, declared.file.path, declared.line, fix)
