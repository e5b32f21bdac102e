"""Has `uv pip compile --universal` choose versions and markers."""

import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.requirements import plain
from wheellock.core.wording import listing
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.request import Request
from wheellock.locks.resolve.search.conflicts import shortened
from wheellock.locks.resolve.search.resolvers import uv_conflict
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Candidate, Catalog
from wheellock.locks.universal.search.graph import UniversalGraph
from wheellock.locks.universal.search.standins import Shortlist, UniversalStandIns
from wheellock.locks.universal.search.walking import walk
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv

_ATTEMPTS_WITH_SHORTLIST = 3
_LINE = re.compile(
    r"""
    ^(?P<name>[\w.-]+) (?:\[(?P<extras>.*?)\])?
    (?: ===?(?P<version>\S+) | \ @\ (?P<url>\S+) )
    (?:\ ;\ (?P<marker>.*?))?
    (?:\ +\#\ via\ (?P<via>.*?))? \ *$
    """,
    re.VERBOSE | re.MULTILINE,
)


def solve(
    catalog: Catalog,
    rules: UniversalRules,
    preferences: Sequence[Pin],
    first_walk: UniversalGraph,
    markers: Sequence[str | None],
) -> tuple[list[Pin], UniversalGraph]:
    """
    The lines that uv would write, with only packages in ``via``, and their graph, which is exact for ``markers`` too.
    Raises InputError if there is no solution.
    """
    # With no dispute, uv has little but markers to work out.
    shortlist = Shortlist(_versions_in_play(catalog, preferences, first_walk), is_enough=not first_walk.disputed)
    for attempt in count(1):
        stand_ins, known = UniversalStandIns(catalog, rules, shortlist), len(catalog.learned)
        try:
            solved = _compile(catalog, rules, preferences, stand_ins)
        except InputError:
            if not shortlist.versions:
                raise
            shortlist = Shortlist()
            continue
        if not stand_ins.misled(solved):
            graph = walk(catalog, rules, solved, markers)
            # Unless a build has told of dependencies that uv did not see.
            if len(catalog.learned) == known:
                break
        shortlist = stand_ins.widened() if attempt < _ATTEMPTS_WITH_SHORTLIST else Shortlist()
    if graph.disputed:
        message = f"uv chose versions of {listing(sorted(graph.disputed))} that do not meet the requirements"
        raise CannotRunError("resolver-failed", message, fix="Lock each target by itself, with --no-universal.")
    return solved, graph


def _versions_in_play(catalog: Catalog, preferences: Sequence[Pin], graph: UniversalGraph) -> dict[str, set[Version]]:
    versions: dict[str, set[Version]] = {}
    for pin in *preferences, *(candidate.pin for candidate in graph.nodes):
        if pin.version and not pin.url:
            versions.setdefault(pin.name, set()).add(pin.version)
    # A newer release that was passed over for its Requires-Python still makes uv fork.
    for guess in graph.guessed:
        versions[guess.name].update(takewhile(guess.version.__lt__, catalog.index.project(guess.name).releases))
    return versions


def _compile(
    catalog: Catalog, rules: UniversalRules, preferences: Sequence[Pin], stand_ins: UniversalStandIns
) -> list[Pin]:
    with tempfile.TemporaryDirectory(prefix="wheellock-") as name:
        folder = Path(name).resolve()
        addresses = _write_inputs(folder, catalog, stand_ins)
        variables = _write_settings(folder, rules)
        lock = folder / "lock.txt"
        lock.write_text("".join(_line(str(pin), pin.marker) for pin in preferences if not pin.url), "utf-8")
        with catalog.index.gateway.mount(stand_ins) as mount:
            done = run_uv([*_arguments(catalog.request, rules)], cwd=folder, env=variables | mount.variables)
        if not done.ok:
            raise _conflict(done, catalog.request, addresses)
        return [_pin(line, addresses) for line in _LINE.finditer(lock.read_text("utf-8"))]


def _arguments(request: Request, rules: UniversalRules) -> Iterator[str]:
    yield from ("pip", "compile", "wanted.in", "-c", "constraints.in", "--overrides", "overrides.in", "-o", "lock.txt")
    yield from ("--universal", "--python-version", f"{request.target.python.dotted}.{rules.oldest_patch}")
    yield from ("--resolution", request.rules.resolution, "--fork-strategy", rules.fork_strategy)
    yield from ("--quiet", "--no-header", "--annotation-style", "line", "--python", sys.executable)
    if rules.keep_extras:
        yield "--no-strip-extras"
    if request.inputs.pre:
        yield "--prerelease=allow"


def _write_inputs(folder: Path, catalog: Catalog, stand_ins: UniversalStandIns) -> dict[str, Candidate]:
    """Returns the releases that the input names by address, by the address that uv is given for each."""
    request, addresses = catalog.request, dict[Candidate, str]()
    files = {"wanted.in": "", "constraints.in": "", "overrides.in": ""}
    for entry in *request.inputs.entries, *request.upgrade.limits:
        text = f"{entry.name}{entry.requirement.specifier}" if entry.constraint else plain(entry.requirement)
        if entry.requirement.url:
            if (candidate := catalog.at_address(entry)) not in addresses:
                addresses[candidate] = stand_ins.write(candidate, folder / str(len(addresses))).as_uri()
            text += f" @ {addresses[candidate]}"
        name = "overrides.in" if entry.override else "constraints.in" if entry.constraint else "wanted.in"
        files[name] += _line(text, entry.requirement.marker)
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    return {address: candidate for candidate, address in addresses.items()}


def _write_settings(folder: Path, rules: UniversalRules) -> dict[str, str]:
    """uv takes these from a pyproject.toml alone. Returns the variables that make it read that file and no other."""
    settings = {"environments": rules.environments, "required-environments": rules.required_environments}
    # An array of strings is the same in JSON and in TOML.
    lines = [f"{key} = {msgspec.json.encode(markers).decode()}\n" for key, markers in settings.items() if markers]
    if not lines:
        return {}
    (folder / "pyproject.toml").write_text("".join(["[tool.uv]\n", *lines]), "utf-8")
    return {"UV_NO_CONFIG": "0", "UV_NO_SYSTEM_CONFIG": "1", "XDG_CONFIG_HOME": str(folder), "APPDATA": str(folder)}


def _line(requirement: str, marker: object) -> str:
    return f"{requirement} ; {marker}\n" if marker else f"{requirement}\n"


def _pin(line: re.Match[str], addresses: Mapping[str, Candidate]) -> Pin:
    pin = addresses[line["url"]].pin if line["url"] else Pin(canonicalize_name(line["name"]), Version(line["version"]))
    extras = frozenset(re.findall(r"[\w.-]+", line["extras"] or ""))
    via = tuple(each for each in (line["via"] or "").split(", ") if each and " " not in each)
    return replace(pin, marker=line["marker"], extras=extras, via=via)


def _conflict(done: Completed, request: Request, addresses: Mapping[str, Candidate]) -> InputError:
    explanation = shortened(uv_conflict(done))
    for address, candidate in addresses.items():
        explanation = explanation.replace(address, candidate.pin.url or "")
    split = re.search(r"for split \(markers: ([^\n]*?)\):?$", done.stderr, re.MULTILINE)
    where = f"where {split[1]}" if split else f"for every platform and Python from {request.target.python.dotted}"
    fix = "Loosen one of these, or limit it with a marker, such as `; python_version >= '3.12'`."
    return InputError("conflict", f"cannot lock {where}:\n{explanation}", request.path, fix=fix)
