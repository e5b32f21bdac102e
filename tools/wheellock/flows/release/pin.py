"""``release pin``: takes the inputs of a release branch off their nightlies, and locks again."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, error
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.flows.pythons import project_families, project_pythons
from wheellock.flows.release.declared import declared_nightlies
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.index.client import IndexClient
from wheellock.locks.index.sources import choose_sources
from wheellock.locks.inputs.editing import Spelling, rewrite
from wheellock.locks.inputs.lines import parse_requirement
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.layout import LockFile, lock_families, lock_files
from wheellock.locks.nightlies import asks_for_prerelease, frozen, is_nightly, may_be_prerelease, successors, swapped
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks


def plan_pin(config: Config, progress: Progress) -> tuple[Report, Plan]:
    families = project_families(config) or lock_families(config)
    options = LockOptions(families=families, fallback_pythons=lambda: project_pythons(config))
    files = lock_files(config, families=families, fallback=options.fallback_pythons)
    inputs = {family: read_inputs(config.root, family) for family in {file.filled_family for file in files}}
    report, replacements = Report(), _Replacements(config, files, inputs)
    report.judge("successors", "nightlies", dict.fromkeys(replacements.unpublished(progress)))
    edits = rewrite(replacements.lines()) if report.ok else Plan()
    if edits or not files:
        locked, locks = plan_locks(config, replace(options, overlay=edits), progress)
        locked.lines.clear()
        report.absorb(locked)
        edits.extend(locks)
    if not report.ok:
        report.summary = "The nightlies were not replaced, and nothing was changed."
        return report, Plan()
    report.findings += (declared := list(declared_nightlies(config, edits)))
    advice = ["No input has a nightly to replace or freeze."] * (not edits)
    report.summary = " ".join(advice + ["Change the dependencies above before you build."] * bool(declared))
    return report, edits


class _Replacements:
    def __init__(self, config: Config, files: Sequence[LockFile], inputs: dict[LockFamily, Inputs]) -> None:
        self._config, self._files, self._inputs = config, files, inputs
        self._successors = successors(config.settings)

    def unpublished(self, progress: Progress) -> Iterator[Finding]:
        for inputs in self._inputs.values():
            if not (entries := [each for each in inputs.entries if self._successors.get(each.name)]):
                continue
            with IndexClient(choose_sources(self._config, inputs, LockOptions()), progress) as index:
                for entry in entries:
                    wanted = parse_requirement(str(swapped(entry, self._successors[entry.name])))
                    releases = index.project(wanted.name).releases
                    offered = [version for version, files in releases.items() if not all(f.yanked for f in files)]
                    if not any(wanted.specifier.contains(each) and not each.is_prerelease for each in offered):
                        message = f"{wanted.name}{wanted.specifier}, which succeeds {entry.name}, is not published yet"
                        fix = "Release it first, then run this again."
                        yield error("successor-unpublished", message, entry.path, entry.line, fix)

    def lines(self) -> Iterator[tuple[Entry, list[Spelling]]]:
        settings, unfrozen = self._config.settings, dict[Entry, dict[Python, set[Version]]]()
        for file in self._files:
            pins = read_lock(file.path).pins if file.exists else {}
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
