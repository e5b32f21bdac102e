"""What became of each wheel, as values."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path

import msgspec

from wheellock.core.findings import Finding
from wheellock.wheels.model.scan import Scan


class RenameAction(StrEnum):
    """What was done with a wheel. One is refused for a fault of its own, and fails for one of this machine."""

    RENAMED = "renamed"
    REWRITTEN = "rewritten"
    COPIED = "copied"
    UNCHANGED = "unchanged"
    REFUSED = "refused"
    FAILED = "failed"


class RenamedWheel(msgspec.Struct, frozen=True):
    """The result of renaming one wheel. ``path`` is the new wheel, or the input where there is none."""

    source: Path
    path: Path
    action: RenameAction
    findings: Sequence[Finding]
    sha256: str | None = None
    earned_tag: str | None = None
    # The file name of each copy, with the path that it was copied from.
    bundled: Mapping[str, str] = {}
    # The facts of the new wheel, which spare `verify` a second reading.
    scan: Scan | None = None

    @property
    def is_done(self) -> bool:
        return self.action not in (RenameAction.REFUSED, RenameAction.FAILED)

    def as_json(self) -> dict[str, object]:
        """Its entry of ``wheels`` in the JSON report."""
        return {
            "source": self.source,
            "path": self.path,
            "action": self.action,
            "sha256": self.sha256,
            "earned_tag": self.earned_tag,
            "bundled": list(self.bundled),
        }
