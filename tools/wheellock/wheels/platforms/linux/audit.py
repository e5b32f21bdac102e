"""The verdict on a wheel's ELF files."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from wheellock.core.platform import host_platform
from wheellock.wheels.binaries.elf import Elf, Libc, VersionNeed
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.model.places import location, way_to
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.linux.loader import LinkResolution, Need
from wheellock.wheels.platforms.linux.policy import Policy, libc_of, linux_platform, policies, policy_for

Trait = TypeVar("Trait", bound=str)

_REMOVED_FROM_PYTHON = re.compile(r"PyFPE_(?:jbuf|dummy|counter)|_?PyUnicodeUCS2_.*")
_OLDER_SYSTEM = "Build on an older system, such as that tag's manylinux image, or use a later tag."


class LinuxAudit:
    """
    The verdict on a wheel's Linux binaries.

    With ``bundling``, the verdict is on the wheel as it would be with this machine's libraries copied in.
    ``binaries`` are the loadable ELF files, without any for another platform that ``exclude`` names.
    """

    def __init__(
        self,
        scan: Scan,
        exclude: Sequence[str] = (),
        *,
        bundling: bool = False,
        wanted: Policy | None = None,
        lib_dirs: Sequence[Path] = (),
    ) -> None:
        self._exclude, self._bundling, self._lib_dirs = exclude, bundling, lib_dirs
        self._resolutions: dict[tuple[Libc, str, frozenset[str]], LinkResolution] = {}
        code = {name: elf for name, elf in scan.binaries_of(Elf).items() if elf.is_loadable}
        tags = (*scan.name.platforms, *(wanted.tags if wanted else ()))
        claimed = list(filter(None, map(linux_platform, tags)))
        self.arch = (
            _choose([each.arch for each in claimed], [elf.arch for elf in code.values()]) or host_platform().arch
        )
        libcs = [elf.libc or _libc_by_suffix(name) for name, elf in code.items() if elf.arch == self.arch]
        self.libc: Libc = _choose(list(map(libc_of, claimed)), libcs) or _host_libc()
        self.binaries = {
            name: elf
            for name, elf in code.items()
            if (elf.arch == self.arch and elf.libc in (self.libc, None)) or not is_excluded(name, exclude)
        }

    @property
    def earned_tag(self) -> str:
        if not self.binaries:
            return "any"
        return self.earned.tag if self.earned else f"linux_{self.arch}"

    @cached_property
    def earned(self) -> Policy | None:
        return next((policy for policy in self.candidates if self.meets(policy)), None)

    @property
    def candidates(self) -> tuple[Policy, ...]:
        """musl has no symbol versions, so nothing shows that a binary would run on less than the latest."""
        known = policies(self.libc, self.arch)
        return known[-1:] if self.libc == "musl" else known

    def causes(self, tag: str) -> list[WheelProblem]:
        """Why a Linux platform tag is false. Plain linux_x86_64 claims only an architecture."""
        if policy := policy_for(tag):
            return list(self.obstacles(policy))
        platform = linux_platform(tag)
        return list(self._foreign_files(tag, platform.arch, None)) if platform else []

    def faults(self, tags: Sequence[str]) -> Iterator[WheelProblem]:
        """All that is wrong with a wheel that has these tags."""
        # Where the most portable tag of a kind is true, so are the later ones.
        platforms = sorted((platform, tag) for tag in tags if (platform := linux_platform(tag)))
        lowest = {(platform.family, bool(platform.level)): tag for platform, tag in reversed(platforms)}
        yield from (cause for tag in lowest.values() for cause in self.causes(tag))
        if self.candidates and not any(platform.level for platform, _ in platforms):
            # Plain linux_x86_64 promises nothing of the system, but the wheel's own libraries must still be found.
            yield from (cause for cause in self.obstacles(self.candidates[-1]) if cause.code == "library-unreachable")

    def meets(self, policy: Policy) -> bool:
        return next(self.obstacles(policy), None) is None

    def obstacles(self, policy: Policy) -> Iterator[WheelProblem]:
        yield from self._foreign_files(policy.tag, policy.arch, policy.libc)
        for name, elf in self._native(policy).items():
            yield from self._too_demanding(name, elf, policy)
        resolution = self.resolution(policy)
        for name, elf in resolution.outside.items():
            yield from self._too_demanding(f"{name}, which would be bundled,", elf, policy)
        for need in resolution.needs:
            if cause := self._unmet(need, policy):
                yield cause

    def resolution(self, policy: Policy) -> LinkResolution:
        key = (policy.libc, policy.arch, policy.libraries)
        if key not in self._resolutions:
            self._resolutions[key] = LinkResolution(
                self._native(policy), policy, self._exclude, self._bundling, self._lib_dirs
            )
        return self._resolutions[key]

    def _native(self, policy: Policy) -> dict[str, Elf]:
        return {
            n: elf for n, elf in self.binaries.items() if elf.arch == policy.arch and elf.libc in (policy.libc, None)
        }

    def _foreign_files(self, tag: str, arch: str, libc: Libc | None) -> Iterator[WheelProblem]:
        for name, elf in self.binaries.items():
            excuse = f"If it is never loaded here, --exclude {posixpath.basename(name)}."
            fix = f"Build it for this platform or leave it out. {excuse}"
            if elf.arch != arch:
                built_for = elf.arch or "an unknown architecture"
                yield WheelProblem("wrong-architecture", name, f"{name} is built for {built_for}, not for {tag}", fix)
            elif libc and elf.libc not in (libc, None):
                yield WheelProblem(
                    "wrong-libc", name, f"{name} is linked against {elf.libc}, and {tag} means {libc}", fix
                )

    def _too_demanding(self, name: str, elf: Elf, policy: Policy) -> Iterator[WheelProblem]:
        refused = [need for need in elf.versions if not (policy.allows_version(need.version) or _from_loader(need))]
        for need in {need.version.partition("_")[0]: need for need in sorted(refused, key=_age)}.values():
            what = f"{need.symbol}@{need.version}" if need.symbol else need.version
            message = f"{name} needs {what} from {need.library}, which {policy.tag} does not have"
            yield WheelProblem("symbol-too-new", name, message, _OLDER_SYSTEM)
        for library in elf.needed:
            for symbol in sorted(policy.forbidden.get(library, frozenset()) & elf.undefined):
                message = f"{name} needs {symbol} from {library}, which not every {policy.tag} system has"
                yield WheelProblem(
                    "symbol-forbidden", name, message, "Do without it, link it statically, or use a later tag."
                )
        for symbol in sorted(filter(_REMOVED_FROM_PYTHON.fullmatch, elf.undefined)):
            message = f"{name} needs {symbol}, which only specially configured Pythons have"
            yield WheelProblem("symbol-forbidden", name, message, "Build it against a standard Python.")
        if elf.isa_level > 1:
            message = f"{name} needs the x86-64-v{elf.isa_level} instruction set (ISA level), which no tag promises"
            yield WheelProblem("isa-level", name, message, "Compile it with -march=x86-64.")

    def _unmet(self, need: Need, policy: Policy) -> WheelProblem | None:
        start, library = f"{need.file} needs {need.library}", posixpath.basename(need.library)
        if need.is_libpython:
            # An extension gets Python's symbols from the process that loads it; a program has no such source.
            if self._bundling and not (need.file in self.binaries and self.binaries[need.file].is_executable):
                return None
            fix = "Do not link against libpython; `wheellock rename` removes the link from libraries."
            return WheelProblem("links-libpython", need.file, f"{start}, which many Pythons do not have", fix)
        if need.source:
            return None
        if member := self._members_by_file_name.get(library):
            message = f"{start}, which is in the wheel as {member} but not on that file's search path"
            entry = way_to(posixpath.dirname(location(member)), location(need.file))
            fix = f"Link it with -Wl,-rpath,'{entry}'. A RUNPATH serves only the file that has it."
            return WheelProblem("library-unreachable", need.file, message, fix, need.library)
        if self._bundling:
            outside, remedy = "on this machine", "To bundle it, add --lib-dir with a folder that has it."
        else:
            outside, remedy = f"part of {policy.tag}", "Bundle it with `wheellock rename`."
        message = f"{start}, which is neither in the wheel nor {outside}"
        fix = f"{remedy} If users supply it, --exclude {library}."
        return WheelProblem("library-missing", need.file, message, fix, need.library)

    @cached_property
    def _members_by_file_name(self) -> dict[str, str]:
        return {posixpath.basename(name): name for name, elf in self.binaries.items() if elf.arch == self.arch}


def _choose(claimed: Sequence[Trait | None], found: Sequence[Trait | None]) -> Trait | None:
    """The claim that some binary bears out; else what most binaries say; else the first claim."""
    counts = Counter(filter(None, found))
    ranked = [*(each for each in claimed if each in counts), *(each for each, _ in counts.most_common()), *claimed]
    return next(filter(None, ranked), None)


def _libc_by_suffix(name: str) -> Libc | None:
    # Before Python 3.11, musl's extensions were named -linux-gnu too.
    if re.search(r"-linux-musl\w*\.so$", name):
        return "musl"
    return "glibc" if re.search(r"\.cpython-3(?!10)\d\d\w*-\w+-linux-gnu\w*\.so$", name) else None


def _host_libc() -> Libc:
    return "musl" if host_platform().system == "musllinux" else "glibc"


def _from_loader(need: VersionNeed) -> bool:
    return need.library.startswith(("ld-linux", "ld64.so."))


def _age(need: VersionNeed) -> list[float]:
    """A version with no number, such as GLIBC_PRIVATE, sorts as the newest."""
    return [int(number) for number in re.findall(r"\d{1,9}", need.version)] or [float("inf")]
