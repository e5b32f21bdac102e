"""``release pin``: takes the inputs of a release branch off their nightlies, and locks again."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from wheellock.commands.release.declared import declared_nightlies
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.requirements import parse_requirement
from wheellock.index.client import IndexClient
from wheellock.locks.files import LockFile
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.inputs.editing import Spelling, rewrite
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.locks.upgrade.nightlies import (
    asks_for_prerelease,
    frozen,
    is_nightly,
    may_be_prerelease,
    successors,
    swapped,
)
from wheellock.project.project import Project


def plan_pin(project: Project, progress: Progress) -> tuple[Report, Plan]:
    files = project.locks()
    inputs = {file.filled_family: project.inputs(file) for file in files}
    report, replacements = Report(), _Replacements(project, files, inputs)
    report.judge("successors", "nightlies", dict.fromkeys(replacements.unpublished(progress)))
    edits = rewrite(replacements.lines()) if report.ok else Plan()
    if edits:
        locked, locks = plan_locks(project, files, LockOptions(overlay=edits), progress)
        locked.lines.clear()
        report.absorb(locked)
        edits.extend(locks)
    if not report.ok:
        report.summary = "The nightlies were not replaced, and nothing was changed."
        return report, Plan()
    report.findings += (declared := list(declared_nightlies(project, edits)))
    advice = ["No input has a nightly to replace or freeze."] * (not edits)
    report.summary = " ".join(advice + ["Change the dependencies above before you build."] * bool(declared))
    return report, edits


class _Replacements:
    def __init__(self, project: Project, files: Sequence[LockFile], inputs: dict[LockFamily, Inputs]) -> None:
        self._project, self._files, self._inputs = project, files, inputs
        self._successors = successors(project.settings)

    def unpublished(self, progress: Progress) -> Iterator[Finding]:
        for inputs in self._inputs.values():
            if not (entries := [each for each in inputs.entries if self._successors.get(each.name)]):
                continue
            with IndexClient(self._project.index_policy(inputs), progress) as index:
                for entry in entries:
                    wanted = parse_requirement(str(swapped(entry, self._successors[entry.name])))
                    releases = index.project(wanted.name).releases
                    offered = [version for version, files in releases.items() if not all(f.yanked for f in files)]
                    if not any(wanted.specifier.contains(each) and not each.is_prerelease for each in offered):
                        message = f"{wanted.name}{wanted.specifier}, which succeeds {entry.name}, is not published yet"
                        fix = "Release it first, then run this again."
                        yield error("successor-unpublished", message, entry.path, entry.line, fix)

    def lines(self) -> Iterator[tuple[Entry, list[Spelling]]]:
        settings, unfrozen = self._project.settings, dict[Entry, dict[Python, set[Version]]]()
        for file in self._files:
            pins = read_lock(file.path).pins_for(file.target) if file.exists else {}
            inputs = self._inputs[file.filled_family]
            for entry in inputs.entries_for(file.target):
                version = pins[entry.name].version if entry.name in pins else None
                moving = is_nightly(entry.name, settings) or asks_for_prerelease(entry.requirement)
                if not moving or self._successors.get(entry.name) or may_be_prerelease(entry.name, settings):
                    continue
                if version is None and not (entry.constraint or entry.requirement.url):
                    message = f"{entry.name} has no successor in the settings, and no locked version to be frozen at"
                    raise InputError("not-locked", message, entry.path, entry.line, "Run `wheellock lock` first.")
                if version and (version.is_prerelease or is_nightly(entry.name, settings)):
                    unfrozen.setdefault(entry, {}).setdefault(file.target.python, set()).add(version)
        for entry, locked in unfrozen.items():
            if not any(
                each.operator in ("==", "===") and "*" not in each.version for each in entry.requirement.specifier
            ):
                yield entry, frozen(entry, locked)
        for entry in (entry for inputs in self._inputs.values() for entry in inputs.entries):
            if successor := self._successors.get(entry.name):
                yield entry, [swapped(entry, successor)]
