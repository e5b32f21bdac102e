"""The report for people."""

from wheellock.core.report import Report, Status
from wheellock.core.wording import shown


def render_text(report: Report) -> str:
    lines = list(report.lines)
    for table in report.tables:
        lines += [table.title, *("  ".join(row) for row in (table.header, *table.rows))]
    lines += [f"skipped: {c.subject}: {c.name}: {c.reason}" for c in report.checks if c.status is Status.SKIPPED]
    for found in report.findings:
        place = ":".join(str(part) for part in (found.path and shown(found.path), found.line) if part)
        lines.append(f"{found.severity}: {place + ': ' if place else ''}{found.message} [{found.code}]")
        if found.fix:
            lines.append(f"  fix: {found.fix}")
    return (report.diff or "") + "".join(f"{line}\n" for line in (*lines, report.summary) if line)
