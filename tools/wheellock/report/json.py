"""The report for programs."""

import json
from pathlib import Path

import msgspec

from wheellock.core.report import SCHEMA, Report
from wheellock.core.wording import shown
from wheellock.report.view import View

_CHECK_FIELDS = ("name", "subject", "status", "reason", "seconds", "output")
_FINDING_FIELDS = ("code", "severity", "message", "path", "line", "fix")


def render(report: Report, view: View) -> str:
    checks = [
        {field: getattr(check, field) for field in _CHECK_FIELDS} | {"findings": [each.code for each in check.findings]}
        for check in report.checks
    ]
    document = {
        "schema": SCHEMA,
        "ok": report.ok,
        "summary": report.summary,
        **report.data,
        "findings": [{field: getattr(found, field) for field in _FINDING_FIELDS} for found in report.findings],
        "checks": checks,
        **({} if report.diff is None else {"diff": report.diff}),
    }
    return json.dumps(document, indent=2, default=_plain) + "\n"


def _plain(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return shown(value) if isinstance(value, Path) else str(value)
