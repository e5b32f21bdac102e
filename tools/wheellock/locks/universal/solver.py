"""Has uv choose versions and markers, from an index that shows it each release's metadata and nothing else."""

import re
import sys
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.requirements import plain
from wheellock.index.gateway import ServedFile
from wheellock.index.metadata import Metadata
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.request import Request
from wheellock.locks.universal.catalog import Candidate, Catalog
from wheellock.locks.universal.rules import UniversalRules
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv

_ANY = "py3-none-any"
_LINE = re.compile(
    r"""
    ^(?P<name>[\w.-]+) (?:\[(?P<extras>.*?)\])?
    (?: ===?(?P<version>\S+) | \ @\ (?P<url>\S+) )
    (?:\ ;\ (?P<marker>.*?))?
    (?:\ +\#\ via\ (?P<via>.*?))? \ *$
    """,
    re.VERBOSE | re.MULTILINE,
)


class Solver:
    """Runs `uv pip compile --universal` for one lock."""

    def __init__(self, request: Request, rules: UniversalRules, catalog: Catalog) -> None:
        self._request, self._rules, self._catalog = request, rules, catalog

    def solve(self, preferences: Sequence[Pin], among: Mapping[str, Collection[Version]] | None = None) -> list[Pin]:
        """
        The lines that uv would write, with only packages in ``via``. Raises InputError if there is no solution.
        ``among`` holds the only versions to consider, where they are known to be enough.
        """
        index = _MetadataIndex(self._catalog, among, real_tags=bool(self._rules.required_environments))
        with tempfile.TemporaryDirectory(prefix="wheellock-") as name:
            folder = Path(name).resolve()
            addresses = self._write_inputs(folder, index)
            lock = [_with_marker(str(pin), pin.marker) for pin in preferences if not pin.url]
            (folder / "lock.txt").write_text("\n".join(lock), "utf-8")
            with self._catalog.index.gateway.mount(index) as mount:
                done = run_uv(["pip", "compile", *self._options()], cwd=folder, env=mount.variables)
            if not done.ok:
                raise self._failure(done, addresses)
            return [_pin(line, addresses) for line in _LINE.finditer((folder / "lock.txt").read_text("utf-8"))]

    def _options(self) -> Iterator[str]:
        request, rules = self._request, self._rules
        yield from ("wanted.in", "-c", "constraints.in", "--overrides", "overrides.in", "-o", "lock.txt")
        yield from ("--config-file", "uv.toml", "--cache-dir", "cache", "--python", sys.executable)
        yield from ("--universal", "--python-version", f"{request.target.python.dotted}.{rules.oldest_patch}")
        yield from ("--resolution", request.rules.resolution, "--fork-strategy", rules.fork_strategy)
        yield from ("--quiet", "--no-header", "--annotation-style", "line")
        if rules.keep_extras:
            yield "--no-strip-extras"
        if request.inputs.pre:
            yield "--prerelease=allow"

    def _write_inputs(self, folder: Path, index: "_MetadataIndex") -> dict[str, Candidate]:
        """An entry with an address gets an empty wheel to stand in for it. Returns what each such address is for."""
        addresses: dict[Candidate, str] = {}

        def line(entry: Entry) -> str:
            text = f"{entry.name}{entry.requirement.specifier}" if entry.constraint else plain(entry.requirement)
            if entry.requirement.url:
                candidate = self._catalog.at_address(entry)
                if candidate not in addresses:
                    self._catalog.metadata(candidate)
                    addresses[candidate] = index.write_wheel(candidate, folder / str(len(addresses))).as_uri()
                text += f" @ {addresses[candidate]}"
            return _with_marker(text, entry.requirement.marker)

        files: dict[str, list[str]] = {"wanted.in": [], "constraints.in": [], "overrides.in": []}
        for entry in *self._request.inputs.entries, *self._request.upgrade.limits:
            kind = "overrides.in" if entry.override else "constraints.in" if entry.constraint else "wanted.in"
            files[kind].append(line(entry))
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines), "utf-8")
        # uv takes these from a project's file alone. An array of strings is the same in JSON and in TOML.
        rules = self._rules
        settings = {"environments": rules.environments, "required-environments": rules.required_environments}
        keys = [f"{key} = {msgspec.json.encode(markers).decode()}" for key, markers in settings.items() if markers]
        (folder / "uv.toml").write_text("\n".join(keys), "utf-8")
        return {address: candidate for candidate, address in addresses.items()}

    def _failure(self, done: Completed, addresses: Mapping[str, Candidate]) -> Exception:
        output = done.stderr
        for address, candidate in addresses.items():
            output = output.replace(address, candidate.url or "")
        found = re.search(r"((?:No solution found|Requirements contain conflicting).*?)(?:hint:|\Z)", output, re.DOTALL)
        if not found:
            return CannotRunError("resolver-failed", "uv failed: " + "\n".join(output.splitlines()[-8:]))
        explanation = "\n".join(line.strip(" ╰─▶") for line in found[1].strip().splitlines())
        message = f"cannot lock for Python {self._request.target.python.dotted} and up:\n{explanation}"
        fix = "Loosen one of these, or limit it with a marker, such as `; python_version >= '3.12'`."
        return InputError("conflict", message, self._request.path, fix=fix)


class _MetadataIndex:
    """
    Lists each release as a wheel whose metadata is served beside it, so that uv downloads and builds nothing.
    A release that only a build can tell about shows no dependencies until it has been chosen and built.
    """

    def __init__(self, catalog: Catalog, among: Mapping[str, Collection[Version]] | None, *, real_tags: bool) -> None:
        self._catalog, self._among, self._real_tags = catalog, among, real_tags
        self._listed: dict[str, Candidate] = {}

    def files(self, name: str) -> list[ServedFile]:
        if self._among is not None and name in self._among:
            found = (self._catalog.candidate(name, version) for version in self._among[name])
            candidates = [candidate for candidate in found if candidate]
        else:
            candidates = list(self._catalog.candidates(name))
        # uv forks where `2.0+cpu` has wheels for fewer platforms than `2.0`.
        real_tags = self._real_tags or any(candidate.version.local for candidate in candidates)
        served = []
        for candidate in candidates:
            first = candidate.files[0]
            wheels_only = real_tags and all(file.is_wheel for file in candidate.files)
            for filename in [file.filename for file in candidate.files] if wheels_only else [_wheel_name(candidate)]:
                self._listed[filename] = candidate
                served.append(ServedFile(filename, first.requires_python, has_metadata=True, yanked=bool(first.yanked)))
        return served

    def metadata(self, name: str, filename: str) -> bytes:
        return self._render(self._listed[filename])

    def content(self, name: str, filename: str) -> bytes:
        """uv falls back on the file if it cannot read the metadata, and then passes the release over."""
        return b""

    def write_wheel(self, candidate: Candidate, folder: Path) -> Path:
        folder.mkdir()
        path = folder / _wheel_name(candidate)
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{path.name.removesuffix(f'-{_ANY}.whl')}.dist-info/METADATA", self._render(candidate))
        return path

    def _render(self, candidate: Candidate) -> bytes:
        stated = self._catalog.stated(candidate) or Metadata()
        # A dependency by URL is met by the input's own line for it, or refused later: uv must not fetch it.
        requires = tuple(re.sub(r"^([^;@]*)@\s*\S+?(?=;?\s|$)", r"\1", text) for text in stated.requires)
        return replace(stated, name=candidate.name, version=str(candidate.version), requires=requires).render()


def _wheel_name(candidate: Candidate) -> str:
    return f"{candidate.name.replace('-', '_')}-{candidate.version}-{_ANY}.whl"


def _with_marker(text: str, marker: object) -> str:
    return f"{text} ; {marker}" if marker else text


def _pin(line: re.Match[str], addresses: Mapping[str, Candidate]) -> Pin:
    pin = addresses[line["url"]].pin if line["url"] else Pin(canonicalize_name(line["name"]), Version(line["version"]))
    extras = frozenset(re.findall(r"[\w.-]+", line["extras"] or ""))
    via = tuple(each for each in (line["via"] or "").split(", ") if each and " " not in each)
    return replace(pin, marker=line["marker"], extras=extras, via=via)
