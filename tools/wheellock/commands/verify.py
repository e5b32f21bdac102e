"""``verify``: the checks of each wheel, with dependencies taken from the project's locks and indexes."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.findings import Severity
from wheellock.core.progress import Progress
from wheellock.core.report import Report, Status
from wheellock.core.sizes import human_size
from wheellock.core.wording import count
from wheellock.project.project import Project
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.verify.static import Verified, check_settings, verify_statically


def verify_wheels(
    project: Project,
    progress: Progress,
    wheels: Sequence[Path | Scan],
    settings: WheelSettings | None = None,
    *,
    strict: bool = False,
    live: Callable[[Verified], bool] = lambda _: True,
) -> tuple[Report, list[Verified]]:
    """
    A wheel that is given as a scan is not read again. ``settings`` are the project's, with any flags applied.
    ``live`` chooses, once the static checks are done, the wheels to install and run.
    """
    settings = settings or project.settings.wheels
    check_settings(settings)
    results = map_parallel(partial(verify_statically, settings=settings, progress=progress, strict=strict), wheels)
    if chosen := list(filter(live, results)):
        from wheellock.commands.dependencies import sources_for
        from wheellock.wheels.verify.live.session import LiveContext, verify_live

        release = [(each.wheel.project, each.path.absolute().parent) for each in results if each.wheel]
        verify_live(chosen, LiveContext(project.pythons, cache(partial(sources_for, project)), release), progress)
    return _report(results, strict), results


def _report(results: list[Verified], strict: bool) -> Report:
    report = Report(strict=strict)
    for result in results:
        report.absorb(result.report)
    report.data["wheels"] = [
        {
            "path": result.path,
            "sha256": result.sha256,
            "size": result.wheel and result.wheel.scan.size,
            "earned_tag": result.earned_tag,
            "ok": result.report.ok,
            "live": result.live,
        }
        for result in results
    ]
    report.lines += map(_line, results)
    report.summary = _summary(report, results)
    return report


def _line(result: Verified) -> str:
    facts = [human_size(result.wheel.scan.size), f"earns {result.earned_tag or 'no tag'}"] if result.wheel else []
    facts += {"passed": ["live checks passed"], "skipped": ["live checks skipped"]}.get(result.live, [])
    verdict = "ok" if result.report.ok else "UNABLE" if result.report.incomplete else "FAILED"
    return f"{verdict}: {result.path.name}" + (f" ({', '.join(facts)})" if facts else "")


def _summary(report: Report, results: list[Verified]) -> str:
    total = count(len(results), "wheel")
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    if unfinished := sum(result.report.incomplete for result in results):
        return f"Could not finish checking {unfinished} of {total}. Mend the cause above and run it again."
    if failed := sum(not result.report.ok for result in results):
        what = "errors and, under --strict, the warnings" if report.strict and warnings else "errors"
        return f"{failed} of {total} failed. Fix the {what} above, then verify again."
    whole = all(result.live == "passed" for result in results) and all(c.status is Status.PASSED for c in report.checks)
    tried = any(result.live == "passed" for result in results)
    checks = "every check" if whole else "every check that ran" if tried else "the static checks"
    return f"{total} passed {checks}" + (f", with {count(warnings, 'warning')}." if warnings else ".")
