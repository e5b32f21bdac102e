"""Whether each Python that the tags admit can import the extension modules."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from wheellock.core.python import Python
from wheellock.core.wording import few
from wheellock.wheels.binaries.pe import PYTHON_DLL, Pe
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.pythons import abi_of, admitted_pythons
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.audits import system_of
from wheellock.wheels.platforms.linux.policy import linux_platform
from wheellock.wheels.verify.checks.platform import false_claims
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

_C_API = re.compile(r"_?Py[A-Z_]\w*")
_FOR_ONE_PYTHON = re.compile(r"\.(?:cpython-|cp)3\d")
# How CPython spells an architecture, where that is not as tags do.
_TRIPLETS = {"i686": "i386", "armv7l": "arm", "ppc64le": "powerpc64le", "ppc64": "powerpc64"}
_FIRST_TO_NAME_PLATFORM, _FIRST_TO_NAME_MUSL = (3, 5), (3, 11)
_LISTED_SYMBOLS = 10


@rule(
    "extension-suffix",
    ERROR,
    "An extension is named for another Python or platform than the tags, so it is not found. A warning where "
    "the module has another file that is, or a word before the right suffix marks one of several builds.",
    "Build each wheel with its own Python in a clean tree. Where you cross-compile, set the target's EXT_SUFFIX.",
)
def suffixes(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    variants = defaultdict(list)
    for member in sorted(wheel.extensions):
        folder, name = posixpath.split(member)
        variants[folder, name.partition(".")[0]].append(member)
    targets = _targets(wheel) if variants else []
    if not targets:
        return
    for members in variants.values():
        unserved = next((target for target in targets if not any(_is_found(m, *target) for m in members)), None)
        used = [member for member in members if any(_is_found(member, *target) for target in targets)]
        python, tag = unserved or targets[0]
        is_chosen_by_package = len(members) > 1 and all(_is_found(_without_infix(m), python, tag) for m in members)
        # A wheel for many Pythons may hold a build for each that exists so far.
        has_other_builds = not unserved or len(used) > 1
        tolerable = has_other_builds or is_chosen_by_package or wheel.has_fallback(members[0])
        unfound = members if unserved else [member for member in members if member not in used]
        for member in unfound:
            yield defect(f"{member} has a suffix that Python {python} on {tag} does not look for", member, tolerable)


@rule(
    "extension-init",
    WARNING,
    "An extension has the init function of another module, so it cannot be imported under its own name.",
    "Give the file and its PyInit function the same name.",
)
def init_functions(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for member in sorted(wheel.extensions & wheel.code.keys()):
        folder, name = posixpath.split(member)
        module = posixpath.basename(folder) if name.startswith("__init__.") else name.partition(".")[0]
        found = sorted(each for each in wheel.code[member].python_exports if each.startswith("PyInit_"))
        if found and module.isascii() and f"PyInit_{module}" not in found:
            yield defect(f"{member} defines {found[0]}, and importing it needs PyInit_{module}", member)


@rule(
    "python-dll",
    ERROR,
    "A Windows extension links the DLL of another Python than the tag's, or of one Python under abi3.",
    "Build with the tag's Python. For abi3, define Py_LIMITED_API, which links python3.dll.",
)
def python_dlls(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    extensions = {member: pe for member, pe in wheel.scan.binaries_of(Pe).items() if member in wheel.extensions}
    targets = _targets(wheel) if extensions else []
    for member, pe in extensions.items():
        loaders = [python for python, tag in targets if _is_found(member, python, tag)]
        for dll in filter(PYTHON_DLL.fullmatch, pe.needed):
            if python := next((each for each in loaders if dll.lower() not in _dlls_of(each)), None):
                yield defect(f"{member} links {dll}, which Python {python} does not have", member)


@rule(
    "abi3",
    ERROR,
    "A binary in an abi3 wheel uses a symbol outside the stable ABI, or one that joined it after the tag's Python.",
    "Define Py_LIMITED_API as the oldest Python that you support, and tag the wheel for that Python.",
)
def stable_abi(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    oldest = next(admitted_pythons(wheel), None)
    if not (oldest and any(abi.startswith("abi3") for abi in wheel.name.abis)):
        return
    from abi3info import DATAS, FUNCTIONS  # type: ignore[import-untyped]

    stable = {item.symbol.name: item.added for item in FUNCTIONS.values()}
    stable |= {item.symbol.name: item.added for item in DATAS.values()}
    own = {symbol for facts in wheel.code.values() for symbol in facts.python_exports}
    # Names of this form may also come from a library that another wheel brings.
    unsure = {cause.member for cause in false_claims(wheel) if cause.code == "library-missing"}
    for member, facts in wheel.code.items():
        if _FOR_ONE_PYTHON.search(member):
            continue
        symbols = sorted(filter(_C_API.fullmatch, facts.python_imports - own))
        if outside := [symbol for symbol in symbols if symbol not in stable]:
            message = f"{member} uses {few(outside, _LISTED_SYMBOLS)}, outside the stable ABI (abi3)"
            yield defect(message, member, tolerable=member in unsure)
        added = {symbol: stable[symbol] for symbol in symbols if symbol in stable}
        if late := [f"{symbol} ({since})" for symbol, since in added.items() if since.minor > oldest.minor]:
            named = few(late, _LISTED_SYMBOLS)
            yield defect(f"{member} uses {named}, not yet in the stable ABI (abi3) of Python {oldest}", member)


def _targets(wheel: AuditedWheel) -> list[tuple[Python, str]]:
    """Each Python with each platform tag. A free-threaded one counts only if a tag names it, as py3-none does not."""
    named = any(abi.endswith("t") for abi in wheel.name.abis)
    tags = [tag for tag in wheel.name.platforms if system_of(tag) in ("macOS", "Windows") or linux_platform(tag)]
    pythons = (python for python in admitted_pythons(wheel) if python.version >= _FIRST_TO_NAME_PLATFORM)
    return [(python, tag) for python in pythons if named or not python.free_threaded for tag in tags]


def _is_found(member: str, python: Python, tag: str) -> bool:
    return posixpath.basename(member).partition(".")[2] in _suffixes(python, tag)


def _without_infix(member: str) -> str:
    """MPI.openmpi.abi3.so becomes MPI.abi3.so."""
    return re.sub(r"\.[^./]+(?=\.[^./]+\.\w+$)", "", member)


@cache
def _suffixes(python: Python, tag: str) -> set[str]:
    """What the import system tries after a module's name."""
    if system_of(tag) == "Windows":
        return {"pyd", f"{python.abi}-{tag}.pyd"}
    stable = ["abi3t"] if python.free_threaded else ["abi3", "abi3t"]
    own = f"cpython-{abi_of(python).removeprefix('cp')}"
    named = {f"{abi}-{triplet}.so" for abi in (own, *stable) for triplet in _triplets(python, tag)}
    return {"so", *(f"{abi}.so" for abi in stable), *named}


def _triplets(python: Python, tag: str) -> list[str]:
    """The spellings of the platform in a suffix."""
    if not (platform := linux_platform(tag)):
        return ["darwin"]
    libc = "musl" if platform.system == "musllinux" else "gnu"
    either = not platform.level or (libc == "musl" and python.version < _FIRST_TO_NAME_MUSL)
    arch = _TRIPLETS.get(platform.arch, platform.arch)
    libcs, abi = ("gnu", "musl") if either else (libc,), "eabihf" if arch == "arm" else ""
    return [f"{arch}-linux-{each}{abi}" for each in libcs]


def _dlls_of(python: Python) -> tuple[str, ...]:
    return f"python{python.abi.removeprefix('cp')}.dll", "python3.dll", "python3t.dll"
