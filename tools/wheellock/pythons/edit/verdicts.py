"""The findings that say what became of a mention."""

from pathlib import Path

from wheellock.core.findings import Finding, minor_note, warning

EDITED, LEFT, LOOK, DEAD = "edited", "left-alone", "needs-a-look", "dead-branch"


def verdict(code: str, message: str, path: Path, line: int | None = None, fix: str | None = None) -> Finding:
    """What needs nothing of the user is shown only under -v."""
    if code in (EDITED, LEFT):
        return minor_note(code, message, path, line)
    return warning(code, message, path, line, fix)
