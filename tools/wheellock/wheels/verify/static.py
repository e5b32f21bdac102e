"""Puts a file through the static checks."""

from pathlib import Path

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.system.digests import file_sha256
from wheellock.wheels.model.scan import Scan, scan_wheel
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.verify.checks.table import STATIC, problems_in
from wheellock.wheels.verify.recorder import Recorder
from wheellock.wheels.verify.results import VerifiedFile


def verify_statically(
    source: Path | Scan, settings: WheelSettings, progress: Progress, *, strict: bool
) -> VerifiedFile:
    path = source if isinstance(source, Path) else source.path
    recorder = Recorder(path, settings.waivers, strict=strict)
    sha256, contents = None, None
    try:
        with progress.task(f"checking {path.name}"):
            scan = scan_wheel(source) if isinstance(source, Path) else source
            sha256 = scan.sha256 or file_sha256(path)
            wheel = AuditedWheel(scan, settings)
            _apply_table(wheel, recorder)
            contents = wheel
    except InputError as problem:
        recorder.refuse("archive", problem.finding)
        recorder.skip("all other checks", "the file cannot be read as a wheel")
        if not sha256 and problem.finding.code != "unreadable":
            sha256 = file_sha256(path)
    except CannotRunError as problem:
        recorder.unable("static checks", problem.finding)
    return VerifiedFile(path, sha256, contents, recorder.checks, tuple(recorder.waived))


def _apply_table(wheel: AuditedWheel, recorder: Recorder) -> None:
    for name, module in STATIC.items():
        if name in ("platform", "extensions") and not wheel.has_known_platform:
            recorder.skip(name, f"wheellock does not judge binaries for {wheel.name.platforms[0]}")
        elif name != "pypi" or wheel.settings.pypi:
            recorder.judge(name, problems_in(module, wheel))


def check_settings(settings: WheelSettings) -> None:
    """Until `rename` has switched to that of ``commands.verify``."""
