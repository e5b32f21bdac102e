"""``release check``: the checks of the other commands, then the rules that span them."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wheellock.commands.release.evidence import Evidence
from wheellock.commands.release.model import Dist, NotApplicable, Release, read_sdist
from wheellock.commands.release.rules import judge_release, recorded
from wheellock.commands.verify import check_settings, verify_files
from wheellock.core.errors import InputError
from wheellock.core.findings import Severity, warning
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import count, listing
from wheellock.index.client import IndexClient
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.project.project import Project
from wheellock.pythons.check import check_sites
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.paths import find_wheels
from wheellock.wheels.verify.results import VerifiedFile


class Gate:
    """After ``run``, ``files`` and ``locks`` hold what was judged."""

    def __init__(self, project: Project, progress: Progress, evidence: Evidence, *, static: bool, strict: bool) -> None:
        self._project, self._progress, self._evidence = project, progress, evidence
        self._static, self._strict = static, strict
        self._pythons = project.pythons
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
        with IndexClient(self._project.index_policy(), self._progress) as index:
            for release in releases:
                index.ahead(partial(index.project, release.name))
            for release in releases:
                with self._progress.task(f"checking the release of {release.name}"):
                    judge_release(release, index, report)
        report.findings = list(dict.fromkeys(report.findings))
        report.summary = _summary(report, releases)
        return report

    def _check_locks(self) -> Report:
        project, report = self._project, Report(strict=self._strict)
        with recorded(report, "lock --check", "project"):
            if not (project.families and (self._pythons or project.existing_locks())):
                raise NotApplicable("the project has no locks")
            options = LockOptions(check=True, online=True, may_build=not self._static)
            report = plan_locks(project, project.locks(), options, self._progress)[0]
            report.lines.append(report.summary)
        for file in project.existing_locks():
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
        report = check_sites(self._project.config, self._pythons)
        report.lines.append(report.summary)
        if report.ok:
            report.tables.clear()
        return report

    def _check_files(self, folder: Path, wheels: Sequence[Path]) -> Report:
        def needs_live_checks(result: VerifiedFile) -> bool:
            return not self._static and not self._evidence.covers(result)

        check_settings(settings := self._project.settings.wheels)
        verification = verify_files(
            self._project, self._progress, wheels, settings, strict=self._strict, live=needs_live_checks
        )
        report, results = verification.report(), verification.files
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
            Release(name, files, self._project.config, self._project.shipped_pythons, self.locks, frozenset(projects))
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
