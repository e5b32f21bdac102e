"""A fault inside a wheel or an sdist, as both `rename` and `verify` report it."""

from pathlib import Path

import msgspec

from wheellock.core.findings import Finding, Severity


class WheelProblem(msgspec.Struct, frozen=True):
    """One fault of a wheel, or of one of its members."""

    code: str
    member: str | None
    message: str
    fix: str | None = None
    # The one that ``member`` cannot find.
    library: str | None = None
    # It may be meant, or do no harm, so it is only a warning.
    tolerable: bool = False
    # Problems that share this are one thing to mend, and are shown as one.
    cause: str | None = None
    # It harms no user, so it is a note, which does not fail even under --strict.
    is_remark: bool = False

    def finding(self, wheel: Path) -> Finding:
        severity = Severity.WARNING if self.tolerable else Severity.ERROR
        return Finding(self.code, Severity.NOTE if self.is_remark else severity, self.message, wheel, fix=self.fix)
