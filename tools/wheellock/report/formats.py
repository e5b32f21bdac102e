"""The output formats. Each is a module of this package with a ``render`` function, imported only when asked for."""

from importlib import import_module

from wheellock.core.report import Report
from wheellock.report.cleaning import cleaned
from wheellock.report.view import View

# Each name, with the file suffix that stands for it.
FORMATS = {"text": ".txt", "json": ".json", "junit": ".xml", "github": None, "markdown": ".md"}


def render(report: Report, name: str, view: View) -> str:
    text: str = import_module(f"wheellock.report.{name}").render(cleaned(report), view)
    return text
