"""What the commands that edit a project do with their plan."""

import click

from wheellock.core.plan import Plan
from wheellock.core.report import Report
from wheellock.core.wording import count, shown
from wheellock.project.project import Project

dry_run_option = click.option("--dry-run", is_flag=True, help="Change nothing; print the diff.")


def apply_or_show(project: Project, report: Report, plan: Plan, dry_run: bool) -> None:
    if dry_run:
        from wheellock.core.diff import unified_diff

        report.diff = unified_diff(plan, project.root)
    else:
        from wheellock.system.transaction import apply_plan

        apply_plan(plan, project.root)


def carry_out(project: Project, report: Report, plan: Plan, dry_run: bool) -> Report:
    """Apply the plan or show its diff, and say so in the report. A report that failed changes nothing."""
    changes = list(plan) if report.ok else []
    report.data["files"] = [{"path": change.path, "change": change.verb} for change in changes]
    if not changes:
        return report
    apply_or_show(project, report, plan, dry_run)
    if not dry_run:
        report.lines += [f"{change.verb:6} {shown(change.path)}" for change in changes]
    report.summary = f"{'Would change' if dry_run else 'Changed'} {count(len(plan), 'file')}. {report.summary}".strip()
    return report
