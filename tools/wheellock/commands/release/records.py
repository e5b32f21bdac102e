"""What a green gate leaves behind: checksums, and a manifest of what was judged."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheellock.commands.release.model import ReleaseFile
from wheellock.commands.release.verdict import GateResult
from wheellock.core.paths import relative
from wheellock.core.report import SCHEMA
from wheellock.core.secrets import redact
from wheellock.system.digests import file_sha256


def checksums(files: Sequence[ReleaseFile]) -> bytes:
    """As ``sha256sum --check`` reads them, from inside the folder."""
    return "".join(f"{file.sha256}  {file.path.name}\n" for file in sorted(files, key=lambda f: f.path.name)).encode()


def manifest(result: GateResult, root: Path) -> bytes:
    """It holds no times, so the same release gives the same bytes."""
    files = result.files
    document = {
        "schema": SCHEMA,
        "wheels": [_file(file) | {"earned_tag": file.wheel.earned_tag} for file in files if file.wheel],
        "sdists": [_file(file) for file in files if not file.wheel],
        "locks": [
            {"path": relative(file.path, root), "sha256": file_sha256(file.path), **msgspec.structs.asdict(target)}
            for file, _ in result.locks
            for target in file.targets
        ],
        "checks": [
            {"name": c.name, "subject": c.subject, "status": c.status, "reason": c.reason} for c in result.checks
        ],
        "warnings": [{"code": f.code, "message": f.message} for f in result.findings if f.severity == "warning"],
        "waived": [each.as_json() | {"path": _name(each.finding.path)} for each in result.waived],
    }
    return redact(msgspec.json.format(msgspec.json.encode(document, enc_hook=str)).decode() + "\n").encode()


def _name(path: Path | None) -> str | None:
    return path.name if path else None


def _file(file: ReleaseFile) -> dict[str, object]:
    return {
        "name": file.path.name,
        "project": file.contents.project,
        "version": file.version,
        "sha256": file.sha256,
        "size": file.contents.size,
    }
