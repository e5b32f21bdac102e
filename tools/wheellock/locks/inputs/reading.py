"""Reads a family's sources, with the files that they include."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import expand, is_local, is_path, local_path
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError, UsageError
from wheellock.core.paths import normal, relative
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile
from wheellock.locks.inputs.entries import make_entry, unhashable
from wheellock.locks.inputs.lines import Line, logical_lines, refuse_merge_markers
from wheellock.locks.inputs.model import ALL, DEEPEST_INCLUDE, Inputs
from wheellock.locks.inputs.pyproject import Pyproject

_OPTION = re.compile(r"(--[\w-]+|-[a-zA-Z])[= ]*(.*)")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
_FLAGS = ("--no-index", "--pre", "--prefer-binary", "--require-hashes")


def read_inputs(root: Path, family: LockFamily, overlay: Plan | None = None) -> Inputs:
    """``overlay`` holds edits that are not on the disk yet. ``family`` must have no placeholders in its constraints."""
    reader = _Reader(root, overlay or Plan())
    paths = [normal(root / source) for source in family.sources]
    projects = [path for path in paths if path.suffix == ".toml"]
    if family.extras and not projects:
        raise UsageError(
            "usage", "extras need a pyproject.toml as the source", fix="Run `wheellock lock pyproject.toml`."
        )
    for path in paths:
        if path in projects:
            reader.inputs.entries += reader.pyproject(path).dependencies(family.extras)
        else:
            reader.requirements(path, constraint=False)
    for group in family.groups:
        reader.inputs.entries += reader.pyproject([*projects, root / "pyproject.toml"][0]).group(group)
    for name in family.constraints:
        reader.requirements(normal(root / name), constraint=True)
    return reader.inputs


class _Reader:
    def __init__(self, root: Path, overlay: Plan) -> None:
        self.inputs = Inputs()
        self._root, self._overlay = root, overlay
        self._open: list[Path] = []
        self._done: set[tuple[Path, bool]] = set()

    def pyproject(self, path: Path) -> Pyproject:
        return Pyproject(self._file(path), self._root)

    def requirements(self, path: Path, *, constraint: bool) -> None:
        if (path, constraint) in self._done:
            return
        if path.name in ("setup.py", "setup.cfg"):
            fix = "List the dependencies in a requirements file or in pyproject.toml."
            raise UsageError("usage", "this is not a source that wheellock reads", path, fix=fix)
        file = self._file(path)
        via = f"{'-c' if constraint else '-r'} {relative(path, self._root)}"
        self._open.append(path)
        for line in logical_lines(file):
            if line.text.startswith("-"):
                self._options(path, line, constraint)
                continue
            text, options = line.split_options()
            entry = make_entry(text, self._root, path, line.number)
            hashes = frozenset(_hashes(options, path, line))
            self.inputs.entries.append(
                replace(entry, via=via, span=line.span(len(text)), constraint=constraint, hashes=hashes)
            )
        self._done.add((self._open.pop(), constraint))

    def _file(self, path: Path) -> TextFile:
        if not (self._open or self._exists(path)):
            fix = "Create it, or name the source: `wheellock lock FILE`, or `source` in the settings."
            raise UsageError("missing-input", "there is no such file", path, fix=fix)
        file = self._overlay.read(path)
        refuse_merge_markers(file, "Finish the merge, then lock again.")
        return file

    def _exists(self, path: Path) -> bool:
        return os.path.exists(path) or self._overlay.get(path) is not None

    def _options(self, path: Path, line: Line, constraint: bool) -> None:
        first, others = line.split_options()
        for text in (first, *(f"--{other}" for other in others)):
            match = _OPTION.fullmatch(text)
            option, value = (_SHORT.get(match[1], match[1]), match[2].strip("\"'")) if match else (text, "")
            if bool(value) == (option in _FLAGS) or not self._option(option, value, path, line.number, constraint):
                message = f"{option[:80]} is not an option for a requirements file, or its value is wrong"
                raise InputError("invalid-option", message, path, line.number, "docs/locks.md lists the options.")

    def _option(self, option: str, value: str, path: Path, line: int, constraint: bool) -> bool:
        inputs = self.inputs
        match option:
            case "--requirement" | "--constraint":
                self._include(value, path, line, constraint or option == "--constraint")
            case "--editable":
                raise unhashable("an editable requirement", path, line)
            case "--index-url":
                # A lock used as constraints repeats the input's line, but without its password.
                inputs.index_url = (constraint and inputs.index_url) or self._location(value, path)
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
            case _:
                return option in ("--require-hashes", "--use-feature")
        return True

    def _include(self, name: str, path: Path, line: int, constraint: bool) -> None:
        name = expand(name, secret=False)
        included = normal(path.parent / local_path(name))
        if not is_local(name):
            message, fix = "a file that is included by URL could change unseen", "Keep a copy in the project."
            raise InputError("remote-include", message, path, line, fix)
        if not self._exists(included):
            fix = "Correct the path, which starts from this file's folder."
            raise InputError("missing-file", f"there is no file {name}", path, line, fix)
        if included in self._open:
            chain = " -> ".join(relative(each, self._root) for each in (*self._open, included))
            raise InputError("include-cycle", f"the includes form a cycle: {chain}", path, line, "Remove this line.")
        if len(self._open) >= DEEPEST_INCLUDE:
            message = f"includes are nested deeper than the limit of {DEEPEST_INCLUDE}"
            raise InputError("too-deep", message, path, line, "Include the files from the top one.")
        self.requirements(included, constraint=constraint)

    def _location(self, value: str, path: Path) -> str:
        """As in pip, a folder is looked for beside the file first."""
        if not is_path(value):
            return value
        beside = path.parent / local_path(value)
        return str(normal(beside if os.path.exists(beside) else self._root / local_path(value)))


def _hashes(options: Iterable[str], path: Path, line: Line) -> Iterable[str]:
    for option in options:
        if match := re.fullmatch(r"hash[= ]+sha256:([0-9a-fA-F]{64})", option):
            yield match[1].lower()
        elif not option.startswith("config-settings"):
            fix = "A requirement may be followed by --hash=sha256: and 64 hexadecimal digits."
            raise InputError("invalid-option", f"--{option[:80]} cannot be used here", path, line.number, fix)


def _choose_format(value: str, chosen: set[str], other: set[str]) -> None:
    for name in filter(None, map(str.strip, value.split(","))):
        if name in (ALL, ":none:"):
            chosen.clear()
        if name == ALL:
            other.clear()
        if name != ":none:":
            chosen.add(canonicalize_name(name))
            other.discard(canonicalize_name(name))
