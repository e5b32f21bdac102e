"""The result of ``verify``, and how a report says it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding, Severity, note
from wheellock.core.report import Check, Report, Status
from wheellock.core.sizes import human_size
from wheellock.core.wording import count, few, listing
from wheellock.wheels.verify.checks.table import static_codes
from wheellock.wheels.verify.results import VerifiedFile
from wheellock.wheels.verify.waivers import Waived, waiver_lines

# More files than this are summed up by outcome, and listed under -v.
_MOST_LINES = 10


class Verification(msgspec.Struct, frozen=True, dict=True):
    """What `verify` found: one entry for each file, in the order given."""

    files: Sequence[VerifiedFile]
    waivers: Sequence[Waiver]
    strict: bool

    def report(self) -> Report:
        # Only a note: each CI job sees a part of the release, and the waiver may be for another part.
        unused = self.unused_waivers(self.waived)
        notes = [note("waiver-unused", f"the waiver {each} matches no finding in these files") for each in unused]
        return Report(
            summary=self.summary,
            findings=self.findings + notes,
            checks=self.checks,
            lines=[*self.heading, *self.lines, *waiver_lines(self.waived)],
            details=self.details,
            data=self.data | {"waived": [each.as_json() for each in self.waived]},
            strict=self.strict,
        )

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.findings]

    @property
    def checks(self) -> list[Check]:
        return [check for file in self.files for check in file.checks]

    @property
    def waived(self) -> list[Waived]:
        return [each for file in self.files for each in file.waived]

    def unused_waivers(self, waived: Sequence[Waived]) -> list[Waiver]:
        """Those that match nothing. One for a live check is unused only if that ran for every file."""
        used = {each.waiver for each in waived}
        unused = [waiver for waiver in dict.fromkeys(self.waivers) if waiver not in used]
        ran_live = all(file.live in ("passed", "failed") for file in self.files)
        if ran_live or all(waiver.code in static_codes() for waiver in unused):
            return unused
        from wheellock.wheels.verify.catalogue import live_codes

        return [waiver for waiver in unused if waiver.code not in live_codes()]

    @property
    def data(self) -> dict[str, object]:
        return {
            "wheels": [file.as_json() for file in self.files if not file.is_sdist],
            "sdists": [file.as_json() for file in self.files if file.is_sdist],
        }

    @property
    def heading(self) -> list[str]:
        """The project and its version, if there is just one. The other lines then leave them out."""
        return self._releases if len(self._releases) == 1 else []

    @property
    def lines(self) -> list[str]:
        if len(self.files) <= _MOST_LINES:
            return list(self._file_lines())
        labels: dict[tuple[str, str], list[str]] = {}
        for file in self.files:
            labels.setdefault((_verdict(file), _extent(file) if file.ok else ""), []).append(self._label(file))
        return [
            f"{verdict}: {few(each, 3)}" + (f" ({extent})" if extent else "")
            for (verdict, extent), each in labels.items()
        ]

    @property
    def details(self) -> list[str]:
        return list(self._file_lines()) if len(self.files) > _MOST_LINES else []

    @property
    def summary(self) -> str:
        files, total = self.files, self._total
        warnings = count_causes([finding for finding in self.findings if finding.severity is Severity.WARNING])
        if unfinished := sum(file.status is Status.UNABLE for file in files):
            return f"Could not finish checking {unfinished} of {total}. Fix the cause above and run it again."
        if failed := sum(not file.ok for file in files):
            what = "errors and, under --strict, the warnings" if self.strict and warnings else "errors"
            return f"{failed} of {total} failed. Fix the {what} above, then verify again."
        tried = [file.live == "passed" for file in files]
        if all(tried) and all(check.status is Status.PASSED for check in self.checks):
            checks = "every check"
        else:
            checks = "every check that ran" if any(tried) else "the static checks"
        return f"{total} passed {checks}" + (f", with {count(warnings, 'warning')}." if warnings else ".")

    @property
    def _total(self) -> str:
        kinds = {"sdist" if file.is_sdist else "wheel" for file in self.files}
        return count(len(self.files), kinds.pop() if len(kinds) == 1 else "file")

    @cached_property
    def _releases(self) -> list[str]:
        contents = filter(None, (file.contents for file in self.files))
        return list(dict.fromkeys(f"{each.project} {each.version}" for each in contents))

    def _label(self, file: VerifiedFile) -> str:
        if not (file.contents and self.heading):
            return file.path.name
        return "sdist" if file.is_sdist else file.path.stem.split("-", 2)[2]

    def _file_lines(self) -> Iterator[str]:
        for file in self.files:
            facts = [human_size(file.contents.size)] if file.contents else []
            if file.wheel and file.earned_tag not in (None, "any", *file.wheel.name.platforms):
                facts.append(f"earns {file.earned_tag}")
            if file.ok and (extent := _extent(file)):
                facts.append(extent)
            yield f"{_verdict(file)}: {self._label(file)}" + (f" ({'; '.join(facts)})" if facts else "")


def count_causes(findings: Sequence[Finding]) -> int:
    """A fault that several files share counts once, as it is shown once."""
    return len({(finding.code, finding.cause or finding.message) for finding in findings})


def _verdict(file: VerifiedFile) -> str:
    return "ok" if file.ok else file.status.upper()


def _extent(file: VerifiedFile) -> str:
    """How far the live checks went."""
    if file.live == "passed":
        return f"{'built and ' if file.is_sdist else ''}imported under {listing(file.pythons)}"
    return "not imported" if file.live == "skipped" else ""
