"""A fault inside a wheel, before a command has decided how much it matters."""

from pathlib import Path

import msgspec

from wheellock.core.findings import Finding, Severity


class Cause(msgspec.Struct, frozen=True):
    code: str
    member: str | None
    message: str
    fix: str | None = None

    def finding(self, wheel: Path, severity: Severity = Severity.ERROR) -> Finding:
        return Finding(self.code, severity, self.message, wheel, fix=self.fix)
