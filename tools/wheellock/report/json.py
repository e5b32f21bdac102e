"""The report for programs."""

import json
from pathlib import Path

import msgspec

from wheellock.core.report import Report
from wheellock.core.wording import shown

SCHEMA = 1


def render_json(report: Report) -> str:
    checks = [
        {**msgspec.structs.asdict(check), "findings": [f.code for f in check.findings]} for check in report.checks
    ]
    document = {
        "schema": SCHEMA,
        "ok": report.ok,
        "summary": report.summary,
        "findings": report.findings,
        "checks": checks,
        **report.data,
        **({} if report.diff is None else {"diff": report.diff}),
    }
    return json.dumps(document, indent=2, default=_plain) + "\n"


def _plain(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return shown(value) if isinstance(value, Path) else str(value)
