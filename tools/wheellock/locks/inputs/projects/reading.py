"""The entry point of this package: adds to a family's inputs what projects and their tools' settings ask for."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.plan import Plan
from wheellock.locks.inputs.entries import UNNAMED, make_entry, named
from wheellock.locks.inputs.model import DynamicProject, Entry, Inputs, Tie, UnnamedEntry
from wheellock.locks.inputs.projects import poetry, uv
from wheellock.locks.inputs.projects.declarations import read_declarations
from wheellock.locks.inputs.projects.metadata import stated_metadata, tree_fingerprint
from wheellock.locks.inputs.projects.model import Declarations, PackageSource, ProjectFiles, ToolSettings, table
from wheellock.locks.inputs.projects.selection import (
    NeedsBuildError,
    Selected,
    Selection,
    entry_of,
    located,
    marker_at,
    restricted,
)


class ProjectReader:
    """A reader that adds projects to ``inputs``: as sources of the lock's requirements, and as required folders."""

    def __init__(self, inputs: Inputs, overlay: Plan) -> None:
        self._inputs, self._overlay = inputs, overlay
        self._folder, self._tool = inputs.conventions.folder, inputs.conventions.tool
        # pip never reads uv's sources. A tie to an index is kept even so: without it a public namesake would do.
        self._follows_uv = inputs.conventions.uv_sources and self._tool != "pip-compile"
        self._followed: set[tuple[Path, frozenset[str]]] = set()
        self._declared: dict[Path, Declarations] = {}
        self._sourced: dict[Path, list[str]] = {}

    def add_dependencies(self, path: Path, extras: tuple[str, ...] | None, built: Declarations | None = None) -> None:
        """``built`` is what the backend said, for a project that was pending. ``extras`` None means all."""
        files = self._files(path)
        declared = built or self._declarations(path)
        self._refuse_if_no_project(files, declared, path)
        self._add_indexes(poetry.settings(files))
        if self._tool != "pip-compile":
            self._add_indexes(uv.settings(files))
        try:
            if declared.name is None and not declared.groups:
                raise NeedsBuildError
            keeps_itself = self._is_listed_in_lock(declared.name or "")
            selected = list(Selection(declared, path, self._folder, keeps_itself=keeps_itself).dependencies(extras))
        except NeedsBuildError:
            self._postpone(path, extras)
            return
        self._add_selected(selected, files, declared, path)

    def add_group(self, path: Path, name: str) -> None:
        files, declared = self._files(path), self._declarations(path)
        self._add_indexes(poetry.settings(files))
        try:
            selected = list(Selection(declared, path, self._folder).group(name))
        except NeedsBuildError:
            message = f"the group {name} includes the project itself, whose dependencies only a build can tell"
            fix = "Take the project out of the group, and lock it as a source with the extras that you need."
            raise InputError("dynamic-dependencies", message, path, fix=fix) from None
        self._add_selected(selected, files, declared, path)

    def may_have_extra(self, path: Path, extra: str) -> bool:
        extras = self._declarations(path).extras
        return extras is None or canonicalize_name(extra) in map(canonicalize_name, extras)

    def add_entry(self, entry: Entry) -> None:
        """For a folder, also read its files, and where they say that its own dependencies come from."""
        if not (entry.tree and entry.tree.folder):
            self._inputs.entries.append(entry)
            return
        path = entry.tree.folder / "pyproject.toml"
        files, declared = self._files(path), self._declarations(path)
        stated = stated_metadata(declared)
        entry = replace(entry, tree=replace(entry.tree, stated=stated, fingerprint=tree_fingerprint(files, stated)))
        if entry.requirement.name != UNNAMED:
            self._inputs.entries.append(entry)
        elif stated.name:
            self._inputs.entries.append(named(entry, stated.name))
        else:
            self._inputs.pending.append(UnnamedEntry(entry))
        if (key := (files.folder, frozenset(entry.requirement.extras))) not in self._followed:
            self._followed.add(key)
            self._follow(files, declared, key[1])

    def add_settings(self, folder: Path) -> None:
        """Those that hold for any input that is locked in this folder."""
        files = ProjectFiles(folder, self._overlay)
        settings = uv.settings(files)
        self._add_indexes(settings)
        for each in settings.constraints:
            self.add_entry(replace(entry_of(each, folder), via="-c (workspace)", constraint=True))
        for each in settings.overrides:
            entry = replace(entry_of(each, folder), via="--override (workspace)", override=True)
            for found in self._with_sources(Selected(entry), files):
                self.add_entry(found)
        self._inputs.build_constraints += [entry_of(each, folder) for each in settings.build_constraints]
        # uv and Poetry tie only the project's own requirements. Here a private name is private in every input.
        if self._tool == "wheellock":
            self._add_indexes(poetry.settings(files))
            self._add_all_ties(files)

    def _files(self, path: Path) -> ProjectFiles:
        return ProjectFiles(path.parent, self._overlay, path.name if path.suffix == ".toml" else "pyproject.toml")

    def _declarations(self, path: Path) -> Declarations:
        if path not in self._declared:
            self._declared[path] = read_declarations(self._files(path))
        return self._declared[path]

    def _refuse_if_no_project(self, files: ProjectFiles, declared: Declarations, path: Path) -> None:
        can_build = files.get("setup.py") or table(files.pyproject, "build-system", dict[str, Any]) is not None
        if declared.name is None and not (declared.groups or declared.dependencies or can_build):
            fix = "List the dependencies under [project], or lock the requirements file that has them."
            raise InputError("dynamic-dependencies", "the file describes no project", path, fix=fix)

    def _postpone(self, path: Path, extras: tuple[str, ...] | None) -> None:
        files, stated = self._files(path), stated_metadata(self._declarations(path))
        self._inputs.pending.append(DynamicProject(path, extras, tree_fingerprint(files, stated)))
        # The indexes and the digest are settled before the build tells which of the sources are needed.
        self._locate(self._all_with_sources(files, extras or ()), files)

    def _add_selected(self, selected: list[Selected], files: ProjectFiles, declared: Declarations, path: Path) -> None:
        name = canonicalize_name(declared.name or "") if self._tool == "uv" else declared.name or ""
        for each in selected:
            place = ":".join(filter(None, (relative(path, self._folder), each.group)))
            via = f"{name} ({place})".strip()
            for entry in self._with_sources(replace(each, entry=replace(each.entry, via=via)), files):
                self.add_entry(entry)

    def _follow(self, files: ProjectFiles, declared: Declarations, extras: Iterable[str]) -> None:
        """The resolver finds a folder's dependencies itself, but must be told those that are not on the indexes."""
        path = files.folder / "pyproject.toml"
        known = set(map(canonicalize_name, declared.extras or ()))
        try:
            selection = Selection(declared, path, self._folder)
            selected = list(selection.dependencies(sorted(each for each in extras if canonicalize_name(each) in known)))
        except NeedsBuildError:
            selected = self._all_with_sources(files, extras)
        self._locate(selected, files)

    def _all_with_sources(self, files: ProjectFiles, extras: Iterable[str]) -> list[Selected]:
        """Stands in for dynamic dependencies: any other package that has a source may be among them."""
        path = files.folder / "pyproject.toml"
        own_name = canonicalize_name(table(files.pyproject, "project.name", str) or "")
        names = (name for name in self._names_with_sources(files) if name != own_name)
        entries = [make_entry(name, self._folder, path, None) for name in names]
        return [Selected(entry, extra) for entry in entries for extra in (None, *extras)]

    def _locate(self, selected: list[Selected], files: ProjectFiles) -> None:
        found = (entry for each in selected for entry in self._with_sources(each, files) if entry.requirement.url)
        for entry in dict.fromkeys(found):
            self.add_entry(replace(entry, via=None, constraint=True))

    def _with_sources(self, selected: Selected, files: ProjectFiles) -> Iterator[Entry]:
        """The entry, at the path or address that the project's settings give for its package."""
        entry, replaced = selected.entry, False
        for source in self._sources(files, entry.name):
            if not _applies(source, selected):
                continue
            if source.index:
                self._add_tie(entry.name, source, files)
                continue
            marker = marker_at(source.marker, entry.path)
            found = self._at_source(entry, source)
            if marker is None or marker == entry.requirement.marker:
                replaced = True
                yield found
            else:
                requirement = restricted(found.requirement, marker, entry.path)
                yield replace(found, requirement=requirement, via=None, constraint=True, override=False)
        if not replaced:
            yield entry

    def _at_source(self, entry: Entry, source: PackageSource) -> Entry:
        if source.path is None:
            return located(entry, source.address or "", self._folder)
        spelling = relative(source.path, self._folder)
        spelling = spelling if spelling.startswith(".") or Path(spelling).is_absolute() else f"./{spelling}"
        found = located(entry, spelling, self._folder, editable=source.editable and source.path.is_dir())
        return replace(found, named=False)

    def _is_listed_in_lock(self, name: str) -> bool:
        """Where a project asks for its own extras, some pip-compiles list its folder, or say that they omit it."""
        line = rf"(?m)^(?:\# )?{re.escape(canonicalize_name(name))}(?:\[.*\])?(?: @ file:|\s*$)"
        return self._tool == "pip-compile" and bool(name and re.search(line, self._inputs.conventions.lock_text))

    def _sources(self, files: ProjectFiles, name: str) -> list[PackageSource]:
        if name not in self._names_with_sources(files):
            return []
        from_uv = uv.sources_of(files, name) if self._inputs.conventions.uv_sources else []
        from_poetry = poetry.settings(files).sources.get(name, [])
        return from_poetry + [each for each in from_uv if self._follows_uv or each.index]

    def _names_with_sources(self, files: ProjectFiles) -> list[str]:
        if files.folder not in self._sourced:
            self._sourced[files.folder] = sorted({*uv.names_with_sources(files), *poetry.settings(files).sources})
        return self._sourced[files.folder]

    def _add_all_ties(self, files: ProjectFiles) -> None:
        for name in self._names_with_sources(files):
            for source in self._sources(files, name):
                if source.index and not (source.extra or source.group):
                    self._add_tie(name, source, files)

    def _add_tie(self, name: str, source: PackageSource, files: ProjectFiles) -> None:
        tie = Tie(name, source.index or "", marker_at(source.marker, files.folder / "pyproject.toml"))
        if tie not in self._inputs.ties:
            self._inputs.ties.append(tie)
            self._inputs.index_labels |= uv.settings(files).labels | poetry.settings(files).labels

    def _add_indexes(self, settings: ToolSettings) -> None:
        inputs = self._inputs
        extras = settings.extra_index_urls
        if inputs.index_url is None:
            inputs.index_url = settings.index_url
        elif settings.index_url and settings.index_url != inputs.index_url:
            extras = [*extras, settings.index_url]
        inputs.extra_index_urls += [each for each in extras if each not in inputs.extra_index_urls]
        inputs.find_links += [each for each in settings.find_links if each not in inputs.find_links]
        inputs.no_index |= settings.no_index
        inputs.index_labels |= settings.labels


def _applies(source: PackageSource, selected: Selected) -> bool:
    conditions = ((source.extra, selected.extra), (source.group, selected.group))
    return all(canonicalize_name(wanted) == canonicalize_name(actual or "") for wanted, actual in conditions if wanted)
