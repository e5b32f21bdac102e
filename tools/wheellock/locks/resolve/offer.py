"""The versions and files that one target may use."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import is_remote
from wheellock.core.errors import UsageError
from wheellock.core.requirements import parse_version
from wheellock.core.target import Target
from wheellock.core.wording import listing
from wheellock.index.client import IndexClient
from wheellock.index.files import File, Listing, allows, best_file, best_ranked, ranking
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.resolve.patches import Patches, needs_later_patch


class Offer:
    """
    ``direct`` are the projects that the input names by URL. The rest grow as the resolve goes on: ``despite_yank``,
    and by file name ``rejected``, with the reason why its metadata ruled it out, and ``stated``, its Requires-Python.
    """

    def __init__(
        self, index: IndexClient, target: Target, inputs: Inputs, cutoff: datetime | None, patches: Patches
    ) -> None:
        self.index, self.target, self._inputs, self._cutoff = index, target, inputs, cutoff
        self.patches, self._limits_formats = patches, bool(inputs.only_binary or inputs.no_binary)
        self._listed, self._rank = cache(index.project), ranking(target)
        self._allows = cache(lambda requires_python: allows(requires_python, target.python))
        self._needs_later_patch = cache(lambda requires_python: needs_later_patch(requires_python, target.python))
        self.direct: dict[str, Listing] = {}
        self.despite_yank: set[tuple[str, Version]] = set()
        self.rejected: dict[str, str] = {}
        self.stated: dict[str, str | None] = {}

    def project(self, name: str) -> Listing:
        return self.direct.get(name) or self._listed(name)

    def versions(self, name: str) -> list[Version]:
        """Newest first."""
        versions, rank = [], self._rank
        for version, files in self.project(name).releases.items():
            # Plain loops: this one sees every file of every project, for each target.
            for file in files:
                if rank(file.tag_text) and not self._obstacle(name, version, file):
                    versions.append(version)
                    break
        return versions

    def file(self, name: str, version: Version) -> File | None:
        """The one that an installer on the target would take."""
        return best_ranked(self.usable(name, version), self._rank)

    def usable(self, name: str, version: Version) -> list[File]:
        files = self.project(name).releases.get(version, ())
        return [each for each in files if self._rank(each.tag_text) and not self._obstacle(name, version, each)]

    def requires_python(self, file: File) -> str | None:
        return file.requires_python or self.stated.get(file.filename)

    def too_new(self, file: File) -> bool:
        if self._cutoff is None or not is_remote(file.page):
            return False
        try:
            return _moment(file.upload_time or "") >= self._cutoff
        except ValueError:
            message = f"--exclude-newer cannot be honoured: its index does not say when {file.filename} was uploaded"
            raise UsageError("no-upload-time", message, fix="Leave it out, or use an index that does.") from None

    def allow_exact(self, requirement: Requirement) -> None:
        """As PEP 592 has it, a yanked version may be used where it is asked for exactly."""
        for each in requirement.specifier:
            if each.operator in ("==", "===") and (version := parse_version(each.version)):
                self.despite_yank.add((canonicalize_name(requirement.name), version))

    def why_none(self, requirement: Requirement) -> str | None:
        """Why no version can meet the requirement, whatever else is asked; None if one can."""
        name = canonicalize_name(requirement.name)
        releases = self.project(name).releases
        matching = sorted(requirement.specifier.filter(releases, prereleases=True))
        if not releases:
            return f"no index has {name} (asked: {listing(self.index.policy.of(name)) or 'none'})"
        if not matching:
            source = self.project(name).source or "the files named"
            return f"{name} has no version {requirement.specifier} in {source}, where the newest is {max(releases)}"
        if any(self.file(name, version) for version in matching):
            return None
        newest = matching[-1]
        fitting = best_file(releases[newest], self.target)
        reason = self._obstacle(name, newest, fitting) if fitting else "has no sdist, and no wheel that fits"
        return f"{name} {newest} {reason}" + (", and no older match will do" if len(matching) > 1 else "")

    def _obstacle(self, name: str, version: Version, file: File) -> str | None:
        python = self.requires_python(file)
        if not self._allows(python) or (
            self._needs_later_patch(python) and self._must_serve_all_patches(name, version)
        ):
            return f"needs Python {python}"
        if file.yanked and (name, version) not in self.despite_yank:
            return "is yanked"
        if self._limits_formats and name not in self.direct and self._inputs.forbids(name, wheel=file.is_wheel):
            return "is ruled out by --no-binary" if file.is_wheel else "has no wheel, and --only-binary is set"
        if self._cutoff and self.too_new(file):
            return "is newer than --exclude-newer"
        return self.rejected.get(file.filename)

    def _must_serve_all_patches(self, name: str, version: Version) -> bool:
        locked = self.patches.locked.get(name)
        files = self.project(name).releases.get(locked, ()) if locked else ()
        precedent = version == locked or any(self._needs_later_patch(self.requires_python(each)) for each in files)
        return self.patches.insist(name, precedent=precedent)


def parse_cutoff(text: str) -> datetime:
    """A date takes in all of that day, in UTC."""
    try:
        return _moment(text) + timedelta(days=bool(re.fullmatch(r"\d{4}-?\d\d-?\d\d", text)))
    except (ValueError, OverflowError):
        fix = "Give a date such as 2025-01-31, or a time such as 2025-01-31T12:00:00Z."
        raise UsageError("usage", f"{text!r} is not a date for --exclude-newer", fix=fix) from None


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
