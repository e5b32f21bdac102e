"""The release notes have a section for this version."""

import re
from collections.abc import Iterator

from packaging.version import Version

from wheellock.commands.release.model import NotApplicable, ProjectRelease
from wheellock.core.findings import Finding, error
from wheellock.core.requirements import parse_version
from wheellock.core.text import read_text

_HEADING = re.compile(
    r"""
      ^ (?: \#+ | =+ ) \  .*                                 # In Markdown or AsciiDoc.
    | ^ .+ (?= \n ([-=~^*+\#]) \1{2,} \s* $ )                # Underlined.
    | ^ (?: version\  | release\  )? \[? v? \d+ \. \d .*     # A line that starts with its version.
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_VERSION = re.compile(
    r"""
    (?<! [\w.] ) v? \d+ (?: \. \d+ )+
    (?: [-.]? (?: a | b | rc | alpha | beta | post | dev ) \.? \d+ )*
    """,
    re.VERBOSE | re.IGNORECASE,
)


def release_notes(release: ProjectRelease) -> Iterator[Finding]:
    path = release.settings.release.notes
    if path is None:
        raise NotApplicable("release.notes is not set")
    text = "\n".join(read_text(path).text.splitlines())
    named = {parse_version(each) for heading in _HEADING.finditer(text) for each in _VERSION.findall(heading[0])}
    # A release candidate is described by the notes of the release that it will become.
    version = release.version
    final = Version(version.base_version) if version.is_prerelease else version
    if named.isdisjoint({Version(version.public), final}):
        message = f"the release notes have no section for {release.name} {version}"
        yield error("notes-missing", message, path, fix=f"Add a heading that names {version}.")
