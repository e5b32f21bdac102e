"""Gathers requirements files, projects and their settings into one ``Inputs``."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import ARCHIVES, expand, is_local, is_path, is_remote, local_path, without_password
from wheellock.core.errors import InputError, UsageError
from wheellock.core.paths import normal, relative
from wheellock.core.plan import Plan
from wheellock.core.requirements import parse_requirement
from wheellock.core.text import TextFile
from wheellock.locks.inputs.entries import UNNAMED, location_in
from wheellock.locks.inputs.model import ALL, DEEPEST_INCLUDE, Entry, Inputs, Pending, RemoteFile, Role, UnnamedEntry
from wheellock.locks.inputs.requirements_file import Option, RequirementLine, parse_requirements_file

if TYPE_CHECKING:
    from wheellock.locks.inputs.projects.reading import ProjectReader


class InputReader:
    """A reader that adds to ``inputs`` what each file says, with the files that it includes."""

    def __init__(self, inputs: Inputs, overlay: Plan) -> None:
        self.inputs, self._overlay, self._folder = inputs, overlay, inputs.conventions.folder
        self._open: list[Path] = []
        self._done: set[tuple[Path, Role]] = set()
        self._project_reader: ProjectReader | None = None

    @property
    def projects(self) -> "ProjectReader":
        """Imported only for inputs that involve a project, as most do not."""
        if self._project_reader is None:
            from wheellock.locks.inputs.projects.reading import ProjectReader

            self._project_reader = ProjectReader(self.inputs, self._overlay)
        return self._project_reader

    def read_file(self, path: Path, role: Role) -> None:
        if (path, role) in self._done:
            return
        self._require(path)
        self._read_lines(parse_requirements_file(self._overlay.read(path)), path, role, relative(path, self._folder))
        self._done.add((path, role))

    def read_bazel_rule(self, path: Path, name: str | None) -> None:
        """The lines that a rule of rules_uv lists, and writes to _NAME.in when it runs."""
        from wheellock.locks.inputs.build_files import lock_rules

        self._require(path)
        rules = [rule for rule in lock_rules(self._overlay.read(path)) if rule.inline_requirements is not None]
        if not (rule := next((each for each in rules if each.name == name), None)):
            message = "no rule in it both makes this lock and lists its requirements as plain strings"
            raise UsageError("missing-input", message, path, fix="Name a requirements file as the source.")
        # Each string goes on the line that it has in the BUILD file, so that messages point there.
        for text, number in rule.inline_requirements or ():
            lines = parse_requirements_file(TextFile(path, b"", "\n" * (number - 1) + text, "utf-8"))
            self._read_lines(
                map(_without_span, lines), path, "-r", relative(path.with_name(f"_{name}.in"), self._folder)
            )

    def read_remote_file(self, remote: RemoteFile, file: TextFile) -> None:
        """Another's file may name neither a variable, whose value it would then be sent, nor a place on this disk."""
        address = without_password(remote.url)
        for line in parse_requirements_file(file):
            if isinstance(line, RequirementLine) and not _needs_this_machine(line):
                self._requirement(line, remote.role, f"{remote.role} {address}", remote)
            elif isinstance(line, Option) and (url := _remote_include(line, remote)):
                self.postpone(replace(remote, url=url, role=_role_of_include(line, remote.role)))
            elif isinstance(line, Option) and not self._changes_sources(line):
                self._option(line, file.path, remote.role)
            else:
                message = f"{address}, line {line.line}: only a local file may name an index, a path or a variable"
                raise InputError("remote-include", message, remote.path, remote.line, "Keep a copy in the project.")

    def read_project(self, path: Path, extras: tuple[str, ...] | None) -> None:
        """``extras`` None means all."""
        self._require(path)
        self.projects.add_dependencies(path, extras)

    def extras_of(self, path: Path, extras: tuple[str, ...], projects: Sequence[Path]) -> tuple[str, ...]:
        """Those to take from one of several sources: each extra need only be in one of them."""
        if len(projects) == 1:
            return extras
        nowhere = [each for each in extras if not any(self.projects.may_have_extra(other, each) for other in projects)]
        return (*nowhere, *(each for each in extras if self.projects.may_have_extra(path, each)))

    def read_group(self, path: Path, name: str) -> None:
        path = path.with_name("pyproject.toml") if path.suffix != ".toml" else path
        self._require(path)
        self.projects.add_group(path, name)

    def read_settings(self) -> None:
        """What uv's or Poetry's settings say about every input."""
        conventions = self.inputs.conventions
        folders = [each for each in (self._folder, *self._folder.parents) if each.is_relative_to(conventions.root)]
        if conventions.tool != "pip-compile" and (folder := next(filter(_may_have_settings, folders), None)):
            self.projects.add_settings(folder)

    def postpone(self, pending: Pending) -> None:
        self.inputs.has_remote_files |= isinstance(pending, RemoteFile)
        if pending not in self.inputs.pending:
            self.inputs.pending.append(pending)

    def _read_lines(self, lines: Iterable[Option | RequirementLine], path: Path, role: Role, credited_as: str) -> None:
        self._open.append(path)
        for line in lines:
            if isinstance(line, RequirementLine):
                self._requirement(line, role, f"{role} {credited_as}")
            elif line.name in ("--requirement", "--constraint"):
                self._include(line, path, _role_of_include(line, role))
            elif role != "--build-constraint":
                self._option(line, path, role)
        self._open.pop()

    def _requirement(self, line: RequirementLine, role: Role, via: str, remote: RemoteFile | None = None) -> None:
        is_limit = role in ("-c", "--build-constraint")
        if is_limit and _limits_nothing(line, self._folder):
            return
        entry = replace(line.entry(self._folder), via=via, constraint=is_limit, override=role == "--override")
        if remote:
            entry = replace(entry, path=remote.path, line=remote.line, span=None)
        if is_limit and entry.requirement.extras:
            entry = _without_extras(entry)
        if role == "--build-constraint":
            self.inputs.build_constraints.append(entry)
        elif entry.tree and entry.tree.folder:
            self.projects.add_entry(entry)
        elif entry.requirement.name != UNNAMED:
            self.inputs.entries.append(entry)
        elif not is_limit:
            self.postpone(UnnamedEntry(entry))

    def _require(self, path: Path) -> None:
        if not self._exists(path):
            fix = "Create it, or name the source: `wheellock lock FILE`, or `source` in the settings."
            raise UsageError("missing-input", "there is no such file", path, fix=fix)

    def _exists(self, path: Path) -> bool:
        return os.path.exists(path) or self._overlay.get(path) is not None

    def _option(self, option: Option, path: Path, role: Role) -> None:
        inputs, value = self.inputs, option.value
        match option.name:
            # A lock used as constraints repeats the input's line, but without its password.
            case "--index-url" if role == "-r" or not inputs.index_url:
                inputs.index_url = self._location(value, path)
            case "--extra-index-url":
                inputs.extra_index_urls.append(self._location(value, path))
            case "--find-links":
                inputs.find_links.append(self._location(value, path))
            case "--trusted-host":
                inputs.trusted_hosts.append(value)
            case "--only-binary":
                _choose_format(value, inputs.only_binary, inputs.no_binary)
            case "--no-binary":
                _choose_format(value, inputs.no_binary, inputs.only_binary)
            case "--no-index":
                inputs.no_index = True
            case "--pre":
                inputs.pre = True
            case "--prefer-binary":
                inputs.prefer_binary = True

    def _changes_sources(self, option: Option) -> bool:
        """A remote file is read after the indexes have been chosen, so it may only repeat them."""
        inputs = self.inputs
        known = [inputs.index_url or "", *inputs.extra_index_urls, *inputs.find_links, *inputs.trusted_hosts]
        is_about_formats = option.name in ("--only-binary", "--no-binary", "--pre", "--prefer-binary")
        is_idle = option.name in ("--require-hashes", "--no-require-hashes", "--use-feature")
        return not (is_about_formats or is_idle or (option.value and option.value in known))

    def _include(self, option: Option, path: Path, role: Role) -> None:
        name, line = expand(option.value), option.line
        if is_remote(name):
            self.postpone(RemoteFile(option.value, role, path, line))
            return
        included = normal(path.parent / local_path(name))
        if not (is_local(name) and self._exists(included)):
            fix = "Correct the path, which starts from this file's folder."
            raise InputError("missing-file", f"there is no file {name}", path, line, fix)
        if included in self._open:
            chain = " -> ".join(relative(each, self._folder) for each in (*self._open, included))
            raise InputError("include-cycle", f"the includes form a cycle: {chain}", path, line, "Remove this line.")
        if len(self._open) >= DEEPEST_INCLUDE:
            message = f"includes are nested deeper than the limit of {DEEPEST_INCLUDE}"
            raise InputError("too-deep", message, path, line, "Include the files from the top one.")
        self.read_file(included, role)

    def _location(self, value: str, path: Path) -> str:
        """As in pip, a folder is looked for beside the file first."""
        if not is_path(value):
            return value
        beside = path.parent / local_path(value)
        return str(normal(beside if os.path.exists(beside) else self._folder / local_path(value)))


def _without_span(line: Option | RequirementLine) -> Option | RequirementLine:
    """For a line that cannot be edited where it stands."""
    return line if isinstance(line, Option) else replace(line, span=None, plain=None)


def _role_of_include(option: Option, role: Role) -> Role:
    return "-c" if option.name == "--constraint" and role != "--build-constraint" else role


def _remote_include(option: Option, remote: RemoteFile) -> str | None:
    if option.name not in ("--requirement", "--constraint") or "${" in option.value:
        return None
    url = urljoin(remote.url, option.value)
    return url if is_remote(url) else None


def _needs_this_machine(line: RequirementLine) -> bool:
    if line.plain:
        return False
    location = (location_in(line.text) or "").removeprefix("git+")
    return "${" in line.text or is_local(location)


def _limits_nothing(line: RequirementLine, folder: Path) -> bool:
    """Such as a lock's `-e .`, or a folder on the machine that made the lock."""
    location = "" if line.plain or "${" in line.text else location_in(line.text) or ""
    if not location or not is_local(location) or location.endswith(ARCHIVES):
        return False
    has_name = not line.editable and not line.text.startswith(location)
    return not (has_name and os.path.isdir(folder / local_path(location)))


def _without_extras(entry: Entry) -> Entry:
    """A constraint installs nothing, so neither do the extras that a lock's line has."""
    before, _, rest = str(entry.requirement).partition("[")
    return replace(entry, requirement=parse_requirement(before + rest.partition("]")[2]))


def _may_have_settings(folder: Path) -> bool:
    """A search of the bytes spares most projects the parsing, and those with a broken pyproject.toml an error."""
    if os.path.isfile(folder / "uv.toml"):
        return True
    pyproject = folder / "pyproject.toml"
    data = pyproject.read_bytes().replace(b"\0", b"") if os.path.isfile(pyproject) else b""
    return b"tool.uv" in data or b"tool.poetry.source" in data or b"[tool]" in data


def _choose_format(value: str, chosen: set[str], other: set[str]) -> None:
    for name in filter(None, map(str.strip, value.split(","))):
        if name in (ALL, ":none:"):
            chosen.clear()
        if name == ALL:
            other.clear()
        if name != ":none:":
            chosen.add(canonicalize_name(name))
            other.discard(canonicalize_name(name))
