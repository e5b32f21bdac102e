"""Finds the smallest moves that clear advisories, by locking again under limits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.errors import CannotRunError
from wheellock.core.findings import Finding, Severity, note
from wheellock.core.plan import Plan
from wheellock.core.target import Target
from wheellock.locks.audit.auditing import Audit, Auditor
from wheellock.locks.context import LockContext
from wheellock.locks.dependence import files_read_for
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import parse_lock
from wheellock.locks.inputs.model import Entry
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import lock_outcomes, plan_of
from wheellock.locks.relock.job import Outcome
from wheellock.locks.relock.views import resolutions_of
from wheellock.locks.resolve.inspection import Inspection, inspect
from wheellock.locks.resolve.request import Package, Resolution
from wheellock.locks.upgrade.changes import LockUpdate
from wheellock.locks.upgrade.holds import Hold, demands_against, dependencies_against, exclusions_of, later_versions
from wheellock.locks.upgrade.labels import LockTarget, places_of
from wheellock.locks.upgrade.limits import for_all_targets, limit

# For each place, the limit on each package.
Limits = Mapping[LockTarget, Mapping[str, Entry]]


class Fix(msgspec.Struct, frozen=True):
    """The moves that clear advisories, and why any advisory remains."""

    plan: Plan
    updates: list[LockUpdate]
    before: Audit
    remaining: Audit
    # For a place and a package, what is in the way of a clear version. Empty where no release is clear.
    blocked: dict[tuple[LockTarget, str], list[Hold]]
    # Such as why some lock cannot be made again at all, and is left as it is.
    findings: list[Finding]


def fix_advisories(
    context: LockContext, adopted: Sequence[LockFile], locks: Sequence[tuple[LockFile, Lock]], auditor: Auditor
) -> Fix:
    """``locks`` are those to clear. Of them only the ``adopted`` can move, and the locks that follow those go along."""
    vulnerable = {file.path for pin in auditor.audit(locks).vulnerable.values() for file, _ in pin.lines}
    reads = files_read_for(context.config.root, adopted)
    followers = {path: {other for other in reads if path in reads[other]} for path in reads}
    concerned = _reached(vulnerable, followers)
    fixer = _Fixer(context, [file for file in adopted if file.path in concerned], reads, auditor)
    findings = fixer.start()
    unmoved = fixer.outcomes
    blocked = fixer.fix()
    # Locks that are merely stale are for `lock` to mend, unless that alone clears something.
    is_of_use = any(_clears_something(outcome, auditor) for outcome in fixer.outcomes)
    plan = plan_of(fixer.outcomes) if is_of_use else Plan()
    updates = {file.path: LockUpdate(file, lock, lock) for file, lock in locks}
    for start, end in zip(unmoved, fixer.outcomes, strict=True):
        job, is_changed = end.job, plan.get(end.job.path)
        new = job.with_names(parse_lock(plan.read(job.path))) if is_changed else job.old
        updates[job.path] = LockUpdate(job.file, job.old, new, end.resolutions, end.metadata)
        findings += _side_effects(start, end) if is_changed else ()
    return Fix(
        plan=plan,
        updates=list(updates.values()),
        before=auditor.audit([(update.file, update.old) for update in updates.values()]),
        remaining=auditor.audit([(update.file, update.new) for update in updates.values()]),
        blocked=blocked,
        findings=list(dict.fromkeys(findings)),
    )


def _side_effects(unmoved: Outcome, moved: Outcome) -> Iterator[Finding]:
    """What writing the lock does besides clearing advisories, such as pinning a version that has no wheel."""
    if unmoved.lock and _lines(unmoved.lock) != _lines(unmoved.job.old):
        message = "it was out of date with its input, so it also has the changes that `wheellock lock` would make"
        yield note("was-stale", message, moved.job.path)
    yield from (finding for finding in moved.findings if finding not in unmoved.findings)


class _Fixer:
    """A search for limits under which every lock resolves. Each trial is a whole run of `lock`, layers included."""

    def __init__(
        self, context: LockContext, files: Sequence[LockFile], reads: Mapping[Path, set[Path]], auditor: Auditor
    ) -> None:
        self._context, self._files, self._reads, self._auditor = context, files, reads, auditor
        self._limits: Limits = {}
        self._resolutions: dict[LockTarget, Resolution] = {}
        self.outcomes: list[Outcome] = []

    def start(self) -> list[Finding]:
        """Lock with no move, and leave out what fails even so. From there on, no pin may go backwards."""
        failures: list[Finding] = []
        while self._files:
            outcomes = self._lock({LockTarget(file.path, file.target): {} for file in self._files})
            if not (failed := {each.job.path: _errors(each) for each in outcomes if _errors(each)}):
                self._keep(outcomes)
                break
            failures += [finding for errors in failed.values() for finding in errors]
            left_out = _reached(failed, self._reads)
            self._files = [file for file in self._files if file.path not in left_out]
        # Their targets may have been guesses, which are now settled.
        self._files = [outcome.job.file for outcome in self.outcomes]
        self._limits = {place: _floors(self._packages(place)) for place in self._resolutions}
        return failures

    def fix(self) -> dict[tuple[LockTarget, str], list[Hold]]:
        """Make the moves, and tell what is in the way of the rest."""
        tried: set[tuple[LockTarget, str, Version]] = set()
        # A move may drag another package into an advisory of its own.
        while fresh := [each for each in self._vulnerable() if each not in tried]:
            tried.update(fresh)
            self._move({(place, name): self._choices(place, name) for place, name, _ in fresh})
            # The version that a move has settled on is the best that it can have.
            names = {(place, name) for place, name, _ in fresh}
            tried.update(each for each in self._vulnerable() if each[:2] in names)
        return {(place, name): self._obstacles(place, name) for place, name, _ in self._vulnerable()}

    def _move(self, choices: Mapping[tuple[LockTarget, str], list[Entry]]) -> None:
        """Each list of choices is best first. Most often all the best hold together, and one trial is enough."""
        best: dict[LockTarget, dict[str, Entry]] = {}
        for (place, name), entries in choices.items():
            if entries:
                best.setdefault(place, {})[name] = entries[0]
        refused = best.keys() - self._adopt(best)
        for name in sorted({name for place in refused for name in best[place]}):
            self._bisect(name, {place: choices[place, name] for place in refused if name in best[place]})

    def _bisect(self, name: str, choices: Mapping[LockTarget, list[Entry]]) -> None:
        """Each choice allows all that the ones before it do, so the best that resolves is found by halving."""
        while choices:
            middles = {place: (len(entries) - 1) // 2 for place, entries in choices.items()}
            adopted = self._adopt({place: {name: choices[place][at]} for place, at in middles.items()})
            halves = {
                place: choices[place][:at] if place in adopted else choices[place][at + 1 :]
                for place, at in middles.items()
            }
            choices = {place: entries for place, entries in halves.items() if entries}

    def _adopt(self, proposed: Limits) -> set[LockTarget]:
        """Keep the proposals of as many places as can have them, and say which those are."""
        while proposed:
            limits = {place: {**own, **proposed.get(place, {})} for place, own in self._limits.items()}
            outcomes = self._lock(limits)
            if not (failed := [place for outcome in outcomes for place in _failed_places(outcome)]):
                self._limits = limits
                self._keep(outcomes)
                break
            # A lock may also fail because of a move in one that it includes.
            included = _reached([place.path for place in failed], self._reads)
            upstream = {place for place in proposed if place.path in included}
            same_target = {place for place in upstream if any(place.target == each.target for each in failed)}
            blamed = (proposed.keys() & failed) or same_target or upstream or proposed.keys()
            proposed = {place: entries for place, entries in proposed.items() if place not in blamed}
        return set(proposed)

    def _keep(self, outcomes: list[Outcome]) -> None:
        self.outcomes, session = outcomes, self._auditor.session
        resolutions = (each for outcome in outcomes for each in resolutions_of(self._context, outcome, session))
        self._resolutions = {_place_of(each): each for each in resolutions}

    def _lock(self, limits: Limits) -> list[Outcome]:
        by_target: dict[tuple[Path, Target], tuple[Entry, ...]] = {}
        for file in self._files:
            own = {place.target: entries for place, entries in limits.items() if place.path == file.path}
            if file.family.universal:
                by_target[file.path, file.target] = tuple(for_all_targets(own))
            else:
                by_target |= {(file.path, target): tuple(entries.values()) for target, entries in own.items()}
        options = LockOptions(limits=by_target, smallest_moves=True)
        outcomes = lock_outcomes(self._context, self._files, options, lambda: self._auditor.session)
        for outcome in outcomes:
            if found := outcome.obstacle:
                raise CannotRunError(found.code, found.message, found.path, found.line, found.fix)
        return outcomes

    def _vulnerable(self) -> list[tuple[LockTarget, str, Version]]:
        audit = self._auditor.audit([(each.job.file, each.lock) for each in self.outcomes if each.lock])
        return [
            (place, pin.name, pin.version)
            for pin in audit.vulnerable.values()
            for place in pin.places
            if (package := self._packages(place).get(pin.name)) and package.version == pin.version
        ]

    def _choices(self, place: LockTarget, name: str) -> list[Entry]:
        """A limit for each number of advisories that could remain, fewest first. None lets a new advisory in."""
        package, inspection = self._packages(place)[name], self._inspection(place)
        if package.url:
            return []
        present = self._standing(name, package.version)
        later = list(later_versions(inspection.listing(name), package.version))
        remaining = {
            version: len(standing)
            for version in later
            if (standing := self._standing(name, version)) < present
            and not self._fixed_obstacles(package, version, inspection)
        }
        choices = []
        for most in sorted(set(remaining.values())):
            good = {version for version, number in remaining.items() if number <= most}
            choices.append(_only(name, good, inspection.listing(name).releases))
        return choices

    def _obstacles(self, place: LockTarget, name: str) -> list[Hold]:
        """What is in the way of the clear version that is nearest to being had."""
        package, inspection = self._packages(place)[name], self._inspection(place)
        if package.url:
            return [Hold("input", "the input names it by its address")]
        later = list(later_versions(inspection.listing(name), package.version))
        clear = [version for version in reversed(later) if not self._standing(name, version)]
        if not clear:
            return []
        version = min(clear, key=lambda each: len(self._fixed_obstacles(package, each, inspection)))
        # Layered locks move together, so what holds one holds the others.
        layered = [each for each in self._resolutions if each == place or self._are_layered(each, place)]
        namesakes = filter(None, (self._packages(each).get(name) for each in layered))
        demands = (hold for each in namesakes for hold in demands_against(each, version))
        holds = [*exclusions_of(package, version, inspection), *demands]
        holds = [hold for hold in dict.fromkeys(holds) if hold.kind != "limit"]
        # That another lock pins it is a reason only where there is no better one.
        causes = [hold for hold in holds if hold.path not in self._reads]
        if causes or any(hold.path not in {file.path for file in self._files} for hold in holds):
            return causes or holds
        return dependencies_against(package, version, self._packages(place), inspection)

    def _fixed_obstacles(self, package: Package, version: Version, inspection: Inspection) -> list[Hold]:
        """Those that no other move can lift, as it can a dependant's cap or the pin of an included lock."""
        locks = {file.path for file in self._files}
        lines = [hold for hold in demands_against(package, version) if hold.kind == "input" and hold.path not in locks]
        return [*exclusions_of(package, version, inspection), *lines]

    def _are_layered(self, one: LockTarget, other: LockTarget) -> bool:
        is_linked = one.path in _reached([other.path], self._reads) or other.path in _reached([one.path], self._reads)
        return is_linked and one.target == other.target

    def _standing(self, name: str, version: Version) -> set[str]:
        return {advisory.id for advisory in self._auditor.standing(name, version)}

    def _packages(self, place: LockTarget) -> Mapping[str, Package]:
        return self._resolutions[place].packages or {}

    def _inspection(self, place: LockTarget) -> Inspection:
        return inspect(self._resolutions[place].request, self._auditor.session)


def _only(name: str, good: set[Version], listed: Iterable[Version]) -> Entry:
    lowest, highest = min(good), max(good)
    wanted = {version.public for version in good}
    between = [version for version in listed if lowest < version < highest and version.public not in wanted]
    clauses = [f">={lowest.public}", f"<={highest.public}", *(f"!={version}" for version in between)]
    return Entry(Requirement(name + ",".join(clauses)), constraint=True)


def _place_of(resolution: Resolution) -> LockTarget:
    return LockTarget(resolution.request.path, resolution.request.target)


def _errors(outcome: Outcome) -> list[Finding]:
    return [finding for finding in outcome.findings if finding.severity is Severity.ERROR]


def _failed_places(outcome: Outcome) -> list[LockTarget]:
    if not _errors(outcome):
        return []
    return [_place_of(each) for each in outcome.resolutions if each.packages is None] or places_of(outcome.job.file)


def _lines(lock: Lock) -> set[tuple[str, Version | None, str | None]]:
    return {(pin.name, pin.version, pin.marker) for pin in lock.pins}


def _clears_something(outcome: Outcome, auditor: Auditor) -> bool:
    moved = _lines(outcome.job.old) - _lines(outcome.lock or outcome.job.old)
    return any(auditor.standing(name, version) for name, version, _ in moved if version)


def _floors(packages: Mapping[str, Package]) -> dict[str, Entry]:
    return {name: limit(name, f">={each.version.public}") for name, each in packages.items() if not each.url}


def _reached(start: Iterable[Path], links: Mapping[Path, set[Path]]) -> set[Path]:
    """The paths themselves, and all that their links lead to."""
    found = list(start)
    for path in found:
        found += links.get(path, set()).difference(found)
    return set(found)
