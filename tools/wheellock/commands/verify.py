"""``verify``: the checks of each file, with dependencies taken from the project's locks and indexes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import UsageError
from wheellock.core.findings import Severity
from wheellock.core.progress import Progress
from wheellock.core.report import Report, Status
from wheellock.core.sizes import human_size
from wheellock.core.wording import count, did_you_mean, shown
from wheellock.project.project import Project
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.verify.results import VerifiedFile
from wheellock.wheels.verify.static import compare_with_wheels, verify_statically


class Verification(msgspec.Struct, frozen=True):
    """The result of `verify`: one entry for each file, in the order given."""

    files: Sequence[VerifiedFile]
    strict: bool

    def report(self) -> Report:
        return Report(
            summary=self.summary,
            findings=[finding for file in self.files for finding in file.findings],
            checks=[check for file in self.files for check in file.checks],
            lines=list(map(_line, self.files)),
            data={"wheels": [file.as_json() for file in self.files]},
            strict=self.strict,
        )

    @property
    def summary(self) -> str:
        files, total = self.files, count(len(self.files), "wheel")
        warnings = sum(finding.severity is Severity.WARNING for file in files for finding in file.findings)
        if unfinished := sum(file.incomplete for file in files):
            return f"Could not finish checking {unfinished} of {total}. Mend the cause above and run it again."
        if failed := sum(not file.ok for file in files):
            what = "errors and, under --strict, the warnings" if self.strict and warnings else "errors"
            return f"{failed} of {total} failed. Fix the {what} above, then verify again."
        tried = [file.live == "passed" for file in files]
        whole = all(tried) and all(check.status is Status.PASSED for file in files for check in file.checks)
        checks = "every check" if whole else "every check that ran" if any(tried) else "the static checks"
        return f"{total} passed {checks}" + (f", with {count(warnings, 'warning')}." if warnings else ".")


def verify_files(
    project: Project,
    progress: Progress,
    sources: Sequence[Path | Scan],
    settings: WheelSettings,
    *,
    strict: bool = False,
    live: Callable[[VerifiedFile], bool] = lambda _: True,
    lock: Path | bool = True,
) -> Verification:
    """
    A wheel that is given as a scan is not read again. ``settings`` are the project's, with any flags applied, and have
    passed ``check_settings``. ``live`` chooses, once the static checks are done, the files to install and run.
    ``lock`` is the lock whose pins are tried too, True for the project's own, or False for none.
    """
    files = map_parallel(partial(verify_statically, settings=settings, progress=progress, strict=strict), sources)
    files = [compare_with_wheels(file, files, settings, strict=strict) for file in files]
    if chosen := list(filter(live, files)):
        from wheellock.commands.dependencies import LockedDependencies
        from wheellock.index.session import IndexSession
        from wheellock.wheels.verify.live.context import LiveContext
        from wheellock.wheels.verify.live.session import verify_live

        release = [file.contents for file in files if file.contents]
        with IndexSession(progress) as session:
            dependencies = LockedDependencies(project, session, lock, {each.project for each in release})
            context = LiveContext(dependencies, release, strict)
            tried = {file.path: file for file in verify_live(chosen, context, progress)}
        files = [tried.get(file.path, file) for file in files]
    return Verification(files, strict)


def verify_wheels(
    project: Project, progress: Progress, scans: Sequence[Scan], settings: WheelSettings
) -> tuple[Report, None]:
    """Until `rename` has switched to ``verify_files``."""
    check_settings(settings)
    return verify_files(project, progress, scans, settings).report(), None


def check_settings(settings: WheelSettings) -> None:
    """Refuse, before any work is done, a waiver of an unknown code and a suite that is not there."""
    if settings.waivers:
        from wheellock.wheels.verify.catalogue import all_rules

        codes = [row.code for row in all_rules()]
        for waiver in settings.waivers:
            if waiver.code not in codes:
                fix = did_you_mean(waiver.code, codes) or "docs/checks.md lists the codes."
                raise UsageError("settings", f"there is no check with the code {waiver.code!r} to ignore", fix=fix)
    for suite in settings.bats:
        if not suite.exists():
            raise UsageError("settings", f"the bats suite {shown(suite)} does not exist", fix="Correct the path.")


def _line(file: VerifiedFile) -> str:
    facts = [human_size(file.wheel.size), f"earns {file.earned_tag or 'no tag'}"] if file.wheel else []
    facts += {"passed": ["live checks passed"], "skipped": ["live checks skipped"]}.get(file.live, [])
    verdict = "ok" if file.ok else "UNABLE" if file.incomplete else "FAILED"
    return f"{verdict}: {file.path.name}" + (f" ({', '.join(facts)})" if facts else "")
