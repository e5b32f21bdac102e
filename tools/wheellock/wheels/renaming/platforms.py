"""Sends each wheel to the rules of its operating system."""

from itertools import chain

from wheellock.core.wording import listing
from wheellock.wheels.audits import System, system_of, system_that_loads
from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.binaries.roles import is_extension
from wheellock.wheels.cause import Cause
from wheellock.wheels.linux.policy import linux_platform
from wheellock.wheels.macos.audit import MacosAudit
from wheellock.wheels.renaming.decision import Decision, dropped_tags
from wheellock.wheels.renaming.linux import decide_linux
from wheellock.wheels.renaming.options import RenameOptions
from wheellock.wheels.scan import Scan, Unreadable
from wheellock.wheels.windows.audit import WindowsAudit


def decide(scan: Scan, options: RenameOptions) -> Decision:
    claimed = scan.name.platforms
    code = {name: system for name, facts in scan.binaries.items() if (system := system_that_loads(facts))}
    system = _system_of_any(scan, code) if claimed == ("any",) else next(filter(None, map(system_of, claimed)), None)
    if system is None and claimed == ("any",):
        return Decision(claimed, "any")
    if system is None or (system == "Linux" and claimed != ("any",) and not any(map(linux_platform, claimed))):
        message = f"there are no rules for {listing(claimed)}, so the tag was kept and not checked"
        return Decision(claimed, None, warnings=[Cause("tag-not-checked", None, message)])
    if refusals := [*_damaged_libraries(scan), *_other_systems(scan, code, system)]:
        return Decision(claimed, None, refusals)
    return {"Linux": decide_linux, "macOS": _decide_macos, "Windows": _decide_windows}[system](scan, options)


def _damaged_libraries(scan: Scan) -> list[Cause]:
    """A damaged binary under another name may be a test's data."""
    return [
        Cause("binary-damaged", name, f"{name} cannot be loaded: {fault.reason}", "Build it again.")
        for name, fault in scan.binaries_of(Unreadable).items()
        if is_library_name(name)
    ]


def _system_of_any(scan: Scan, code: dict[str, System]) -> System | None:
    """Pure packages carry launchers for Windows, or a helper for each of several platforms."""
    native = {
        (system, getattr(scan.binaries[name], "arch", None))
        for name, system in code.items()
        if system != "Windows" or is_library_name(name)
    }
    if len(native) != 1:
        return None
    [(system, _)] = native
    return system if system == "Linux" or any(is_extension(name, scan.binaries[name]) for name in code) else None


def _other_systems(scan: Scan, code: dict[str, System], system: System) -> list[Cause]:
    fix = "Build each system's wheel from a clean tree."
    return [
        Cause("wrong-system", name, f"{name} is a binary for {other}, and the wheel has none for {system}", fix)
        for name, other in ({} if system in code.values() else code).items()
        if is_library_name(name)
    ]


def _decide_macos(scan: Scan, options: RenameOptions) -> Decision:
    audit, claimed = MacosAudit(scan, options.exclude), scan.name.platforms
    earned = audit.earned_tag
    false = {tag: causes for tag in claimed if (causes := audit.causes(tag))}
    refusals = audit.missing_libraries()
    if earned is None:
        message = "the binaries have no architecture in common"
        refusals += [*chain(*false.values()), Cause("tag-not-earned", None, message)]
    if refusals or earned is None or earned == "any":
        return Decision(claimed, earned, refusals)
    platforms = tuple(tag for tag in claimed if tag not in false) if earned in claimed else (earned,)
    return Decision(platforms, earned, warnings=[dropped_tags([tag], causes) for tag, causes in false.items()])


def _decide_windows(scan: Scan, options: RenameOptions) -> Decision:
    audit, claimed = WindowsAudit(scan, options.exclude), scan.name.platforms
    platforms = (audit.earned_tag or "win_amd64",) if claimed == ("any",) else claimed
    return Decision(platforms, audit.earned_tag, [*chain(*map(audit.causes, platforms)), *audit.missing_libraries()])
