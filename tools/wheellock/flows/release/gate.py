"""``release check``: the checks of the other commands, then the rules that span them."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wheellock.core.config import Config
from wheellock.core.errors import InputError
from wheellock.core.findings import Severity, warning
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import count, listing
from wheellock.flows.pythons import project_families, project_pythons
from wheellock.flows.release.evidence import Evidence
from wheellock.flows.release.model import Dist, NotApplicable, Release, read_sdist
from wheellock.flows.release.rules import judge_release, recorded
from wheellock.flows.verify import verify_wheels
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.index.client import IndexClient
from wheellock.locks.index.sources import choose_sources
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.layout import LockFile, existing_locks, lock_families
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.system.parallel import map_parallel
from wheellock.versions.check import check_sites
from wheellock.wheels.paths import find_wheels
from wheellock.wheels.verify import Verified


class Gate:
    """After ``run``, ``files`` and ``locks`` hold what was judged."""

    def __init__(self, config: Config, progress: Progress, evidence: Evidence, *, static: bool, strict: bool) -> None:
        self._config, self._progress, self._evidence = config, progress, evidence
        self._static, self._strict = static, strict
        self._pythons = project_pythons(config)
        self.files: list[Dist] = []
        self.locks: list[tuple[LockFile, Lock]] = []

    def run(self, folder: Path) -> Report:
        wheels, report = find_wheels([folder]), Report(strict=self._strict)
        parts: list[Callable[[], Report]] = [
            self._check_locks,
            self._check_pythons,
            partial(self._check_files, folder, wheels),
        ]
        for part in map_parallel(lambda check: check(), parts, len(parts)):
            report.absorb(part)
        releases = self._releases()
        with IndexClient(choose_sources(self._config, Inputs(), LockOptions()), self._progress) as index:
            for release in releases:
                index.ahead(partial(index.project, release.name))
            for release in releases:
                with self._progress.task(f"checking the release of {release.name}"):
                    judge_release(release, index, report)
        report.findings = list(dict.fromkeys(report.findings))
        report.summary = _summary(report, releases)
        return report

    def _check_locks(self) -> Report:
        config, report = self._config, Report(strict=self._strict)
        # An input with no lock at all is a lock that was forgotten.
        families = project_families(config) or [
            family for family in lock_families(config) if (config.root / family.sources[0]).exists() and self._pythons
        ]
        with recorded(report, "lock --check", "project"):
            if not families:
                raise NotApplicable("the project has no locks")
            options = LockOptions(families=families, check=True, online=True, fallback_pythons=lambda: self._pythons)
            report = plan_locks(config, options, self._progress)[0]
            report.lines.append(report.summary)
        for file in {file.path: file for family in families for file in existing_locks(config, family)}.values():
            if file.target.python in (file.family.pythons or self._pythons or [file.target.python]):
                with contextlib.suppress(InputError):  # Reported just above.
                    self.locks.append((file, read_lock(file.path)))
        return report

    def _check_pythons(self) -> Report:
        if not self._pythons:
            message = "the project names no Pythons, so a missing wheel would go unseen"
            report = Report(findings=[warning("no-pythons", message, fix="Set `pythons` in the settings.")])
            report.skip("python check", "project", "the project names no Pythons")
            return report
        report = check_sites(self._config, self._pythons)
        report.lines.append(report.summary)
        if report.ok:
            report.tables.clear()
        return report

    def _check_files(self, folder: Path, wheels: Sequence[Path]) -> Report:
        def needs_live_checks(result: Verified) -> bool:
            return not self._static and not self._evidence.covers(result)

        report, results = verify_wheels(
            self._config, self._progress, wheels, strict=self._strict, live=needs_live_checks
        )
        self._evidence.judge(results, report, static=self._static)
        self.files = [Dist(r.path, r.sha256, r.wheel.metadata, r.wheel) for r in results if r.wheel and r.sha256]
        for path in sorted([*folder.glob("*.tar.gz"), *folder.glob("*-*.zip")]):
            with recorded(report, "sdist", path.name):
                self.files.append(read_sdist(path))
        return report

    def _releases(self) -> list[Release]:
        projects: dict[str, list[Dist]] = {}
        for file in self.files:
            projects.setdefault(file.project, []).append(file)
        return [
            Release(name, files, self._config, self._pythons, self.locks, frozenset(projects))
            for name, files in sorted(projects.items())
        ]


def _summary(report: Report, releases: Sequence[Release]) -> str:
    subject = listing(f"{release.name} {release.version}" for release in releases) or "the files"
    if report.incomplete:
        return f"Could not finish checking {subject}. Mend the cause above, and run it again."
    if problems := sum(map(report.fails, report.findings)):
        return f"Do not release {subject}: fix the {count(problems, 'problem')} above."
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    return f"Ready to release {subject}" + (f", with {count(warnings, 'warning')} above." if warnings else ".")
