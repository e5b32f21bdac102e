"""The report as JUnit XML: a test case for each check, and for each finding that belongs to none."""

from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

from wheellock.core.findings import Finding
from wheellock.core.report import Check, Report, Status
from wheellock.report.view import View, place, sentence

_OUTCOMES = {Status.FAILED: "failure", Status.UNABLE: "error", Status.SKIPPED: "skipped"}


def render(report: Report, view: View) -> str:
    checks = [*report.checks, *_loose_findings(report, view)]
    checks = checks or [Check(view.command, view.command, Status.PASSED, output=report.summary)]
    statuses = Counter(check.status for check in checks)
    totals = {
        "name": view.command,
        "tests": str(len(checks)),
        "failures": str(statuses[Status.FAILED]),
        "errors": str(statuses[Status.UNABLE]),
        "skipped": str(statuses[Status.SKIPPED]),
    }
    root = ElementTree.Element("testsuites", totals)
    ElementTree.SubElement(root, "testsuite", totals).extend(_case(report, check) for check in checks)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _loose_findings(report: Report, view: View) -> Iterator[Check]:
    # A check that passed on its own may hold warnings that a strict command then fails.
    placed = {
        finding
        for check in report.checks
        for finding in check.findings
        if check.status is not Status.PASSED or not report.fails(finding)
    }
    for finding in report.findings:
        if finding not in placed:
            status = Status.FAILED if report.fails(finding) else Status.PASSED
            yield Check(finding.code, place(finding) or view.command, status, findings=(finding,))


def _case(report: Report, check: Check) -> ElementTree.Element:
    case = ElementTree.Element("testcase", classname=check.subject, name=check.name, time=f"{check.seconds or 0:.3f}")
    body = "\n".join(filter(None, (*map(_described, check.findings), check.output)))
    if outcome := _OUTCOMES.get(check.status):
        message = check.reason or next((found.message for found in check.findings if report.fails(found)), "")
        ElementTree.SubElement(case, outcome, message=message).text = body
    elif body:
        ElementTree.SubElement(case, "system-out").text = body
    return case


def _described(finding: Finding) -> str:
    fix = f"\n  fix: {finding.fix}" if finding.fix else ""
    return f"{finding.severity}: {sentence(finding)} [{finding.code}]{fix}"
