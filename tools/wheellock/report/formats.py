"""The output formats. A module is imported only when its format is asked for."""

from importlib import import_module

from wheellock.core.report import Report

FORMATS = ("text", "json", "junit", "github")


def render(report: Report, name: str) -> str:
    text: str = getattr(import_module(f"wheellock.report.{name}"), f"render_{name}")(report)
    return text
