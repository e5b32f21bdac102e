"""The report for a GitHub Actions log: the text report, then an annotation for each finding."""

import hashlib
import os
from pathlib import Path

from wheellock.core.findings import Finding, Severity
from wheellock.core.report import Report
from wheellock.report import text
from wheellock.report.view import View, folded

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(report: Report, view: View) -> str:
    body = text.render(report, view)
    if "::" in body or "##[" in body:
        # The runner would obey a command in the user's text. The text cannot contain its own hash.
        token = hashlib.sha256(body.encode(errors="replace")).hexdigest()
        body = f"::stop-commands::{token}\n{body}::{token}::\n"
    return "".join(_annotation(report, each.finding) for each in folded(report.findings, view)) + body


def _annotation(report: Report, finding: Finding) -> str:
    level = "error" if report.fails(finding) else _LEVELS[finding.severity]
    properties = {"file": finding.path and _in_repository(finding.path), "line": finding.line, "title": finding.code}
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items() if value)
    message = "\n".join(filter(None, (finding.message, finding.fix)))
    return f"::{level} {listed}::{message.translate(_MESSAGE_ESCAPES)}\n"


def _in_repository(path: Path) -> str:
    absolute, workspace = Path(os.path.abspath(path)), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return (absolute.relative_to(workspace) if absolute.is_relative_to(workspace) else absolute).as_posix()
