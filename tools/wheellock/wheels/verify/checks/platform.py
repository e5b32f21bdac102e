"""Whether the binaries keep the promise of each platform tag, and find their libraries."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from wheellock.core.sizes import human_size
from wheellock.core.wording import listing
from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.binaries.macho import MachO
from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Unreadable
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.audits import FORMATS, system_of, system_that_loads
from wheellock.wheels.platforms.linux.audit import LinuxAudit
from wheellock.wheels.platforms.macos.audit import MacosAudit
from wheellock.wheels.platforms.tolerated_libraries import with_tolerance
from wheellock.wheels.platforms.windows.audit import WindowsAudit
from wheellock.wheels.platforms.windows.dlls import is_redistributable
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, Rule, defect, rule

_OLDER = "Build on an older system, or let `wheellock rename` give the tag that the wheel earns."
_BUNDLE = "Bundle it with `wheellock rename --lib-dir DIR`. If users supply it, name it in --exclude."

RELAYED = (
    Rule("wrong-architecture", ERROR, "A binary is not built for an architecture of the tag.", "Build it for that."),
    Rule("wrong-libc", ERROR, "A binary is for musl and the tag for glibc, or the reverse.", "Use the tag's image."),
    Rule("symbol-too-new", ERROR, "A binary needs a newer glibc, libstdc++ or the like than the tag allows.", _OLDER),
    Rule("symbol-forbidden", ERROR, "A binary needs a symbol that not all systems of the tag have.", "Do without it."),
    Rule("isa-level", ERROR, "A binary is marked as needing x86-64-v2 or later.", "Compile it with -march=x86-64."),
    Rule("macos-too-new", ERROR, "A binary needs a newer macOS than the tag.", "Lower MACOSX_DEPLOYMENT_TARGET."),
    Rule("links-libpython", ERROR, "A binary links libpython or Python.framework.", "Do not link against Python."),
    Rule(
        "library-missing",
        ERROR,
        "A library is in neither the wheel nor the system. A warning where the binary is built against a dependency, "
        "or is an extension that the package can do without.",
        _BUNDLE,
    ),
    Rule(
        "library-unreachable",
        ERROR,
        "A library is in the wheel, but the loader would not look there. A warning where another file loads it.",
        "Give the file that needs it a search path that starts with $ORIGIN or @loader_path.",
    ),
)


def relayed(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    return with_tolerance(wheel, false_claims(wheel))


def lacks_libraries(wheel: AuditedWheel) -> bool:
    return any(problem.code == "library-missing" for problem in false_claims(wheel))


def false_claims(wheel: AuditedWheel) -> Iterable[WheelProblem]:
    tags = [tag for tag in wheel.name.platforms if system_of(tag) == wheel.system]
    return wheel.audit.faults(tags) if wheel.audit and tags else ()


@rule(
    "wrong-system",
    ERROR,
    "A wheel tagged `any` has an extension, or its binaries are for another system than its tag. A warning for "
    "a library or program that the package may choose when it runs.",
    "Tell the backend that the wheel is not pure, and build each system's wheel from a clean tree.",
)
def wrong_system(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    claimed = {tag: system_of(tag) for tag in wheel.name.platforms if system_of(tag) or tag == "any"}
    for tag, system in claimed.items():
        foreign = {name: other for name, facts in wheel.code.items() if (other := system_that_loads(facts)) != system}
        native_modules = {name.partition(".")[0] for name in wheel.extensions if name not in foreign}
        nothing_native = len(foreign) == len(wheel.code) and wheel.system is not None
        for name, other in foreign.items():
            lone_extension = name in wheel.extensions and name.partition(".")[0] not in native_modules
            if lone_extension or nothing_native:
                needed = lone_extension and wheel.system is not None and not wheel.has_fallback(name)
                message = f"{name} is a binary for {other} ({FORMATS[other]}), and the platform tag is {tag}"
                is_unusable = needed or (nothing_native and tag != "any")
                yield defect(message, name, tolerable=not is_unusable)


@rule(
    "binary-damaged",
    ERROR,
    "A library is truncated or corrupt, or an extension is no binary at all. A warning for a file of another name.",
    "Build it again, and check each step that patches, strips or copies it.",
)
def damaged_binaries(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for name, facts in wheel.scan.binaries_of(Unreadable).items():
        yield defect(f"{name} cannot be loaded: {facts.reason}", name, tolerable=not is_library_name(name))
    if any(map(system_of, wheel.name.platforms)):
        for name in sorted(wheel.extensions.difference(wheel.scan.binaries)):
            yield defect(f"{name} is named as an extension, and is not a shared library", name)


@rule(
    "binary-in-purelib",
    WARNING,
    "A binary installs among pure modules, which some systems share between architectures. auditwheel refuses it.",
    "Tell the backend that the package has extensions, so that it goes to platlib.",
)
def purelib(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    root = wheel.header("Root-Is-Purelib").lower()
    if "any" in wheel.name.platforms:
        return
    for name in wheel.code:
        if ".data/purelib/" in name:
            yield defect(f"{name} is a binary under purelib", name)
        elif root == "true" and name in wheel.extensions and name == installed_path(name):
            yield defect(f"{name} is an extension, and WHEEL says Root-Is-Purelib: true", name)


@rule(
    "executable-stack",
    ERROR,
    "A library asks for an executable stack, which glibc refuses from 2.41. A warning for a program, and on musl.",
    "Link it with -Wl,-z,noexecstack. The cause is usually assembly with no .note.GNU-stack section.",
)
def executable_stacks(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    musl = all(tag.startswith("musllinux") for tag in wheel.name.platforms)
    for name, elf in _elf_files(wheel).items():
        if elf.executable_stack:
            yield defect(f"{name} asks for an executable stack", name, tolerable=musl or elf.is_executable)


@rule(
    "segment-alignment",
    ERROR,
    "A loadable segment's address and offset are not aligned alike, which some loaders refuse.",
    "Strip before patchelf runs, not after, and use a recent patchelf. `wheellock rename --strip` does both.",
)
def alignment(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for name, elf in _elf_files(wheel).items():
        if elf.misaligned:
            yield defect(f"{name} has a misaligned segment: its address and file offset break their alignment", name)


@rule(
    "debug-sections",
    WARNING,
    "An ELF file still has its debug sections, which every user must download. This is common, because Python's own "
    "compiler flags include -g.",
    "Build without -g, or run `wheellock rename --strip -w DIR`.",
)
def debug_sections(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for name, elf in _elf_files(wheel).items():
        if elf.debug_size:
            yield defect(f"{name} has {human_size(elf.debug_size)} of debug sections", name)


@rule(
    "macos-minor-version",
    WARNING,
    "A binary needs a later update of macOS than the tag can say, such as 13.5 under `macosx_13_0`.",
    "Set MACOSX_DEPLOYMENT_TARGET to a whole version.",
)
def macos_minor_versions(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for name, macho in wheel.scan.binaries_of(MachO).items():
        for major, minor in {each.minimum_os for each in macho.slices if each.minimum_os > (11, 0)}:
            if minor and any(tag.startswith(f"macosx_{major}_") for tag in wheel.name.platforms):
                yield defect(f"{name} needs macOS {major}.{minor}, and the tag admits {major}.0", name)


@rule(
    "signature-invalid",
    ERROR,
    "A macOS binary is unsigned or was changed after it was signed, so Apple silicon kills the process that loads it. "
    "A warning for a stale signature of Intel code.",
    "Run `wheellock rename`, which signs it again. Or run `codesign --force --sign - FILE` after the last edit.",
)
def signatures(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    if not isinstance(wheel.audit, MacosAudit):
        return
    runs_on_arm = any(tag.endswith(("arm64", "universal2", "any")) for tag in wheel.name.platforms)
    for name, macho in wheel.audit.binaries.items():
        stale = [each.arch for each in macho.slices if each.signature == "stale"]
        if any(each.arch == "arm64" and each.has_segments and each.signature == "absent" for each in macho.slices):
            yield defect(f"{name} has no code signature for its arm64 code", name, tolerable=not runs_on_arm)
        elif stale:
            message = f"the code signature of {name} does not match its {listing(stale)} code"
            yield defect(message, name, tolerable=not (runs_on_arm and "arm64" in stale))


@rule(
    "msvc-runtime",
    WARNING,
    "A binary needs a DLL of the Visual C++ runtime that Python does not bring, such as msvcp140.dll.",
    _BUNDLE,
)
def msvc_runtime(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    if not isinstance(wheel.audit, WindowsAudit):
        return
    for name, dll in wheel.audit.outside_libraries():
        if is_redistributable(dll.lower()):
            message = f"{name} needs {dll}, which is there only where the Visual C++ runtime is installed"
            yield replace(defect(message, name), library=dll)


def _elf_files(wheel: AuditedWheel) -> dict[str, Elf]:
    return wheel.audit.binaries if isinstance(wheel.audit, LinuxAudit) else {}
