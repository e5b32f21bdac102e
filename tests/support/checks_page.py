"""Writes docs/checks.md from the table of checks. Usage: python -m tests.support.checks_page"""

from pathlib import Path

from wheellock.wheels.checks.table import STATIC, rules_in
from wheellock.wheels.verify import LIVE

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
OPENING = """\
<!-- Generated from the table of checks by `python -m tests.support.checks_page`. -->
# Checks

Every code that [`wheellock verify`](verify.md) gives a fault. An error means that the wheel would be refused or would
not load. A warning is a matter of taste, or a case that may be meant; it fails only under `--strict`.
To leave one out, pass `--ignore CODE` or `--ignore CODE:PATTERN`. A fault that leaves the file unreadable as a wheel
cannot be ignored.
"""


def section(title, description, modules):
    rows = [row for module in modules for row in rules_in(module)]
    cells = [(f"`{row.code}`", row.severity, row.meaning, row.fix) for row in rows]
    table = [("code", "severity", "meaning", "fix"), ("---",) * 4, *cells]
    return f"\n## {title}\n\n{description}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in table)


def render():
    static = [section(name, module.__doc__, [module]) for name, module in STATIC.items()]
    return "".join([OPENING, *static, section("live", "What shows once the wheel is installed and run.", LIVE)])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
