"""``rename``: gives wheels their tags and libraries, and with --verify checks each result from the facts at hand."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import count, listing, shown
from wheellock.project.project import Project
from wheellock.wheels.rename.batch import rename_wheels
from wheellock.wheels.rename.options import RenameOptions, requested_policies
from wheellock.wheels.rename.results import RenameAction, RenamedWheel

if TYPE_CHECKING:
    from wheellock.commands.verification import Verification

# Past this many wheels, only those that need attention get a line without -v.
_MOST_LINES = 16


class RenameRequest(msgspec.Struct, frozen=True, kw_only=True):
    """The command line of `rename`."""

    paths: Sequence[Path]
    plats: Sequence[str] = ()
    only_plat: bool = False
    wheel_dir: Path | None = None
    lib_dirs: Sequence[Path] = ()
    exclude: Sequence[str] = ()
    strip: bool = False
    name: str | None = None
    version: Version | None = None
    verify: bool = False
    # Of all the formats, only JSON shows the hash of each result.
    shows_hashes: bool = True


class Renaming(msgspec.Struct, frozen=True):
    """The result of `rename`: one entry for each input, and what `verify` made of the results if it was asked."""

    wheels: Sequence[RenamedWheel]
    verification: "Verification | None" = None

    def report(self) -> Report:
        report = Report(self._summary())
        for wheel in self.wheels:
            is_routine = wheel.is_done and len(self.wheels) > _MOST_LINES
            (report.details if is_routine else report.lines).append(_line(wheel))
            report.details += [f"bundled {path} as {name}" for name, path in wheel.bundled.items()]
            if wheel.action is RenameAction.FAILED:
                report.unable("rename", wheel.source.name, wheel.findings[0])
            else:
                report.judge("rename", wheel.source.name, wheel.findings)
        if self.verification:
            report.absorb(self.verification.report())
        report.data["wheels"] = self._entries()
        return report

    def _entries(self) -> list[dict[str, object]]:
        if not self.verification:
            return [wheel.as_json() for wheel in self.wheels]
        verified = {file.path: file.as_json() for file in self.verification.files}
        return [wheel.as_json() | verified.get(wheel.path, {"ok": False}) for wheel in self.wheels]

    def _summary(self) -> str:
        counts = Counter(wheel.action for wheel in self.wheels)
        tally = listing(f"{counts[action]:,} {action}" for action in RenameAction if counts[action])
        start = f"{count(len(self.wheels), 'wheel')}: {tally}."
        if all(wheel.is_done for wheel in self.wheels):
            return self.verification.summary if self.verification else f"{start} Next: {self._next_command()}"
        rest = f" Of the results, {self.verification.summary}" if self.verification else ""
        return f"{start} Nothing was lost; fix the errors and run it again.{rest}"

    def _next_command(self) -> str:
        folders = dict.fromkeys(shown(wheel.path.parent) for wheel in self.wheels)
        return " ".join(["wheellock verify", *(f'"{folder}"' if " " in folder else folder for folder in folders)])


def rename(project: Project, progress: Progress, request: RenameRequest) -> Renaming:
    settings = replace(project.settings.wheels, exclude=(*project.settings.wheels.exclude, *request.exclude))
    options = _options(project, settings, request)
    if not request.verify:
        return Renaming(rename_wheels(request.paths, options, progress))
    from wheellock.commands.verify import check_settings, verify_files

    check_settings(settings)
    wheels = rename_wheels(request.paths, options, progress, keep_scans=True)
    scans = {wheel.path: wheel.scan for wheel in wheels if wheel.scan}
    return Renaming(wheels, verify_files(project, progress, list(scans.values()), settings) if scans else None)


def _options(project: Project, settings: WheelSettings, request: RenameRequest) -> RenameOptions:
    options = RenameOptions(
        policies=requested_policies(request.plats or settings.plats),
        only_plat=request.only_plat,
        wheel_dir=request.wheel_dir,
        lib_dirs=(*request.lib_dirs, *settings.lib_dirs),
        exclude=settings.exclude,
        strip=request.strip,
        name=request.name,
        version=request.version,
        macos_target=_deployment_target(),
        timestamp=_source_date_epoch(),
        hash_results=request.shows_hashes or request.verify,
    )
    if not (request.name or request.version):
        return options
    from wheellock.locks.upgrade.nightlies import successors

    return replace(options, successors=successors(project.settings))


def _deployment_target() -> tuple[int, ...]:
    text = os.environ.get("MACOSX_DEPLOYMENT_TARGET", "").strip()
    if match := re.fullmatch(r"(?P<major>\d{1,3})(?:\.(?P<minor>\d{1,3}))?(?:\.\d+)?", text):
        return int(match["major"]), int(match["minor"] or 0)
    if text:
        message = f"MACOSX_DEPLOYMENT_TARGET is {text!r}, which is not a version of macOS"
        raise UsageError("usage", message, fix="Set it to one such as 11.0, or unset it.")
    return ()


def _source_date_epoch() -> int | None:
    text = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        message = f"SOURCE_DATE_EPOCH is {text!r}, which is not a whole number of seconds"
        fix = "Set it to the output of `git log -1 --format=%ct`, or unset it."
        raise UsageError("usage", message, fix=fix) from None


def _line(wheel: RenamedWheel) -> str:
    """The result's path, then what is new. Where only the platform tag has changed, only the old tag is repeated."""
    changes = []
    if wheel.path.name != wheel.source.name:
        old_start, _, old_platform = wheel.source.stem.rpartition("-")
        changes.append(f"was {old_platform if wheel.path.stem.startswith(f'{old_start}-') else wheel.source.name}")
    if wheel.bundled:
        changes.append(f"{count(len(wheel.bundled), 'library', 'libraries')} bundled")
    return f"{wheel.action}: {shown(wheel.path)}" + (f" ({'; '.join(changes)})" if changes else "")
