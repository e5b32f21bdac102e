"""What `verify` found, as values."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from wheellock.core.findings import Finding
from wheellock.core.python import Python
from wheellock.core.report import Check, Status
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.sdist import SDIST_SUFFIX, Sdist
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.verify.waivers import Waived

LiveStatus = Literal["passed", "failed", "skipped", "unable", "not-run"]


class VerifiedFile(msgspec.Struct, frozen=True):
    """One wheel or sdist with its checks. ``contents`` is None where the file could not be read."""

    path: Path
    sha256: str | None
    contents: Distribution | None
    checks: tuple[Check, ...]
    waived: tuple[Waived, ...] = ()
    live: LiveStatus = "not-run"
    # Those that it was installed and imported under.
    pythons: tuple[Python, ...] = ()

    @property
    def wheel(self) -> AuditedWheel | None:
        return self.contents if isinstance(self.contents, AuditedWheel) else None

    @property
    def sdist(self) -> Sdist | None:
        return self.contents if isinstance(self.contents, Sdist) else None

    @property
    def is_sdist(self) -> bool:
        """By its name, so also where it cannot be read."""
        return SDIST_SUFFIX.search(self.path.name) is not None

    @property
    def earned_tag(self) -> str | None:
        return self.wheel.earned_tag if self.wheel else None

    @property
    def findings(self) -> list[Finding]:
        return [finding for check in self.checks for finding in check.findings]

    @property
    def status(self) -> Status:
        return worst_status(self.checks)

    @property
    def ok(self) -> bool:
        return self.status is Status.PASSED

    def as_json(self) -> dict[str, object]:
        """Its entry of ``wheels`` or ``sdists`` in the JSON report, which the gate reads back as evidence."""
        return {
            "path": self.path,
            "sha256": self.sha256,
            "size": self.contents.size if self.contents else None,
            "earned_tag": self.earned_tag,
            "ok": self.ok,
            "live": self.live,
        }


def worst_status(checks: Iterable[Check]) -> Status:
    """Unable if any check is, else failed if any is, else passed. Skips do not count."""
    statuses = {check.status for check in checks}
    return next((each for each in (Status.UNABLE, Status.FAILED) if each in statuses), Status.PASSED)
