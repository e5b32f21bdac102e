"""The verdict on a wheel's Mach-O files."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from wheellock.core.wording import listing
from wheellock.wheels.binaries.macho import MachO, Slice
from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.binaries.roles import is_extension, without_variants
from wheellock.wheels.model.places import expanded, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan

MACOS_TAG = re.compile(r"macosx_(\d+)_(\d+)_(\w+)")
# The most portable first.
ARCHITECTURES = {
    "universal2": ("x86_64", "arm64"),
    "universal": ("x86_64", "i386", "ppc", "ppc64"),
    "fat3": ("x86_64", "i386", "ppc"),
    "intel": ("x86_64", "i386"),
    "fat64": ("x86_64", "ppc64"),
    "fat": ("i386", "ppc"),
    **{arch: (arch,) for arch in ("x86_64", "arm64", "i386", "ppc64", "ppc")},
}
_FIRST_WITH_ARM64 = (11, 0)
# For a binary too old to say what it needs.
_ASSUMED_MINIMUM = (10, 9)
SYSTEM_FOLDERS = ("/usr/lib/", "/System/Library/")
# A search path that names /usr/lib proves nothing, so there the library itself must be one that macOS has.
_PART_OF_MACOS = re.compile(
    r"""
    /System/Library/
    | /usr/lib/swift/libswift
    | /usr/lib/lib
      (?: System | archive | bz2 | c | c\+\+ | c\+\+abi | charset | compression | cups | curl | dl | edit | expat
        | exslt | ffi | form | iconv | icucore | lzma | m | menu | ncurses | objc | pam | panel | pcap | pthread
        | resolv | sasl2 | sqlite3 | tidy | util | xar | xml2 | xslt | z )
      \. [\w.]* dylib $
    """,
    re.VERBOSE,
)
PYTHON_LIBRARY = re.compile(r".*(?:Python\w*\.framework/.*|libpython\d[^/]*\.dylib)")

Version = tuple[int, ...]


class MacosAudit:
    """The verdict on a wheel for macOS. ``binaries`` are the Mach-O files that its tags' machines would load."""

    def __init__(self, scan: Scan, exclude: Sequence[str] = ()) -> None:
        self._scan, self._exclude = scan, exclude
        found = scan.binaries_of(MachO)
        self._claimed = claimed = {arch for tag in scan.name.platforms for arch in claim_of(tag)[1]}
        suited = {name for name, macho in found.items() if claimed and claimed <= macos_slices(macho).keys()}
        needed = (library for macho in found.values() for library in macho.needed)
        self.binaries = {
            name: macho
            for name, macho in without_variants(found, needed, suited).items()
            if name in suited or not is_excluded(name, exclude)
        }

    @property
    def earned_tag(self) -> str | None:
        """None where the binaries have no architecture in common."""
        if not self.binaries:
            return "any"
        slices = [macos_slices(macho) for macho in self.binaries.values()]
        for label, archs in ARCHITECTURES.items():
            if all(arch in each for each in slices for arch in archs):
                needs = {arch: as_in_tags(max(each[arch].minimum_os for each in slices)) for arch in archs}
                if "arm64" in needs and needs["arm64"] <= _FIRST_WITH_ARM64:
                    # It then runs on every arm64 Mac, so only the other half can set the version.
                    needs["arm64"] = _FIRST_WITH_ARM64 if label == "arm64" else ()
                major, minor = max(needs.values()) or _ASSUMED_MINIMUM
                return f"macosx_{major}_{minor}_{label}"
        return None

    def causes(self, tag: str) -> list[WheelProblem]:
        """Why a macOS platform tag is false. Libraries are another matter: no tag would mend those."""
        return [cause for name in self.binaries for cause in self._shortfalls(name, tag)]

    def faults(self, tags: Sequence[str]) -> list[WheelProblem]:
        """All that is wrong with a wheel that has these tags."""
        return [*(cause for tag in tags for cause in self.causes(tag)), *self.missing_libraries()]

    def missing_libraries(self) -> list[WheelProblem]:
        archs = sorted(self._claimed or {arch for macho in self.binaries.values() for arch in macos_slices(macho)})
        return list(dict.fromkeys(cause for arch in archs for cause in self._unresolved(arch)))

    def _shortfalls(self, name: str, tag: str) -> Iterator[WheelProblem]:
        (version, archs), slices = claim_of(tag), macos_slices(self.binaries[name])
        if lacking := [arch for arch in archs if arch not in slices]:
            built_for = listing(slices) or "iOS"
            message = f"{name} has no {listing(lacking, 'or')} code for {tag}; it is built for {built_for}"
            fix = "Build it for each architecture of the tag, or let `wheellock rename` give the tag that it earns."
            yield WheelProblem("wrong-architecture", name, message, fix)
        for arch in (arch for arch in archs if arch in slices):
            promised = max(version, _FIRST_WITH_ARM64) if arch == "arm64" else version
            if as_in_tags(needs := slices[arch].minimum_os) > promised:
                message = f"{name} needs macOS {needs[0]}.{needs[1]} on {arch}, which is newer than {tag} allows"
                fix = "Build it and its libraries with a lower MACOSX_DEPLOYMENT_TARGET, or run `wheellock rename`."
                yield WheelProblem("macos-too-new", name, message, fix)

    def _unresolved(self, arch: str) -> Iterator[WheelProblem]:
        slices = {name: found for name, macho in self.binaries.items() if (found := macos_slices(macho).get(arch))}
        places = {location(name) for name in self._scan.binaries_of(MachO)}
        by_file_name = {posixpath.basename(name): name for name in slices}
        for name, rpaths in self._search_paths(slices).items():
            for library in slices[name].needed:
                if library.startswith("@rpath/"):
                    tried = expanded([f"{folder}/{library.removeprefix('@rpath/')}" for folder in rpaths], "/")
                    supplied = any(map(is_system_library, tried))
                else:
                    tried, supplied = _places([library], name, slices[name]), library.startswith(SYSTEM_FOLDERS)
                if not (supplied or places.intersection(tried) or is_excluded(library, self._exclude)):
                    yield self._unmet(name, library, by_file_name.get(posixpath.basename(library)))

    def _search_paths(self, slices: dict[str, Slice]) -> dict[str, set[str]]:
        """Each file's own folders for @rpath, and those that a library gets from all that load it."""
        paths = {name: set(_places(each.rpaths, name, each)) for name, each in slices.items()}
        libraries = {posixpath.basename(name): name for name in slices if not is_extension(name, self.binaries[name])}
        pending = list(slices)
        while pending:
            loader = pending.pop()
            for needed in slices[loader].needed:
                if (name := libraries.get(posixpath.basename(needed))) and not paths[loader] <= paths[name]:
                    paths[name] |= paths[loader]
                    pending.append(name)
        return paths

    def _unmet(self, name: str, library: str, member: str | None) -> WheelProblem:
        start = f"{name} needs {library}"
        if member:
            message = f"{start}, which is in the wheel as {member} but not where that name leads"
            fix = "Link it by @loader_path, or give the file that needs it a search path that starts there."
            return WheelProblem("library-unreachable", name, message, fix, library)
        if PYTHON_LIBRARY.fullmatch(library):
            message = f"{start}, which ties it to one installation of Python"
            return WheelProblem("links-libpython", name, message, "Link with -undefined dynamic_lookup, not to Python.")
        file_name = posixpath.basename(library)
        fix = f"Bundle it with `wheellock rename --lib-dir DIR`. If users supply it, --exclude {file_name}."
        message = f"{start}, which is neither in the wheel nor part of macOS"
        return WheelProblem("library-missing", name, message, fix, library)


def is_system_library(place: str) -> bool:
    """Whether macOS has a library at the place that a search path leads to."""
    return _PART_OF_MACOS.match(place) is not None


def claim_of(tag: str) -> tuple[Version, tuple[str, ...]]:
    """The version and the architectures of a tag; none for the tag of another system."""
    if not (match := MACOS_TAG.fullmatch(tag)):
        return (), ()
    return as_in_tags((int(match[1]), int(match[2]))), ARCHITECTURES.get(match[3], (match[3],))


def as_in_tags(version: Version) -> Version:
    """From macOS 11, which also goes by 10.16, installers know only the major version."""
    return (max(version[0], 11), 0) if version >= (10, 16) else version


def macos_slices(macho: MachO) -> dict[str, Slice]:
    return {each.arch: each for each in macho.slices if each.for_macos}


def _places(paths: Sequence[str], member: str, owner: Slice) -> list[str]:
    return expanded(map(owner.with_origin, paths), location(member))
