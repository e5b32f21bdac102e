"""Checks a Windows wheel's tag, and finds the DLLs to bundle."""

from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.windows.audit import WindowsAudit
from wheellock.wheels.rename.bundling.windows.backend import WindowsBackend
from wheellock.wheels.rename.bundling.windows.search import DllFinder
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.tags.decision import TagDecision, left_after_bundling


def decide_windows(wheel: AuditedWheel, audit: WindowsAudit, options: RenameOptions, project: str) -> TagDecision:
    claimed = wheel.name.platforms
    platforms = (audit.earned_tag or "win_amd64",) if claimed == ("any",) else claimed
    search = DllFinder(audit.binaries, options)
    faults = list(audit.faults(platforms))
    backend = WindowsBackend(wheel, search, faults, project)
    unmended = [fault for fault in faults if not backend.way_to_mend(fault)]
    problems = list(left_after_bundling(wheel, unmended, search.dependencies))
    return TagDecision(platforms, audit.earned_tag, problems, backend)
