"""Says a thing once for each file."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from wheellock.core.findings import Finding, Severity
from wheellock.core.wording import few

_PARTS_OF_SCRIPTS = ("pin", "path", "label", "variable", "branch")


def folded(findings: Iterable[Finding]) -> list[Finding]:
    """In the order of their files and lines. Warnings that differ only in their line become one."""
    lines: dict[Finding, set[int]] = defaultdict(set)
    firsts: dict[object, Finding] = {}
    for finding in findings:
        if finding.severity is Severity.WARNING and finding.line:
            lines[firsts.setdefault(_gist(finding), replace(finding, line=None))].add(finding.line)
        else:
            lines[finding] = set()
    merged = (_at(finding, sorted(numbers)) if numbers else finding for finding, numbers in lines.items())
    return sorted(merged, key=lambda finding: (str(finding.path), finding.line or 0))


def _gist(finding: Finding) -> object:
    """A pin, a path and a label in one script may be left for one reason, and only the name of the site differs."""
    site, _, reason = finding.message.partition(": ")
    return finding.code, finding.path, reason if site in _PARTS_OF_SCRIPTS else finding.message, finding.fix


def _at(finding: Finding, lines: list[int]) -> Finding:
    first, *others = lines
    also = f" (also {'lines' if len(others) > 1 else 'line'} {few(others, 8)})" if others else ""
    return replace(finding, line=first, message=finding.message + also, cause=finding.cause or finding.message)
