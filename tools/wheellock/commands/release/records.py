"""What a green gate leaves behind: checksums, and a manifest of what was judged."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheellock.commands.release.model import Dist
from wheellock.core.paths import relative
from wheellock.core.report import SCHEMA, Report
from wheellock.core.secrets import redact
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.system.digests import file_sha256


def checksums(files: Sequence[Dist]) -> bytes:
    """As ``sha256sum --check`` reads them, from inside the folder."""
    return "".join(f"{file.sha256}  {file.path.name}\n" for file in sorted(files, key=lambda f: f.path.name)).encode()


def manifest(files: Sequence[Dist], locks: Sequence[tuple[LockFile, Lock]], report: Report, root: Path) -> bytes:
    """It holds no times, so the same release gives the same bytes."""
    document = {
        "schema": SCHEMA,
        "wheels": [_file(file) | {"earned_tag": file.wheel.earned_tag} for file in files if file.wheel],
        "sdists": [_file(file) for file in files if not file.wheel],
        "locks": [
            {"path": relative(file.path, root), "sha256": file_sha256(file.path), **msgspec.structs.asdict(file.target)}
            for file, _ in locks
        ],
        "checks": [
            {"name": c.name, "subject": c.subject, "status": c.status, "reason": c.reason} for c in report.checks
        ],
        "warnings": [{"code": f.code, "message": f.message} for f in report.findings if f.severity == "warning"],
    }
    return redact(msgspec.json.format(msgspec.json.encode(document, enc_hook=str)).decode() + "\n").encode()


def _file(file: Dist) -> dict[str, object]:
    return {
        "name": file.path.name,
        "project": file.project,
        "version": file.version,
        "sha256": file.sha256,
        "size": file.size,
    }
