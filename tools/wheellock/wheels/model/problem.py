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

    def finding(self, wheel: Path) -> Finding:
        severity = Severity.WARNING if self.tolerable else Severity.ERROR
        return Finding(self.code, severity, self.message, wheel, fix=self.fix)
