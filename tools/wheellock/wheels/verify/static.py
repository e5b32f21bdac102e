"""Puts a file through the static checks."""

from collections.abc import Sequence
from pathlib import Path

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.system.digests import file_sha256
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.scan import Scan, scan_wheel
from wheellock.wheels.model.sdist import SDIST_SUFFIX, Sdist
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.verify.checks.sdist import compare
from wheellock.wheels.verify.checks.table import FOR_SDISTS, STATIC, problems_in
from wheellock.wheels.verify.recorder import Recorder
from wheellock.wheels.verify.results import VerifiedFile


def verify_statically(
    source: Path | Scan, settings: WheelSettings, progress: Progress, *, strict: bool
) -> VerifiedFile:
    path = source if isinstance(source, Path) else source.path
    recorder = Recorder(path, settings.waivers, strict=strict)
    sha256: str | None = None
    contents: Distribution | None = None
    try:
        with progress.task(f"checking {path.name}"):
            if isinstance(source, Path) and SDIST_SUFFIX.search(path.name):
                contents = _check_sdist(Sdist(path, settings), recorder)
            elif isinstance(source, Path) and path.suffix != ".whl":
                message = "the file is neither a wheel (.whl) nor an sdist (.tar.gz)"
                raise InputError("file-name", message, path, fix="Build it with `python -m build`.")
            else:
                scan = scan_wheel(source, keep_sources=True) if isinstance(source, Path) else source
                sha256 = scan.sha256
                contents = _check_wheel(AuditedWheel(scan, settings), recorder)
                # The result outlives the checks, and a release may have a hundred wheels.
                scan.sources.clear()
            sha256 = sha256 or file_sha256(path)
    except InputError as problem:
        recorder.refuse("archive", problem.finding)
        recorder.skip("all other checks", "the file cannot be read")
        if not sha256 and problem.finding.code != "unreadable":
            sha256 = file_sha256(path)
    except CannotRunError as problem:
        recorder.unable("static checks", problem.finding)
    return VerifiedFile(path, sha256, contents, recorder.checks, tuple(recorder.waived))


def compare_with_wheels(
    file: VerifiedFile, others: Sequence[VerifiedFile], settings: WheelSettings, *, strict: bool
) -> VerifiedFile:
    """For an sdist that has wheels among ``others``, add the check that they hold its modules."""
    sdist = file.sdist
    wheels = [each.wheel for each in others if sdist and each.wheel and sdist.is_same_release(each.wheel)]
    if not (sdist and wheels):
        return file
    recorder = Recorder(file.path, settings.waivers, strict=strict)
    recorder.judge("modules", compare(sdist, wheels))
    return recorder.added_to(file)


def _check_sdist(sdist: Sdist, recorder: Recorder) -> Sdist:
    for name, rules in FOR_SDISTS.items():
        if name != "pypi" or sdist.settings.pypi:
            recorder.judge(name, [problem for rule in rules for problem in rule.problems(sdist)])
    return sdist


def _check_wheel(wheel: AuditedWheel, recorder: Recorder) -> AuditedWheel:
    for name, module in STATIC.items():
        if name in ("platform", "extensions") and not wheel.has_known_platform:
            recorder.skip(name, f"wheellock does not judge binaries for {wheel.name.platforms[0]}")
        elif name != "pypi" or wheel.settings.pypi:
            recorder.judge(name, problems_in(module, wheel))
    return wheel
