"""Puts wheels through the static checks."""

from pathlib import Path
from typing import Literal

import msgspec

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError, InputError, UsageError
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import did_you_mean, shown
from wheellock.system.digests import file_sha256
from wheellock.wheels.contents import Wheel
from wheellock.wheels.model.scan import Scan, scan_wheel
from wheellock.wheels.verify.checks.rule import Recorder, Rule, split_ignore
from wheellock.wheels.verify.checks.table import STATIC, faults_in, rules_in

Outcome = Literal["passed", "failed", "skipped", "unable", "not-run"]


class Verified(msgspec.Struct):
    """One wheel and its own report. ``wheel`` is None where the file could not be read as a wheel."""

    path: Path
    report: Report
    sha256: str | None = None
    wheel: Wheel | None = None
    earned_tag: str | None = None
    live: Outcome = "not-run"


def all_rules() -> list[Rule]:
    from wheellock.wheels.verify.live.table import LIVE

    return [row for module in (*STATIC.values(), *LIVE) for row in rules_in(module)]


def check_settings(settings: WheelSettings) -> None:
    codes = [row.code for row in all_rules()] if settings.ignore else []
    for name, _ in map(split_ignore, settings.ignore):
        if name not in codes:
            fix = did_you_mean(name, codes) or "docs/checks.md lists the codes."
            raise UsageError("settings", f"there is no check with the code {name!r} to ignore", fix=fix)
    for suite in settings.bats:
        if not suite.exists():
            raise UsageError("settings", f"the bats suite {shown(suite)} does not exist", fix="Correct the path.")


def verify_statically(source: Path | Scan, settings: WheelSettings, progress: Progress, *, strict: bool) -> Verified:
    path = source if isinstance(source, Path) else source.path
    result = Verified(path, Report(strict=strict))
    recorder = Recorder(result.report, path, settings.ignore)
    try:
        with progress.task(f"checking {path.name}"):
            scan = scan_wheel(source) if isinstance(source, Path) else source
            result.sha256 = scan.sha256 or file_sha256(path)
            wheel = Wheel(scan, settings)
            _apply_table(wheel, recorder)
            result.wheel, result.earned_tag = wheel, wheel.earned_tag
    except InputError as problem:
        result.report.judge("archive", path.name, [problem.finding])
        recorder.skip("all other checks", "the file cannot be read as a wheel")
        if not result.sha256 and problem.finding.code != "unreadable":
            result.sha256 = file_sha256(path)
    except CannotRunError as problem:
        recorder.unable("static checks", problem.finding)
    return result


def _apply_table(wheel: Wheel, recorder: Recorder) -> None:
    for name, module in STATIC.items():
        if name in ("platform", "extensions") and not wheel.has_known_platform:
            recorder.skip(name, f"wheellock does not judge binaries for {wheel.name.platforms[0]}")
        elif name != "pypi" or wheel.settings.pypi:
            recorder.judge(name, faults_in(module, wheel))
