"""``release check``: the checks of the other commands, then the rules that span them."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.commands.python import check_pythons
from wheellock.commands.release.evidence import LiveEvidence
from wheellock.commands.release.model import NotApplicable, ProjectRelease, ReleaseFile
from wheellock.commands.release.rules import judge_release, recorded
from wheellock.commands.release.verdict import GateResult
from wheellock.commands.verification import Verification
from wheellock.commands.verify import check_settings, verify_files
from wheellock.core.errors import InputError
from wheellock.core.findings import warning
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import plan_locks
from wheellock.project.project import Project
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.paths import find_distributions
from wheellock.wheels.verify.results import VerifiedFile


class GateOptions(msgspec.Struct, frozen=True):
    """The flags of `release check`."""

    evidence: LiveEvidence
    ignore: Sequence[str] = ()
    static: bool = False
    strict: bool = False


def check_release(project: Project, progress: Progress, folder: Path, options: GateOptions) -> GateResult:
    paths, saved = find_distributions([folder]), project.settings.wheels
    check_settings(saved)
    settings = replace(saved, ignore=(*saved.ignore, *project.settings.release.ignore, *options.ignore))

    def needs_live_checks(file: VerifiedFile) -> bool:
        return not options.static and not options.evidence.covers(file)

    # Read now, so that the threads below share the answers.
    pythons, locks = project.shipped_pythons, _current_locks(project)
    jobs: list[Callable[[], Verification | Report | None]] = [
        partial(verify_files, project, progress, paths, settings, strict=options.strict, live=needs_live_checks),
        partial(_check_locks, project, progress, may_build=not options.static),
        partial(_check_pythons, project),
        partial(_audit, project, progress),
    ]
    results = map_parallel(lambda job: job(), jobs, len(jobs))
    (verification,) = [each for each in results if isinstance(each, Verification)]
    parts = [each for each in results if isinstance(each, Report)]
    parts.append(options.evidence.judge(verification.files, static=options.static))

    files = _by_project(verification)
    releases = [
        ProjectRelease(
            name,
            own_files,
            project.settings,
            pythons,
            project.pythons,
            locks,
            siblings=frozenset(files),
            waivers=settings.waivers,
            project_files=project.files,
        )
        for name, own_files in sorted(files.items())
    ]
    with IndexSession(progress) as session:
        index = session.client(project.index_policy())
        for release in releases:
            index.ahead(partial(index.project, release.name))
        with progress.task("comparing with the index"):
            judged = [judge_release(release, index) for release in releases]
    parts += [report for report, _ in judged]
    waived = [each for _, by_rules in judged for each in by_rules]
    return GateResult.of(verification, releases, locks, parts, waived)


def _check_locks(project: Project, progress: Progress, *, may_build: bool) -> Report:
    report = Report()
    with recorded(report, "lock --check", "project"):
        if not (project.families and (project.pythons or project.existing_locks())):
            raise NotApplicable("the project has no locks")
        options = LockOptions(check=True, online=True, may_build=may_build)
        return plan_locks(project, project.locks(), options, progress)[0]
    return report


def _check_pythons(project: Project) -> Report:
    if project.pythons:
        return check_pythons(project)
    message = "the project names no Pythons, so a missing wheel would go unseen"
    report = Report(findings=[warning("no-pythons", message, fix="Set `pythons` in the settings.")])
    report.skip("python check", "project", "the project names no Pythons", minor=True)
    return report


def _audit(project: Project, progress: Progress) -> Report | None:
    if not project.settings.audit.gate:
        return None
    from wheellock.commands.audit import audit_for_release

    return audit_for_release(project, progress)


def _current_locks(project: Project) -> list[tuple[LockFile, Lock]]:
    """Without those that are left over from a dropped Python, or that cannot be read: `lock --check` tells of those."""
    locks = []
    for file in project.existing_locks():
        wanted = file.family.pythons or project.pythons
        if not wanted or any(target.python in wanted for target in file.targets):
            with contextlib.suppress(InputError):
                locks.append((file, read_lock(file.path)))
    return locks


def _by_project(verification: Verification) -> dict[str, list[ReleaseFile]]:
    projects: dict[str, list[ReleaseFile]] = {}
    for file in verification.files:
        if file.contents and file.sha256:
            projects.setdefault(file.contents.project, []).append(ReleaseFile(file.contents, file.sha256))
    return projects
