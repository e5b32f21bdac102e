"""Compares every site with the project's Pythons."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from wheellock.core.findings import Finding, Severity, error, minor_note, warning
from wheellock.core.python import Python
from wheellock.core.report import Report, Table
from wheellock.core.wording import count, listing, shown
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository
from wheellock.pythons.reading.version_files import VersionFiles
from wheellock.pythons.sites.folding import folded
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.specifiers import Specifier
from wheellock.pythons.state import ProjectState
from wheellock.pythons.syntax.file_kinds import PROSE, kind_by_name
from wheellock.pythons.syntax.tree import line_end, line_start

_FILES = Site("a file for each Python", Role.CHOICE, binding=True)
_LISTS = (Role.LIST, Role.CHOICE, Role.SUBSET)
_BOUNDS = (Role.FLOOR, Role.CEILING, Role.SPECIFIER)
_MOST_FORGOTTEN = 2
_DECLARES = ("requires-python", "requires_python", "python_requires", "python-requires", "[tool.poetry")
_SIDE_PROJECT = re.compile(r"(^|/)(examples?|samples?|demos?|docs?|benchmarks?|tests?)/")


class Row(Struct, frozen=True):
    """One list, pin or bound. ``elsewhere`` is what the rest of its file names. A ``loose`` one cannot fail."""

    site: Site
    path: Path
    line: int
    named: frozenset[Python]
    elsewhere: frozenset[Python] = frozenset()
    loose: bool = False
    exclusive: bool = False
    patched: bool = False
    specifier: Specifier | None = None

    @property
    def place(self) -> str:
        return f"{shown(self.path)}:{self.line}"

    def drift(self, message: str, fix: str, binding: bool = True) -> Finding:
        make = error if binding and self.site.binding and not self.loose else warning
        return make("python-drift", f"{self.site.name}: {message}", self.path, self.line, fix)

    def remark(self, message: str) -> Finding:
        """For what is most likely on purpose."""
        return minor_note("python-drift", f"{self.site.name}: {message}", self.path, self.line)


def check_sites(project: ProjectState) -> Report:
    """The Pythons that are only tested need no classifier or build."""
    repository, report = Repository(project.config, project.files, project.locks), Report()
    pythons, shipped = sorted(project.pythons), sorted(project.shipped or project.pythons)
    version_files = VersionFiles(repository)
    rows: list[Row] = []
    for document in repository.documents(name for name in repository.editable_names if name not in version_files.names):
        rows += _rows(document)
        document.release()
    rows += _file_rows(repository.root, version_files)
    at_odds = []
    for row, findings in _judged(rows, pythons, shipped):
        report.judge(row.site.name, row.place, findings)
        if any(finding.severity is not Severity.NOTE for finding in findings):
            at_odds.append(row)
    for name, problem in repository.problems.items():
        report.findings.append(problem)
        report.skip("sites", name, problem.message)
    report.findings = folded(report.findings)
    _add_grid(report, at_odds, pythons)
    report.details += [f"{row.place}: {row.site.name}: {row.specifier or listing(sorted(row.named))}" for row in rows]
    sites = [{"path": row.path, "line": row.line, "kind": row.site.name, "pythons": sorted(row.named)} for row in rows]
    report.data |= {"sites": sites, "pythons": pythons, "shipped": shipped}
    report.summary = _summary(report, len(rows), pythons, sorted(project.only_tested))
    return report


def _summary(report: Report, checked: int, pythons: Sequence[Python], only_tested: Sequence[Python]) -> str:
    against = f"Python {listing(pythons)}" + (f" ({listing(only_tested)} only tested)" if only_tested else "")
    if failed := sum(map(report.fails, report.findings)):
        return f"Found {count(failed, 'disagreement')} with {against}; apply the fixes above."
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    outcome = f"no errors, and {count(warnings, 'warning')}" if warnings else "no disagreement"
    return f"Checked {count(checked, 'site')} against {against}: {outcome}."


class ClosingCheck:
    """The check that ends an add or a drop. It wants only errors, so it can pass over most files unparsed."""

    def __init__(self, pythons: Sequence[Python], shipped: Sequence[Python]) -> None:
        self._pythons, self._shipped = pythons, shipped
        self._versions = {python.version for python in pythons}

    def may_fail(self, document: Document) -> bool:
        """False only where the versions that the file names, whatever they are of, could not make it fail."""
        if not document.kind.parse or not is_checked_strictly(document.name) or not document.candidates():
            return False
        mentions, lowered = document.candidates(), document.source.lowered
        if any(cue in lowered for cue in _DECLARES) or any(one.stem for one in mentions):
            return True
        named = {mention.python.version for mention in mentions}
        if document.kind.name != "yaml":
            is_pin = len(named) == 1 and len(self._versions) > 2
            return not (is_pin and named <= self._versions)
        # YAML holds no list that must be whole. One fails for a dropped Python, or for stopping short in all its file.
        names_dropped = any(version < max(self._versions) for version in named - self._versions)
        on_python_lines = {one.python.version for one in mentions if "py" in _line_of(lowered, one.start)}
        may_stop_short = len(named) > 1 and min(self._versions) in named and not on_python_lines >= self._versions
        return names_dropped or may_stop_short

    def rows(self, document: Document) -> list[Row]:
        return list(_rows(document))

    def errors(self, rows: Sequence[Row]) -> list[Finding]:
        findings = (finding for _, findings in _judged(rows, self._pythons, self._shipped) for finding in findings)
        return [finding for finding in findings if finding.severity is Severity.ERROR]


def _line_of(text: str, position: int) -> str:
    return text[line_start(text, position) : line_end(text, position)]


def is_checked_strictly(name: str) -> bool:
    """Documents and examples only ever warn, and so do Python scripts but those of setuptools and nox."""
    kind = kind_by_name(name)
    is_other_script = kind.name == "python" and "setup" not in name and "nox" not in name
    return kind is not PROSE and not is_other_script and not _SIDE_PROJECT.search(name)


def _rows(document: Document) -> Iterator[Row]:
    if not document.kind.parse:
        return
    uses = [use for use in document.uses() if use.site.role is not Role.KEEP]
    elsewhere, seen = frozenset(use.python for use in uses), set()
    # An example is a project of its own.
    loose = bool(_SIDE_PROJECT.search(document.name))
    for use in uses:
        if use.site.role in (*_LISTS, *_BOUNDS) and not use.mention.preview and _identity(use) not in seen:
            seen.add(_identity(use))
            named = frozenset(use.series.members if use.series and use.site.role in _LISTS else [use.python])
            specifier = use.place.specifier if use.site.role is Role.SPECIFIER else None
            details = loose, use.is_exclusive, use.mention.is_later_release, specifier
            yield Row(use.site, document.file.path, use.line, named, elsewhere, *details)


def _identity(use: Use) -> object:
    """The mentions of one list, or of one specifier, make one row."""
    if use.site.role is Role.SPECIFIER:
        return use.place.specifier
    return use.series if use.series and use.site.role in _LISTS else (use.line, use.python)


def _file_rows(root: Path, files: VersionFiles) -> Iterator[Row]:
    for regular, family in files.regular_families():
        newest = regular[max(regular)]
        # A file that newer Pythons have split or renamed is no drift while their folder exists.
        folders = {python for other in files.families for python, name in other.items() if _is_beside(name, newest)}
        loose = bool(_SIDE_PROJECT.search(newest))
        yield Row(_FILES, root / newest, 1, frozenset(regular), frozenset({*family, *folders}), loose)


def _is_beside(name: str, other: str) -> bool:
    """Whether the two files lie in folders that differ only in their Python."""
    folders = [re.sub(r"3[._]?\d+", "\0", one.rpartition("/")[0]) for one in (name, other)]
    return folders[0] == folders[1] and "\0" in folders[0]


def _judged(
    rows: Sequence[Row], pythons: Sequence[Python], shipped: Sequence[Python]
) -> Iterator[tuple[Row, list[Finding]]]:
    floors = _later_floors(rows, pythons[0])
    for row in rows:
        floor = floors.get(row.path, pythons[0])
        allowed = [python for python in pythons if python.version >= floor.version] or pythons
        due = [python for python in allowed if python in shipped or not (row.site.ships or row.site.declares)]
        yield row, list(_judge(row, allowed, due or allowed))


def _later_floors(rows: Sequence[Row], oldest: Python) -> dict[Path, Python]:
    """Where one package starts at the oldest Python, those in folders below it may start later."""
    floors = {row.path: row.specifier.floor for row in rows if row.specifier and row.site.declares}
    homes = {path.parent for path, floor in floors.items() if floor and floor.version == oldest.version}
    return {
        path: floor
        for path, floor in floors.items()
        if floor and floor > oldest and not homes.isdisjoint(path.parent.parents)
    }


def _judge(row: Row, pythons: Sequence[Python], due: Sequence[Python]) -> Iterator[Finding]:
    """A row may name any of the ``pythons``. A list must name all that are ``due``."""
    python, oldest, newest = min(row.named), pythons[0], due[-1]
    if row.specifier:
        yield from _judge_specifier(row, row.specifier, pythons)
    elif row.site.role is Role.FLOOR:
        is_exact = row.site.binding and not row.site.range_end
        if python.version < oldest.version or (python.version > oldest.version and is_exact):
            yield row.drift(f"starts at {python}, but the oldest Python is {oldest.dotted}", _raise_to(oldest))
    elif row.site.role is Role.CEILING:
        if python.minor - row.exclusive < newest.minor:
            message, is_sample = f"leaves out {newest.dotted}", row.site.range_end and newest in row.elsewhere
            yield row.remark(message) if is_sample else row.drift(message, _advice("add", [newest]))
    elif row.site.role in _LISTS:
        yield from _judge_extras(row, pythons)
        yield from _judge_gaps(row, due)


def _judge_specifier(row: Row, specifier: Specifier, pythons: Sequence[Python]) -> Iterator[Finding]:
    floor, oldest = specifier.floor, pythons[0]
    if floor and floor.version < oldest.version:
        yield row.drift(f"starts at {floor}, but the oldest Python is {oldest.dotted}", _raise_to(oldest))
    shut_out = sorted({Python(*python.version) for python in pythons if not specifier.admits(python)})
    if shut_out and (row.site.declares or len(specifier.admitted) > 1):
        message = f"{specifier} leaves out {listing(shut_out)}"
        is_ceiling = row.site.declares or shut_out[-1].version == pythons[-1].version
        yield row.drift(message, _advice("add", shut_out)) if is_ceiling else row.remark(message)
    if row.site.declares and specifier.admits_only_first_release(newest := pythons[-1]):
        message = f"{specifier} leaves out every release of {newest.dotted} after {newest.dotted}.0"
        yield row.drift(message, _advice("add", [newest]))


def _judge_extras(row: Row, pythons: Sequence[Python]) -> Iterator[Finding]:
    versions = {python.version for python in pythons}
    extra = sorted(python for python in row.named if python.version not in versions)
    ahead = [python for python in extra if python.version > max(versions)]
    if behind := [python for python in extra if python not in ahead]:
        # A list that is kept up to date at the top, yet starts years below the floor, has a range of its own.
        is_stale = len(behind) <= _MOST_FORGOTTEN or max(row.named).version < max(versions)
        is_gap = min(behind).version > min(versions)
        why = "the project's own list of Pythons skips" if is_gap else "the project does not support"
        message = f"names {listing(behind)}, which {why}"
        fix = "Name a release of a supported Python." if row.patched else _advice("add" if is_gap else "drop", behind)
        yield row.drift(message, fix, is_stale or row.site.role is Role.LIST)
    # Trying the next Python in CI before promising it is good practice.
    if ahead and row.site.role is Role.LIST:
        yield row.drift(f"names {listing(ahead)}, which the project does not support yet", _advice("add", ahead))


def _judge_gaps(row: Row, pythons: Sequence[Python]) -> Iterator[Finding]:
    if not (missing := _missing(row, pythons)):
        return
    message, fix = f"lacks {listing(missing)}", _advice("add", missing)
    if missing == [pythons[0]]:
        fix = f"Add {missing[0]} here, or run `wheellock python drop {missing[0]}` if you no longer support it."
    starts_at_oldest = row.site is _FILES or min(row.named).version <= pythons[0].version
    is_unfinished = missing[0] > max(row.named) and starts_at_oldest and missing[0] not in row.elsewhere
    if row.site.role is Role.LIST or is_unfinished:
        # No tool can name the next patch release.
        yield row.drift(message, fix, not row.patched)
    else:
        yield row.remark(message)


def _raise_to(oldest: Python) -> str:
    return f"Change it to {oldest.dotted}."


def _advice(verb: str, pythons: Sequence[Python]) -> str:
    commands = listing(f"`wheellock python {verb} {python}`" for python in pythons)
    return f"Run {commands}, or add the file to sites.exclude if this is on purpose."


def _missing(row: Row, pythons: Sequence[Python]) -> list[Python]:
    """The Pythons that a list lacks. Nothing for a pin or a sample."""
    if row.site.role is Role.SUBSET:
        return []
    if row.site.release_lines:
        return sorted({Python(*python.version) for python in pythons} - row.named)
    names_both_builds = row.site.role is Role.LIST and any(python.free_threaded for python in row.named)
    wanted = [python for python in pythons if names_both_builds or not python.free_threaded]
    missing = [python for python in wanted if python not in row.named]
    present = len(wanted) - len(missing)
    if row.site.role is Role.LIST:
        return missing if len(row.named) > 1 or len(wanted) == 2 else []
    if row.site is _FILES and present > 1 and wanted[-2] == max(row.named):
        return wanted[-1:]
    lacks_one, is_long = len(missing) == 1, present > 2
    stops_short = missing == wanted[present:]
    # Two Pythons make a list only if they are all but the newest.
    is_list = (is_long and (stops_short or lacks_one)) or (present == 2 and stops_short and lacks_one)
    return missing if is_list else []


def _add_grid(report: Report, rows: Sequence[Row], pythons: Sequence[Python]) -> None:
    """Pins are many and say little, so the grid leaves them to the findings."""
    grid = [row for row in rows if len(row.named) > 1 or (row.site.binding and row.site.role is not Role.CHOICE)]
    columns = sorted({*pythons, *(python for row in grid if not row.specifier for python in row.named)})
    cells = [[row.place, *(_cell(row, python, pythons) for python in columns)] for row in grid]
    if cells:
        report.tables.append(Table("Sites that disagree", ["site", *map(str, columns)], cells))


def _cell(row: Row, python: Python, pythons: Sequence[Python]) -> str:
    if row.specifier:
        return "yes" if row.specifier.admits(python) else "NO" if python in pythons else "-"
    if python in row.named:
        return {Role.FLOOR: ">=", Role.CEILING: "<" if row.exclusive else "<="}.get(row.site.role, "yes")
    return "NO" if row.site.role in _LISTS and python in _missing(row, pythons) else "-"
