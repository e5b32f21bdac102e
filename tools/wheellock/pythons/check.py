"""Compares every site with the project's Pythons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheellock.core.config import Config
from wheellock.core.findings import Finding, error, warning
from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.wording import count, listing, shown
from wheellock.pythons.edits.version_files import VersionFiles
from wheellock.pythons.repository import Repository
from wheellock.pythons.sites.document import Document
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.table import ARRAY, CLASSIFIERS, RANGE, REQUIRES_PYTHON

_FILES = Site("a file for each Python", Role.CHOICE, binding=True)
_MOST_FORGOTTEN = 2
_SIDE_PROJECT = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|benchmarks?|tests?)/")


@dataclass(frozen=True)
class _Row:
    """One list, pin or bound. ``elsewhere`` is what the rest of its file names. A ``loose`` one cannot fail."""

    site: Site
    path: Path
    line: int
    named: frozenset[Python]
    elsewhere: frozenset[Python] = frozenset()
    loose: bool = False
    exclusive: bool = False

    @property
    def place(self) -> str:
        return f"{shown(self.path)}:{self.line}"

    def drift(self, message: str, fix: str, binding: bool = True) -> Finding:
        make = error if binding and self.site.binding and not self.loose else warning
        return make("python-drift", f"{self.site.name}: {message}", self.path, self.line, fix)


def check_sites(config: Config, pythons: Sequence[Python]) -> Report:
    repository, report, pythons = Repository(config), Report(), sorted(pythons)
    files = VersionFiles(repository)
    names = sorted(set(repository.editable_names()) - files.names())
    rows = [row for found in repository.documents(names) if found.kind.parse for row in _rows(found)]
    for regular, family in files.regular_families():
        newest = regular[max(regular)]
        loose = bool(_SIDE_PROJECT.search(newest))
        rows.append(_Row(_FILES, config.root / newest, 1, frozenset(regular), frozenset(family), loose))
    narrower = _narrower_packages(rows, pythons)
    for row in rows:
        report.judge(row.site.name, row.place, _judge(row, narrower.get(row.path, pythons)))
    for name, problem in repository.problems.items():
        report.findings.append(problem)
        report.skip("sites", name, problem.message)
    _add_grid(report, rows, pythons)
    failed = sum(map(report.fails, report.findings))
    report.summary = (
        f"Found {count(failed, 'disagreement')} with Python {listing(pythons)}; apply the fixes above."
        if failed
        else f"Checked {count(len(rows), 'site')} against Python {listing(pythons)}: all that must agree do."
    )
    return report


def _rows(document: Document) -> Iterator[_Row]:
    uses = [use for use in document.uses() if use.site.role is not Role.KEEP]
    elsewhere, seen = frozenset(use.python for use in uses), set()
    for use in uses:
        is_list = use.site.role in (Role.LIST, Role.CHOICE)
        if (is_list or use.site.role in (Role.FLOOR, Role.CEILING)) and not use.mention.preview:
            series = use.series if is_list else None
            if (key := series or (use.line, use.python)) not in seen:
                seen.add(key)
                named = frozenset(series.members if series else [use.python])
                # No tool can name the next patch release, and an example is a project of its own.
                loose = (is_list and bool(use.mention.patch)) or bool(_SIDE_PROJECT.search(document.name))
                yield _Row(use.site, document.file.path, use.line, named, elsewhere, loose, use.is_exclusive)


def _narrower_packages(rows: Sequence[_Row], pythons: Sequence[Python]) -> dict[Path, list[Python]]:
    """Where one package starts at the oldest Python, those in folders below it may start later."""
    floors = {
        row.path: min(row.named) for row in rows if (row.site.name, row.site.role) == (REQUIRES_PYTHON, Role.FLOOR)
    }
    homes = {path.parent for path, floor in floors.items() if floor.version == pythons[0].version}
    return {
        path: later
        for path, floor in floors.items()
        if not homes.isdisjoint(path.parent.parents) and (later := [one for one in pythons if not one < floor])
    }


def _judge(row: _Row, pythons: Sequence[Python]) -> Iterator[Finding]:
    python, oldest, newest = min(row.named), pythons[0], pythons[-1]
    if row.site.role is Role.FLOOR:
        is_exact = row.site.binding and row.site.name != RANGE
        if python.version < oldest.version or (python.version > oldest.version and is_exact):
            message = f"starts at {python}, but the oldest Python is {oldest.dotted}"
            yield row.drift(message, f"Change it to {oldest.dotted}.")
    elif row.site.role is Role.CEILING:
        if python.minor - row.exclusive < newest.minor:
            binding = row.site.name != RANGE or Python(*newest.version) not in row.elsewhere
            yield row.drift(f"leaves out {newest.dotted}", _advice("add", [newest]), binding)
    else:
        yield from _judge_list(row, pythons)


def _judge_list(row: _Row, pythons: Sequence[Python]) -> Iterator[Finding]:
    versions = {python.version for python in pythons}
    extra = sorted(python for python in row.named if python.version not in versions)
    ahead = [python for python in extra if python.version > max(versions)]
    if behind := [python for python in extra if python not in ahead]:
        # A list that is kept up to date at the top, yet starts years below the floor, has a range of its own.
        is_stale = len(behind) <= _MOST_FORGOTTEN or max(row.named).version < max(versions)
        message = f"names {listing(behind)}, which the project does not support"
        yield row.drift(message, _advice("drop", behind), is_stale or row.site.role is Role.LIST)
    # Trying the next Python in CI before promising it is good practice.
    if ahead and (row.site.role is Role.LIST or row.site.name == ARRAY):
        yield row.drift(f"names {listing(ahead)}, which the project does not support yet", _advice("add", ahead))
    if missing := _missing(row, pythons):
        is_unfinished = missing[0] > max(row.named) and (row.site is _FILES or min(row.named).version <= min(versions))
        binding = row.site.role is Role.LIST or (is_unfinished and missing[0] not in row.elsewhere)
        yield row.drift(f"lacks {listing(missing)}", _advice("add", missing), binding)


def _advice(verb: str, pythons: Sequence[Python]) -> str:
    commands = listing(f"`wheellock python {verb} {python}`" for python in pythons)
    return f"Run {commands}, or add the file to sites.exclude if this is on purpose."


def _missing(row: _Row, pythons: Sequence[Python]) -> list[Python]:
    """Nothing for a pin or a sample. A run that stops short is neither, and nor is a long list that lacks just one."""
    if row.site.name == CLASSIFIERS:
        wanted = sorted({Python(*python.version) for python in pythons})
    else:
        threaded = row.site.role is Role.LIST and any(python.free_threaded for python in row.named)
        wanted = [python for python in pythons if threaded or not python.free_threaded]
    missing = [python for python in wanted if python not in row.named]
    present = len(wanted) - len(missing)
    if row.site.role is Role.LIST:
        return missing if len(row.named) > 1 or len(wanted) == 2 or row.site.name == CLASSIFIERS else []
    if row.site is _FILES and present > 1 and wanted[-2] == max(row.named):
        return wanted[-1:]
    stops_short = missing == wanted[present:] and (present > 2 or (present == 2 and len(missing) == 1))
    return missing if stops_short or (present > 2 and len(missing) == 1) else []


def _add_grid(report: Report, rows: Sequence[_Row], pythons: Sequence[Python]) -> None:
    """Pins are many and say little, so the grid leaves them to the findings."""
    grid = [row for row in rows if len(row.named) > 1 or (row.site.binding and row.site.role is not Role.CHOICE)]
    columns = sorted({*pythons, *(python for row in grid for python in row.named)})
    cells = [[row.place, *(_cell(row, python, pythons) for python in columns)] for row in grid]
    report.tables.append(Table("Sites", ["site", *map(str, columns)], cells))
    report.data["pythons"] = list(pythons)
    report.data["sites"] = [
        {"path": row.path, "line": row.line, "kind": row.site.name, "pythons": sorted(row.named)} for row in rows
    ]


def _cell(row: _Row, python: Python, pythons: Sequence[Python]) -> str:
    if python in row.named:
        return {Role.FLOOR: ">=", Role.CEILING: "<" if row.exclusive else "<="}.get(row.site.role, "yes")
    return "NO" if row.site.role in (Role.LIST, Role.CHOICE) and python in _missing(row, pythons) else "-"
