"""Reports of ``verify`` from other machines, which stand in for the live checks of the same bytes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import msgspec

from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, error, note, warning
from wheellock.core.report import SCHEMA, Report
from wheellock.core.text import read_text
from wheellock.core.wording import shown
from wheellock.wheels.model.pythons import tagged_pythons
from wheellock.wheels.verify.results import VerifiedFile


class _StoredFile(msgspec.Struct):
    """An entry of `wheels` or `sdists` in a JSON report."""

    path: str
    sha256: str | None = None
    live: str = "not-run"


class _Stored(msgspec.Struct):
    """The part of a JSON report that the gate reads."""

    schema: int
    findings: list[object]
    # A run that could not start has no wheels, and proves nothing.
    wheels: list[_StoredFile] = []
    sdists: list[_StoredFile] = []


class LiveEvidence:
    """The outcomes of live checks in stored reports, by the hash of the file that was checked."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._outcomes: dict[tuple[str | None, str], Path] = {}
        self._names: dict[str, Path] = {}
        for file in chain.from_iterable(map(_reports_at, paths)):
            stored = _read(file)
            for entry in (*stored.wheels, *stored.sdists):
                if entry.sha256 and entry.live in ("passed", "failed"):
                    self._outcomes[entry.sha256, entry.live] = file
                    self._names[entry.path.replace("\\", "/").rpartition("/")[2]] = file

    def covers(self, result: VerifiedFile) -> bool:
        return any((result.sha256, outcome) in self._outcomes for outcome in ("passed", "failed"))

    def passed_in(self, result: VerifiedFile) -> Path | None:
        return self._outcomes.get((result.sha256, "passed"))

    def judge(self, results: Sequence[VerifiedFile], *, static: bool) -> Report:
        report = Report()
        for result in filter(lambda each: each.contents, results):
            name, path = result.path.name, result.path
            if not self.covers(result) and name in self._names:
                message = f"the evidence in {shown(self._names[name])} is for other bytes, and does not count"
                report.findings.append(note("evidence-stale", message, path))
            if source := self._outcomes.get((result.sha256, "failed")):
                message = f"the live checks failed for this file, as {shown(source)} shows"
                report.judge("evidence", name, [error("evidence-failed", message, path, fix="Read that report.")])
            elif source := self.passed_in(result):
                report.judge("evidence", name, output=f"installed and imported, by {shown(source)}")
            elif static:
                report.skip("live checks", name, "--static was given", minor=True)
            elif result.live == "skipped":
                report.judge("evidence", name, [_not_imported(result)])
        return report


def _not_imported(result: VerifiedFile) -> Finding:
    if result.wheel and not tagged_pythons(result.wheel.name):
        waiver = f"not-imported:*-{result.wheel.name.pythons[0]}*"
        fix = f"wheellock imports only under CPython 3. Test it yourself, and pass --ignore '{waiver}'."
    else:
        fix = "Run `wheellock verify --report FILE.json` on a machine that can load it, then pass --evidence FILE.json."
    return warning("not-imported", "this file has not been imported on any machine", result.path, fix=fix)


def _reports_at(path: Path) -> list[Path]:
    return sorted(path.rglob("*.json")) if path.is_dir() else [path]


def _read(path: Path) -> _Stored:
    fix = "Give the output of `wheellock verify --format json`."
    try:
        stored = msgspec.json.decode(read_text(path).text, type=_Stored)
    except (msgspec.DecodeError, RecursionError) as problem:
        raise UsageError("bad-evidence", f"not a wheellock report: {problem}", path, fix=fix) from None
    if stored.schema > SCHEMA:
        message = f"the report has schema {stored.schema}, and this wheellock reads up to {SCHEMA}"
        raise UsageError("bad-evidence", message, path, fix="Upgrade wheellock here.")
    return stored
