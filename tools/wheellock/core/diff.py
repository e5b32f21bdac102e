"""A plan as a diff that ``git apply`` accepts."""

import difflib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from wheellock.core.paths import relative
from wheellock.core.plan import Change, Plan
from wheellock.core.secrets import redact_logins


def unified_diff(plan: Plan, root: Path) -> str:
    return "".join(_file_diff(change, root) for change in plan)


def _file_diff(change: Change, root: Path) -> str:
    # Less context is better than a masked password, which would stop the diff from applying.
    for context in (3, 1):
        text = "".join(_lines(change, root, context))
        if (masked := redact_logins(text)) == text:
            break
    return masked


def _lines(change: Change, root: Path, context: int) -> Iterator[str]:
    name = relative(change.path, root)
    yield f"diff --git a/{name} b/{name}\n"
    if change.old is None:
        yield f"new file mode {_git_mode(change.executable)}\n"
    elif change.new is None:
        yield f"deleted file mode {_git_mode(os.access(change.path, os.X_OK))}\n"
    # git ends a name that holds a space with a tab.
    end = "\t" if " " in name else ""
    before = "/dev/null" if change.old is None else f"a/{name}{end}"
    after = "/dev/null" if change.new is None else f"b/{name}{end}"
    for line in difflib.unified_diff(_split(change.old), _split(change.new), before, after, n=context):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _split(data: bytes | None) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in io.BytesIO(data or b"")]


def _git_mode(executable: bool) -> str:
    return "100755" if executable else "100644"
