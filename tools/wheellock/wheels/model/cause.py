"""A fault inside a wheel, as both `rename` and `verify` report it."""

from pathlib import Path

import msgspec

from wheellock.core.findings import Finding, Severity


class Cause(msgspec.Struct, frozen=True):
    """``library`` is the one that ``member`` cannot find. A ``tolerable`` fault is a warning."""

    code: str
    member: str | None
    message: str
    fix: str | None = None
    library: str | None = None
    tolerable: bool = False

    def finding(self, wheel: Path) -> Finding:
        severity = Severity.WARNING if self.tolerable else Severity.ERROR
        return Finding(self.code, severity, self.message, wheel, fix=self.fix)
