"""``rename --verify``: each result is verified from the facts that renaming has gathered."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from wheellock.commands.verify import verify_wheels
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.project.project import Project
from wheellock.wheels.rename.batch import rename_wheels
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.verify.static import check_settings


def rename_and_verify(
    project: Project, progress: Progress, paths: Sequence[Path], options: RenameOptions, settings: WheelSettings
) -> Report:
    check_settings(settings)
    report, scans = rename_wheels(paths, options, progress, keep_scans=True)
    if not scans:
        return report
    verified, _ = verify_wheels(project, progress, scans, settings)
    results = {entry["path"]: entry for entry in _entries(verified)}
    entries = [{**entry, **results.get(entry["path"], {"ok": False})} for entry in _entries(report)]
    report.summary = verified.summary if report.ok else f"{report.summary} Of the results, {verified.summary}"
    report.absorb(verified)
    report.data["wheels"] = entries
    return report


def _entries(report: Report) -> list[dict[str, Any]]:
    return cast("list[dict[str, Any]]", report.data["wheels"])
