"""Turns the text of one requirement into an entry: a name with versions, a file, a folder or a repository."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec.structs import replace

from wheellock.core.addresses import ARCHIVES, VARIABLE, expand, filename_in, is_local, is_remote, local_path
from wheellock.core.errors import InputError
from wheellock.core.paths import normal, relative
from wheellock.core.requirements import LONGEST_REQUIREMENT, parse_requirement
from wheellock.locks.inputs.lines import SYNTAX_FIX, quoted, requirement_at
from wheellock.locks.inputs.model import Entry, GitRepository, SourceTree

# Stands in until the package's own metadata has been read.
UNNAMED = "unnamed.by.the.input"
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
BUILD_FILES = ("BUILD.bazel", "BUILD")

_LOCATION = re.compile(
    r"""
    (?: (?P<name>[\w.-]+) \ *+ (?P<extras>\[[^\]]*\])? \ *+ @ \ *+ )?  # name[extras] @
    (?P<location>.+?)
    (?P<after>\[[\w,.\ -]*\])?                                         # extras may also follow a path
    (?: ;\  | \ ; | ;(?=[a-z_]+\ *[<>=!~]=?\ *["']) | $ )              # a marker follows, or nothing
    """,
    re.VERBOSE,
)
_PLAIN = re.compile(
    r"""
    [A-Za-z0-9][\w.-]* \ *+ (?:\[[^\]]*\])? \ *+  # name[extras]
    (?: $ | [<>=!~;(] )                           # and then versions, a marker or nothing
    """,
    re.VERBOSE,
)
_PATH = re.compile(r"[/\\]|^\.|^file:")
_EGG = re.compile(
    r"""
    [#&]egg= (?P<name>[\w.-]+?)
    (?:-\d+\.[\w.]+|-dev)?       # the version that old pips allowed
    (?P<extras>\[[^\]]*\])?
    (?= $ | [&<>=!~] )
    """,
    re.VERBOSE,
)
_VERSION_CONTROL = re.compile(r"(?i)(git|hg|svn|bzr)(?:\+|(?=://))")
_REPOSITORY = re.compile(
    r"""
    (?P<url>
        (?: (?:https?|ssh|git)://[^/-][^/]* | file: | \w[\w.-]*@[\w.-]+: )  # scheme://login@host, or login@host:
        [^#]+?
    )
    (?: @ (?P<revision>[^@#-][^@#]*) )?
    (?: \# .* )?
    """,
    re.VERBOSE,
)
# How uv and PDM, and Hatch, spell the project's own folder.
_OWN_FOLDER = re.compile(r"(?:file:/*)?\$\{PROJECT_ROOT\}|\{root:uri\}")


def make_entry(text: str, folder: Path, path: Path | None, line: int | None, *, editable: bool = False) -> Entry:
    """Paths start from ``folder``, or else from that of ``path``. A source tree's files are not read here."""
    if not (parts := _location_parts(text, editable)):
        requirement = requirement_at(expand(text), path, line)
        if requirement.url:
            fix = "Write it as `name @ ${VARIABLE}`."
            raise InputError("unnamed", "the variable's value would be written into the lock", path, line, fix)
        return Entry(requirement, path=path, line=line)
    spelling = parts["location"].rstrip()
    egg = found.groupdict() if (found := _EGG.search(spelling)) else {}
    url, local, tree = _located(spelling, folder, path, line)
    if editable and not tree:
        message = "only a folder or a repository can be editable"
        raise InputError("invalid-requirement", message, path, line, "Take out the -e.")
    by_file_name = None if tree else _name_of_archive(url)
    name = parts["name"] or egg.get("name") or by_file_name or UNNAMED
    extras = parts["extras"] or parts["after"] or egg.get("extras") or ""
    marker = text[parts.end() :]
    requirement = requirement_at(f"{name}{extras} @ {url}" + (f" ; {marker}" if marker else ""), path, line)
    entry = Entry(requirement, path=path, line=line, editable=editable, local=local, tree=tree)
    return replace(entry, spelling=spelling, named=bool(parts["name"]))


def is_plain(text: str) -> bool:
    """Whether the entry for this text depends on nothing else: no file and no variable."""
    return "${" not in text and not _location_parts(text, editable=False)


def location_in(text: str) -> str | None:
    """The path or address in a requirement's text, with no name, extras or marker."""
    parts = _location_parts(text, editable=True)
    return parts["location"].rstrip() if parts else None


def named(entry: Entry, name: str) -> Entry:
    """With a name in place of the stand-in."""
    if not re.fullmatch(r"(?ai)[a-z0-9](?:[\w.-]{0,200}[a-z0-9])?", name):
        message = f"the project's name, {quoted(name)}, is not a valid one"
        raise InputError("invalid-requirement", message, entry.path, entry.line, "Correct it in the project's files.")
    return replace(entry, requirement=parse_requirement(str(entry.requirement).replace(UNNAMED, name, 1)))


def parse_repository(location: str) -> GitRepository | None:
    system = _VERSION_CONTROL.match(location)
    if not (system and system[1].lower() == "git"):
        return None
    parts = _REPOSITORY.fullmatch(location.removeprefix(system[0]) if "+" in system[0] else location)
    if not parts:
        return None
    # pip writes file:/path, which git would take for a host named "file".
    url = re.sub(r"^file:/(?!/)", "file:///", parts["url"])
    return GitRepository(url, parts["revision"] and unquote(parts["revision"]), _subdirectory(location))


def _location_parts(text: str, editable: bool) -> re.Match[str] | None:
    if not (parts := _LOCATION.match(text[:LONGEST_REQUIREMENT])):
        return None
    location = parts["location"].rstrip()
    is_path = not _PLAIN.match(text) and _PATH.search(location)
    return parts if editable or parts["name"] or location.endswith(ARCHIVES) or is_path else None


def _located(
    spelling: str, folder: Path, path: Path | None, line: int | None
) -> tuple[str, Path | None, SourceTree | None]:
    """The requirement's URL, and the local file or the source tree that it names."""
    if _VERSION_CONTROL.match(spelling):
        if repository := parse_repository(spelling):
            return spelling, None, SourceTree(repository=repository)
        fix = "Write it as `name @ git+https://host/path@revision`, or name a wheel or an archive of it."
        raise InputError("invalid-requirement", "this is not the address of a git repository", path, line, fix)
    own_folder = path.parent if path and path.suffix == ".toml" else folder
    location = _OWN_FOLDER.sub(lambda _: own_folder.absolute().as_uri(), spelling)
    if is_local(location) or _names_a_folder(location):
        found = _local_place(location, folder, path, line)
        url = "file:" + quote(relative(found, folder), safe="/+:")
        return (url, None, SourceTree(found)) if found.is_dir() else (url, found, None)
    if not (is_remote(location) or VARIABLE.match(location)):
        raise InputError("invalid-requirement", "the address is not http, https or file", path, line, SYNTAX_FIX)
    return location, None, None


def _names_a_folder(location: str) -> bool:
    """For an address that starts with a variable."""
    variable = VARIABLE.match(location)
    return bool(variable and variable[1] in os.environ and os.path.isdir(local_path(expand(location))))


def _local_place(location: str, folder: Path, path: Path | None, line: int | None) -> Path:
    place = local_path(expand(re.sub(r"#(?:egg|subdirectory)=.*", "", location)))
    candidates = [normal(start / place) for start in (folder, path.parent if path else folder)]
    if file := next(filter(os.path.isfile, candidates), None):
        return file
    for candidate in (each / _subdirectory(location) for each in candidates):
        if any(os.path.exists(candidate / name) for name in PROJECT_FILES):
            return candidate
    if any(map(os.path.isdir, candidates)):
        message = f"the folder {place.as_posix()} has no pyproject.toml, setup.py or setup.cfg"
        fix = "Correct the path. If it is a git submodule, run `git submodule update --init`."
        raise InputError("not-a-project", message, path, line, fix)
    fix = "Correct the path, which starts from the project's folder, or build the file first."
    raise InputError("missing-file", f"there is no file {place.as_posix()}", path, line, fix)


def _subdirectory(location: str) -> str:
    found = re.search(r"[#&]subdirectory=([^&]+)", location)
    return unquote(found[1]) if found else ""


def _name_of_archive(url: str) -> str | None:
    filename = filename_in(url).removeprefix("file:")
    # A forge names an archive for its branch or tag, such as release-1.0.zip.
    is_snapshot = is_remote(url) and "/archive/" in url and not filename.endswith(".whl")
    found = re.match(r"([\w.-]+?)-\d", filename)
    return found[1] if found and filename.endswith(ARCHIVES) and not is_snapshot else None
